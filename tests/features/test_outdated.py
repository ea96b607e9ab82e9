"""Old knowledge clears itself: the doctor names it, and one command or `--fix` takes it away."""

import pytest

from scout_lifecycle import open_project
from scout_lifecycle.scouting.capture import Answer, keep_answer
from tests.features.support import (
    ANSWER,
    CODE,
    SHOP,
    add_front_matter,
    make_old,
    private_survey,
    rewrite_the_shop,
    shared_surveys,
    survey,
    with_shop,
)
from tests.support import ID, finding


@pytest.fixture
def shop(hooked):
    return with_shop(hooked)


def advice(repo):
    return repo.scout("doctor", "--json").codes


def pruned(repo, *flags):
    return repo.scout("doctor", "--fix", *flags, "--json").json["pruned"]


def test_a_stale_survey_is_named_and_deleted_only_when_it_is_old(shop):
    scout_id = survey(shop)
    assert advice(shop) == []
    rewrite_the_shop(shop)
    assert (advice(shop), pruned(shop)) == (["scout_stale"], [])
    make_old(shop, scout_id)
    assert (pruned(shop, "--dry-run"), shop.listed()) == ([scout_id], {scout_id})
    assert (pruned(shop), shop.listed(), advice(shop)) == ([scout_id], set(), [])


@pytest.mark.parametrize("user", ["the default branch", "another work tree", "an edit"])
def test_a_survey_stays_while_some_checkout_can_use_it(shop, tmp_path, user):
    make_old(shop, survey(shop))
    if user == "the default branch":
        shop.git("switch", "-c", "rewrite")
    if user == "another work tree":
        shop.git("worktree", "add", tmp_path / "linked")
    rewrite_the_shop(shop)
    if user == "an edit":
        shop.write(SHOP, CODE)
    assert (advice(shop), pruned(shop)) == ([], [])


def test_a_report_that_waits_for_its_close_stays(shop):
    scout_id = shop.ask("--feature-slug=checkout", findings=[finding(file=SHOP, line=3)])
    rewrite_the_shop(shop)
    assert (advice(shop), shop.listed()) == ([], {scout_id})


def test_a_shared_survey_is_replaced_only_by_a_shared_one(shop):
    old, new = survey(shop), survey(shop, ANSWER + "\nIt still does.\n")
    add_front_matter(shop, new, f"replaces: {old}")
    assert advice(shop) == ["scout_replaced"]
    shop.scout("share", old)
    assert advice(shop) == []
    shop.scout("share", new)
    assert f"{old} is replaced by {new}" in shop.scout("doctor").stdout


def test_one_command_removes_shared_surveys_and_retires_archived_reports(shop):
    make_old(shop, survey(shop))
    shop.scout("share", "--all")
    shop.add_scout(findings=[finding(file=SHOP, line=3)], completed_at="2099-01-01T00:00:00Z")
    shop.commit_all("feature:close checkout")
    (name,) = shared_surveys(shop)
    rewrite_the_shop(shop)
    assert (advice(shop), pruned(shop)) == (["scout_stale"] * 2, [])
    shop.shell(shop.scout("doctor").suggested("retire"))
    assert shop.status() == [f"A  .aioson/context/retired-scouts/{ID}.md", f"D  {name}"]
    shop.commit_all()
    shop.scout("ci", "--base", "HEAD~")
    assert "No shared scout" in shop.scout("retire", "--outdated").stdout


def test_a_survey_with_an_uncommitted_edit_is_retired_and_not_removed(shop):
    scout_id = survey(shop)
    shop.scout("share", scout_id)
    rewrite_the_shop(shop)
    (name,) = shared_surveys(shop)
    shop.write(name, shop.read(name) + "\nMy own note.\n")
    shop.scout("retire", "--outdated")
    assert shop.status() == [f"A  .aioson/context/retired-scouts/{scout_id}.md", f" M {name}"]


def test_the_doctor_names_a_private_survey(shop):
    scout_id = private_survey(shop)
    shop.shell(shop.scout("doctor").suggested(f"share {scout_id}"))
    assert advice(shop) == []


def test_a_survey_of_which_we_cannot_tell_is_neither_stale_nor_deleted(shop):
    answer = Answer(ANSWER, is_unsure=lambda _: True)
    scout_id = keep_answer(open_project(shop.path), answer).id
    make_old(shop, scout_id)
    assert (advice(shop), pruned(shop)) == ([], [])
    brief = shop.scout("show", scout_id, "--json").json
    assert (brief["stale"], brief["unchanged"]) == (False, [])
    assert "Check what is unsure" in brief["text"]


def test_a_survey_outlives_a_successor_from_a_branch_that_was_given_up(shop):
    first = survey(shop)
    shop.git("switch", "-c", "experiment")
    rewrite_the_shop(shop)
    second = survey(shop)
    add_front_matter(shop, second, f"replaces: {first}")
    shop.git("switch", "main")
    for scout_id in (first, second):
        make_old(shop, scout_id)
    assert (pruned(shop), shop.listed()) == ([second], {first})


def test_the_doctor_makes_no_index_and_agrees_with_one(shop):
    scout_id = survey(shop)
    make_old(shop, scout_id)
    rewrite_the_shop(shop)
    assert (pruned(shop, "--dry-run"), list(shop.path.rglob("indexes/*"))) == ([scout_id], [])
    assert shop.listed() == {scout_id}
    assert list(shop.path.rglob("indexes/*"))
    assert pruned(shop) == [scout_id]
