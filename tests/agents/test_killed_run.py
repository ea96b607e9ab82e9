"""SIGKILL lets a run clear nothing up, so the next run does it."""

import json
import sys
import time
from contextlib import contextmanager

import pytest

from tests.agents.support import ANSWERS, REQUEST, answer, costs, run, slots_in_use, start
from tests.support import RUNTIME

RUNS = ".aioson/runtime/scout-runs"
WAITS = "sys.stdout.flush(); stubborn_child(); note(sys.argv[1]); time.sleep(300)"


@contextmanager
def killed_afterwards(repo, stage, code="pass", name="ready"):
    process = start(repo, "run", *REQUEST, f"{stage.agent(f'{code}; {WAITS}')} {name}")
    stage.noted(name)
    yield
    process.kill()
    process.communicate()


def await_output(repo, words):
    """The agent has printed these words. Wait until the run has received them."""
    deadline = time.monotonic() + 120
    while not any(words in path.read_text() for path in (repo.path / RUNS).glob("*/output-*")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def reports(repo):
    return [json.loads(path.read_text()) for path in (repo.path / RUNTIME).glob("scout-*.json")]


def run_folders(repo):
    return [path for path in (repo.path / RUNS).iterdir() if path.is_dir()]


def test_three_killed_runs_do_not_stop_a_fourth(repo, stage):
    with (
        killed_afterwards(repo, stage, name="a"),
        killed_afterwards(repo, stage, name="b"),
        killed_afterwards(repo, stage, name="c"),
    ):
        assert run(repo, "--agent-command=true", expect=2).code == "cap_exceeded"
    assert len(stage.survivors()) == 6
    assert run(repo, stage.agent(ANSWERS)).codes == ["run_unfinished"] * 3
    assert (stage.survivors(), slots_in_use(repo), run_folders(repo)) == ([], 0, [])
    assert len(reports(repo)) == 1


def test_a_run_that_is_killed_as_it_takes_its_slot(repo, stage):
    dies_after_prep = f"""
import os
from scout_lifecycle import telemetry
from scout_lifecycle.cli.main import main
telemetry.log = lambda *_, **__: os.kill(os.getpid(), 9)
main(["run", *{REQUEST!r}, "--agent-command=true"])
"""
    repo.run(sys.executable, "-c", dies_after_prep, expect=-9)
    assert slots_in_use(repo) == 1
    assert run(repo, stage.agent(ANSWERS)).codes == ["run_unfinished"]
    assert slots_in_use(repo) == 0


def test_a_live_run_is_left_alone(repo, stage):
    slow = stage.agent(f"note('ready'); await_note('go'); {ANSWERS}")
    process = start(repo, "run", *REQUEST, slow)
    stage.noted("ready")
    assert run(repo, stage.agent(ANSWERS)).codes == []
    assert (len(stage.survivors()), slots_in_use(repo)) == (1, 1)
    (stage.notes / "go").touch()
    process.communicate()
    assert (process.returncode, len(reports(repo))) == (0, 2)


def test_an_answer_that_had_arrived_is_stored_with_its_cost(repo, stage):
    stage.replay("claude", "survey", then="note('ready'); time.sleep(300)")
    process = start(repo, "run", *REQUEST)
    await_output(repo, "total_cost_usd")
    process.kill()
    process.communicate()
    ran = run(repo, "--agent-command=false", expect=2)
    assert "is stored" in ran.stdout
    assert [report["status"] for report in reports(repo)] == ["success"]
    assert sorted(costs(repo), key=str) == [("run", 0.135), ("run", None)]
    assert (stage.survivors(), slots_in_use(repo)) == ([], 0)


def test_an_answer_that_is_no_report_is_kept_as_text(repo, stage):
    with killed_afterwards(repo, stage, "print('It is in pay.py.')"):
        await_output(repo, "pay.py")
    (notice,) = run(repo, stage.agent(ANSWERS)).json["problems"]
    assert repo.read(notice["path"]) == "It is in pay.py."
    assert slots_in_use(repo) == 0


def test_an_answer_with_half_a_character_is_kept_too(repo, stage):
    event = json.dumps({"type": "result", "result": "It is in pay.py \ud83d"})
    stage.replay("claude", "survey", then=f"print({event!r}, flush=True); time.sleep(300)")
    process = start(repo, "run", *REQUEST)
    await_output(repo, "ud83d")
    process.kill()
    process.communicate()
    (notice,) = run(repo, stage.agent(ANSWERS)).json["problems"]
    assert repo.read(notice["path"]) == r"It is in pay.py \ud83d"


def test_an_answer_that_could_not_be_stored_is_stored_by_the_next_run(repo, stage):
    agent = stage.agent(f"os.rename({RUNTIME!r}, 'away'); Path({RUNTIME!r}).touch(); {ANSWERS}")
    assert run(repo, agent, expect=2).code == "io_error"
    (repo.path / RUNTIME).unlink()
    (repo.path / "away").rename(repo.path / RUNTIME)
    run(repo, stage.agent(f"print({answer(confidence='low')!r})"))
    assert sorted(report["confidence"] for report in reports(repo)) == ["high", "low"]


def test_an_agent_whose_environment_cannot_be_read_is_stopped_too(repo, stage):
    """As on macOS. Here the agent sheds its environment, which hides our mark just as well."""
    sheds = "sys.argv[2:] or os.execve(sys.argv[0], [*sys.argv, '1'], {'PATH': os.environ['PATH']})"
    with killed_afterwards(repo, stage, sheds):
        pass
    assert len(stage.survivors()) == 2
    run(repo, stage.agent(ANSWERS))
    assert stage.survivors() == []


@pytest.mark.parametrize("record", ["{", {"id": "../../../shop/pay", "agent": "a"}])
def test_a_damaged_record_stops_nothing(repo, stage, record):
    repo.write(f"{RUNS}/{'0' * 16}/run.json", record)
    repo.write(f"{RUNS}/{'0' * 16}/output-000", "Text")
    assert run(repo, stage.agent(ANSWERS)).codes == []
    assert (run_folders(repo), repo.status()) == ([], [])
