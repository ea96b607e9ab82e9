"""What format version 1 stored opens whole.

The fixture has a closed feature with an archived scout and a retracted one, an open feature with
a runtime scout and a draft, their evidence records, a saved spike, telemetry and installed hooks.
"""

import sqlite3
from contextlib import closing

from tests.support import CASES, RUNTIME, Repo


def events(repo):
    with closing(sqlite3.connect(repo.path / ".aioson/runtime/aios.sqlite")) as database:
        return database.execute("SELECT * FROM agent_events ORDER BY id").fetchall()


def test_a_project_of_version_1_opens_whole(tmp_path):
    repo = Repo(tmp_path / "project")
    repo.path.mkdir()
    repo.run("tar", "--no-same-owner", "-xzf", CASES / "version-1.tar.gz")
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
