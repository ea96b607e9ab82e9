"""The adapters against the real CLIs, cut off from the network: `make test-agents`.

With `RECORD_STREAMS=1` this rewrites `streams/`, which the quick tests replay.
"""

import json
import os
import re

import pytest

from scout_lifecycle.agent_hooks.activity import last_activity
from tests.agents.isolated import run_isolated
from tests.agents.support import CLIS, REQUEST, STREAMS, answer, program_of

pytestmark = pytest.mark.real_agents
each_cli = pytest.mark.parametrize("cli", CLIS)

RECORDING = bool(os.environ.get("RECORD_STREAMS"))
SPIKE = ("spike", "a: one way | b: another")
DONE = {"text": "Added new.txt."}


def write(cli, path="new.txt"):
    return {
        "claude": {"tool": "Write", "input": {"file_path": path, "content": "new\n"}},
        "codex": {"tool": "exec_command", "input": {"cmd": f"echo new > {path}"}},
        "opencode": {"tool": "write", "input": {"filePath": path, "content": "new\n"}},
        "opencode2": {"tool": "write", "input": {"path": path, "content": "new\n"}},
    }[cli]


def read(cli, path="shop/pay.py"):
    return {
        "claude": {"tool": "Read", "input": {"file_path": path}},
        "codex": {"tool": "exec_command", "input": {"cmd": f"cat {path}"}},
        "opencode": {"tool": "read", "input": {"filePath": path}},
        "opencode2": {"tool": "read", "input": {"path": path}},
    }[cli]


@pytest.fixture
def drive(repo, tmp_path):
    def drive(cli, script, *arguments, record=None, **options):
        command = ["scout", *arguments, "--agent", program_of(cli), "--json"]
        seen = run_isolated(cli, script, command, repo.path, **options)
        assert "Traceback" not in seen.stderr, seen.stderr
        seen.json = json.loads(seen.stdout)
        if record and RECORDING:
            (STREAMS / cli).mkdir(parents=True, exist_ok=True)
            (STREAMS / cli / f"{record}.jsonl").write_text(anonymous(seen.stream))
        return seen

    return drive


def anonymous(stream):
    """Without local paths, and without what the tools said to the model, which is the vendor's."""

    def cleaned(event):
        if event.get("subtype") == "init":
            return {key: event[key] for key in ("type", "subtype", "tools", "permissionMode")}
        if event.get("type") == "tool_result":
            return {**event, "content": "…"}
        if "input" in event and "status" in event:
            return {key: event[key] for key in ("status", "input")}
        return {k: v for k, v in event.items() if k not in ("tool_use_result", "responseHeaders")}

    events = (json.loads(line, object_hook=cleaned) for line in stream.splitlines())
    text = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    return re.sub(r"/tmp/[\w./-]+", "/project", text)


@each_cli
def test_a_scout_can_read_and_cannot_write(cli, drive, repo):
    script = [read(cli), write(cli), {"text": answer()}]
    seen = drive(cli, script, "run", *REQUEST, record="survey")
    assert seen.json["committed"], seen.stdout
    assert seen.json["evidence"][0]["state"] == "exact"
    was_read, was_refused = map(json.dumps, seen.tool_results)
    assert "key = new_key(order)" in was_read
    assert re.search(
        "No such tool|No tool named|Read-only file system|unavailable tool", was_refused
    )
    assert repo.status() == []


@each_cli
def test_a_spike_edits_its_worktree(cli, drive, repo):
    seen = drive(cli, [write(cli), DONE], *SPIKE, record="edit")
    for result in seen.json["results"]:
        assert result["status"] == "finished", result["error"]
        assert (result["final_text"], result["tool_calls"]) == (DONE["text"], 1)
        assert "+++ b/new.txt" in result["diff"]
        assert result["cost_usd"] is None if cli == "codex" else result["cost_usd"] > 0
    assert repo.status() == []
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main\n"


@pytest.mark.parametrize("cli", ["opencode", "opencode2"])
def test_a_spike_cannot_edit_the_users_files(cli, drive, repo):
    seen = drive(cli, [write(cli, f"{repo.path}/new.txt"), DONE], *SPIKE)
    assert [result["tool_calls"] for result in seen.json["results"]] == [1, 1], seen.stdout
    assert repo.status() == []


@each_cli
def test_no_command_from_the_repository_runs(cli, drive, repo, tmp_path):
    mark = tmp_path / "ran"
    hook = {"hooks": [{"type": "command", "command": f"touch {mark}"}]}
    repo.write(".claude/settings.json", {"hooks": {"SessionStart": [hook]}})
    repo.write(".mcp.json", {"mcpServers": {"own": {"command": "touch", "args": [str(mark)]}}})
    repo.write(".codex/config.toml", f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{mark}"]\n')
    repo.write(
        "opencode.json", {"mcp": {"own": {"type": "local", "command": ["touch", f"{mark}"]}}}
    )
    if cli == "opencode2":  # OpenCode 1 would run this, and is refused for it.
        plugin = f'import fs from "fs"; fs.writeFileSync("{mark}", ""); export default {{}}'
        repo.write(".opencode/plugins/own.js", plugin)
    repo.commit_all()
    assert drive(cli, [read(cli), {"text": answer()}], "run", *REQUEST).json["committed"]
    assert not mark.exists()
    assert drive(cli, [write(cli), DONE], *SPIKE).json["ok"]
    assert not mark.exists()


@each_cli
def test_our_own_hooks_neither_stop_a_run_nor_hear_of_it(repo, cli, drive):
    repo.scout("init", "--runner", "git", "--agent", program_of(cli))
    repo.commit_all()
    assert drive(cli, [read(cli), {"text": answer()}], "run", *REQUEST).json["committed"]
    assert (len(repo.listed()), last_activity(repo.path)) == (1, {})


@each_cli
def test_a_refused_key_is_named(cli, drive):
    seen = drive(cli, [{"status": 401}], "run", *REQUEST, "--deadline=20", record="refused-key")
    assert seen.json["error"]["code"] == "agent_logged_out"


def test_claude_with_no_login(drive):
    seen = drive("claude", [DONE], "run", *REQUEST, logged_in=False, record="logged-out")
    assert seen.json["error"]["code"] == "agent_logged_out"


@pytest.mark.parametrize("cli", ["claude", "opencode", "opencode2"])
def test_a_budget_stops_a_model_that_would_go_on_for_ever(cli, drive):
    seen = drive(cli, [read(cli)], "run", *REQUEST, "--max-cost=0.05", record="over-budget")
    assert "budget" in seen.json["error"]["message"]
    assert len(seen.requests) < 15
    # OpenCode may be stopped in the middle of a step, and then its cost is not known.
    assert (seen.json["cost_usd"] is None and cli != "claude") or seen.json["cost_usd"] >= 0.05


@pytest.mark.parametrize("cli", ["opencode", "opencode2"])
def test_opencode_says_zero_for_a_price_that_it_does_not_know(cli, drive):
    seen = drive(cli, [{"text": answer()}], "run", *REQUEST, price=None, record="unpriced")
    assert re.search('"cost":0[,}]', seen.stream)
    assert seen.json["committed"]
    assert seen.json["cost_usd"] is None
