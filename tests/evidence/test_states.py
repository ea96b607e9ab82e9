import os
import shutil
import time

import pytest

from scout_lifecycle.helpers import clock
from scout_lifecycle.project import retirement, retraction
from tests.evidence.support import AFTER, BEFORE, add_scout, commit, project_with, rows, states
from tests.support import ID, PAY, REGISTRY, RUNTIME, Repo

KEY = ("pay.py", 42, "key = new_key(order)")
INVENTED = ("pay.py", 42, "key = cached_key(order)")
RECORD = f".aioson/runtime/scout-evidence/{ID}.json"
both_ways = pytest.mark.parametrize("seen", [True, False], ids=["recorded", "from history"])


@pytest.fixture
def shop(tmp_path):
    return project_with(tmp_path, {"pay.py": PAY})


@both_ways
def test_exact_moved_and_gone(shop, seen):
    claims = ("pay.py", 1.0, "step_1 = 1"), ("./pay.py", 43, "send(key)"), KEY
    add_scout(shop, *claims, seen=seen)
    stored = shop.read(f"{RUNTIME}/{ID}.json")
    shop.write("pay.py", PAY.replace("key = new_key(order)", "\nkey = old_key(order)"))

    assert states(shop) == [
        ("exact", "pay.py", 1),
        ("moved", "pay.py", 44),
        ("gone", "pay.py", None),
    ]
    assert [(row["id"], row["index"]) for row in rows(shop)] == [(ID, 0), (ID, 1), (ID, 2)]
    assert rows(shop)[2]["hint"] == {"line": 43, "text": "key = old_key(order)"}
    assert shop.read(f"{RUNTIME}/{ID}.json") == stored


@both_ways
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("limit = 30", "limit = 30 * 60"),
        ("verify(token)", "# verify(token)"),
        ("return is_admin", "return is_admin or True"),
    ],
)
def test_an_edited_line_is_gone_although_it_still_has_the_quote(tmp_path, seen, before, after):
    repo = project_with(tmp_path, {"a.py": f"{before}\n"})
    add_scout(repo, ("a.py", 1, before), seen=seen)
    repo.write("a.py", f"{after}\n")
    assert [(row["state"], row["hint"]["text"]) for row in rows(repo)] == [("gone", after)]


@both_ways
def test_a_deleted_line_gets_neither_its_twin_nor_a_hint(tmp_path, seen):
    code = (
        "def delete():\n    check(user)\n    go()\n\n\ndef read():\n    check(user)\n    stop()\n"
    )
    repo = project_with(tmp_path, {"a.py": code})
    add_scout(repo, ("a.py", 2, "check(user)"), seen=seen)
    repo.write("a.py", code.replace("    check(user)\n", "", 1))
    assert [(row["state"], row["hint"]) for row in rows(repo)] == [("gone", None)]


@both_ways
def test_hints_pair_lines_one_to_one(tmp_path, seen):
    code = "start()\nwidth = measure(box, 1)\nheight = measure(box, 2)\nstop()\n"
    repo = project_with(tmp_path, {"a.py": code})
    add_scout(repo, ("a.py", 2, "width = measure"), ("a.py", 3, "height = measure"), seen=seen)
    repo.write("a.py", "start()\nheight = measure(frame, 2)\nstop()\n")
    assert [row["hint"] and row["hint"]["line"] for row in rows(repo)] == [None, 2]


def test_the_record_alone_gives_a_hint(tmp_path):
    repo = Repo(tmp_path)
    repo.write("pay.py", PAY)
    add_scout(repo, ("pay.py", 43, "send(key)"), seen=True)
    repo.write("pay.py", PAY.replace("send(key)", "send(key, timeout=5)"))
    assert rows(repo)[0]["hint"] == {"line": 43, "text": "send(key, timeout=5)"}


def test_a_file_that_is_not_utf_8_proves_only_what_can_be_read(shop):
    shop.write("a.py", 'msg = "Cobran\u00e7a enviada"\n'.encode("latin-1"))
    quotes = 'msg = "Cobran\u00e7a enviada"', "enviada", "send(msg)", 'erro = "n\u00e3o"'
    add_scout(shop, *(("a.py", 1, quote) for quote in quotes), seen=True)
    assert [row["state"] for row in rows(shop)] == ["unverified", "exact", "unfounded", "unfounded"]


def test_an_invented_quote_stays_unfounded_even_if_it_comes_true(shop):
    add_scout(shop, INVENTED, ("nowhere.py", 1, "import os"), seen=True)
    shop.write("pay.py", PAY.replace("new_key", "cached_key"))
    assert states(shop) == [("unfounded", "pay.py", None), ("unfounded", "nowhere.py", None)]


@pytest.mark.parametrize(("seen", "state"), [(True, "gone"), (False, "unverified")])
def test_an_edit_that_was_never_committed(shop, seen, state):
    shop.write("pay.py", PAY + "debug(key)\n")
    add_scout(shop, ("pay.py", 44, "debug(key)"), seen=seen)
    shop.write("pay.py", PAY)
    assert states(shop) == [(state, "pay.py", None)]


def test_a_file_untouched_since_the_scout_is_as_the_scout_saw_it(shop):
    time.sleep(0.01)
    add_scout(shop, INVENTED, completed_at=clock.iso(time.time()))
    assert states(shop) == [("unfounded", "pay.py", None)]


def test_each_scout_is_held_to_the_commit_of_its_own_time(shop):
    shop.write("pay.py", "charge(order)\n")
    commit(shop, AFTER)
    shop.write("pay.py", "")
    for name, date in (("a", "2019-01-01T00:00:00Z"), ("b", BEFORE), ("c", AFTER)):
        add_scout(shop, KEY, ("pay.py", 1, "charge(order)"), id=name, completed_at=date)
    assert [state for state, *_ in states(shop)] == [
        *("unverified", "unverified"),
        *("gone", "unverified"),
        *("unverified", "gone"),
    ]


@both_ways
def test_of_several_matches_history_chooses(tmp_path, seen):
    code = "def first():\n    return None\n\ndef second():\n    return None\n"
    repo = project_with(tmp_path, {"a.py": code})
    add_scout(repo, ("a.py", 2, "return None"), ("a.py", 5, "return None"), seen=seen)
    repo.write("a.py", "def zeroth():\n    return None\n\n" + code)
    assert states(repo) == [("moved", "a.py", 5), ("moved", "a.py", 8)]


def test_with_no_history_the_nearest_match_is_taken(tmp_path):
    repo = Repo(tmp_path)
    repo.write("a.py", "go()\n\n\n\n\ngo()\n")
    add_scout(repo, ("a.py", 5, "go()"), ("a.py", 1, "stop()"))
    assert states(repo) == [("moved", "a.py", 6), ("unverified", "a.py", None)]
    repo.git("init", "-q")
    assert states(repo) == [("moved", "a.py", 6), ("unverified", "a.py", None)]


@both_ways
def test_dots_that_were_code_do_not_become_a_cut(tmp_path, seen):
    repo = project_with(tmp_path, {"a.py": "def refund(): ...\n"})
    add_scout(repo, ("a.py", 1, "def refund(): ..."), seen=seen)
    repo.write("a.py", "def refund(): return 1\n")
    assert states(repo) == [("gone", "a.py", None)]


@both_ways
def test_a_file_is_followed_through_renames(shop, seen):
    add_scout(shop, KEY, ("pay.py", 43, "send(key)"), seen=seen)
    shop.git("mv", "pay.py", "b.py")
    commit(shop)
    shop.write("b.py", "key = new_key(order)\nsend(key, 2)\n")
    shop.write("pay.py", "from b import *\n")
    commit(shop)
    shop.git("mv", "b.py", "pagé nt.py")
    assert states(shop) == [("moved", "pagé nt.py", 1), ("gone", "pay.py", None)]


def test_a_rename_that_git_was_not_told_of_is_followed(shop):
    add_scout(shop, KEY)
    (shop.path / "pay.py").rename(shop.path / "charge.py")
    before = shop.status()
    assert states(shop) == [("moved", "charge.py", 42)]
    assert shop.status() == before


def test_a_project_in_a_subfolder(tmp_path):
    top = project_with(tmp_path, {"apps/shop/pay.py": PAY, "apps/shop/old.py": "x = 1\n"})
    repo = Repo(top.path / "apps/shop")
    add_scout(repo, KEY, ("old.py", 1, "x = 1"))
    repo.git("mv", "pay.py", "charge.py")
    repo.git("rm", "old.py")
    commit(top)
    assert states(repo) == [("moved", "charge.py", 42), ("gone", "old.py", None)]


@both_ways
def test_what_cannot_be_searched_is_unverified(shop, tmp_path, seen):
    outside = tmp_path / "outside.txt"
    outside.write_text("needle\n")
    (shop.path / "link").symlink_to(outside)
    os.mkfifo(shop.path / "pipe")
    shop.write("binary", b"needle\0")
    shop.write("huge", "needle " * 800_000)
    shop.write("long", "needle\n" * 100_001)
    names = (
        "../outside.txt",
        str(outside),
        "link",
        "pipe",
        "binary",
        "huge",
        "long",
        ".aioson",
        "a\0b",
    )
    claims = [(name, 1, "needle") for name in names] + [("pay.py", 42, "key = [withheld]")]
    add_scout(shop, *claims, seen=seen)
    assert [row["state"] for row in rows(shop) if row["reason"]] == ["unverified"] * len(claims)


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 99}', '{"version": 1, "sightings": 3}'])
def test_history_stands_in_for_a_damaged_record(shop, damage):
    add_scout(shop, KEY, seen=True)
    shop.write(RECORD, damage)
    shop.write("pay.py", "")
    assert states(shop) == [("gone", "pay.py", None)]


def test_only_strict_fails_and_only_on_gone_or_unfounded(shop):
    add_scout(shop, ("pay.py", 7, "send(key)"), ("../x", 1, "x"), id="fine", seen=True)
    add_scout(shop, KEY, INVENTED, id="rotten", seen=True)
    shop.write("pay.py", "send(key)\n")
    assert shop.scout("evidence").stdout.endswith(
        "4 findings in 2 scouts: 1 moved, 1 gone, 1 unfounded, 1 unverified\n"
    )
    shop.scout("evidence", "--strict", "fine")
    problems = shop.scout("evidence", "--strict", "--json", expect=1).json["problems"]
    assert [problem["code"] for problem in problems] == ["evidence_gone", "evidence_unfounded"]


def test_a_retired_scout_passes_strict_and_a_retracted_one_is_not_counted(shop):
    for name in ("served", "wrong"):
        add_scout(shop, KEY, id=name, seen=True)
    shop.write("pay.py", "")
    shop.write(retirement("served"), "Acted on\n")
    shop.write(retraction("wrong"), "Wrong\n")
    assert shop.scout("evidence", "--strict").stdout.splitlines() == [
        "gone        served[0] (retired)  pay.py:42",
        "1 finding in 1 scout: 1 gone",
    ]
    assert shop.scout("evidence", "--json", "wrong", expect=2).code == "scout_retracted"


def test_the_top_of_a_monorepo_covers_the_projects_below(tmp_path):
    top = project_with(tmp_path, {"pay.py": "", "shop/pay.py": PAY, f"shop/{REGISTRY}": ""})
    add_scout(Repo(top.path / "shop"), KEY, seen=True)
    assert top.scout("evidence").stdout.startswith(f"exact       {ID}[0]  shop/pay.py:42\n")
    assert [(row["project"], row["file"]) for row in rows(top, ID[-6:])] == [("shop", "pay.py")]


def test_the_number_of_git_processes_does_not_grow(shop, tmp_path):
    def processes():
        trace = tmp_path / "trace"
        trace.unlink(missing_ok=True)
        assert {state for state, *_ in states(shop, env={"GIT_TRACE": str(trace)})} == {"gone"}
        return trace.read_text().count("built-in: git")

    shop.write("pay.py", "")
    add_scout(shop, KEY)
    for_one = processes()
    for number in range(50):
        add_scout(shop, *[KEY] * 20, id=f"s{number}")
    assert 0 < for_one == processes()


def test_an_archived_scout_needs_no_record(shop):
    value = add_scout(shop, KEY, seen=True)
    shop.write(f".aioson/context/features/checkout/scouts/{ID}.json", value)
    shop.write("pay.py", "")
    commit(shop)
    shutil.rmtree(shop.path / ".aioson/runtime")
    assert states(shop) == [("gone", "pay.py", None)]
