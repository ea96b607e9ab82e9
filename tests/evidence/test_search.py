import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scout_lifecycle.project import open_project
from scout_lifecycle.reports import store
from scout_lifecycle.search.cache import CACHE
from tests.support import FEATURE, RUNTIME, finding, report


def ids(repo, *arguments, **options):
    return [scout["id"] for scout in repo.scout(*arguments, "--json", **options).json["scouts"]]


@pytest.fixture
def stocked(repo):
    repo.add_scout(id="asks", question="Why do refunds fail at the café?", status="partial")
    repo.add_scout(
        id="mentions",
        feature_slug="search",
        completed_at="2026-12-02T00:00:00Z",
        findings=[finding(file="./web/cart.js", evidence="refund_order(退款失败)")],
    )
    old = report(id="old", completed_at="2026-12-01T12:00:00+05:00")
    repo.write(f"{FEATURE}/scouts/old.json", old)
    return repo


def test_list_is_newest_first_and_filters(stocked):
    assert ids(stocked, "list") == ["mentions", "asks", "old"]
    assert ids(stocked, "list", "--feature", "checkout") == ["asks", "old"]
    assert ids(stocked, "list", "--feature", "checkout", "--status", "success") == ["old"]
    assert ids(stocked, "list", "--file", "web/cart.js") == ["mentions"]
    assert ids(stocked, "list", "--file", "web/") == ["mentions"]
    assert ids(stocked, "list", "--file", "we") == []
    assert len(ids(stocked, "list", "--file", "pay.py", cwd="shop")) == 3
    assert stocked.scout("list", "--file", "../x", "--json", expect=2).code == "path_outside_root"


def test_search_ranks_the_question_above_the_findings(stocked):
    assert ids(stocked, "search", "Refund") == ["asks", "mentions"]
    assert ids(stocked, "search", "refund", "cafe") == ["asks"]
    assert ids(stocked, "search", "退款") == ids(stocked, "search", "cart.js") == ["mentions"]
    limited = stocked.scout("search", "refund", "--limit", "1", "--json").json
    assert (len(limited["scouts"]), limited["more"]) == (1, True)


def test_search_falls_back_on_some_of_the_words_and_says_so(stocked):
    answer = stocked.scout("search", "cafe zebra", "--json").json
    assert ([s["id"] for s in answer["scouts"]], answer["all_words"]) == (["asks"], False)
    assert stocked.scout("search", "zebra").stdout == "No scout has any of those words.\n"


@pytest.mark.parametrize(
    "words", ['"', "ref*", "question:refunds", "NEAR(", "OR", "^", "'; DROP TABLE x --", "\udcff"]
)
def test_words_are_never_query_syntax(stocked, words):
    assert ids(stocked, "search", words) == []
    assert ids(stocked, "search", "cafe", words) == ["asks"]


@pytest.mark.parametrize("arguments", [[" "], ["x" * 1001], ["x", "--limit", "0"]])
def test_bad_arguments_are_refused(repo, arguments):
    assert repo.scout("search", *arguments, "--json", expect=2).code == "input_invalid"


def test_the_cache_follows_the_files(stocked):
    assert ids(stocked, "search", "cafe") == ["asks"]
    stocked.add_scout(id="asks", question="Why do refunds fail at the bars?", status="partial")
    assert ids(stocked, "search", "cafe") == []

    stocked.write(f"{FEATURE}/scouts/asks.json", stocked.read(f"{RUNTIME}/asks.json"))
    (scout,) = stocked.scout("search", "bars", "--json").json["scouts"]
    assert (scout["archived"], scout["path"]) == (True, f"{RUNTIME}/asks.json")

    (stocked.path / RUNTIME / "mentions.json").unlink()
    assert ids(stocked, "list") == ["asks", "old"]


def test_a_damaged_cache_is_made_again(stocked):
    ids(stocked, "list")
    whole = (stocked.path / CACHE).read_bytes()
    for damaged in (
        b"not a database" * 99,
        whole[:5000],
        whole[:8192] + b"\7" * (len(whole) - 8192),
    ):
        stocked.write(CACHE, damaged)
        assert ids(stocked, "search", "cafe") == ["asks"]
        assert (stocked.path / CACHE).read_bytes() != damaged


def test_search_works_with_a_cache_that_is_locked_or_cannot_be_written(stocked):
    with closing(sqlite3.connect(stocked.path / CACHE)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert ids(stocked, "search", "cafe") == ["asks"]
    (stocked.path / CACHE).unlink()
    (stocked.path / CACHE).mkdir()
    assert ids(stocked, "search", "cafe") == ["asks"]


def test_many_first_searches_at_once_agree(stocked):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: ids(stocked, "search", "refund"), range(8)))
    assert answers == [["asks", "mentions"]] * 8


def test_with_no_scouts_nothing_is_written(repo):
    before = repo.snapshot()
    assert repo.scout("list").stdout == "There are no scouts yet.\n"
    assert repo.snapshot() == before


def test_the_cache_sees_the_files_that_the_store_sees(stocked):
    stocked.write(".aioson/context/done/checkout/dossier/scouts/done.json", report(id="done"))
    stocked.write(".aioson/context/features/README.md", "not a feature")
    stocked.write("elsewhere/scouts/other.json", report(id="other"))
    stocked.write(f"{RUNTIME}/.state.json", {})
    (stocked.path / RUNTIME / "dangling.json").symlink_to("nowhere")
    stored = [scout.report["id"] for scout in store.scouts(open_project(stocked.path))]
    assert sorted(ids(stocked, "list")) == sorted(stored) == ["asks", "done", "mentions", "old"]
