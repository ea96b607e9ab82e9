"""A branch names a feature, its scouts travel with it, and the merge is the close."""

import os

import pytest

from scout_lifecycle.features.due import feature_of
from scout_lifecycle.project import open_project
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store
from tests.support import (
    DOSSIER,
    ID,
    OPEN_REGISTRY,
    OUR_SETTINGS,
    PAY,
    REGISTRY,
    Repo,
    finding,
    report,
)

FOLDER = ".aioson/context/features/feat-retry"


@pytest.fixture
def branch(hooked):
    hooked.git("switch", "-c", "feat/Retry")
    return hooked


def capture(repo, private=False, **changes):
    value = report(**{"feature_slug": None, **changes})
    return Store(open_project(repo.path)).keep(value, notes=Notes(captured=True, private=private))


def quiet_commit(repo):
    return repo.run("git", "commit", "-q", "--allow-empty", "-m", "Work").output


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("feat/412-Redirect", "feat-412-redirect"),
        ("ana/checkout", "checkout"),
        ("Checkout", "checkout"),
        ("fix/cobrança_dupla", "fix-cobranca_dupla"),
        ("fix/shipped", "fix-shipped"),
        ("_wip/#7", "wip-7"),
    ],
)
def test_the_feature_that_a_branch_names(name, slug):
    assert feature_of(name, Registry(f"{OPEN_REGISTRY}| shipped | done |\n".encode())) == slug


def test_names_in_another_script_or_too_long_stay_apart():
    names = ["fix/支払い", "fix/請求", "оплата", "счёт", "a" * 240 + "b", "a" * 240 + "c"]
    slugs = {feature_of(name, Registry(None)) for name in names}
    assert len(slugs) == len(names)
    assert all(slug.isascii() and slug[0].isalnum() and len(slug) < 120 for slug in slugs)


@pytest.mark.parametrize("switch", ["main", "-c develop", "--detach", "trunk"])
def test_shared_branches_name_no_feature(hooked, switch):
    hooked.git("branch", "trunk")
    hooked.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    hooked.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    hooked.git("switch", *switch.split())
    for slug in ("main", "develop", "trunk", "head"):
        hooked.add_scout(id=slug, feature_slug=slug)
    assert (quiet_commit(hooked), hooked.archived()) == ("", set())


def test_scouts_join_the_next_commit_on_their_branch_alone(branch):
    scout_id = branch.ask("--branch")
    branch.git("switch", "-c", "other", "main")
    assert (quiet_commit(branch), branch.archived()) == ("", set())
    branch.git("switch", "feat/Retry")
    assert scout_id in branch.commit_all().output
    assert scout_id in branch.git("show", f"HEAD:{FOLDER}/dossier.md")
    assert (quiet_commit(branch), branch.status()) == ("", [])
    branch.git("switch", "main")
    assert (quiet_commit(branch), branch.archived()) == ("", set())
    assert branch.scout("doctor").stdout == "All is well.\n"


def test_a_branch_with_a_row_waits_for_the_close_unless_the_setting_says_otherwise(hooked):
    hooked.git("switch", "-c", "feat/checkout")
    scout_id = hooked.ask("--branch")
    hooked.commit_all()
    assert hooked.archived() == set()
    hooked.write(OUR_SETTINGS, {"archive_open_features": True})
    hooked.commit_all()
    assert hooked.archived() == {scout_id}
    assert hooked.read(REGISTRY) == OPEN_REGISTRY


def test_a_renamed_branch_keeps_its_scouts(branch):
    branch.add_scout(feature_slug="feat-retry")
    branch.git("branch", "-m", "better")
    branch.git("branch", "-m", "best")
    assert branch.scout("doctor", "--json").codes == []
    branch.commit_all()
    assert branch.archived() == {ID}


def test_a_slug_with_neither_a_row_nor_a_branch_is_named_by_the_doctor_alone(hooked):
    hooked.add_scout(feature_slug="nowhere")
    assert quiet_commit(hooked) == ""
    hooked.shell(hooked.scout("doctor").suggested("archive"))
    hooked.commit_all()
    assert (hooked.archived(), hooked.scout("doctor", "--json").codes) == ({ID}, [])


@pytest.mark.parametrize("runner", ["git", "pre-commit"])
def test_a_scout_waits_for_the_edit_that_it_quotes(repo, runners, runner):
    runners.install(repo, runner).git("switch", "-c", "retry")
    repo.write("shop/pay.py", PAY + "retry(key, limit)\n")
    repo.add_scout(feature_slug="retry", findings=[finding(line=44, evidence="retry(key, limit)")])
    repo.git("commit", "--allow-empty", "-m", "Other work")
    assert repo.archived() == set()
    repo.commit_all()
    assert "retry(key, limit)" in repo.read(f".aioson/context/features/retry/scouts/{ID}.json")


def test_a_captured_scout_joins_the_first_commit_that_touches_its_file(hooked):
    capture(hooked)
    hooked.add_scout(id="sent-with-no-feature", feature_slug=None)
    hooked.write("shop/pay.py", PAY + "on_main()\n")
    hooked.commit_all()
    hooked.git("switch", "-c", "feat/retry")
    hooked.write("other.py", "")
    hooked.commit_all()
    assert hooked.archived() == set()
    hooked.write("shop/pay.py", "rewritten()\n")
    hooked.commit_all()
    assert hooked.archived() == {ID}
    assert "key = new_key(order)" in hooked.read(f"{FOLDER}/scouts/{ID}.json")


@pytest.mark.parametrize("slug", ["feat-retry", "checkout"])
def test_a_private_capture_stays_until_someone_archives_it(branch, slug):
    capture(branch, private=True, feature_slug=slug)
    branch.commit_all("feature:close checkout")
    branch.write(f".aioson/context/features/{slug}/scouts/{ID}.json", report(feature_slug=slug))
    assert "scout_private" in branch.commit_all("A copy as AIOSON makes it").output
    assert branch.archived() == set()
    branch.shell(branch.scout("doctor").suggested("archive"))
    branch.commit_all()
    assert branch.archived() == {ID}


def test_a_remedy_shares_no_private_scout_but_the_one_that_it_names(branch):
    for name in ("read", "unread"):
        capture(branch, private=True, id=name, feature_slug="checkout")
    branch.add_scout()
    branch.commit_all("feature:close checkout")
    branch.write(DOSSIER, "No bullets.\n")
    branch.git("commit", "--no-verify", "-am", "Lose the bullet")
    branch.shell(branch.scout("ci", expect=None).suggested("archive"))
    branch.commit_all()
    assert branch.archived() == {ID} and ID in branch.read(DOSSIER)
    assert "private until now" in branch.scout("archive", "read").stdout
    branch.commit_all()
    assert branch.archived() == {ID, "read"}


def test_a_scout_needs_a_feature_to_be_archived(branch):
    branch.add_scout(feature_slug=None)
    assert f"attach {ID} SLUG" in branch.scout("archive", ID, expect=2).output


def test_a_captured_scout_whose_branch_is_gone_is_pruned(branch):
    old = {"completed_at": "2020-01-01T00:00:00Z"}
    for path in (
        capture(branch, id="stray", feature_slug="gone", **old),
        capture(branch, id="waiting", feature_slug="feat-retry", **old),
        branch.add_scout(id="sent", feature_slug="gone", **old),
    ):
        os.utime(path, (0, 0))
    assert branch.scout("doctor", "--fix", "--json").json["pruned"] == ["stray"]


@pytest.mark.parametrize("flags", [(), ("--amend",)])
def test_git_rm_declines_a_scout(branch, flags):
    branch.add_scout(feature_slug="feat-retry")
    branch.add_scout(id="kept", feature_slug="feat-retry")
    branch.commit_all()
    branch.git("rm", f"{FOLDER}/scouts/{ID}.json")
    assert "scout_declined" in branch.run("git", "commit", "-m", "Decline", *flags).output
    assert quiet_commit(branch) == ""
    assert branch.run("git", "grep", ID, "HEAD", expect=1).stdout == ""
    assert not any(ID in name for name in branch.tracked())
    assert (branch.archived(), branch.status()) == ({"kept"}, [])
    branch.scout("ci", "--base", "main")
    branch.scout("attach", ID, "feat-retry")
    branch.commit_all()
    assert branch.archived() == {ID, "kept"}


def test_a_reviewers_decline_holds_for_the_author_and_a_revert_is_none(branch):
    branch.add_scout(feature_slug="feat-retry")
    branch.commit_all()
    branch.git("revert", "--no-edit", "HEAD")
    branch.commit_all()
    assert branch.archived() == {ID}
    branch.git("rm", "-r", FOLDER)
    branch.git("commit", "-m", "Not this one", "--no-verify")
    branch.commit_all()
    assert branch.archived() == set()


def test_a_scout_that_the_default_branch_has_cannot_be_declined(branch):
    branch.add_scout(feature_slug="feat-retry")
    branch.commit_all()
    branch.git("branch", "-f", "main")
    branch.git("rm", f"{FOLDER}/scouts/{ID}.json")
    assert "retract" in branch.commit_all().output
    assert branch.archived() == {ID}


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize("order", [("ana", "ben"), ("ben", "ana")], ids="-".join)
def test_two_teammates_with_no_registry(repo, runners, tmp_path, order, how):
    runners.init(repo, "pre-commit")
    (repo.path / REGISTRY).unlink()
    repo.commit_all()
    sent = set()
    for name in ("ana", "ben"):
        repo.git("clone", ".", tmp_path / name)
        mate = Repo(tmp_path / name, repo.env)
        mate.run("pre-commit", "install")
        mate.git("switch", "-c", f"{name}/work")
        sent.add(mate.ask("--branch"))
        mate.write(f"{name}.py", "")
        mate.commit_all()
        mate.scout("ci", "--base", "origin/main")
        mate.git("push", "origin", "HEAD")
    for name in order:
        repo.git("merge", how, "--no-commit", f"{name}/work")
        repo.git("commit", "--no-edit")
        repo.scout("ci", "--base", "HEAD~")
    repo.git("clone", "--no-local", "--single-branch", ".", tmp_path / "third")
    assert Repo(tmp_path / "third").listed() == sent


def test_a_squash_right_after_the_archiving_commit_keeps_the_scout(branch):
    branch.add_scout(feature_slug="feat-retry")
    branch.commit_all()
    branch.git("switch", "main")
    branch.git("merge", "--squash", "feat/Retry")
    branch.git("branch", "-D", "feat/Retry")
    branch.git("commit", "--no-edit")
    assert branch.archived() == {ID}


@pytest.mark.parametrize("tidying", ["rebase", "squash"])
def test_a_decline_outlasts_a_tidied_history(branch, tidying):
    branch.add_scout(feature_slug="feat-retry")
    branch.commit_all()
    if tidying == "rebase":
        branch.git("rebase", "-i", "main", env={"GIT_SEQUENCE_EDITOR": "sed -i 1s/pick/edit/"})
        branch.git("rm", f"{FOLDER}/scouts/{ID}.json")
        branch.git("commit", "--amend", "--allow-empty", "--no-edit")
        branch.git("rebase", "--continue")
    else:
        branch.git("rm", "-r", FOLDER)
        branch.git("commit", "-m", "A reviewer's", "--no-verify")
        branch.commit_all()
        branch.git("reset", "--soft", "main")
    branch.commit_all()
    assert branch.archived() == set()


def test_a_branch_whose_name_git_ignores_can_still_commit(hooked):
    hooked.write(".gitignore", ".aioson/runtime/\ncoverage/\n")
    hooked.git("switch", "-c", "coverage")
    hooked.add_scout(feature_slug="coverage")
    assert "archive_ignored" in hooked.commit_all().output
    assert hooked.archived() == set()
