"""However a spike ends, nothing of it is left, and nothing of the user's has changed."""

import os
import shutil
import signal
from pathlib import Path
from threading import Thread

import pytest

from scout_lifecycle.agents.choice import command_agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.project import open_project
from scout_lifecycle.spikes.approaches import parse
from scout_lifecycle.spikes.runner import Options, run_approaches
from scout_lifecycle.spikes.spike import prune_spikes, spike_advisories
from scout_lifecycle.vcs.git import Git
from tests.agents.support import start
from tests.spikes.support import TWO, assert_nothing_left, results, spike, user_state

HANGS = """
name = "a" if "one way" in sys.stdin.read() else "b"
Path("half.txt").write_text("half")
print("So far", end="", flush=True)
stubborn_child()
stubborn_child(start_new_session=True)
stubborn_child(start_new_session=True, env={})
note(name, os.getcwd())
time.sleep(300)
"""


@pytest.fixture(autouse=True)
def untouched(repo, stage):
    repo.write("staged.txt", "staged")
    repo.git("add", "staged.txt")
    repo.write("shop/pay.py", "edited")
    before = user_state(repo)
    yield
    assert user_state(repo) == before
    assert_nothing_left(repo, stage)


def hanging(repo, stage):
    process = start(repo, "spike", TWO, stage.agent(HANGS))
    stage.noted("a"), stage.noted("b")
    return process


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("stubborn_child(start_new_session=True, env={})", "finished", "None"),
        ("git('worktree', 'lock', '.')", "finished", "None"),
        ("git('worktree', 'add', '-q', '--detach', f'../{os.getpid()}')", "finished", "None"),
        ("os.remove('.git')", "finished", "None"),
        ("os.chmod('shop', 0o500); os.symlink(USER, 'link')", "finished", "None"),
        ("sys.exit('out of luck')", "error", "status 1: out of luck"),
        ("os.kill(os.getpid(), 9)", "error", "status -9"),
        ("shutil.rmtree(os.getcwd())", "error", "the worktree was deleted"),
        ("git('worktree', 'remove', '--force', '.')", "error", "the worktree was deleted"),
        ("d = os.getcwd(); shutil.rmtree(d); os.symlink(USER, d)", "error", "was deleted"),
        ("Path(open('.git').read()[8:-1], 'index').write_text('?')", "error", "no diff could"),
        ("Path('big').write_text(('a' * 999 + '\\n') * 56_000)", "error", "limit of 50 MB"),
    ],
)
def test_whatever_the_agent_does(repo, stage, code, status, words):
    agent = stage.agent(f"USER = {str(repo.path)!r}; print('Notes', flush=True); {code}")
    for result in results(repo, agent, "--max-parallel=1", expect=int(status == "error")):
        assert (result["status"], result["final_text"]) == (status, "Notes")
        assert words in str(result["error"])


def test_an_agent_that_cannot_start(repo, stage):
    stage.program("").write_text("#!/no/such/interpreter\n")
    for result in results(repo, "--agent-command=agent", expect=1):
        assert "could not start" in result["error"]


def test_a_failed_agent_keeps_its_diff(repo, stage):
    agent = stage.agent("Path('half.txt').touch(); sys.exit(3)")
    assert "half.txt" in results(repo, agent, expect=1)[0]["diff"]


def test_the_deadline(repo, stage):
    for seconds in (1, 4, 16):  # A busy machine may need longer to start the agents.
        found = results(repo, stage.agent(HANGS), f"--deadline={seconds}")
        if (stage.notes / "a").exists() and (stage.notes / "b").exists():
            break
    assert [(result["status"], result["started"]) for result in found] == [("timeout", True)] * 2


def test_the_deadline_covers_the_checkout(repo, stage):
    repo.write(".git/info/attributes", "*.md filter=slow\n")
    repo.git("config", "filter.slow.smudge", str(stage.program("time.sleep(300)", "slow")))
    for result in results(repo, "--agent-command=true", "--deadline=1"):
        assert (result["status"], result["error"][:13]) == ("timeout", "never started")


def run_until_noted(repo, stage, agent, notes, options=None):
    """End the run from here, since a busy machine may not be ready by any set time."""
    deadline = Deadline(300)
    Thread(target=lambda: ([*map(stage.noted, notes)], deadline.cancel())).start()
    git, approaches = Git(repo.path), parse(TWO)[: len(notes)]
    return run_approaches(git, stage.tmp, approaches, command_agent(agent), deadline, options)


def test_partial_work_is_kept(repo, stage):
    stage.program(HANGS)
    for outcome in run_until_noted(repo, stage, "agent", "ab"):
        assert (outcome.status, outcome.final_text) == ("timeout", "So far")
        assert b"+half" in outcome.patch


def test_the_deadline_covers_the_check(repo, stage):
    stage.program(HANGS)
    (outcome,) = run_until_noted(repo, stage, "true", "b", Options(check="agent"))
    assert (outcome.status, outcome.check) == ("finished", ("timeout", "So far"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal(repo, stage, number):
    process = hanging(repo, stage)
    os.killpg(process.pid, number)
    process.send_signal(number)
    assert "interrupted" in process.communicate()[1]
    assert process.returncode == 130
    assert "+half" in repo.scout("spike", "show", "a").stdout


def test_one_spike_at_a_time_and_doctor_leaves_it_alone(repo, stage):
    process, project = hanging(repo, stage), open_project(repo.path)
    assert spike(repo, "--agent-command=true", expect=2).code == "spike_running"
    assert (spike_advisories(project), prune_spikes(project, dry_run=False)) == ([], (False, []))
    assert Path(stage.noted("a"), "half.txt").exists()
    assert len(stage.survivors()) == 8
    process.terminate()
    process.communicate()


@pytest.mark.parametrize("by", ["spike", "doctor"])
def test_after_a_kill_ours_goes_and_nothing_else(repo, stage, tmp_path, by):
    unplugged, lookalike = tmp_path / "unplugged", stage.tmp / f"scout-spike-{'0' * 16}"
    for path in (unplugged, lookalike):
        repo.git("worktree", "add", "--detach", path)
    shutil.rmtree(unplugged)
    process, project = hanging(repo, stage), open_project(repo.path)
    process.kill()
    process.communicate()

    assert [problem.code for problem in spike_advisories(project)] == ["spike_leftovers"]
    assert prune_spikes(project, dry_run=True).killed
    assert len(stage.survivors()) == 8
    if by == "spike":
        assert "killed spike" in spike(repo, "--agent-command=true").json["warnings"][0]
    else:
        assert prune_spikes(project, dry_run=False).killed
    assert spike_advisories(project) == []
    for path in (unplugged, lookalike):
        repo.git("worktree", "remove", path)  # fails unless git still knows it


@pytest.mark.parametrize("record", ["{", "[]", '{"folder": 1}', '{"folder": "USER"}'])
def test_a_damaged_record_costs_nothing(repo, record):
    repo.write(".git/scout-spike.json", record.replace("USER", str(repo.path)))
    assert prune_spikes(open_project(repo.path), dry_run=False).killed
