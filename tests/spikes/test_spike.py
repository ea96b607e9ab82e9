import os
import pty
import subprocess
from contextlib import suppress

import pytest

from scout_lifecycle import telemetry
from scout_lifecycle.agents.choice import command_agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.project import open_project
from scout_lifecycle.spikes.approaches import parse
from scout_lifecycle.spikes.runner import Options
from scout_lifecycle.spikes.spike import run_spike
from tests.spikes.support import TWO, assert_nothing_left, results, spike, user_state
from tests.support import Repo

ECHOES = "Path('prompt.txt').write_text(sys.stdin.read()); print('Tried it.')"


def test_all_run_at_once_and_each_sees_only_its_own_approach(repo, stage):
    agent = stage.agent("""
        prompt = sys.stdin.read()
        me, other = ("a", "b") if "one way" in prompt else ("b", "a")
        note(me)
        await_note(other)
        Path("prompt.txt").write_text(prompt)
        print(me)
    """)
    a, b = results(repo, agent)
    assert [(r["name"], r["status"], r["final_text"]) for r in (a, b)] == [
        ("a", "finished", "a"),
        ("b", "finished", "b"),
    ]
    assert ("one way" in a["diff"], "+another" in a["diff"]) == (True, False)
    assert ("one way" in b["diff"], "+another" in b["diff"]) == (False, True)
    assert (a["error"], a["cost_usd"], a["tool_calls"]) == (None, None, None)
    assert a["duration_ms"] > 0


def test_max_parallel(repo, stage):
    agent = stage.agent("(NOTES / 'busy').mkdir(); time.sleep(0.1); (NOTES / 'busy').rmdir()")
    found = results(repo, agent, "--max-parallel=1", approaches="x | y | z")
    assert [r["status"] for r in found] == ["finished"] * 3


def test_an_approach_that_never_started_says_why(repo, stage):
    _, b = results(repo, stage.agent("time.sleep(300)"), "--max-parallel=1", "--deadline=1")
    assert (b["status"], b["started"]) == ("timeout", False)
    assert b["error"] == "never started: the deadline of 1 s passed before its turn came"


def test_a_long_prompt_need_not_be_read(repo, stage):
    found = results(repo, "--agent-command=true", approaches="x" * 90_000 + " | y")
    assert [r["status"] for r in found] == ["finished"] * 2


def test_uncommitted_work_is_mentioned_and_not_seen(repo, stage):
    agent = stage.agent("print(Path('mine.txt').exists())")
    assert spike(repo, agent).json["warnings"] == []
    repo.write("mine.txt", "mine")
    done = spike(repo, agent).json
    assert "uncommitted work" in done["warnings"][0]
    assert done["results"][0]["final_text"] == "False"


def test_a_repository_that_was_never_set_up_stays_clean(tmp_path, stage):
    plain = Repo.empty(tmp_path / "plain")
    assert spike(plain, "--agent-command=true", expect=2).code == "no_commit"
    plain.commit_all()
    spike(plain, stage.agent(ECHOES))
    assert plain.status() == []


def test_the_variables_of_a_hook_reach_neither_git_nor_the_agent(repo, stage):
    before = user_state(repo)
    hook = {"GIT_INDEX_FILE": str(repo.path / ".git/index"), "GIT_DIR": str(repo.path / ".git")}
    agent = stage.agent("Path('junk').touch(); git('add', '.'); git('commit', '-m', 'Junk')")
    assert all("junk" in r["diff"] for r in results(repo, agent, env=hook))
    assert user_state(repo) == before


def test_no_hook_fires(repo, stage):
    for name in ("post-checkout", "post-index-change", "reference-transaction"):
        script = f"#!/bin/sh\ntouch {stage.notes}/{name}\n"
        repo.write(f".git/hooks/{name}", script).chmod(0o755)
        repo.git("config", f"hook.{name}-x.command", f"touch {stage.notes}/{name}; true")
        repo.git("config", f"hook.{name}-x.event", name)
    spike(repo, "--agent-command=touch new")
    assert [path.name for path in stage.notes.iterdir()] == []


def test_the_check_runs_where_the_agent_finished_and_stays_out_of_the_diff(repo, stage):
    agent = stage.agent("""
        prompt = sys.stdin.read()
        Path("good" if "alpha" in prompt else "bad").touch()
        sys.exit("gamma" in prompt)
    """)
    check = "--check=touch litter && echo looked && test -f good"
    a, b, c = results(repo, agent, check, approaches="alpha | beta | gamma")
    assert a["check"] == {"status": "passed", "output": "looked"}
    assert (b["status"], b["check"]["status"], c["check"]) == ("finished", "failed", None)
    assert "litter" not in a["diff"]


def test_people_get_a_table(repo, stage):
    stage.replay("claude", "edit", then="Path('new.txt').write_text('++a\\nb\\n')")
    ran = repo.scout("spike", TWO, "--check=true")
    header, row = (" ".join(line.split()) for line in ran.stdout.splitlines()[:2])
    assert header == "Approach Status Time Tool calls Cost Changes Check"
    assert row.startswith("a finished") and row.endswith("1 $0.09 1 file, +2 -0 passed")
    assert "Total cost: $0.18" in ran.stdout
    assert "The worktrees are gone" in ran.stdout
    assert "a: running" in ran.stderr
    events = telemetry.events(open_project(repo.path))
    assert [(e["action"], e["kind"], e["cost_usd"]) for e in events] == [
        ("agent_cost", "spike", 0.09)
    ] * 2


def test_at_a_terminal_progress_is_live_and_text_stays_text(repo, stage):
    stage.program("await_note('seen'); print('[bold]\\x1b]0;title\\x07')")
    ours, theirs = pty.openpty()
    command = ["scout", "spike", TWO, "--agent-command=agent"]
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, cwd=repo.path, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
                if b"running" in screen:
                    (stage.notes / "seen").touch()
    os.close(ours)
    assert b"of 180 s" in screen
    assert b"a: [bold]\\x1b]0;title\\x07" in screen


def test_claude_gets_its_share_of_the_budget(repo, stage):
    stage.replay("claude", "over-budget", then="sys.exit(1)")
    assert "maximum budget" in results(repo, "--max-cost=0.1", expect=1)[0]["error"]
    assert stage.noted("argv")[-2:] == ["--max-budget-usd", "0.05"]


@pytest.mark.parametrize(
    ("scenario", "words"), [("over-budget", "budget of $0.05"), ("unpriced", "cannot be kept")]
)
def test_opencode_is_stopped_as_it_reports(repo, stage, scenario, words):
    stage.replay("opencode", scenario, then="time.sleep(300)")
    assert all(words in r["error"] for r in results(repo, "--max-cost=0.1", expect=1))
    assert_nothing_left(repo, stage)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--agent=codex", "--max-cost=1"], "max_cost_unsupported"),
        (["--agent-command=true", "--max-cost=1"], "max_cost_unsupported"),
        (["--agent=claude"], "agent_missing"),
        (["--agent-command="], "input_invalid"),
        (["--agent-command='open"], "input_invalid"),
        (["--deadline=nan"], "input_invalid"),
        (["--deadline=0"], "input_invalid"),
        (["--max-parallel=0"], "input_invalid"),
        (["--check="], "input_invalid"),
        (["stray"], "input_invalid"),
    ],
)
def test_refusals_start_nothing(repo, stage, flags, code):
    stage.replay("codex", "edit")
    assert spike(repo, *flags, expect=2).code == code
    assert list(stage.notes.iterdir()) == []


def test_a_dry_run_starts_nothing(repo, stage):
    assert "try b: another" in repo.scout("spike", TWO, stage.agent(ECHOES), "--dry-run").stdout
    assert list(stage.notes.iterdir()) == []


def test_new_refs_are_reported_and_kept(repo, stage):
    agent = stage.agent("""
        if "one way" in sys.stdin.read():
            git("switch", "-q", "-c", "idea/one")
            Path("shop/pay.py").write_text("later")
            git("stash")
    """)
    branch, stash = spike(repo, agent, "--max-parallel=1").json["warnings"]
    assert branch.startswith("The branch idea/one appeared")
    assert repo.git("rev-parse", "stash")[:12] in stash
    assert "idea/one" in repo.git("branch")
    assert_nothing_left(repo, stage)


def test_a_caller_of_run_spike_hears_of_each_start(repo):
    started = []
    options = Options(on_start=started.append)
    run_spike(open_project(repo.path), parse(TWO), command_agent("true"), Deadline(300), options)
    assert len(set(started)) == 2
