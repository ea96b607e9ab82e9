from scout_lifecycle import telemetry
from scout_lifecycle.project import RETRACTED, open_project
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store
from tests.support import report


def test_aiosons_spelling_takes_last_and_prints_its_line(repo):
    for day, slug in enumerate(("old", "checkout", "checkout", "search"), 1):
        repo.add_scout(id=f"s{day}", feature_slug=slug, completed_at=f"2026-12-0{day}T00:00:00Z")
    assert "Scouts dispatched: 4" in repo.scout("memory:summary", ".", "--last=5").stdout.split(
        "\n"
    )
    assert "Scouts dispatched" not in repo.scout("summary").stdout
    summary = repo.scout("summary", "--last", "2", "--json").json
    assert [feature["feature_slug"] for feature in summary["features"]] == ["search", "checkout"]
    assert summary["dispatched"] == 3
    assert repo.scout("summary", "--last=0", "--json", expect=2).code == "input_invalid"


def test_it_counts_captured_scouts_once_and_no_retracted_one(repo):
    project = open_project(repo.path)
    for scout_id in ("kept", "wrong"):
        Store(project).keep(report(id=scout_id), notes=Notes(captured=True))
    for scout_id in ("kept", "wrong", "pruned"):
        telemetry.record(project, "captured", id=scout_id, feature_slug="checkout")
    repo.write(f"{RETRACTED}/wrong.md", "Wrong.\n")
    last_line = repo.scout("summary").stdout.splitlines()[-1]
    assert last_line == "In all: 2 dispatched, 2 committed, 0 failed, 0 archived, 2 captured"
