import pytest

from scout_lifecycle.evidence.check import broken_since
from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs.git import Git
from tests.evidence.support import add_scout, commit, project_with
from tests.support import ID, PAY, Repo


@pytest.fixture(params=["", "apps/shop/"], ids=["at the top", "in a subfolder"])
def shop(tmp_path, request):
    repo = Repo(project_with(tmp_path, {f"{request.param}pay.py": PAY}).path / request.param)
    quotes = "step_1 = 1", "key = new_key(order)", "send(key)", "invented()"
    add_scout(repo, *(("pay.py", 42, quote) for quote in quotes))
    return repo


def lost(repo, base):
    project = open_project(repo.path)
    before = repo.snapshot()
    broken = broken_since(project, Git.around(project.root), base, Store(project).scouts())
    assert repo.snapshot() == before
    return [finding.notice(project) for finding in broken]


def test_only_what_this_change_removes_gets_a_notice(shop):
    at_base = PAY.replace("send(key)\n", "")
    shop.write("pay.py", at_base)
    base = commit(shop)
    assert lost(shop, base) == []

    shop.write("pay.py", "\n" + at_base.replace("new_key", "old_key"))
    commit(shop)
    (notice,) = lost(shop, base)
    assert (notice.level, notice.path, notice.line) == ("notice", str(shop.path / "pay.py"), 43)
    assert f"findings[1] of {ID}" in notice.what


def test_a_rename_loses_nothing_and_a_later_change_is_still_seen(shop):
    base = commit(shop)
    shop.git("mv", "pay.py", "charge.py")
    renamed = commit(shop)
    assert lost(shop, base) == []

    shop.write("charge.py", PAY.replace("send(key)\n", ""))
    commit(shop)
    for start in (base, renamed):
        assert [notice.path for notice in lost(shop, start)] == [str(shop.path / "charge.py")]


def test_a_deleted_file_loses_all_its_findings(shop):
    base = commit(shop)
    shop.git("rm", "pay.py")
    commit(shop)
    assert [notice.line for notice in lost(shop, base)] == [1, 42, 43]


def test_code_that_moved_to_another_file_is_broken_only_when_it_changes_there(shop):
    base = commit(shop)
    head, tail = PAY[: PAY.index("step_40")], PAY[PAY.index("step_40") :]
    shop.write("pay.py", head)
    shop.write("charge.py", tail)
    moved = commit(shop)
    assert lost(shop, base) == []

    shop.write("charge.py", tail.replace("send(key)", "# send(key)"))
    commit(shop)
    for start in (base, moved):
        assert ["findings[2]" in notice.what for notice in lost(shop, start)] == [True]
