import json
import signal

import pytest

from scout_lifecycle.agents.clis import OPENCODE_PLUGIN
from tests.agents.support import (
    ANSWERS,
    CLIS,
    REQUEST,
    answer,
    costs,
    program_of,
    run,
    slots_in_use,
    start,
)
from tests.support import RUNTIME, finding

HANGS = "print('So far', flush=True); stubborn_child(); note('ready'); time.sleep(300)"


def assert_withdrawn(repo, stage):
    assert slots_in_use(repo) == 0
    assert list((repo.path / ".aioson/runtime").rglob("scout-*.json")) == []
    assert stage.survivors() == []


def test_the_whole_round(repo, stage):
    agent = stage.agent(f"note('seen', [os.getcwd(), sys.stdin.read()]); {ANSWERS}")
    done = run(repo, agent, "--feature-slug=checkout", cwd="shop").json
    folder, prompt = stage.noted("seen")
    assert folder == str(repo.path)
    assert prompt.startswith("You are a sub-task scout")
    assert (done["committed"], done["cap_remaining"], done["cost_usd"]) == (True, 3, None)
    assert json.loads(repo.read(done["path"])) == done["report"]
    assert (done["report"]["id"], done["report"]["feature_slug"]) == (done["id"], "checkout")
    assert [row["state"] for row in done["evidence"]] == ["exact"]
    assert costs(repo) == [("run", None)]


def test_people_see_the_report_as_text_with_its_evidence(repo, stage):
    made_up = finding(evidence="charge_twice(order, card)", explanation="Clears \x1b[2J" + "x" * 20)
    agent = stage.agent(f"print({answer(findings=[finding(), made_up])!r})")
    printed = repo.scout("run", *REQUEST, agent).stdout
    assert "shop/pay.py:42  exact" in printed
    assert "shop/pay.py:42  unfounded" in printed
    assert "cost unknown" in printed
    assert "\x1b" not in printed


def test_a_retry_feeds_the_errors_back(repo, stage):
    agent = stage.agent(f"""
        prompt = sys.stdin.read()
        note("prompt", prompt)
        print({answer()!r} if "refused" in prompt else {answer(confidence="certain")!r})
    """)
    assert run(repo, agent).json["attempts"] == 2
    assert 'confidence: found "certain"' in stage.noted("prompt")
    assert len(costs(repo)) == 1


def test_the_last_bad_answer_becomes_an_error_report(repo, stage):
    ran = run(repo, stage.agent("print('I would rather not.')"), expect=2)
    assert ran.code == "retry_exhausted"
    assert json.loads(repo.read(f"{RUNTIME}/{ran.json['id']}.json"))["status"] == "error"
    assert slots_in_use(repo) == 0


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("sys.exit('out of luck')", "agent_failed", "status 1: out of luck"),
        ("while True: print('x' * 9999)", "agent_failed", "limit of 5 MB"),
        ("sys.exit(1) if 'refused' in sys.stdin.read() else print(1)", "agent_failed", "status 1"),
    ],
)
def test_a_failure_frees_the_slot(repo, stage, code, error, words):
    ran = run(repo, stage.agent(code), expect=2)
    assert (ran.code, words in ran.json["error"]["message"]) == (error, True)
    assert_withdrawn(repo, stage)


def test_the_deadline_frees_the_slot(repo, stage):
    assert run(repo, stage.agent(HANGS), "--deadline=1", expect=2).code == "deadline_exceeded"
    assert_withdrawn(repo, stage)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_frees_the_slot(repo, stage, number):
    process = start(repo, "run", *REQUEST, stage.agent(HANGS))
    stage.noted("ready")
    process.send_signal(number)
    assert "interrupted" in process.communicate()[1]
    assert process.returncode == 130
    assert_withdrawn(repo, stage)


@pytest.mark.parametrize(("cli", "cost"), list(zip(CLIS, (0.135, None, 0.099, 0.099), strict=True)))
def test_the_cli_on_the_path_is_used(repo, stage, cli, cost):
    stage.replay(cli, "survey")
    done = run(repo).json
    assert (done["agent"], done["committed"], done["cost_usd"]) == (program_of(cli), True, cost)
    assert costs(repo) == [("run", cost)]
    assert {"dontAsk", "read-only", "scout-lifecycle"} & set(stage.noted("argv"))
    assert ("--standalone" in stage.noted("argv")) == (cli == "opencode2")


def test_an_opencode_whose_version_cannot_be_told_is_not_started(repo, stage):
    (stage.bin / "opencode").symlink_to(stage.bin / "false")
    assert "which version" in run(repo, expect=2).json["error"]["message"]
    assert not (repo.path / RUNTIME).exists()


def test_the_agents_own_hooks_are_told_to_capture_nothing(repo, stage):
    agent = stage.agent(f"note('hooks', os.environ['SCOUT_AGENT_HOOKS']); {ANSWERS}")
    run(repo, agent)
    assert stage.noted("hooks") == "off"
    ran = repo.scout("spike", "a | b", "--agent-command=sh -c 'echo hooks $SCOUT_AGENT_HOOKS'")
    assert "hooks off" in ran.stdout


def test_branch_and_refresh_work_as_in_prep(repo, stage):
    repo.git("switch", "-q", "-c", "checkout")
    first = run(repo, stage.agent(ANSWERS), "--branch").json["report"]
    again = repo.scout("run", "--refresh", first["id"], stage.agent(ANSWERS), "--json").json
    assert (first["feature_slug"], again["report"]["question"]) == ("checkout", first["question"])


def test_a_retry_that_fails_keeps_the_first_answer(repo, stage):
    agent = stage.agent("sys.exit(1) if 'refused' in sys.stdin.read() else print('In pay.py')")
    assert run(repo, agent, expect=2).json["final_text"] == "In pay.py"


@pytest.mark.parametrize("cli", CLIS)
def test_a_logged_out_cli(repo, stage, cli):
    stage.replay(cli, "refused-key", then="sys.exit(1)")
    ran = run(repo, f"--agent={program_of(cli)}", expect=2)
    assert ran.code == "agent_logged_out"
    assert "login`" in ran.json["error"]["message"]
    assert_withdrawn(repo, stage)


@pytest.mark.parametrize("flags", [[], ["--agent=codex"], ["--agent-command=./nothing"]])
def test_a_missing_agent_takes_no_slot(repo, flags):
    assert run(repo, *flags, expect=2).code == "agent_missing"
    assert not (repo.path / RUNTIME).exists()


def test_a_program_in_the_repository_is_not_taken_for_a_cli(repo, stage):
    repo.write("claude", "#!/bin/sh\n").chmod(0o755)
    assert run(repo, env={"PATH": f".::{stage.bin}"}, expect=2).code == "agent_missing"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".opencode/plugin/own.js", ""),
        (".opencode/plugins/own.ts", ""),
        (".opencode/plugins/scout.js", OPENCODE_PLUGIN.read_text() + "process.exit(1);"),
        (".opencode/opencode.jsonc", '{"plugin": ["./own.js"]}'),
        ("opencode.json", '{"\\u0070lugins": ["./own.js"]}'),
    ],
    ids=["plugin", "plugins", "ours with more", "config", "escaped key"],
)
def test_opencode_is_not_started_among_plugins(repo, stage, name, content):
    stage.replay("opencode", "survey")
    repo.write(name, content)
    assert run(repo, expect=2).code == "agent_unsafe"
    assert list(stage.notes.iterdir()) == []


def test_our_own_plugin_does_not_stop_opencode(repo, stage):
    stage.replay("opencode", "survey")
    repo.write(".opencode/plugins/scout.js", OPENCODE_PLUGIN.read_text().replace("\n", "\r\n"))
    assert run(repo).json["committed"]


SERVER_EXITED = {
    "type": "error",
    "error": {"type": "unknown", "message": "Standalone server exited before reporting readiness"},
}


@pytest.mark.parametrize(
    "loses",
    ["sys.exit('Failed query: CREATE TABLE')", f"print(json.dumps({SERVER_EXITED})); sys.exit(1)"],
    ids=["version 1", "version 2"],
)
def test_opencode_is_started_again_after_losing_the_race_for_its_database(repo, stage, loses):
    stage.replay("opencode", "survey")
    real = (stage.bin / "opencode").rename(stage.bin / "real")
    code = f"""
        if (NOTES / "lost").exists():
            os.execv({str(real)!r}, sys.argv)
        note("lost")
        {loses}
    """
    stage.program(code, "opencode")
    assert run(repo).json["attempts"] == 1


def test_the_command_meets_no_shell(repo, stage):
    agent = stage.agent(f"note('argv', sys.argv[1:]); {ANSWERS}")
    run(repo, f"{agent} '$HOME and more' ; *")
    assert stage.noted("argv") == ["$HOME and more", ";", "*"]


def test_a_retry_gets_what_is_left_of_the_budget(repo, stage):
    stage.replay("claude", "edit")  # $0.09, and not a report
    assert run(repo, "--max-cost=1", expect=2).json["cost_usd"] == 0.18
    assert stage.noted("argv")[-2:] == ["--max-budget-usd", "0.91"]
    assert "no room for a retry" in run(repo, "--max-cost=0.05", expect=2).stdout
