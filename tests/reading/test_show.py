import sqlite3
import sys
from contextlib import closing

import pytest

from scout_lifecycle.evidence.checker import Checker
from scout_lifecycle.project import RETIRED, RETRACTED, open_project
from scout_lifecycle.reading import index
from scout_lifecycle.reading.brief import show_scout
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store
from tests.evidence.support import add_scout, at_terminal, rows
from tests.reading.support import add_survey, change_survey, index_file, with_cart
from tests.support import ID, PAY, RUNTIME, Repo, report

KEY = ("shop/pay.py", 42, "key = new_key(order)")


def test_a_report_gets_a_brief_at_todays_lines(repo):
    add_scout(repo, KEY, seen=True)
    repo.write("shop/pay.py", "import os\n" + PAY)
    brief = repo.scout("show", ID[:9], cwd="shop").stdout
    assert brief.startswith("# Where can a payment be sent twice?\n")
    assert "- `shop/pay.py:43`: Each attempt makes a new key, so the provider sees" in brief
    shown = repo.scout("show", ID, "--json").json
    assert shown["report"]["id"] == ID
    assert shown["findings"][0]["code"][2] == {"line": 43, "text": "key = new_key(order)"}


@pytest.mark.parametrize("command", ["show", "evidence"])
def test_a_bad_id_is_refused(repo, command):
    repo.add_scout(id="scout-1")
    repo.add_scout(id="scout-2", confidence="total")
    codes = [repo.scout(command, i, "--json", expect=2).code for i in ("scout", "../x", "scout-2")]
    assert codes == ["id_ambiguous", "scout_not_found", "schema_invalid"]


@pytest.mark.parametrize("name", [".env", "link", ".git/notes"])
def test_no_line_of_a_private_file_is_printed(repo, name):
    (repo.path / "link").symlink_to(".env")
    repo.write(name, "USER=me\nTOKEN=old\n")
    add_scout(repo, (name, 1, "USER=me"), (name, 2, "TOKEN=old"), seen=True)
    repo.write(name, "USER=me\nTOKEN=hunter2\n")
    assert [row["state"] for row in rows(repo)] == ["exact", "gone"]
    for command in ("show", "evidence"):
        assert (
            "hunter2"
            not in repo.scout(command, ID).output + repo.scout(command, ID, "--json").output
        )


def test_without_git_hidden_files_are_private(tmp_path):
    repo = Repo(tmp_path)
    repo.write(".env", "USER=me\nTOKEN=hunter2\n")
    repo.write("shop/pay.py", PAY)
    add_scout(repo, (".env", 1, "USER=me"), KEY)
    output = repo.scout("show", ID, "--json").stdout
    assert "send(key)" in output
    assert "hunter2" not in output


@pytest.mark.parametrize("command", [["evidence"], ["list"], ["search", "payment"]])
def test_drafts_are_not_scouts_and_invalid_reports_are_named(repo, command):
    repo.add_scout(id="draft")
    repo.write(".aioson/runtime/scout-records/open/draft.json", {})
    repo.write(f"{RUNTIME}/broken.json", "{")
    answer = repo.scout(*command, "--json").json
    assert answer.get("findings", answer.get("scouts")) == []
    assert [(p["code"], p["path"]) for p in answer["problems"]] == [
        ("scout_skipped", f"{RUNTIME}/broken.json")
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("command", [["evidence"], ["show", ID], ["list"], ["search", "paid"]])
def test_colour_only_at_a_terminal_and_text_stays_text(repo, command):
    trick = "[/red]:smile:\x1b[2J"
    add_scout(repo, (trick, 1, "x = 1"), question=f"Who paid? {trick}")
    drawn, piped = at_terminal(repo, "scout", *command), repo.scout(*command).stdout
    assert "\x1b[1m" in drawn
    assert "\x1b" not in piped
    assert "\x1b[2J" not in drawn
    assert all("[/red]:smile:" in output for output in (drawn, piped))


def test_the_line_of_a_withheld_quote_is_not_printed(repo):
    add_scout(repo, ("shop/pay.py", 42, "key = [withheld]"))
    (shown,) = repo.scout("show", ID, "--json").json["findings"]
    assert (shown["state"], shown["code"]) == ("unverified", [])


@pytest.mark.parametrize(("mark", "folder"), [("retired", RETIRED), ("retracted", RETRACTED)])
def test_show_marks_a_scout_that_no_longer_counts(repo, mark, folder):
    add_scout(repo, KEY, ("shop/pay.py", 1, "invented()"), seen=True)
    assert not repo.scout("show", ID, "--json").json[mark]
    repo.write(f"{folder}/{ID}.md", "A reason.\n")
    brief = repo.scout("show", "a1b2c3").stdout
    assert f"It was {mark}; {folder}/{ID}.md says why." in brief.splitlines()[2]
    assert "[unfounded" in brief
    shown = repo.scout("show", ID, "--json").json
    assert (shown[mark], shown["findings_holding"]) == (True, 1)


def test_show_names_the_survey_that_replaces_one(repo):
    first, second = add_survey(with_cart(repo)), add_survey(repo, "A second look")
    assert "replaced" not in repo.scout("show", first).stdout
    change_survey(repo, second, replaces=first)
    assert f"It is replaced by {second}." in repo.scout("show", first).stdout.splitlines()[2]
    assert "replaced" not in repo.scout("show", second).stdout
    assert not index_file(repo).exists()
    change_survey(repo, second, private=[".env"])
    assert "replaced" not in repo.scout("show", first).stdout


def test_show_names_the_report_that_replaces_one(repo):
    repo.add_scout()
    store = Store(open_project(repo.path))
    store.keep(report(id="newer"), notes=Notes(replaces=ID))
    assert "It is replaced by newer." in repo.scout("show", ID).stdout.splitlines()[2]


def test_show_says_that_the_default_branch_has_withdrawn_a_survey(repo):
    survey = add_survey(with_cart(repo))
    (shared,) = repo.scout("share", survey, "--json").json["shared"]
    repo.commit_all()
    assert "withdrawn" not in repo.scout("show", survey).stdout
    repo.git("rm", "-q", shared["path"])
    repo.commit_all()
    assert (
        "The default branch has withdrawn it" in repo.scout("show", survey).stdout.splitlines()[2]
    )


def test_show_needs_no_full_text_search(repo, monkeypatch):
    repo.add_scout()
    monkeypatch.setattr(index, "_TABLES", ["VIRTUAL TABLE texts USING missing_module (text)"])
    brief = show_scout(open_project(repo.path), ID)
    assert brief.text.startswith("# Where can a payment be sent twice?\n")


def test_a_brief_follows_its_scout_once_and_tells_the_index(repo, monkeypatch):
    add_scout(repo, KEY, seen=True)
    repo.scout("list")
    repo.write("shop/pay.py", PAY.replace("new_key(order)", "new_key(order, salt)"))
    made, make = [], Checker.__init__
    monkeypatch.setattr(Checker, "__init__", lambda *given: made.append(make(*given)))
    brief = show_scout(open_project(repo.path), ID)
    assert "[edited]" in brief.text
    assert [judgement.state for judgement, _ in brief.findings] == ["gone"]
    assert len(made) == 1
    with closing(sqlite3.connect(index_file(repo))) as database:
        assert database.execute("SELECT findings_holding FROM states").fetchall() == [(0,)]
