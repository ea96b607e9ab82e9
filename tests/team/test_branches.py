"""A branch names a feature. Its reports enter git when someone shares them, or by a setting."""

import re

import pytest

from scout_lifecycle.features.branches import feature_of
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


@pytest.fixture
def eager(branch):
    """The branch, in a project whose commits take the reports of open features."""
    branch.write(OUR_SETTINGS, {"archive_open_features": True})
    branch.commit_all("Archive open features")
    return branch


def capture(repo, private=False, declined=False, **changes):
    """A report as release 0.2.0 made it from an answer."""
    value = report(**{"feature_slug": None, **changes})
    notes = Notes(captured=not declined, private=private, declined=declined)
    return Store(open_project(repo.path)).keep(value, notes=notes)


def quiet_commit(repo):
    return repo.run("git", "commit", "-q", "--allow-empty", "-m", "Work").output


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("feat/412-Redirect", "feat-412-redirect"),
        ("ana/checkout", "checkout"),
        ("Checkout", "checkout"),
        ("fix/cobrança_dupla", "fix-cobranca-dupla"),
        ("release/1.2", "release-1-2"),
        ("412-retry", "branch-412-retry"),
        ("ana/V2.1_beta", "v2.1_beta"),
        ("fix/shipped", "fix-shipped"),
        ("_wip/#7", "wip-7"),
    ],
)
def test_the_feature_that_a_branch_names(name, slug):
    rows = f"{OPEN_REGISTRY}| shipped | done |\n| v2.1_beta | paused |\n"
    assert feature_of(name, Registry(rows.encode())) == slug


def test_names_in_another_script_or_too_long_stay_apart():
    names = ["fix/支払い", "fix/請求", "оплата", "счёт", "a" * 240 + "b", "a" * 240 + "c"]
    slugs = {feature_of(name, Registry(None)) for name in names}
    assert len(slugs) == len(names)
    assert all(re.fullmatch("[a-z][a-z0-9-]{0,99}", slug) for slug in slugs)


@pytest.mark.parametrize("switch", ["main", "-c develop", "--detach", "trunk"])
def test_shared_branches_name_no_feature(hooked, switch):
    hooked.write(OUR_SETTINGS, {"archive_open_features": True})
    hooked.commit_all()
    hooked.git("branch", "trunk")
    hooked.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    hooked.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    hooked.git("switch", *switch.split())
    for slug in ("main", "develop", "trunk", "head"):
        hooked.add_scout(id=slug, feature_slug=slug)
    assert (quiet_commit(hooked), hooked.archived()) == ("", set())


def test_a_branchs_report_stays_out_until_it_is_shared(branch):
    scout_id = branch.ask("--branch")
    assert (quiet_commit(branch), branch.archived()) == ("", set())
    assert branch.scout("doctor").stdout == "All is well.\n"
    branch.scout("share", scout_id)
    branch.commit_all()
    assert branch.archived() == {scout_id}
    assert f"{FOLDER}/dossier.md" not in branch.tracked()


def test_the_setting_takes_a_report_on_its_branch_alone_and_writes_no_bullet(eager):
    scout_id = eager.ask("--branch")
    eager.git("switch", "-c", "other")
    assert (quiet_commit(eager), eager.archived()) == ("", set())
    eager.git("switch", "feat/Retry")
    assert scout_id in eager.commit_all().output
    assert (eager.archived(), f"{FOLDER}/dossier.md" in eager.tracked()) == ({scout_id}, False)
    assert (quiet_commit(eager), eager.status()) == ("", [])


def test_a_stored_slug_with_a_dot_is_still_its_branchs(eager):
    eager.git("switch", "-c", "release/1.2")
    eager.add_scout(feature_slug="release-1.2")
    assert eager.scout("doctor", "--json").codes == []
    eager.commit_all()
    assert eager.archived() == {ID}


def test_a_branch_with_a_row_waits_for_the_close_unless_the_setting_says_otherwise(hooked):
    hooked.git("switch", "-c", "feat/checkout")
    scout_id = hooked.ask("--branch")
    hooked.commit_all()
    assert hooked.archived() == set()
    hooked.write(OUR_SETTINGS, {"archive_open_features": True})
    hooked.commit_all()
    assert hooked.archived() == {scout_id}
    assert hooked.read(REGISTRY) == OPEN_REGISTRY


def test_a_slug_with_neither_a_row_nor_a_branch_is_named_by_the_doctor_alone(hooked):
    hooked.add_scout(feature_slug="nowhere")
    assert quiet_commit(hooked) == ""
    hooked.shell(hooked.scout("doctor").suggested("archive"))
    hooked.commit_all()
    assert (hooked.archived(), hooked.scout("doctor", "--json").codes) == ({ID}, [])


@pytest.mark.parametrize("runner", ["git", "pre-commit"])
def test_a_scout_waits_for_the_edit_that_it_quotes(repo, runners, runner):
    runners.install(repo, runner).git("switch", "-c", "retry")
    repo.write(OUR_SETTINGS, {"archive_open_features": True})
    repo.commit_all()
    repo.write("shop/pay.py", PAY + "retry(key, limit)\n")
    repo.add_scout(feature_slug="retry", findings=[finding(line=44, evidence="retry(key, limit)")])
    repo.git("commit", "--allow-empty", "-m", "Other work")
    assert repo.archived() == set()
    repo.commit_all()
    assert "retry(key, limit)" in repo.read(f".aioson/context/features/retry/scouts/{ID}.json")


@pytest.mark.parametrize("how", [{}, {"private": True}, {"declined": True}], ids=str)
def test_what_an_earlier_release_captured_or_declined_needs_its_id(eager, how):
    capture(eager, feature_slug="checkout", **how)
    eager.commit_all()
    eager.scout("share", "--all")
    eager.scout("archive", "checkout")
    assert "scout_private" in eager.scout("close", "checkout", "--json").codes
    eager.commit_all()
    assert (eager.archived(), eager.listed()) == (set(), {ID})
    eager.scout("share", ID)
    eager.commit_all()
    assert eager.archived() == {ID}


@pytest.mark.parametrize("damage", ["", "[]", '{"private": "no"}'])
@pytest.mark.parametrize("clean_up", ["true", "git clean -fdx"])
def test_a_report_whose_notes_cannot_be_read_is_private(eager, damage, clean_up):
    eager.add_scout(feature_slug="checkout")
    eager.write(f".aioson/runtime/scout-notes/{ID}.json", damage)
    eager.commit_all()
    eager.shell(clean_up)
    eager.scout("share", "--all")
    eager.commit_all("feature:close checkout")
    assert eager.archived() == set()
    assert eager.scout("doctor", "--json").codes == ["scout_private"]


@pytest.mark.parametrize("slug", ["feat-retry", "checkout"])
def test_a_private_capture_stays_until_someone_names_it(branch, slug):
    capture(branch, private=True, feature_slug=slug)
    branch.commit_all("feature:close checkout")
    branch.write(f".aioson/context/features/{slug}/scouts/{ID}.json", report(feature_slug=slug))
    assert "scout_private" in branch.commit_all("A copy as AIOSON makes it").output
    assert branch.archived() == set()
    branch.shell(branch.scout("doctor").suggested("share"))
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


@pytest.mark.parametrize(
    "removal",
    [
        f"git rm -qr {FOLDER} && git commit -m Remove",
        f"git rm -qr {FOLDER} && git commit --amend --allow-empty --no-edit",
        "git revert --no-edit HEAD",
        "git reset --hard HEAD~",
    ],
)
def test_the_setting_takes_a_report_once(eager, removal):
    eager.add_scout(feature_slug="feat-retry")
    eager.commit_all()
    eager.shell(removal)
    assert (quiet_commit(eager), eager.archived(), eager.listed()) == ("", set(), {ID})
    eager.scout("share", ID)
    eager.commit_all()
    assert eager.archived() == {ID}


def test_the_setting_does_not_undo_the_revert_of_a_close(eager):
    eager.add_scout()
    eager.scout("close", "checkout")
    eager.commit_all()
    eager.git("revert", "--no-edit", "HEAD")
    assert (quiet_commit(eager), eager.archived()) == ("", set())


def test_the_setting_adds_nothing_to_a_commit_of_paths(eager):
    eager.add_scout(feature_slug="feat-retry")
    eager.write("shop/pay.py", PAY + "more()\n")
    eager.git("commit", "-m", "Fix", "--only", "shop/pay.py")
    assert eager.git("show", "--name-only", "--format=").split() == ["shop/pay.py"]
    assert eager.status() == []


@pytest.mark.parametrize("slug", ["feat-retry", "shipped"])
def test_an_empty_commit_is_refused_though_a_report_is_due(eager, slug):
    eager.write(REGISTRY, f"{OPEN_REGISTRY}| shipped | done |\n")
    eager.commit_all()
    eager.add_scout(feature_slug=slug)
    for _ in range(2):
        eager.git("commit", "-m", "Nothing", expect=1)
        assert eager.status() == []
    eager.commit_all()
    assert eager.archived() == {ID}


def test_commits_that_share_a_report_each_revert_and_reset_cleanly(branch):
    for number in range(3):
        branch.add_scout(id=f"report-{number}", feature_slug="feat-retry")
        branch.scout("share", "--all")
        branch.commit_all()
    branch.git("revert", "--no-edit", "HEAD~")
    assert branch.archived() == {"report-0", "report-2"}
    branch.git("reset", "main")
    branch.write("notes.txt", "")
    branch.git("add", "notes.txt")
    branch.git("commit", "-m", "Squashed")
    assert branch.archived() == set()


def test_a_dossier_that_grew_over_two_commits_blocks_none_after_a_reset(branch):
    branch.add_scout()
    branch.commit_all("feature:close checkout")
    branch.add_scout(id="late", completed_at="2026-11-01T10:00:00Z")
    branch.commit_all()
    branch.git("reset", "main")
    branch.git("commit", "-am", "Squashed")
    assert (branch.archived(), branch.status()) == ({ID, "late"}, [])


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
        mate.scout("share", "--all")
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


def test_a_squash_right_after_the_archiving_commit_keeps_the_scout(eager):
    eager.add_scout(feature_slug="feat-retry")
    eager.commit_all()
    eager.git("switch", "main")
    eager.git("merge", "--squash", "feat/Retry")
    eager.git("branch", "-D", "feat/Retry")
    eager.git("commit", "--no-edit")
    assert eager.archived() == {ID}


def test_a_branch_whose_name_git_ignores_can_still_commit(eager):
    eager.write(".gitignore", ".aioson/runtime/\ncoverage/\n")
    eager.git("switch", "-c", "coverage")
    eager.add_scout(feature_slug="coverage")
    assert "archive_ignored" in eager.commit_all().output
    assert eager.archived() == set()
