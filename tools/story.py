"""A small shop and one survey of it, for the demo and the README's picture.

No agent runs. The hook is given events of the form that Claude Code sends.
"""

import json

from tests.support import Repo

PAY = """\
def pay(order):
    for attempt in range(3):
        key = new_key(order)
        if send(key, order.total):
            return receipt(order)
    raise PaymentFailed(order)


def new_key(order):
    return f"{order.id}-{uuid4()}"


def send(key, amount):
    return provider.charge(amount, idempotency_key=key).ok
"""
PAY_WITH_A_GUARD = PAY.replace(
    "    for ", "    if order.paid:\n        return receipt(order)\n    for "
)
TASK = "Ticket 5521: a customer was charged twice. Find out how that can happen."
ANSWER = """\
# How a retry can charge twice

`pay` tries three times, and makes a new key for each try (`shop/pay.py:3`).
`new_key` is random (`shop/pay.py:10`), and `send` gives it to the provider as the
idempotency key (`shop/pay.py:14`). So a try that times out and its retry are two payments.
"""
LATER_TASK = "I am changing the checkout's retries. What keeps a payment from repeating?"


def create_shop(path):
    repo = Repo.create(path)
    repo.write("shop/pay.py", PAY)
    repo.commit_all("Take payments")
    return repo


def teammates_clone(repo):
    repo.git("clone", "--quiet", ".", "../teammate")
    return Repo(repo.path.parent / "teammate")


def explore(repo, task, answer=None):
    """Send an Explore sub-agent, and return its task as it arrives."""
    given = {"subagent_type": "Explore", "description": "Look into payments", "prompt": task}
    call = {"tool_name": "Agent", "tool_use_id": "call-1"}
    child = {"agent_id": "agent-1", "agent_type": "Explore"}
    given = _send(repo, "PreToolUse", **call, tool_input=given)["updatedInput"]
    launched = {"status": "async_launched", "agentId": "agent-1"}
    _send(repo, "PostToolUse", **call, tool_input=given, tool_response=launched)
    _send(repo, "SubagentStart", **child)
    if answer:
        _send(repo, "SubagentStop", **child, last_assistant_message=answer)
    return given["prompt"]


def _send(repo, name, **fields):
    event = {"hook_event_name": name, "session_id": "demo", "cwd": str(repo.path), **fields}
    reply = repo.run("git", "scout", "hook", "agent", stdin=json.dumps(event)).stdout
    return json.loads(reply or "{}").get("hookSpecificOutput")
