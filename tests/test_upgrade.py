"""What earlier releases stored opens whole.

The fixture of 0.1 has a closed feature with an archived scout and a retracted one, an open feature
with a runtime scout and a draft, their evidence records, a saved spike, telemetry and git hooks.

The fixture of 0.2 is on the branch `work`, and has git hooks, the hooks of Claude Code and Codex,
a draft, and these scouts, each named by the first word of its question:

    Archived, Retired   reports of the closed feature `checkout`
    Waiting             a report of the open feature `search`
    Orphaned            the same, from a work tree that was removed, so only a safe copy has it
    Committed           captured, and archived by a commit of this branch
    Declined            the same, and then removed with `git rm`
    Captured, Private   captured, and not in git; the second names an ignored file
"""

import json
import sqlite3
from contextlib import closing

import pytest

from scout_lifecycle.setup.agents import CONTRACT, GUIDE
from tests.support import CASES, RUNTIME, Repo

SETTINGS = ".claude/settings.json"
SUB_AGENT = ".claude/agents/scout.md"


def events(repo):
    with closing(sqlite3.connect(repo.path / ".aioson/runtime/aios.sqlite")) as database:
        return database.execute("SELECT * FROM agent_events ORDER BY id").fetchall()


def unpack(tmp_path, version):
    repo = Repo(tmp_path / "project")
    repo.path.mkdir()
    repo.run("tar", "--no-same-owner", "-xzf", CASES / f"version-{version}.tar.gz")
    return repo


def by_first_word(repo):
    scouts = repo.scout("list", "--json").json["scouts"]
    return {scout["question"].split(":")[0]: scout for scout in scouts}


def test_a_project_of_version_1_opens_whole(tmp_path):
    repo = unpack(tmp_path, 1)
    stored = {name: content for name, content in repo.snapshot().items() if "sqlite" not in name}
    old_events = events(repo)

    waiting, archived = repo.scout("list", "--json").json["scouts"]
    assert [(s["question"].split(":")[0], s["archived"]) for s in (waiting, archived)] == [
        ("Waiting", False),
        ("Archived", True),
    ]
    findings = repo.scout("evidence", archived["id"], waiting["id"], "--json").json["findings"]
    assert [finding["state"] for finding in findings] == ["exact", "exact", "exact", "unfounded"]
    (retracted,) = (repo.path / ".aioson/context/retracted-scouts").iterdir()
    assert "retracted" in repo.scout("show", retracted.stem).stdout.lower().split("question")[0]
    summary = repo.scout("summary", "--json").json
    assert (summary["dispatched"], summary["agent_runs"]) == (3, 5)
    assert "+idea" in repo.scout("spike", "show", "two").stdout
    assert "draft_uncommitted" in repo.scout("doctor", "--json").codes
    repo.scout("validate")
    repo.scout("ci", "--base", "HEAD~3")
    assert stored.items() <= repo.snapshot().items()

    (draft,) = (repo.path / ".aioson/runtime/scout-records/open").iterdir()
    assert repo.scout("commit", "--json", f"--input={RUNTIME}/{draft.name}").json["committed"]
    repo.commit_all("Finish\n\nFeature-Close: search")  # through the hooks that it installed
    assert repo.archived() == {archived["id"], waiting["id"], draft.stem}
    assert events(repo)[: len(old_events)] == old_events
    repo.scout("ci", "--base", "HEAD~2")
    repo.scout("spike", "apply", "one")
    assert repo.status() == ["?? idea.txt"]


def test_a_project_of_version_2_opens_whole(tmp_path):
    repo = unpack(tmp_path, 2)
    stored = {name: content for name, content in repo.snapshot().items() if "sqlite" not in name}
    old_events = events(repo)

    scouts = by_first_word(repo)
    in_git = {"Archived", "Retired", "Committed"}
    assert scouts.keys() == in_git | {"Waiting", "Orphaned", "Declined", "Captured", "Private"}
    assert {word for word, scout in scouts.items() if scout["archived"]} == in_git
    assert {word for word, scout in scouts.items() if scout["retired"]} == {"Retired"}
    ids = [scout["id"] for scout in scouts.values()]
    findings = repo.scout("evidence", *ids, "--json").json["findings"]
    assert [finding["state"] for finding in findings] == ["exact"] * 8
    assert "Make the key once" in repo.scout("show", scouts["Captured"]["id"]).stdout
    assert "Change this line" in repo.scout("show", scouts["Orphaned"]["id"]).stdout
    assert scouts["Orphaned"]["id"] in repo.scout("search", "orphaned").stdout
    repo.scout("validate")
    repo.scout("ci", "--base", "main")
    assert stored.items() <= repo.snapshot().items()
    assert events(repo)[: len(old_events)] == old_events

    repo.commit_all("Finish\n\nFeature-Close: search")  # through the hooks that it installed
    assert repo.archived() == {scouts[word]["id"] for word in (*in_git, "Waiting", "Orphaned")}
    repo.scout("ci", "--base", "main")
    assert repo.scout("share", "--all", "--json").json["shared"] == []  # The rest need their ids.
    repo.git("clean", "-fdxq", "-e", ".env")
    assert repo.listed() == set(ids)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_init_replaces_what_version_2_wrote_for_agents(tmp_path, repo_template, line_end):
    repo = unpack(tmp_path, 2)
    for name in (GUIDE, SUB_AGENT, SETTINGS):
        repo.write(name, repo.read(name).replace("\n", line_end))
    ids = repo.listed()
    codes = repo.scout("doctor", "--json").codes
    assert ("setup_outdated" in codes, "agent_hooks_idle" in codes) == (True, False)
    assert repo.scout("init", "--json").codes == []

    new = repo_template.copy(tmp_path / "new")
    new.scout("init", "--runner=git", "--agent=claude", "--agent=codex")
    for name in (GUIDE, CONTRACT, SUB_AGENT, "CLAUDE.md", "AGENTS.md"):
        assert repo.read(name) == new.read(name)
    for name in (SETTINGS, ".codex/hooks.json"):
        assert json.loads(repo.read(name)) == json.loads(new.read(name))
    assert not (repo.path / ".codex/agents/scout.toml").exists()
    assert not (repo.path / ".git/scout-program").exists()
    assert not {"setup_outdated", "agent_hooks_idle"} & set(repo.scout("doctor", "--json").codes)
    assert repo.scout("init", "--json").json["changed"] == []
    repo.commit_all("Upgrade")
    assert repo.listed() == ids


def test_init_replaces_what_version_1_wrote_for_agents(tmp_path):
    repo = unpack(tmp_path, 1)
    repo.write(GUIDE, repo.read(GUIDE).replace("3 scouts", "5 scouts"))  # as other settings gave
    assert "setup_outdated" in repo.scout("doctor", "--json").codes
    ran = repo.scout("init")
    assert "git scout show" in repo.read(GUIDE)
    assert "schema_version" in repo.read(CONTRACT)
    assert "JSON report" not in repo.read(SUB_AGENT)
    assert "--agent claude" in ran.suggested("--agent")
    assert "setup_outdated" not in repo.scout("doctor", "--json").codes


def test_init_keeps_what_a_person_has_edited(tmp_path):
    repo = unpack(tmp_path, 2)
    names = (GUIDE, SUB_AGENT, ".codex/agents/scout.toml")
    edited = {name: repo.read(name) + "# Answer in French.\n" for name in names}
    for name, content in edited.items():
        repo.write(name, content)
    settings = json.loads(repo.read(SETTINGS))
    settings["hooks"]["SubagentStop"][0]["hooks"][0]["timeout"] = 300
    settings["hooks"]["SessionEnd"][0]["hooks"][0]["command"] += "; say done"
    repo.write(SETTINGS, settings)

    assert set(repo.scout("init", "--json").codes) == {"guide_differs", "setup_outdated"}
    assert {name: repo.read(name) for name in names} == edited
    hooks = json.loads(repo.read(SETTINGS))["hooks"]
    assert hooks["SessionEnd"] == settings["hooks"]["SessionEnd"]
    (entry,) = hooks["SubagentStop"]
    assert entry["hooks"][0]["timeout"] == 300
    assert entry["hooks"][0]["command"].startswith("git ")


def test_uninstall_takes_out_what_version_2_wrote(tmp_path):
    repo = unpack(tmp_path, 2)
    repo.scout("init", "--uninstall")
    left = {name.split("/")[0] for name in repo.snapshot()}
    assert left == {".aioson", ".env", ".gitattributes", ".gitignore", "shop"}
    assert list(repo.path.glob(".aioson/docs/*")) == []


def test_the_agent_hooks_of_version_2_work_until_init_is_run(tmp_path):
    repo = unpack(tmp_path, 2)
    ids = repo.listed()
    (entry,) = json.loads(repo.read(SETTINGS))["hooks"]["SubagentStop"]
    stop = {
        "hook_event_name": "SubagentStop",
        "session_id": "s",
        "cwd": str(repo.path),
        "agent_id": "a",
        "agent_type": "Explore",
        "last_assistant_message": "# Receipts\n\nThe receipt is made last, at `shop/pay.py:5`.",
    }
    repo.shell(entry["hooks"][0]["command"], stdin=json.dumps(stop))
    (kept,) = repo.listed() - ids
    assert "The receipt is made last" in repo.scout("show", kept).stdout


def test_a_report_of_version_2_that_someone_deleted_stays_deleted(tmp_path):
    repo = unpack(tmp_path, 2)
    waiting = by_first_word(repo)["Waiting"]["id"]
    (repo.path / RUNTIME / f"{waiting}.json").unlink()
    ids = repo.listed()
    assert waiting not in ids
    repo.commit_all()
    repo.git("clean", "-fdxq", "-e", ".env")
    assert repo.listed() == ids
