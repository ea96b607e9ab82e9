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

import sqlite3
from contextlib import closing

from tests.support import CASES, RUNTIME, Repo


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
    repo.git("clean", "-fdxq", "-e", ".env")
    assert repo.listed() == set(ids)
