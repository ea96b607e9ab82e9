from scout_lifecycle.evidence import at_source
from scout_lifecycle.project import open_project
from tests.evidence.support import add_scout, rows
from tests.support import ID, PAY, Repo

CLAIMS = [("pay.py", 42, "key = new_key(order)"), ("pay.py", 9, "send(key)"), ("pay.py", 1, "no()")]


def test_the_parent_is_told_of_wrong_lines_and_invented_quotes(tmp_path):
    repo = Repo(tmp_path)
    repo.write("pay.py", PAY)
    value = add_scout(repo, *CLAIMS)
    before = repo.snapshot()
    checked = at_source.check_draft(open_project(tmp_path), value)

    assert repo.snapshot() == before
    assert at_source.warning_lines(checked) == [
        "pay.py:9: findings[1] is on the wrong line: its quote is on line 43",
        "pay.py:1: findings[2] is unfounded: its quote is not in that file; "
        "read the code yourself before you act on it",
    ]
    assert at_source.remember(open_project(tmp_path), value) == checked == rows(repo)


def test_the_record_holds_no_code_and_can_be_forgotten(repo):
    repo.write(".env", "USER=me\nTOKEN=hunter2\n")
    before = repo.snapshot().keys()
    add_scout(repo, (".env", 1, "USER=me"), seen=True)
    record = f".aioson/runtime/scout-evidence/{ID}.json"
    assert "hunter2" not in repo.read(record)

    for _ in range(2):
        at_source.forget(open_project(repo.path), ID)
    assert repo.snapshot().keys() - before == {f".aioson/runtime/scouts/{ID}.json"}


def test_a_record_that_cannot_be_written_fails_nothing(repo):
    repo.write(".aioson/runtime/scout-evidence", "a file in the folder's place")
    value = add_scout(repo, ("shop/pay.py", 43, "send(key)"))
    assert [row["state"] for row in at_source.remember(open_project(repo.path), value)] == ["exact"]


def test_a_finding_edited_afterwards_is_not_judged_by_the_record(repo):
    add_scout(repo, ("shop/pay.py", 43, "post(key)"), seen=True)
    add_scout(repo, ("shop/pay.py", 43, "send(key)"))
    assert [row["state"] for row in rows(repo)] == ["exact"]
