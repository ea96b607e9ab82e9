"""The whole loop, written once for the real agents and for a replay of their recorded events.

`session(repo, name)` plays the session of that name, and returns all that the model was told.
"""

import json

from scout_lifecycle.scouting.prep import OPENING
from tests.capture.support import QUESTION, places, stored
from tests.support import PAY, RUNTIME, Repo, finding, report

EXPLANATION = "Each try makes a new key, so a retry pays twice."
ANSWER = f"""\
Make the key once, before the retry loop.

- `shop/pay.py:42`: {EXPLANATION}
"""
OWN_KEYS = ("status", "confidence", "recommendation", "findings", "files_inspected")


def reply(**changes):
    """What a scout writes: only the keys that its prep record lacks."""
    return json.dumps({key: report(**changes)[key] for key in OWN_KEYS})


BAD_REPLY = reply(confidence="certain")
GOOD_REPLY = reply(findings=[finding(), finding(line=43, evidence="refund(order)")])


def slots_held(repo):
    sessions = json.loads(repo.read(f"{RUNTIME}/.state.json"))["sessions"]
    return sum(session["scouts_in_session"] for session in sessions.values())


def set_up(repo, cli):
    repo.scout("init", "--runner", "git", "--agent", cli)
    repo.commit_all("Add the hooks")
    repo.git("switch", "-c", "keys")


def a_survey_reaches_a_teammates_agent_while_it_holds(repo, cli, session):
    set_up(repo, cli)
    session(repo, "survey")
    (scout,) = stored(repo)
    assert (scout.report["question"], places(scout.report)) == (QUESTION, ["shop/pay.py:42"])

    repo.write("shop/pay.py", f"import keys\n{PAY}")
    repo.commit_all("Import the keys")
    assert f".aioson/context/features/keys/scouts/{scout.id}.json" in repo.tracked()

    repo.git("clone", "--quiet", ".", "../teammate")
    teammate = Repo(repo.path.parent / "teammate")
    told = session(teammate, "read")
    assert all(words in told for words in (EXPLANATION, scout.id, ":43"))

    teammate.write("shop/pay.py", PAY.replace("new_key(order)", "order.key"))
    told = session(teammate, "read-again")
    assert not any(words in told for words in (EXPLANATION, scout.id))


def one_call_is_a_whole_scout_with_a_retry(repo, cli, session, name="scout"):
    set_up(repo, cli)
    told = session(repo, name)
    (scout,) = stored(repo)
    assert (scout.report["status"], scout.feature_slug) == ("success", "keys")
    assert (scout.report["question"], scout.report["parent_agent"]) == (QUESTION, cli)
    assert slots_held(repo) == 0
    steps = (OPENING, "The report is not valid", f"{scout.id} is stored", "[1] is unfounded")
    assert [words for words in steps if words not in told] == []
