import shutil

import pytest

from scout_lifecycle.features.message import closes_in
from tests.support import ARCHIVED, DOSSIER, REGISTRY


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
        ("feature:close a --verdit=FAIL", {"a": "FAIL"}),
        ("feature:close a (failed)", {"a": "FAIL"}),
        ("feature:close a verdict:fail", {"a": "FAIL"}),
        ("feature:close --verdict FAIL a", {"a": "FAIL"}),
        ("feature:close fail-over and fix a test that would fail", {"fail-over": "PASS"}),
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


def test_the_follow_up_commit_holds_the_close_alone(hooked):
    hooked.add_scout()
    hooked.write("a.txt", "a")
    hooked.write("later.txt", "staged for later")
    hooked.git("add", "a.txt", "later.txt")
    hooked.git("commit", "-m", "Finish\n\nFeature-Close: checkout", "a.txt")
    assert hooked.git("show", "--name-only", "--format=").split() == [REGISTRY, DOSSIER, ARCHIVED]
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
    assert "Mark checkout as done" in commit
    assert "gpgsig" in commit


def test_a_manual_run_only_says_what_to_run(hooked):
    hooked.git(
        "-c", "core.hooksPath=none", "commit", "--allow-empty", "-m", "feature:close checkout"
    )
    before = hooked.snapshot()
    assert hooked.scout("hook", "post-commit").suggested("scout") == "scout close checkout"
    assert hooked.snapshot() == before
