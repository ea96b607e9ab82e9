"""The verbs side by side, and after faults."""

import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scout_lifecycle.helpers import clock, locks
from scout_lifecycle.problems import Refusal
from tests.support import ID, RUNTIME, report
from tests.verbs.agent import actions, drafted, events, prep, slots, verb

LOCK = f"{RUNTIME}/.state.json.lock"
DATABASE = ".aioson/runtime/aios.sqlite"


def at_once(call):
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(lambda _: call().json, range(16)))


def test_of_16_preps_exactly_3_are_admitted(repo):
    for session in ("a", "b", "c"):
        answers = at_once(
            lambda session=session: prep(repo, expect=None, parent_session_id=session)
        )
        assert sorted(answer["cap_remaining"] for answer in answers if answer["ok"]) == [0, 1, 2]
    assert sorted(actions(repo)) == ["cap_exceeded"] * 39 + ["prepared"] * 9


@pytest.mark.parametrize("in_place", [True, False])
def test_of_16_commits_exactly_one_commits(repo, in_place):
    prep(repo)
    prepared = prep(repo).json
    path = prepared["output_path"] if in_place else "answer.json"
    repo.write(path, report(id=prepared["id"]))
    assert sum(answer["committed"] for answer in at_once(lambda: verb(repo, "commit", path))) == 1
    assert (slots(repo), actions(repo).count("committed")) == (1, 1)


def test_a_holder_that_was_killed_does_not_block(repo):
    hold = (
        "from scout_lifecycle.project import open_project\n"
        "from scout_lifecycle.store.caps import state_lock\n"
        "with state_lock(open_project()): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], cwd=repo.path, **pipes) as holder:
        holder.stdout.readline()
        assert f'"pid": {holder.pid}' in repo.read(LOCK)
        holder.kill()
        prep(repo)
    assert not (repo.path / LOCK).exists()


@pytest.mark.parametrize(
    "lock", ["", {"pid": 1, "started_at": "2020-01-01T00:00:00.000Z"}], ids=str
)
def test_a_stale_or_unreadable_lock_is_broken(repo, lock):
    repo.write(LOCK, lock)
    assert prep(repo).json["ok"]


def test_a_live_lock_of_aiosons_is_waited_for(repo):
    lock = repo.write(LOCK, {"pid": os.getpid(), "started_at": clock.iso(time.time())})
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(prep, repo)
        while not (repo.path / ".aioson/runtime/.scout-state.lock").exists():  # it is queueing
            time.sleep(0.01)
        time.sleep(0.5)
        assert not waiting.done()
        lock.unlink()
        assert waiting.result().json["ok"]


def test_a_lock_that_stays_held_times_out(tmp_path):
    with locks.exclusive(tmp_path / "lock"), pytest.raises(Refusal) as caught:
        locks.exclusive(tmp_path / "lock", wait=0).__enter__()
    assert caught.value.code == "lock_timeout"


@pytest.mark.parametrize(
    "damage", ["", '{"sess', "[]", '{"sessions": {"a": {"scouts_in_session": "1"}}}']
)
def test_a_damaged_state_is_set_aside_with_a_message(hooked, damage):
    drafted(hooked, "still a draft")
    hooked.write(f"{RUNTIME}/.state.json", damage)
    hooked.commit_all()
    assert prep(hooked).codes == ["state_damaged"]
    (kept,) = (hooked.path / RUNTIME).glob(".state.json.damaged-*")
    assert kept.read_text() == damage


def test_a_broken_database_fails_nothing_and_doctor_reports_it(hooked):
    hooked.write(DATABASE, "not a database " * 100)
    verb(hooked, "commit", drafted(hooked))
    hooked.commit_all("feature:close checkout")
    assert hooked.scout("summary", "--json").json["archived"] == 1
    assert hooked.scout("doctor", "--json").codes == ["telemetry_unavailable"]


def test_a_locked_database_fails_nothing_and_doctor_reports_it(repo):
    prep(repo)
    with closing(sqlite3.connect(repo.path / DATABASE)) as other:
        other.execute("BEGIN EXCLUSIVE")
        prep(repo)
        assert "database is locked" in repo.scout("doctor").stdout


def test_the_database_is_one_that_aioson_adopts(repo):
    repo.add_scout()
    repo.scout("close", "checkout")
    with closing(sqlite3.connect(repo.path / DATABASE)) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert len(database.execute("PRAGMA table_info(agent_runs)").fetchall()) == 18
        run = database.execute(
            "SELECT run_key, agent_name, agent_kind, source, status FROM agent_runs"
        )
        assert list(run) == [
            ("sub-task-scout-anchor", "sub-task-scout", "official", "direct", "running")
        ]
    (event,) = events(repo)
    assert (event["action"], event["slug"], event["ids"]) == ("archived_on_close", "checkout", [ID])


def test_summary_counts_each_scout_once(repo):
    verb(repo, "commit", drafted(repo))
    failed = drafted(repo, "{", question="A question that fails?")
    for _ in range(2):
        verb(repo, "validate", failed, expect=2)
    repo.scout("close", "checkout")
    prep(repo, feature_slug=None, question="The latest \x1b[2J question?")
    summary = repo.scout("memory:summary", ".", "--json").json
    counts = [
        [f[key] for key in ("feature_slug", "dispatched", "committed", "failed", "archived")]
        for f in summary["features"]
    ]
    assert counts == [[None, 1, 0, 0, 0], ["checkout", 2, 1, 1, 2]]
    assert summary["features"][1]["latest_questions"][0] == "A question that fails?"
    assert "The latest \\x1b[2J question?" in repo.scout("summary").stdout
