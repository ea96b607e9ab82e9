import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from scout_lifecycle.project import RETIRED, open_project
from scout_lifecycle.reading.search import related
from tests.evidence.support import add_scout
from tests.reading.support import index_file
from tests.support import ID, PAY, report

QUESTION = "Where can a payment be sent twice?"


def ids(repo, question, *files):
    return [scout["id"] for scout in related(open_project(repo.path), question, files)]


def test_it_counts_the_findings_that_still_hold(repo):
    quotes = "step_1 = 1", "key = new_key(order)", "send(key)", "invented()"
    value = add_scout(repo, *(("shop/pay.py", 1, quote) for quote in quotes), seen=True)
    repo.write("shop/pay.py", PAY.replace("send(key)", "invented()"))
    (scout,) = related(open_project(repo.path), "How is tax rounded?", ["shop/pay.py"])
    assert (scout["findings_holding"], scout["findings_count"]) == (2, 4)
    assert scout["recommendation"] == value["recommendation"]


def test_a_question_must_share_keywords(repo):
    repo.add_scout()
    assert ids(repo, "Are payments ever sent twice?", "other.py") == [ID]
    assert ids(repo, "Where can the payment form be found?", "other.py") == []
    assert ids(repo, '"* OR ( ???', "other.py") == []


def test_the_closest_three_come_first_then_the_newest(repo):
    for day in range(1, 5):
        date = f"2026-12-0{day}T00:00:00Z"
        repo.add_scout(id=f"day{day}", question="How is tax rounded?", completed_at=date)
    repo.add_scout(id="same", completed_at="2020-01-01T00:00:00Z")
    repo.add_scout(id="failed", status="error")
    repo.add_scout(id="retired")
    repo.write(f"{RETIRED}/retired.md", "Acted on.\n")
    assert ids(repo, QUESTION, "shop/pay.py") == ["same", "day4", "day3"]


def test_a_damaged_or_locked_index_fails_nothing(repo):
    repo.add_scout()
    index_file(repo).write_text("not a database" * 99)
    assert ids(repo, QUESTION) == [ID]
    with closing(sqlite3.connect(index_file(repo))) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert ids(repo, QUESTION) == [ID]


def test_a_committed_scout_is_indexed_without_the_slow_imports(repo):
    repo.scout("commit", "--input", repo.write("draft.json", report()))
    script = (
        "import sys; from scout_lifecycle import project\n"
        "from scout_lifecycle.reading.search import related\n"
        "found = related(project.open_project(), '', ['shop/pay.py'])\n"
        "print(len(found), {'jsonschema_rs', 'rich', 'difflib'} & set(sys.modules))"
    )
    assert repo.run(sys.executable, "-c", script).stdout == "1 set()\n"


def test_a_report_made_invalid_after_its_commit_is_left_out(repo):
    add_scout(repo, seen=True)
    add_scout(repo, confidence="total")
    assert ids(repo, QUESTION) == []


def test_preps_at_once_all_hear_of_a_committed_scout(repo):
    def prep(session):
        return repo.scout(
            *("prep", "--json", "--question", QUESTION, "--scope-paths", "shop"),
            *("--parent-agent", "dev", "--parent-session-id", session),
            *("--parent-session-excerpt", report()["parent_session_excerpt"]),
        ).json

    first = prep("first")
    assert first["related"] == []
    repo.write(first["output_path"], report(id=first["id"]))
    repo.scout("commit", "--input", first["output_path"])
    with ThreadPoolExecutor(16) as pool:
        answers = [answer["related"] for answer in pool.map(prep, "abcdefghijklmnop")]
    heard = [[(scout["id"], scout["findings_holding"]) for scout in found] for found in answers]
    assert heard == [[(first["id"], 1)]] * 16


def test_a_scout_whose_findings_are_all_gone_comes_last(repo):
    add_scout(repo, ("shop/pay.py", 43, "send(key)"), id="same", seen=True)
    add_scout(repo, ("shop/pay.py", 1, "step_1 = 1"), id="near", question="How is tax rounded?")
    assert ids(repo, QUESTION, "shop/pay.py") == ["same", "near"]
    repo.write("shop/pay.py", PAY.replace("send(key)", "post(key)"))
    assert ids(repo, QUESTION, "shop/pay.py") == ["near", "same"]
