"""`scout init --agent`: what each agent gets, and what the team's files keep."""

import json
import sys

import pytest
from ruamel.yaml import YAML

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.setup.agent_status import agent_activity
from scout_lifecycle.setup.agents import CONTRACT, GUIDE
from tests.support import ENGINE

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
    init(hooked, *ADAPTERS)
    guide = hooked.read(GUIDE)
    assert len(guide.split()) <= 300
    assert all(f"scout {verb} " in guide for verb in ("recall", "search", "capture"))
    assert "scout share" not in guide
    assert all(part in hooked.read(CONTRACT) for part in ("7 scouts a session", "1 to 200"))
    claude = YAML(typ="safe").load(hooked.read(".claude/agents/scout.md").split("---")[1])
    assert claude["name"] == "scout"
    assert not (hooked.path / ".codex/agents/scout.toml").exists()
    for name in (SETTINGS, ".codex/hooks.json", ".github/hooks/scout.json", ".cursor/hooks.json"):
        settings = json.loads(hooked.read(name))
        assert "subagentstop" in map(str.lower, settings["hooks"])
        assert all("scout hook agent" in str(entries) for entries in settings["hooks"].values())
        assert ("version" in settings) == name.startswith((".github", ".cursor"))
    assert json.loads(hooked.read(SETTINGS))["permissions"] == {"allow": ["Bash(git scout show *)"]}
    assert "scout" in hooked.read(".opencode/plugins/scout.js")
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
    assert after["permissions"]["allow"].pop() == "Bash(git scout show *)"
    before.setdefault("permissions", {"allow": []})
    assert (theirs, after) == (before.pop("hooks", {}).get("PostToolUse", []), before)
    assert {"Agent", "Read"} <= set(ours["matcher"].split("|"))
    hooked.scout("init", "--uninstall")
    assert hooked.read(SETTINGS) == text


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": []}', '{"hooks": {"SessionEnd": 1}}'])
def test_settings_that_cannot_be_edited_change_nothing(hooked, text):
    hooked.write(SETTINGS, text)
    assert SETTINGS in hooked.scout("init", "--agent=claude", expect=2).output
    assert (hooked.status(), hooked.read(SETTINGS)) == ([f"?? {SETTINGS}"], text)


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_the_teams_instructions_are_never_hidden(hooked, agent, name):
    hooked.write(name, "# Rules\r\n")
    init(hooked, agent)
    assert [path.name for path in hooked.path.glob("*.md")] == [name]
    assert (GUIDE in hooked.read(name)) == ((agent, name) != ("codex", "CLAUDE.md"))
    hooked.scout("init", "--uninstall")
    assert hooked.read(name) == "# Rules\r\n"


def test_the_pointer_reaches_opencode_2_while_version_1_keeps_claude_md(hooked):
    hooked.write("CLAUDE.md", "# Rules\n")
    hooked.commit_all()
    init(hooked, "opencode")
    init(hooked, "codex", "claude")
    assert GUIDE in hooked.read("AGENTS.md")
    assert json.loads(hooked.read(".opencode/opencode.json"))["instructions"] == ["CLAUDE.md"]
    hooked.scout("init", "--uninstall")
    assert hooked.status() == []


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
    assert ("adapters.claude" in loaded, "psutil" in loaded) == (True, False)


def test_init_names_the_agents_whose_files_it_sees(repo):
    repo.write("CLAUDE.md", "# Rules\n")
    repo.write(".cursor/rules/style.mdc", "Be brief.\n")
    ran = repo.scout("init", "--runner=git")
    assert ran.suggested("import") == "scout import"
    assert ran.suggested("--agent") == "scout init --agent claude --agent cursor"
    assert not (repo.path / SETTINGS).exists()
    repo.shell(ran.suggested("--agent"))
    assert repo.scout("init").stdout == "Nothing to change.\n"


def test_the_teams_own_hooks_stay_beside_ours(hooked):
    theirs = {"version": 1, "hooks": {"postToolUse": [{"command": "fmt"}]}}
    hooked.write(".cursor/hooks.json", theirs)
    init(hooked, "cursor", "claude", "cursor")
    assert len(json.loads(hooked.read(".cursor/hooks.json"))["hooks"]["postToolUse"]) == 2
    settings = json.loads(hooked.read(SETTINGS))
    bell = {"type": "command", "command": "bell"}
    settings["hooks"]["SubagentStop"][0]["hooks"].append(bell)
    hooked.write(SETTINGS, settings)
    hooked.scout("init", "--uninstall")
    assert json.loads(hooked.read(".cursor/hooks.json")) == theirs
    assert json.loads(hooked.read(SETTINGS)) == {"hooks": {"SubagentStop": [{"hooks": [bell]}]}}


def test_a_teams_own_explorer_for_codex_stays_and_is_no_problem(hooked):
    hooked.write(".codex/agents/explorer.toml", 'name = "explorer"\n')
    hooked.commit_all()
    assert init(hooked, "codex").codes == []
    hooked.scout("init", "--uninstall")
    assert hooked.status() == []


def test_each_agent_that_is_set_up_has_its_last_activity(hooked):
    init(hooked, "claude")
    hooked.scout("init", "--user", "--agent=codex")
    stop = {
        "hook_event_name": "SubagentStop",
        "session_id": "s",
        "cwd": str(hooked.path),
        "agent_id": "a",
        "agent_type": "Explore",
        "last_assistant_message": "# Keys\n\nEach try makes a new key, at `shop/pay.py:42`.",
    }
    hooked.git("scout", "hook", "agent", stdin=json.dumps(stop))
    rows = [(row.agent, bool(row.ran), bool(row.kept)) for row in agent_activity(hooked.path)]
    assert rows == [("claude", True, True), ("codex", False, False)]
