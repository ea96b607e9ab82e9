"""The record of what a scout saw: on the author's machine, in the archive, and in other clones."""

import json
import re
import time
from binascii import crc32

import pytest

from scout_lifecycle.evidence.findings import warning_lines
from scout_lifecycle.evidence.lines import checksum
from scout_lifecycle.evidence.records import check_draft, is_evidence_record, unfounded_warnings
from scout_lifecycle.helpers import clock
from scout_lifecycle.project import open_project
from tests.evidence.support import SCOUTED, add_scout, commit, project_with, rows, states
from tests.support import ARCHIVED, ID, OPEN_REGISTRY, PAY, RECORD, REGISTRY, Repo

KEY, SEND = ("pay.py", 42, "key = new_key(order)"), ("pay.py", 43, "send(key)")
INVENTED = ("pay.py", 1, "ledger.reconcile(invoice)")
RUNTIME_RECORD = f".aioson/runtime/scout-evidence/{ID}.json"
REFUND = "def refund(order):\n    ledger.reverse(order.payment)\n    notify(order.customer)\n"
REVERSE = ("pay.py", 45, "ledger.reverse(order.payment)")


@pytest.fixture
def shop(tmp_path):
    return project_with(tmp_path, {"pay.py": PAY + REFUND, REGISTRY: OPEN_REGISTRY})


def archive(repo):
    repo.mark_done()
    repo.git("add", REGISTRY)
    repo.scout("archive", "checkout")
    repo.git("commit", "-m", "Archive")


def everywhere(repo):
    """The states, which are the same for the author, in a clone and in a shallow clone."""
    authors = states(repo)
    for name, options in (("full", []), ("shallow", ["--depth=1"])):
        repo.git("clone", "-q", *options, repo.path.as_uri(), repo.path.parent / name)
        assert states(Repo(repo.path.parent / name)) == authors, name
    return authors


def test_the_parent_is_told_of_wrong_lines_and_invented_quotes(shop):
    value = add_scout(shop, KEY, ("pay.py", 9, "send(key)"), INVENTED, seen=True)
    before = shop.snapshot()
    checked, record = check_draft(open_project(shop.path), value)

    assert shop.snapshot() == before
    assert warning_lines(checked) == [
        "pay.py:9: findings[1] is on the wrong line: its quote is on line 43",
        "pay.py:1: findings[2] is unfounded: its quote is not in that file; "
        "read the code yourself before you act on it",
    ]
    assert [{**row, "project": ".", "retired": False} for row in checked] == rows(shop)
    (warning,) = unfounded_warnings("report.json", record)
    assert warning.what == "has 1 unfounded finding (findings[2])"


def test_a_finding_edited_afterwards_is_not_judged_by_the_record(shop):
    add_scout(shop, ("pay.py", 43, "post(key)"), seen=True)
    add_scout(shop, SEND)
    assert states(shop) == [("exact", "pay.py", 43)]


def test_a_record_has_no_room_for_text(shop):
    _, record = check_draft(open_project(shop.path), add_scout(shop, *[KEY, INVENTED] * 100))
    assert is_evidence_record(record) and is_evidence_record(record.replace(b"\n", b"\r\n"))
    for damaged in (record + b"x", record.replace(b"absent", b"hunter2"), record[:-3], b""):
        assert not is_evidence_record(damaged)
        assert unfounded_warnings("report.json", damaged) == []


@pytest.mark.parametrize("seen", [True, False], ids=["committed", "never seen by scout commit"])
def test_every_clone_gives_the_authors_states_after_a_squash(shop, seen):
    shop.git("switch", "-c", "work")
    shop.write("pay.py", PAY + REFUND + "debug(key)\n")
    commit(shop)
    time.sleep(0.01)
    claims = (
        KEY,
        SEND,
        ("pay.py", 47, "debug(key)"),
        INVENTED,
        (*REVERSE[:2], f"{REVERSE[2]}  # zebra crossing"),
    )
    add_scout(shop, *claims, seen=seen, completed_at=clock.iso(time.time()))
    archive(shop)
    shop.write("pay.py", "\n" + PAY.replace("send(key)", "# send(key)") + REFUND)
    shop.commit_all()
    shop.git("switch", "main")
    shop.git("merge", "--squash", "work")
    shop.commit_all()
    shop.git("branch", "-D", "work")

    assert json.loads(shop.read(ARCHIVED))["findings"][3]["evidence"] == "[withheld]"
    assert shop.read(RECORD).count("\n") == 1
    assert everywhere(shop) == [
        ("moved", "pay.py", 43),
        ("gone", "pay.py", None),
        ("gone", "pay.py", None),
        ("unfounded", "pay.py", None),
        ("moved", "pay.py", 46),
    ]


def test_the_archived_record_has_no_checksum_of_what_git_does_not_hold(shop):
    secret = "TOKEN=hunter2"
    shop.write(".env", f"{secret}\n")
    shop.write("pay.py", PAY.replace("send(key)", f"{secret}\nsend(key, {secret})") + REFUND)
    add_scout(shop, KEY, (".env", 1, secret), ("pay.py", 44, "send(key"), seen=True)
    sums = [f"{checksum(line.encode()):06x}" for line in (secret, f"send(key,{secret})")]
    assert all(digits in shop.read(RUNTIME_RECORD) for digits in sums)
    archive(shop)

    traced, *others = json.loads(shop.read(RECORD))["findings"]
    assert not any(digits in traced for digits in sums)
    assert traced.split()[10] == "000000"  # the tokens that follow it
    assert others[0] == ":seen" and re.fullmatch("[0-9a-f]{6}:seen", others[1])


def test_the_archived_record_has_no_checksum_of_what_only_an_unpushed_commit_holds(shop):
    shop.git("switch", "-c", "work")
    shop.write("pay.py", PAY + "TOKEN=hunter2\n")
    commit(shop, SCOUTED)
    add_scout(shop, SEND)
    shop.write("pay.py", PAY)
    commit(shop)
    archive(shop)
    assert f"{checksum(b'TOKEN=hunter2'):06x}" not in shop.read(RECORD)
    assert everywhere(shop) == [("exact", "pay.py", 43)]


def test_an_absolute_path_of_the_authors_checkout_is_found_in_a_clone(shop):
    add_scout(shop, (str(shop.path / "pay.py"), *KEY[1:]), seen=True)
    archive(shop)
    assert everywhere(shop) == [("exact", "pay.py", 42)]


def test_a_line_that_only_an_older_commit_holds_is_traced(shop):
    shop.write("pay.py", PAY + "debug(key)\n")
    add_scout(shop, ("pay.py", 44, "debug(key)"), seen=True)
    commit(shop)
    shop.write("pay.py", PAY + "# debug(key)\n")
    commit(shop)
    archive(shop)
    assert everywhere(shop) == [("gone", "pay.py", None)]


@pytest.mark.parametrize("archived_first", [True, False])
def test_code_is_followed_to_another_file_but_not_to_an_old_copy(tmp_path, archived_first):
    files = {
        "pay.py": PAY + REFUND,
        "legacy.py": REFUND,
        "x.py": "x = 1\n",
        REGISTRY: OPEN_REGISTRY,
    }
    repo = project_with(tmp_path, files)
    add_scout(repo, REVERSE, ("x.py", 1, "x = 1"), seen=True)
    if archived_first:
        archive(repo)
    repo.write("pay.py", PAY)
    assert states(repo)[0] == ("gone", "pay.py", None)

    repo.write("back/refunds.py", "import ledger\n" + REFUND)
    repo.git("mv", "x.py", "y.py")
    commit(repo)
    if not archived_first:
        archive(repo)
    assert everywhere(repo) == [("moved", "back/refunds.py", 3), ("moved", "y.py", 1)]


def test_one_line_in_another_file_is_not_clearly_the_same_code(shop):
    add_scout(shop, REVERSE, seen=True)
    shop.write("pay.py", PAY + REFUND.replace(f"    {REVERSE[2]}\n", ""))
    shop.write("copy.py", REFUND)
    assert states(shop) == [("gone", "pay.py", None)]


def test_a_record_of_version_1_still_opens(shop):
    shop.write("pay.py", PAY + "debug(key)\ntrace(key)\n")
    claims = KEY, ("pay.py", 44, "debug(key)"), ("pay.py", 45, "trace(key)"), INVENTED
    add_scout(shop, *claims)
    sightings = {
        f"{line}:{crc32(json.dumps([file, quote]).encode())}": (
            [None, 0, []] if line == 1 else [line, 0, [[crc32(quote.encode()), 0]]]
        )
        for file, line, quote in claims
    }
    shop.write(RUNTIME_RECORD, {"version": 1, "report": 0, "sightings": sightings})
    shop.write("pay.py", f"\n{PAY}debug(key)\n{INVENTED[2]}\n")
    assert [state for state, *_ in states(shop)] == ["moved", "moved", "gone", "unfounded"]
