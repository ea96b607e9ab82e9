import shutil

import pytest

from scout_lifecycle.features.messages import closes_in, closing_commits
from scout_lifecycle.store.reports import evidence_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git
from tests.support import ARCHIVED, DOSSIER, REGISTRY, Repo


@pytest.mark.parametrize(
    ("message", "closes"),
    [
        ("Pay once\n\nFeature-Close: a\r\n", {"a": "PASS"}),
        ("x\n\nfeature-close:a fail\nFeature-Close: b PASS", {"a": "FAIL", "b": "PASS"}),
        ("feature:close a --verdict=FAIL", {"a": "FAIL"}),
        ("feature:close . --feature=a --verdict fail", {"a": "FAIL"}),
        ("feature:close a (#12)", {"a": "PASS"}),
        ("feature:close a FAIL", {"a": "FAIL"}),
        ("feature:close a --verdict=FIAL", {"a": None}),
        ("feature:close a --verdit=FAIL", {"a": None}),
        ("feature:close a (failed)", {"a": None}),
        ("feature:close a QA failed", {"a": None}),
        ("feature:close a PASS --verdict=FAIL", {"a": None}),
        ("feature:close a (#12) FAIL", {"a": "FAIL"}),
        ("feature:close --verdict FAIL a", {"a": "FAIL"}),
        ("feature:close fail-over", {"fail-over": "PASS"}),
        ("QA must sign off before we run\nfeature:close a next week.", {"a": None}),
        ("QA must sign off before we run\nfeature:close a.", {"a": None}),
        ("feature:close the a", {"the": None}),
        ("feature:close --feature=a tomorrow", {"a": None}),
        ("feature:close a -- later", {"a": None}),
        ("feature:close a --preflight", {"a": None}),
        ('feature:close --slug a --notes "it did not fail" --force', {"a": "PASS"}),
        ("feature:close apps/shop a", {"a": "PASS"}),
        ("feature:close shop --feature=a", {"a": "PASS"}),
        ("feature:close --feature=a .", {"a": "PASS"}),
        ("feature:close . shop --feature=a", {"shop": None}),
        ("x\n\nFeature-Close : a", {"a": "PASS"}),
        ("x\n\nFeature-Close: `a` (#12)", {"a": "PASS"}),
        ("Feature-Close: a\nfeature:close a is all it takes", {"a": "PASS"}),
        ("Pay (#12)\n\n* feature:close a\n\n* Undo\n\nFeature-Close: a FAIL", {"a": "FAIL"}),
        ("Pay\n\n* feature:close a FAIL\n\n* feature:close a", {"a": "PASS"}),
        ("Pay\n\nStill to do:\n* feature:close a", {"a": None}),
        ('Pay (#12)\n\n* Revert "feature:close a"', {}),
        ("Feature-Close: a not yet", {"a": None}),
        ("Feature-Close: ../a", {"../a": None}),
        ("Explain how feature:close a works", {}),
        ('Revert "feature:close a"', {}),
        ("Usage:\n\n    feature:close a", {}),
        ("feature:closed a\nFeature-Close:", {}),
    ],
)
def test_what_a_message_records(message, closes):
    assert {close.slug: close.verdict for close in closes_in(message)} == closes


def squash(repo, *messages):
    """Make these commits on a branch, and let git squash them with its own message."""
    repo.git("switch", "-c", branch := f"work-{len(repo.git('branch').splitlines())}")
    for number, message in enumerate(messages):
        repo.write(f"{branch}-{number}.txt", "x")
        repo.commit_all(message)
    repo.git("switch", "-")
    repo.git("merge", "--squash", branch)
    repo.git("commit", "--no-edit")
    return repo.git("log", "-1", "--format=%B")


def test_gits_squash_keeps_the_newest_close_of_its_commits(repo):
    inner = squash(repo, "feature:close c")
    example = "Explain\n\n    feature:close b"
    message = squash(repo, "feature:close a", inner, "x\n\nFeature-Close: a FAIL", example)
    assert {c.slug: c.verdict for c in closes_in(message)} == {"a": "FAIL", "c": "PASS"}
    edited = f"Finish\n\nFeature-Close: a\n\n{message}\nUsage:\n\n    feature:close d"
    assert {c.slug: c.verdict for c in closes_in(edited)} == {"a": "PASS", "c": "PASS"}


def test_squashes_that_nest_without_end_are_passed_over():
    nested = "".join(f"{'    ' * n}Squashed commit of the following:\n" for n in range(1100))
    assert [close.slug for close in closes_in(f"feature:close a\n\n{nested}")] == ["a"]


def test_prose_is_named_once_and_never_again(hooked):
    assert "PASS or FAIL" in hooked.commit_all("We run\nfeature:close checkout next week.").output
    assert "next week" not in hooked.commit_all("Later").output
    for command in ("ci", "doctor"):
        assert "next week" not in hooked.scout(command).output


def test_a_close_of_a_feature_with_no_row_is_no_problem(repo):
    repo.commit_all("Feature-Close: feat-412-redirect")
    assert repo.scout("ci", "--json").codes == []
    repo.write(REGISTRY, repo.read(REGISTRY) + "| feat-412-redirect | planning |\n")
    repo.commit_all("Plan more work")
    assert repo.scout("ci", "--json").codes == []


@pytest.mark.parametrize(
    "setting",
    [
        "log.date=bogus",
        "log.follow=true",
        "log.showSignature=true",
        "grep.patternType=fixed",
        "i18n.logOutputEncoding=UTF-16",
        "format.pretty=oneline",
        "color.ui=always",
        "diff.orderFile=absent",
    ],
)
def test_the_users_git_settings_change_no_answer(repo, setting):
    repo.commit_all("Finish\n\nFeature-Close: checkout")
    repo.git("config", *setting.split("="))
    git = Git(repo.path)
    assert [c.message for c in closing_commits(git)] == ["Finish\n\nFeature-Close: checkout\n"]
    assert history.names_ever(git, ":(glob)**/pay.py") == {"shop/pay.py"}


def test_a_damaged_history_is_never_taken_for_an_empty_one(repo, tmp_path):
    assert history.commits(Git(Repo.empty(tmp_path / "new").path)) == []
    first = repo.git("rev-parse", "HEAD").strip()
    repo.commit_all()
    (repo.path / ".git/objects" / first[:2] / first[2:]).unlink()
    assert "git rev-list failed" in repo.scout("ci", expect=1).output


def test_a_lost_registry_is_not_taken_for_one_with_no_row(repo):
    repo.commit_all("Feature-Close: checkout")
    blob = repo.git("rev-parse", f"HEAD:{REGISTRY}").strip()
    repo.write(REGISTRY, repo.read(REGISTRY) + "| more | paused |\n")
    repo.commit_all()
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert repo.scout("ci", "--json", expect=1).codes == ["git_failed"]


def test_the_follow_up_commit_holds_the_close_alone(hooked):
    hooked.add_scout()
    hooked.write("a.txt", "a")
    hooked.write("later.txt", "staged for later")
    hooked.git("add", "a.txt", "later.txt")
    hooked.git("commit", "-m", "Finish\n\nFeature-Close: checkout", "a.txt")
    changed = hooked.git("show", "--name-only", "--format=").split()
    assert changed == [REGISTRY, DOSSIER, evidence_name(ARCHIVED), ARCHIVED]
    assert hooked.git("log", "-1", "--format=%s", "HEAD~") == "Finish\n"
    assert hooked.status() == ["A  later.txt"]


def test_a_repeated_close_makes_no_commit(hooked):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout")
    hooked.commit_all("feature:close checkout")
    assert hooked.git("log", "-1", "--format=%s") == "feature:close checkout\n"


def test_fail_archives_nothing(hooked):
    hooked.add_scout()
    hooked.commit_all("feature:close checkout --verdict=FAIL")
    assert "| checkout | qa_failed |" in hooked.git("show", f"HEAD:{REGISTRY}")
    assert ARCHIVED not in hooked.tracked()


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("feature:close chekout", 'did you mean "checkout"'),
        ("Feature-Close: checkout ok", "PASS or FAIL"),
    ],
)
def test_a_close_that_cannot_be_understood_changes_nothing(hooked, message, said):
    assert said in hooked.commit_all(message).output
    assert "done" not in hooked.read(REGISTRY)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="signing needs ssh-keygen")
def test_the_follow_up_is_signed_where_the_users_commit_is(hooked, tmp_path):
    hooked.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    hooked.git("config", "gpg.format", "ssh")
    hooked.git("config", "user.signingKey", tmp_path / "key")
    hooked.git("commit", "-S", "--allow-empty", "-m", "feature:close checkout")
    commit = hooked.git("cat-file", "commit", "HEAD")
    assert "checkout as done" in commit
    assert "gpgsig" in commit


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="signing needs ssh-keygen")
def test_a_follow_up_that_cannot_be_signed_leaves_the_close_staged(hooked, tmp_path):
    hooked.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    hooked.git("config", "gpg.format", "ssh")
    hooked.git("config", "user.signingKey", tmp_path / "key")
    lose_key = f"#!/bin/sh\nrm -f '{tmp_path / 'key'}'\n"
    hooked.write(".git/hooks/post-commit", lose_key + hooked.read(".git/hooks/post-commit"))
    hooked.add_scout()
    ran = hooked.run("git", "commit", "-S", "--allow-empty", "-m", "feature:close checkout")
    assert f"A  {ARCHIVED}" in hooked.status()
    hooked.shell(ran.suggested("close"))
    hooked.git("commit", "-m", "Close")
    assert (ARCHIVED in hooked.tracked(), hooked.status()) == (True, [])


def test_a_manual_run_only_says_what_to_run(hooked):
    hooked.git(
        "-c", "core.hooksPath=none", "commit", "--allow-empty", "-m", "feature:close checkout"
    )
    before = hooked.snapshot()
    assert hooked.scout("hook", "post-commit").suggested("scout") == "scout close checkout"
    assert hooked.snapshot() == before
