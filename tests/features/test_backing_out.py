"""A close that is aborted or backed out leaves nothing for the next commit or in a pull's way."""

import pytest

from tests.features.support import ANSWER, survey, with_shop
from tests.runners import RUNNERS
from tests.support import ARCHIVED, DOSSIER, ID, OUR_SETTINGS, REGISTRY, RUNTIME

TEXTS = [None, "## Why\n\nNo line end", "## Sub-task scouts\n\n- earlier: Kept.\n"]


def abort(repo, *flags):
    repo.run("git", "commit", *flags, env={"GIT_EDITOR": "false"}, expect=1)


def unrelated_commit(repo):
    """Stage everything, as people do, and return what the commit holds."""
    repo.write("notes.txt", "notes\n")
    repo.commit_all("Unrelated")
    return repo.git("show", "--name-only", "--format=").split()


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("flags", [(), ("-a",)], ids=["index", "all"])
def test_an_aborted_commit_that_is_backed_out(repo, runners, runner, flags):
    runners.install(repo, runner).add_scout()
    repo.mark_done()
    repo.git("add", REGISTRY)
    abort(repo, *flags)
    repo.git("restore", "-SW", REGISTRY)
    assert (unrelated_commit(repo), repo.status()) == (["notes.txt"], [])
    repo.commit_all("feature:close checkout")
    assert repo.archived() == {ID}


@pytest.mark.parametrize("text", TEXTS)
def test_a_staged_close_that_is_backed_out(hooked, text):
    if text:
        hooked.write(DOSSIER, text)
        hooked.commit_all()
    hooked.add_scout()
    hooked.scout("close", "checkout")
    hooked.git("restore", "-SW", REGISTRY)
    assert (unrelated_commit(hooked), hooked.status()) == (["notes.txt"], [])


def test_a_persons_note_and_an_only_copy_stay(hooked):
    hooked.add_scout()
    only = hooked.add_scout(id="only")
    hooked.scout("close", "checkout")
    only.unlink()
    hooked.write(DOSSIER, hooked.read(DOSSIER) + "TODO: the real cause was the cron overlap.\n")
    hooked.git("restore", "-SW", REGISTRY)
    unrelated_commit(hooked)
    assert hooked.archived() == {"only"}
    assert ("TODO" in hooked.read(DOSSIER), ID in hooked.read(DOSSIER)) == (True, False)


def test_what_a_person_archived_on_purpose_stays(hooked):
    hooked.add_scout()
    hooked.scout("archive", "checkout")
    assert ARCHIVED in unrelated_commit(hooked)


def test_a_commit_of_other_paths_leaves_a_staged_close_alone(hooked):
    hooked.add_scout()
    hooked.scout("close", "checkout")
    before = hooked.status()
    hooked.write("shop/pay.py", "")
    hooked.git("commit", "-m", "Other", "shop/pay.py")
    assert hooked.status() == before


def test_a_branchs_scout_does_not_follow_an_aborted_commit_to_another_branch(hooked):
    hooked.write(OUR_SETTINGS, {"archive_open_features": True})
    hooked.commit_all()
    hooked.git("switch", "-c", "retry")
    hooked.add_scout(feature_slug="retry")
    hooked.write("shop/pay.py", "")
    abort(hooked, "-a")
    hooked.git("switch", "main")
    assert unrelated_commit(hooked) == ["notes.txt", "shop/pay.py"]
    assert (hooked.path / RUNTIME / f"{ID}.json").exists()


def test_the_doctor_clears_the_way_for_a_pull(hooked):
    hooked.add_scout()
    hooked.scout("close", "checkout")
    hooked.git("reset")
    hooked.git("restore", ".")
    hooked.shell(hooked.scout("doctor").suggested("--fix"))
    assert (hooked.status(), hooked.scout("doctor", "--json").codes) == ([], [])


def test_a_close_after_a_revert_archives_again(hooked, tmp_path):
    hooked.git("init", "--bare", tmp_path / "remote.git")
    hooked.git("remote", "add", "origin", tmp_path / "remote.git")
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.git("push", "origin", "main")
    hooked.git("switch", "-c", "fix")
    hooked.git("revert", "--no-edit", "HEAD")
    assert hooked.scout("close", "checkout", "--json").json["archived"] == [ID]
    hooked.commit_all()
    hooked.scout("ci", "--base", "origin/main")


@pytest.mark.parametrize("command", [["discard", ID], ["attach", ID, "search"]], ids=" ".join)
def test_a_scout_that_is_discarded_or_attached_after_an_aborted_commit(hooked, command):
    hooked.write(OUR_SETTINGS, {"archive_open_features": True})
    hooked.commit_all()
    hooked.git("switch", "-c", "retry")
    hooked.add_scout(feature_slug="retry")
    abort(hooked, "--allow-empty")
    hooked.scout(*command)
    assert unrelated_commit(hooked) == ["notes.txt"]


def test_a_bullet_in_a_persons_own_words_stays(hooked):
    hooked.add_scout()
    hooked.scout("close", "checkout")
    hooked.write(DOSSIER, hooked.read(DOSSIER).replace("Make the key once", "We should make it"))
    hooked.git("restore", "-SW", REGISTRY)
    unrelated_commit(hooked)
    assert (hooked.archived(), "We should make it" in hooked.read(DOSSIER)) == (set(), True)


@pytest.mark.parametrize("command", [("archive", "checkout"), ("archive", ID), ("share", ID)])
def test_what_is_named_stays_while_the_registrys_close_is_unstaged(hooked, command):
    hooked.add_scout()
    hooked.mark_done()
    hooked.scout(*command)
    hooked.git("commit", "-m", "The scouts first")
    assert hooked.archived() == {ID}


def test_a_scout_that_is_shared_after_its_close_was_backed_out_stays(hooked):
    hooked.add_scout()
    hooked.scout("close", "checkout")
    hooked.git("restore", "-SW", REGISTRY)
    hooked.scout("share", ID)
    assert ARCHIVED in unrelated_commit(hooked)


def test_a_close_right_after_a_reset_shares_its_survey_again(hooked):
    survey(with_shop(hooked), ANSWER, "--feature-slug=checkout")
    hooked.scout("close", "checkout")
    staged = hooked.status()
    hooked.git("reset", "--hard")
    hooked.scout("close", "checkout")
    assert hooked.status() == staged
