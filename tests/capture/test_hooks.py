"""Capture and the one-call scout, through the hook's own process."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from scout_lifecycle.scouting.prep import OPENING
from tests.capture.loop import reply, slots_held
from tests.capture.sessions import Session
from tests.capture.support import QUESTION, as_text, places, stored
from tests.support import ENGINE, PAY, RUNTIME, Repo, finding, report

ANSWER = "Each try makes a new key (`shop/pay.py:42`), so a retry pays twice."


@pytest.fixture
def session(repo):
    return Session(repo)


@pytest.mark.parametrize("transcript", [True, False])
@pytest.mark.parametrize("background", [True, False])
def test_explores_answer_is_kept_for_the_branchs_feature(repo, session, background, transcript):
    repo.git("switch", "-c", "keys")
    recalled = "\n\n<scout-recall>\nAn earlier scout said so.\n</scout-recall>"
    explore = session.call("Explore", QUESTION + recalled, transcript=transcript)
    assert explore.verdict == {}
    if background:
        assert explore.launched() is None
    assert explore.stops(ANSWER) is None
    assert (explore.notifies() if background else explore.returns()) == ""
    (scout,) = stored(repo)
    assert (scout.feature_slug, scout.report["question"]) == ("keys", QUESTION)
    assert (places(scout.report), scout.notes.captured) == (["shop/pay.py:42"], True)
    assert not (repo.path / RUNTIME / ".state.json").exists()


def test_an_answer_that_comes_before_its_launch_is_reported_is_kept(repo, session):
    explore = session.call("Explore", QUESTION, transcript=False)
    explore.stops(ANSWER)
    explore.launched()
    assert [scout.report["question"] for scout in stored(repo)] == [QUESTION]


def test_what_is_not_captured(repo, session):
    session.call("Explore", QUESTION).stops("Nothing in shop/pay.py does that.")
    session.call("Explore", QUESTION).stops(None)
    session.call("general-purpose", QUESTION).stops(ANSWER)
    repo.git("config", "scout.capture", "off")
    session.call("Explore", QUESTION).stops(ANSWER)
    assert stored(repo) == []


def test_a_setting_lists_the_types_to_capture(repo, session):
    repo.write(".aioson/config/scout-lifecycle.json", {"capture_agent_types": ["Plan"]})
    session.call("Explore", "What does Explore find?").stops(ANSWER)
    session.call("Plan", QUESTION).stops(ANSWER)
    assert [scout.report["question"] for scout in stored(repo)] == [QUESTION]


def test_a_resumed_agent_adds_to_its_one_scout(repo, session):
    explore = session.call("Explore", QUESTION)
    explore.stops(ANSWER)
    explore.stops(ANSWER)
    explore.stops("As I said, pay.py:42. And pay.py:43 sends the key.")
    (scout,) = stored(repo)
    assert places(scout.report) == ["shop/pay.py:42", "shop/pay.py:43"]
    assert scout.report["recommendation"] == ANSWER

    repo.write("shop/pay.py", PAY.replace("new_key(order)", "order.key"))
    explore.stops("pay.py:1 is the first step.")
    rows = repo.scout("evidence", "--json").json["findings"]
    assert [row["state"] for row in rows] == ["gone", "exact"]

    repo.scout("discard", scout.id)
    explore.stops("pay.py:2 is the second step.")
    assert stored(repo) == []


def test_parallel_agents_keep_their_own_questions(repo, session):
    def survey(line):
        explore = session.call("Explore", f"What is on line {line}?", transcript=False)
        explore.launched()
        explore.stops(f"A step is, at shop/pay.py:{line}.")

    with ThreadPoolExecutor() as pool:
        list(pool.map(survey, range(1, 5)))
    found = {s.report["question"]: places(s.report) for s in stored(repo)}
    assert found == {f"What is on line {n}?": [f"shop/pay.py:{n}"] for n in range(1, 5)}


def test_an_agent_in_a_linked_work_tree_captures_for_that_branch(repo, tmp_path):
    repo.git("worktree", "add", "-b", "refunds", tmp_path / "refunds")
    linked = Repo(tmp_path / "refunds")
    linked.write("shop/pay.py", "refund(order)\n")
    explore = Session(linked).call("Explore", QUESTION)
    explore.stops(f"It refunds at {linked.path}/shop/pay.py:1.", cwd=linked.path / "shop")
    repo.git("worktree", "remove", "--force", linked.path)
    (scout,) = stored(repo)
    assert (scout.feature_slug, scout.report["findings"][0]["evidence"]) == (
        "refunds",
        "refund(order)",
    )


@pytest.mark.parametrize("agent_type", ["Explore", "scout"])
def test_a_throwaway_work_tree_has_its_parents_feature(repo, session, agent_type):
    repo.git("switch", "-c", "keys")
    agent = session.call(agent_type, f"Where does {repo.path}/shop pay twice?")
    own = repo.path / f".claude/worktrees/agent-{agent.id}"
    repo.git("worktree", "add", "-b", f"worktree-agent-{agent.id}", own)
    file = f"{own}/shop/pay.py"
    agent.stops(
        reply(findings=[finding(file=file)]) if agent_type == "scout" else f"{file}:42", own
    )
    repo.git("worktree", "remove", "--force", own)
    (scout,) = stored(repo)
    assert (scout.feature_slug, places(scout.report)) == ("keys", ["shop/pay.py:42"])
    assert str(repo.path) not in as_text(scout.report)


@pytest.mark.parametrize("transcript", [True, False])
@pytest.mark.parametrize("background", [True, False])
def test_one_call_is_a_whole_scout_with_a_retry(repo, session, background, transcript):
    repo.git("switch", "-c", "keys")
    scout = session.call("scout", QUESTION, transcript=transcript)
    assert scout.prompt.startswith(OPENING)
    assert QUESTION in scout.prompt
    assert "parent_session_id" not in scout.prompt
    assert "permissionDecision" not in scout.verdict
    if background:
        scout.launched()
    sent_back = scout.stops(reply(confidence="certain"))
    assert sent_back["decision"] == "block"
    assert "confidence" in sent_back["reason"]
    assert scout.stops(reply()) is None
    told = scout.notifies() if background else scout.returns()
    (kept,) = stored(repo)
    assert told == f"Scout {kept.id} is stored, with 1 finding."
    assert (kept.feature_slug, kept.report["parent_session_id"]) == ("keys", "session-1")
    assert (kept.report["findings"], kept.notes.captured) == (report()["findings"], False)
    assert slots_held(repo) == 0

    assert scout.stops("Resumed, I add pay.py:43 in prose.") is None
    assert scout.notifies() == ""
    assert [each.report for each in stored(repo)] == [kept.report]


def test_a_short_text_costs_no_retry_and_an_unfounded_finding_is_told(repo, session):
    scout = session.call("scout", "Why?")
    findings = [finding(explanation="Here."), finding(evidence="refund(order)")]
    assert scout.stops(reply(recommendation="Yes.", findings=findings)) is None
    assert "shop/pay.py:42: findings[1] is unfounded" in scout.returns()
    repo.scout("validate")


def test_a_scouts_paths_become_relative_and_its_quotes_stay(repo, session):
    repo.write("shop/logs.py", 'LOGS = "/home/app/logs"\n')
    cited = finding(file=f"{repo.path}/shop/logs.py", line=1, evidence='LOGS = "/home/app/logs"')
    advice = f'Move the logs of "{repo.path}"\nout of /home/app/logs.'
    scout = session.call("scout", QUESTION)
    scout.stops(f'It is 5" long.\n{reply(findings=[cited], recommendation=advice)}')
    assert "unfounded" not in scout.returns()
    (kept,) = stored(repo)
    assert kept.report["findings"] == [{**cited, "file": "shop/logs.py"}]
    assert kept.report["recommendation"] == 'Move the logs of "this project"\nout of ~/logs.'


def test_a_scout_that_someone_discarded_is_not_sent_back_for_ever(repo, session):
    scout = session.call("scout", QUESTION)
    repo.scout("discard", re.search(r"scout-[\w-]+", scout.prompt)[0])
    assert (scout.stops("No report."), scout.returns(), stored(repo)) == (None, "", [])


def test_a_long_task_reaches_the_scout_whole(repo, session):
    task = "Follow each payment. " * 100 + "Mind the refunds."
    scout = session.call("scout", task)
    assert task in scout.prompt
    scout.stops(reply())
    assert task.startswith(stored(repo)[0].report["question"].removesuffix("…"))


def test_after_its_last_try_a_scout_fails_and_the_parent_is_told(repo, session):
    scout = session.call("scout", QUESTION)
    assert scout.stops("I would rather chat.")["decision"] == "block"
    assert scout.stops("I still would.") is None
    assert "gave no valid report" in scout.returns()
    (kept,) = stored(repo)
    assert kept.report["status"] == "error"
    assert repo.read(f"{RUNTIME}/{kept.id}.rejected.txt") == "I still would."
    assert slots_held(repo) == 0


def test_the_cap_holds_for_parallel_calls_and_the_parent_is_told(repo, session):
    with ThreadPoolExecutor() as pool:
        scouts = list(pool.map(lambda n: session.call("scout", f"What is step {n}?"), range(4)))
    (denied,) = [s for s in scouts if s.verdict.get("permissionDecision") == "deny"]
    assert "max_scouts_per_session" in denied.verdict["permissionDecisionReason"]
    scouts.remove(denied)
    for scout in reversed(scouts):
        scout.stops(reply(recommendation=f"This is the answer of the agent {scout.id}."))
    for kept in stored(repo):
        (author,) = [s for s in scouts if kept.report["recommendation"].endswith(f" {s.id}.")]
        assert kept.report["question"] in author.prompt
    assert (len(stored(repo)), slots_held(repo)) == (3, 0)


def test_no_slot_is_leaked(repo, session):
    repo.write(ENGINE, {"max_scouts_per_session": 1})
    assert "nothing stored" in session.call("scout", QUESTION).fails()
    killed = session.call("scout", QUESTION)
    killed.launched()
    assert "nothing stored" in killed.notifies()
    assert slots_held(repo) == 0

    session.call("scout", QUESTION)  # The user refuses this call, and no event says so.
    session.common["prompt_id"] = "turn-2"
    running = session.call("scout", QUESTION)
    running.launched()
    session.common["prompt_id"] = "turn-3"
    assert session.call("scout", QUESTION).verdict["permissionDecision"] == "deny"
    session.send("SessionEnd")
    assert (slots_held(repo), stored(repo)) == (0, [])

    # An answer that comes after all is captured.
    assert running.stops(reply()) is None
    (late,) = stored(repo)
    assert (late.report["question"], places(late.report)) == (QUESTION, ["shop/pay.py:42"])


@pytest.mark.parametrize("agent_type", ["scout", "Explore"])
def test_a_parent_that_ran_prep_itself_is_left_to_finish(repo, session, agent_type):
    flags = ["--parent-agent=dev", "--parent-session-id=s", f"--parent-session-excerpt={'x' * 50}"]
    prepared = repo.scout(
        "prep", "--json", "--question", QUESTION, "--scope-paths=shop", *flags
    ).json
    scout = session.call(agent_type, prepared["prompt"])
    assert scout.prompt == prepared["prompt"]
    answer = json.dumps(report(id=prepared["id"]))
    assert (scout.stops(answer), scout.returns()) == (None, "")
    assert (stored(repo), slots_held(repo)) == ([], 1)
    assert repo.scout("commit", "--input", "-", "--json", stdin=answer).json["committed"]
    assert [kept.id for kept in stored(repo)] == [prepared["id"]]


def test_outside_a_project_nothing_is_written(tmp_path):
    plain = Repo.empty(tmp_path / "plain")
    plain.write("shop/pay.py", PAY)
    before = sorted(plain.path.rglob("*"))
    scout = Session(plain).call("scout", QUESTION)
    assert (scout.verdict, scout.stops(ANSWER)) == ({}, None)
    assert sorted(plain.path.rglob("*")) == before
