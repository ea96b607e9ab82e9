"""`scout init --agent`, and the command that it gives the agents' hooks."""

import json
import os
import sys

import pytest
import tomlkit
from ruamel.yaml import YAML

from scout_lifecycle.setup.agents import CONTRACT, GUIDE, HOOK_COMMAND
from scout_lifecycle.setup.status import setup_problems
from scout_lifecycle.vcs.git import Git
from tests.runners import without_scout
from tests.support import ENGINE, Repo

SETTINGS = ".claude/settings.json"
THEIRS = """\
{
    "permissions": {"allow": ["Bash(ls)", "Read(//tmp/**)"]},
    "hooks": {
        "PostToolUse": [
            {"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt é"}]}
        ]
    }
}
"""


def init(repo, *agents):
    flags = [f"--agent={agent}" for agent in agents]
    ran = repo.scout("init", *flags, "--json")
    assert repo.scout("init", *flags, "--json").json["changed"] == []
    return ran


def test_the_guide_the_contract_and_the_sub_agents(hooked):
    hooked.write(ENGINE, {"max_scouts_per_session": 7})
    hooked.commit_all()
    init(hooked, "claude", "codex", "opencode")
    guide = hooked.read(GUIDE)
    assert len(guide.split()) <= 300
    assert all(f"scout {verb} " in guide for verb in ("recall", "search", "capture"))
    assert all(part in hooked.read(CONTRACT) for part in ("7 scouts a session", "1 to 200"))
    claude = YAML(typ="safe").load(hooked.read(".claude/agents/scout.md").split("---")[1])
    assert (claude["name"], claude["tools"]) == ("scout", "Read, Grep")
    codex = tomlkit.parse(hooked.read(".codex/agents/scout.toml"))
    assert (codex["name"], codex["sandbox_mode"]) == ("scout", "read-only")
    for name in (SETTINGS, ".codex/hooks.json"):
        hooks = json.loads(hooked.read(name))["hooks"]
        assert {"UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStop"} <= hooks.keys()
        assert {entry["hooks"][0]["command"] for (entry,) in hooks.values()} == {HOOK_COMMAND}
    hooked.scout("init", "--uninstall")
    assert hooked.status() == []


def test_a_file_of_ours_that_someone_edited_stays(hooked):
    hooked.write(GUIDE, "Our own guide\n")
    assert init(hooked, "opencode").codes == ["guide_differs"]
    hooked.scout("init", "--uninstall")
    assert hooked.status() == [f"?? {GUIDE}"]


@pytest.mark.parametrize("text", [THEIRS, "\ufeff" + THEIRS.replace("\n", "\r\n"), '{"model":"x"}'])
def test_the_rest_of_the_settings_keeps_every_byte(hooked, text):
    hooked.write(SETTINGS, text)
    init(hooked, "claude")
    before, after = (json.loads(t.encode()) for t in (text, hooked.read(SETTINGS)))
    *theirs, ours = after.pop("hooks")["PostToolUse"]
    assert (theirs, after) == (before.pop("hooks", {}).get("PostToolUse", []), before)
    assert {"Agent", "Read", "Edit"} <= set(ours["matcher"].split("|"))
    hooked.scout("init", "--uninstall")
    assert hooked.read(SETTINGS) == text


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": []}', '{"hooks": {"SessionEnd": 1}}'])
def test_settings_that_cannot_be_edited_change_nothing(hooked, text):
    hooked.write(SETTINGS, text)
    assert SETTINGS in hooked.scout("init", "--agent=claude", expect=2).output
    assert (hooked.status(), hooked.read(SETTINGS)) == ([f"?? {SETTINGS}"], text)


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_the_teams_instructions_are_never_hidden(hooked, agent, name):
    hooked.write(name, "# Rules\r\n")
    init(hooked, agent)
    assert [path.name for path in hooked.path.glob("*.md")] == [name]
    assert (GUIDE in hooked.read(name)) == ((agent, name) != ("codex", "CLAUDE.md"))
    hooked.scout("init", "--uninstall")
    assert hooked.read(name) == "# Rules\r\n"


@pytest.mark.parametrize("agent", ["codex", "opencode"])
def test_instructions_that_only_claude_reads_cost_no_other_agent_its_pointer(hooked, agent):
    hooked.write(".claude/CLAUDE.md", "# Rules\n")
    init(hooked, agent)
    init(hooked, "claude")
    assert [path.name for path in hooked.path.glob("*.md")] == ["AGENTS.md"]
    assert all(GUIDE in hooked.read(name) for name in ("AGENTS.md", ".claude/CLAUDE.md"))


def test_a_nested_project_does_not_hide_the_instructions_above_it(hooked):
    hooked.write("AGENTS.md", "# Rules\n")
    hooked.scout("init", "shop", "--agent=claude")
    assert [path.name for path in hooked.path.glob("shop/*.md")] == ["AGENTS.md"]


def test_a_new_claude_md_imports_an_agents_md_that_comes_later(hooked):
    init(hooked, "claude")
    assert "@AGENTS.md" in hooked.read("CLAUDE.md").splitlines()


def test_a_file_with_only_our_pointer_stops_hiding_the_teams(hooked):
    hooked.write(
        "CLAUDE.md", "<!-- scout-lifecycle -->\nSend a scout.\n<!-- /scout-lifecycle -->\n"
    )
    hooked.write("AGENTS.md", "# Rules\n")
    init(hooked, "claude")
    assert [path.name for path in hooked.path.glob("*.md")] == ["AGENTS.md"]


def test_init_loads_no_library_that_only_running_an_agent_needs(repo):
    init = (sys.executable, "-X", "importtime", "-m", "scout_lifecycle", "init", "--runner=git")
    loaded = repo.run(*init, "--agent=claude").stderr
    assert ("agents.clis" in loaded, "psutil" in loaded) == (True, False)


def stand_in(repo, script):
    """Note a program of the test's own as this clone's scout."""
    program = repo.write("../my tools/scout", f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    repo.write(".git/scout-program", f"{program}\n")


def test_the_command_passes_the_event_in_and_the_answer_out(repo, tmp_path):
    stand_in(repo, 'printf "%s " "$@"; cat')
    repo.git("worktree", "add", tmp_path / "linked")
    elsewhere = {"CLAUDE_PROJECT_DIR": str(repo.path)}
    for cwd, env in ((".", {}), ("shop", {}), ("../linked", {}), ("..", elsewhere)):
        ran = repo.shell(HOOK_COMMAND, cwd=cwd, env=without_scout() | env, stdin='{"a": "%s\\n"}')
        assert ran.output == 'hook agent {"a": "%s\\n"}'
    assert "agent_hook_failed" not in repo.scout("doctor").output


@pytest.mark.parametrize("script", [None, "echo usage; echo no such command >&2; exit 2"])
def test_only_the_doctor_says_that_scout_is_missing_broken_or_older(repo, script):
    if script:
        stand_in(repo, script)
    for cwd in (".", ".."):
        assert repo.shell(HOOK_COMMAND, cwd=cwd, env=without_scout(), stdin="{}").output == ""
    said = repo.scout("doctor").output
    assert "agent_hook_failed" in said and f"scout exited with {2 if script else 127}" in said


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_a_teammate_with_only_the_runner_gets_its_copy(
    repo, runners, runner, tmp_path, monkeypatch
):
    runners.install(repo, runner)
    init(repo, "claude")
    repo.commit_all()
    repo.git("clone", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", repo.env)
    clone.run(runner, "install")
    monkeypatch.setenv("PATH", without_scout()["PATH"])
    (problem,) = setup_problems(Git(clone.path), [clone.path])
    assert problem.code == "agent_hooks_idle"
    clone.write(".git/scout-program", f"{sys.executable}\n")  # as the copy before an upgrade
    clone.commit_all()
    program = clone.read(".git/scout-program").strip()
    assert program.startswith(str(runners.folder / runner))
    assert os.access(program, os.X_OK)
    assert setup_problems(Git(clone.path), [clone.path]) == []
