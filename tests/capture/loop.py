"""The whole loop, written once for the real agents and for a replay of their recorded events.

`session(repo, name)` plays the session of that name, and returns all that its agents were told:

    survey   an exploring sub-agent reads shop/pay.py, and answers
    reuse    a later one opens the brief that it is offered, and answers
"""

from scout_lifecycle.agent_hooks.activity import last_activity
from tests.capture.support import QUESTION, places, stored

TITLE = "Why a retry pays twice"
EXPLANATION = "Each try makes a new key, so a retry pays twice."
ANSWER = f"# {TITLE}\n\n- `shop/pay.py:42`: {EXPLANATION}"
LATER_QUESTION = "Could a customer be charged again after a timeout?"
LATER_ANSWER = "# A timeout charges again\n\nYes, through the new key at `shop/pay.py:42`."
# Each way in which an agent runs sub-agents, with that agent.
AGENTS = {
    "claude": "claude",
    "codex": "codex",
    "codex-v1": "codex",
    "copilot": "copilot",
    "opencode": "opencode",
    "opencode2": "opencode",
}


def set_up(repo, agent):
    repo.scout("init", "--runner", "git", "--agent", agent)
    repo.commit_all("Add the hooks")


def an_answer_is_kept_offered_and_opened(repo, way, session):
    """The session's own agent and its sub-agent are each offered the survey, once."""
    agent = AGENTS[way]
    assert session(repo, "survey").count("`path:line`") == 1
    (first,) = stored(repo)
    assert (first.title, first.text.strip()) == (TITLE, ANSWER)
    assert (first.survey.agent, places(first.report)) == (agent, ["shop/pay.py:42"])
    assert first.task == ("" if way == "codex" else QUESTION)  # It may be ciphertext.

    told = session(repo, "reuse")
    assert told.count(f'{first.id} "{TITLE}"') == 2
    (second,) = [scout for scout in stored(repo) if scout.id != first.id]
    assert second.repeats == first.id  # So we saw that it opened the brief.
    assert list(last_activity(repo.path)) == [agent]
    assert repo.status() == []
    return told
