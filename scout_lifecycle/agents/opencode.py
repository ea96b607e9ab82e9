"""OpenCode."""

import json
from typing import Any

from scout_lifecycle.agents.adapter import Adapter, Launch, Task
from scout_lifecycle.agents.events import (
    Transcript,
    at,
    dollars_at,
    text_at,
    with_text,
    with_tool_call,
)

_AGENT = "scout-lifecycle"


def launch(task: Task) -> Launch:
    allowed = ("read", "grep", "glob", "edit") if task.may_edit else ("read", "grep")
    permission = {"*": "deny", **dict.fromkeys(allowed, "allow")}  # the last match wins
    # An agent of our own, since the user's settings for theirs would outrank global ones.
    config = {"agent": {_AGENT: {"mode": "primary", "permission": permission}}}
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",  # it can name plugins and servers to start
    }
    return Launch(["run", "--format", "json", "--agent", _AGENT, "--dir", str(task.folder)], env)


def fold(transcript: Transcript, event: Any) -> Transcript:
    kind = at(event, "type")
    if kind == "text":
        return with_text(transcript, text_at(event, "part", "text"))
    if kind == "tool_use":
        return with_tool_call(transcript)
    if kind == "step_finish":
        return _with_step(transcript, dollars_at(event, "part", "cost"))
    if kind == "error":
        said = text_at(event, "error", "data", "message") or text_at(event, "error", "name")
        return transcript._replace(failure=said or "no reason given")
    return transcript


def _with_step(transcript: Transcript, cost: float | None) -> Transcript:
    if cost:
        return transcript._replace(cost_usd=(transcript.cost_usd or 0) + cost, unpriced=False)
    # It says 0 for a model whose price it does not know.
    return transcript._replace(unpriced=transcript.cost_usd is None)


ADAPTER = Adapter(launch, fold, "opencode-ai", "opencode auth login", "watched")
