"""A scout whose advice was followed leaves search, recall and --strict, in every clone."""

import pytest

from tests.support import ARCHIVED, BULLET, DOSSIER, ID, REGISTRY, Repo


@pytest.fixture
def archived(hooked):
    hooked.add_scout(completed_at="2099-01-01T00:00:00Z")
    hooked.commit_all("feature:close checkout")
    return hooked


def test_a_retired_scout_stays_in_the_archive_and_leaves_the_rest(archived, tmp_path):
    archived.scout("retire", ID, "--dry-run")
    assert archived.status() == []
    archived.scout("retire", ID, "--reason", "Done in <b>pay.py</b>")
    assert "already retired" in archived.scout("retire", ID).stdout
    archived.commit_all()
    archived.scout("ci", "--base", "HEAD~")
    archived.git("clone", ".", tmp_path / "mate")
    for repo in (archived, Repo(tmp_path / "mate")):
        assert (ARCHIVED in repo.tracked(), BULLET in repo.read(DOSSIER)) == (True, True)
        assert repo.scout("search", "payment", "--json").json["scouts"] == []
        assert repo.scout("recall", "shop", "--json").json["findings"] == []
        repo.write("shop/pay.py", "")
        repo.scout("evidence", "--strict")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["../x"], "scout_not_found"),
        ([ID[:-1]], "scout_not_found"),
        ([ID, "--by", "nothing"], "scout_not_found"),
        ([ID, "--by", ID], "input_invalid"),
    ],
)
def test_both_scouts_must_exist(archived, arguments, code):
    assert archived.scout("retire", *arguments, "--json", expect=2).code == code


def test_the_commit_that_archives_a_refreshed_scout_retires_the_old_one(archived):
    record = f".aioson/context/retired-scouts/{ID}.md"
    new = archived.ask("--refresh", ID, "--feature-slug=search")
    archived.scout("close", "search")
    archived.git("restore", "-SW", REGISTRY)
    archived.commit_all()
    assert record not in archived.tracked()
    assert f"retires {ID}" in archived.commit_all("feature:close search").output
    assert new in archived.git("show", f"HEAD:{record}")
