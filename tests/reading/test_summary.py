import sqlite3
from contextlib import closing

import pytest

from scout_lifecycle import telemetry
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RETRACTED, open_project
from scout_lifecycle.reading.offer import offer_for_files
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store
from tests.reading.support import add_survey, with_cart
from tests.support import ID, report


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
        telemetry.log(project, "captured", id=scout_id, feature_slug="checkout")
    repo.write(f"{RETRACTED}/wrong.md", "Wrong.\n")
    last_line = repo.scout("summary").stdout.splitlines()[-1]
    assert last_line == "In all: 2 dispatched, 2 committed, 0 failed, 0 archived, 2 captured"


def test_it_says_what_was_kept_offered_and_opened_and_why_the_rest_was_not_kept(repo):
    opened = add_survey(with_cart(repo))
    add_survey(repo, "A second look")
    repo.add_scout()
    for listener in ("one", "two"):
        offer_for_files(str(repo.path), listener, [str(repo.path / "shop/cart.py")])
        repo.scout("show", opened)
    with pytest.raises(Refusal):
        add_survey(repo, text="The sky scatters blue light.")
    assert repo.scout("summary").stdout.splitlines()[-3:] == [
        "3 scouts kept, 2 offered, 1 opened",
        "1 answer not kept: it names no file of this repository",
        "In all: 3 dispatched, 3 committed, 0 failed, 0 archived, 2 captured, 4 recalled",
    ]
    summary = repo.scout("summary", "--json").json
    assert [summary[key] for key in ("kept", "offered", "opened")] == [3, 2, 1]
    assert summary["not_kept"] == {"it names no file of this repository": 1}


def test_the_recalls_of_an_earlier_version_still_count(repo):
    repo.add_scout()
    with closing(sqlite3.connect(repo.path / ".aioson/runtime/scout-recalled.sqlite")) as log:
        log.executescript(f"CREATE TABLE totals (id, times); INSERT INTO totals VALUES ('{ID}', 7)")
    assert repo.scout("summary", "--json").json["recalled"] == 7
