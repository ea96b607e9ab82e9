"""A finding holds only while the definition around its line is unchanged too."""

import json

import pytest

from scout_lifecycle.evidence.check import broken_since
from scout_lifecycle.evidence.records import is_evidence_record
from scout_lifecycle.evidence.standing import anchors_of, standings
from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs.git import Git
from tests.evidence.support import add_scout, commit, project_with, rows
from tests.evidence.test_records import RUNTIME_RECORD, archive
from tests.support import ID, OPEN_REGISTRY, RECORD, REGISTRY, Repo, finding, report

PAY = """\
def pay(order):
    for attempt in range(3):
        key = new_key(order)
        send(key, order.total)
    return receipt(order)


def refund(order):
    ledger.reverse(order.payment)
"""
GUARDED = PAY.replace("    for", "    if already_paid(order):\n        return None\n    for")
KEY, REVERSE = ("pay.py", 3, "key = new_key(order)"), ("pay.py", 9, "ledger.reverse(order.payment)")
ANSWER = "# Retries\n\nEach try makes a key at pay.py:3-4, and pay.py:9 reverses the payment.\n"


@pytest.fixture
def shop(tmp_path):
    return project_with(tmp_path, {"pay.py": PAY, REGISTRY: OPEN_REGISTRY})


def verdicts(repo):
    return [(row["state"], row["line"], row["context_changed"]) for row in rows(repo)]


def keep_only_version_2(repo):
    findings = json.loads(repo.read(RUNTIME_RECORD))["findings"]
    repo.write(RUNTIME_RECORD, json.dumps({"version": 2, "findings": findings}))


def add_report(repo, kind):
    add_scout(repo, KEY, REVERSE, seen=kind != "no record")
    if kind == "version 2":
        keep_only_version_2(repo)


def add_any(repo, kind):
    if kind == "survey":
        repo.scout("capture", "-", "--question", "Where is a payment sent twice?", stdin=ANSWER)
    else:
        add_report(repo, kind)


def shallow_clone(repo):
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), repo.path.parent / "clone")
    return Repo(repo.path.parent / "clone")


def standing(repo):
    store = Store(open_project(repo.path))
    return standings(store.project, list(store.scouts()))[0]


every_kind = pytest.mark.parametrize("kind", ["version 3", "version 2", "no record", "survey"])


@every_kind
def test_a_guard_above_the_line_changes_its_context_and_no_other(shop, kind):
    add_any(shop, kind)
    assert verdicts(shop) == [("exact", 3, False), ("exact", 9, False)]
    shop.write("pay.py", GUARDED)
    assert verdicts(shop) == [("moved", 5, True), ("moved", 11, False)]
    first, second, summary = shop.scout("evidence", "--strict").stdout.splitlines()
    assert first.endswith("pay.py:5  was pay.py:3; its definition has changed")
    assert second.endswith("pay.py:11  was pay.py:9")
    assert summary.endswith("2 moved; 1 in a definition that has changed")


def test_a_finding_whose_advice_was_followed_does_not_hold(shop):
    add_scout(shop, KEY, seen=True)
    loop, key = "    for attempt in range(3):\n", "    key = new_key(order)\n"
    shop.write("pay.py", PAY.replace(f"{loop}    {key}", key + loop))
    assert shop.scout("list", "--json").json["scouts"][0]["findings_holding"] == 0


@pytest.mark.parametrize(("kind", "changed"), [("version 3", True), ("version 2", None)])
def test_a_shallow_clone_knows_the_context_only_from_anchors(shop, kind, changed):
    add_report(shop, kind)
    archive(shop)
    shop.write("pay.py", GUARDED)
    shop.commit_all()
    assert verdicts(shop)[0] == ("moved", 5, True)
    assert verdicts(shallow_clone(shop))[0] == ("moved", 5, changed)


def test_history_cannot_tell_the_context_of_an_edit_that_was_never_committed(shop):
    shop.write("pay.py", PAY.replace("order.total", "order.due"))
    add_report(shop, "version 2")
    assert verdicts(shop)[0] == ("exact", 3, None)


@pytest.mark.parametrize("seen", [True, False], ids=["recorded", "from history"])
def test_a_formatter_changes_nothing(tmp_path, seen):
    code = "function ids(items) {\n    const mode = 'live'\n    return items.map(i => i.id)\n}\n"
    repo = project_with(tmp_path, {"a.ts": code})
    add_scout(repo, ("a.ts", 2, "mode = 'live'"), ("a.ts", 3, "items.map(i => i.id)"), seen=seen)
    formatted = code.replace("'live'", '"live";').replace("(i => i.id)", "((i) => i.id);")
    repo.write("a.ts", formatted)
    assert verdicts(repo) == [("exact", 2, False), ("exact", 3, False)]


@pytest.mark.parametrize(
    ("name", "code", "opening", "closing"),
    [
        ("a.c", "void serve() {\n    guard(request);\n}\n", "#if 0", "#endif"),
        ("a.js", "function serve() {\n    guard(request)\n}\n", "/*", "*/"),
        ("a.lua", "function serve()\n    guard(request)\nend\n", "--[[", "]]"),
    ],
)
def test_a_function_that_is_commented_out_whole_does_not_hold(
    tmp_path, name, code, opening, closing
):
    repo = project_with(tmp_path, {name: code})
    add_scout(repo, (name, 2, "guard(request)"), seen=True)
    repo.write(name, f"{opening}\n{code}{closing}\n")
    assert rows(repo)[0]["state"] == "gone"


def test_a_line_put_between_two_quoted_ones_is_no_formatting(tmp_path):
    repo = project_with(tmp_path, {"a.py": "import bdb\nimport inspect\n"})
    add_scout(repo, ("a.py", 1, "import bdb import inspect"), seen=True)
    repo.write("a.py", "import bdb\nimport functools\nimport inspect\n")
    assert rows(repo)[0]["state"] == "gone"


def test_a_quoted_comment_that_was_edited_is_gone(shop):
    shop.write("pay.py", PAY.replace("total)", "total)  # never twice"))
    add_scout(shop, ("pay.py", 4, "# never twice"), seen=True)
    shop.write("pay.py", PAY.replace("total)", "total)  # maybe twice"))
    assert verdicts(shop) == [("gone", None, False)]


def test_a_surveys_range_rests_on_all_its_lines(shop):
    add_any(shop, "survey")
    shop.write("pay.py", PAY.replace("order.total", "order.due"))
    assert verdicts(shop) == [("gone", None, True), ("exact", 9, False)]


def test_a_reports_range_rests_on_all_its_lines(shop):
    cited = finding(file="pay.py", line="5-9", evidence="return receipt(order)")
    shop.scout("commit", "--input", shop.write("draft.json", report(findings=[cited])))
    shop.write("pay.py", PAY.replace("reverse", "void"))
    assert verdicts(shop) == [("exact", 5, True)]


def test_anchors_are_not_given_to_findings_that_changed_places(shop):
    add_scout(shop, KEY, REVERSE, seen=True)
    add_scout(shop, REVERSE, KEY)
    shop.write("pay.py", GUARDED)
    assert verdicts(shop) == [("moved", 11, False), ("moved", 5, True)]


def test_the_archived_anchors_have_nothing_that_git_lacks(shop):
    shop.write("acme_deal.py", "def discount_for_acme():\n    return 40\n")
    shop.write("pay.py", PAY.replace("order.total", "order.total, pin=4321"))
    add_scout(shop, KEY, ("acme_deal.py", 2, "return 40"), seen=True)
    local = anchors_of(Store(open_project(shop.path)).get(ID))
    archive(shop)

    archived = shop.read(RECORD)
    assert is_evidence_record(archived.encode())
    secrets = ["acme", *local.blobs.values(), *(anchor.checksum for anchor in local.definitions)]
    assert [secret for secret in secrets if secret in archived] == []
    assert verdicts(shallow_clone(shop))[0] == ("exact", 3, None)


def test_anchors_leave_no_room_for_text(shop):
    add_report(shop, "version 3")
    record = shop.read(RUNTIME_RECORD)
    assert not is_evidence_record(
        record.replace('"anchors": "', '"anchors": "the PIN is 4321\\n').encode()
    )


@every_kind
def test_a_scout_is_stale_once_its_definitions_have_changed(shop, kind):
    add_any(shop, kind)
    shop.write("pay.py", GUARDED)
    states = {verdict.anchor.name: verdict.state for verdict in standing(shop).followed.verdicts}
    assert states == {"pay": "changed", "refund": "unchanged"}
    assert not standing(shop).is_stale
    shop.write("pay.py", GUARDED.replace("reverse", "void"))
    assert standing(shop).is_stale


def test_with_neither_anchors_nor_history_the_lines_say_what_is_stale(shop):
    add_report(shop, "version 2")
    archive(shop)
    clone = shallow_clone(shop)
    assert not standing(clone).is_stale
    clone.write("pay.py", "def pay(order):\n    queue(order)\n")
    assert standing(clone).is_stale


@every_kind
def test_a_change_breaks_a_finding_by_its_context_only_once(shop, kind):
    def broken(base):
        store = Store(open_project(shop.path))
        found = broken_since(store.project, Git.around(shop.path), base, store.scouts())
        return [(notice.code, notice.line) for notice in (b.notice(store.project) for b in found)]

    add_any(shop, kind)
    shop.write("pay.py", GUARDED)
    assert broken("HEAD") == [("evidence_changed", 5)]
    base = commit(shop)
    shop.write("pay.py", GUARDED.replace("None", "False").replace("ledger.reverse", "ledger.void"))
    assert broken(base) == [("evidence_gone", 11)]
