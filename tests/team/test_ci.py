import json

import pytest

from tests.support import (
    ARCHIVED,
    BULLET,
    DOSSIER,
    ENGINE,
    ID,
    OPEN_REGISTRY,
    REGISTRY,
    Repo,
    report,
)


@pytest.fixture
def closed(repo):
    """One archived scout, and no hooks: CI sees what hooks let through."""
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.write(DOSSIER, repo.read(DOSSIER) + "- by-hand: A person's bullet.\n")
    repo.commit_all()
    return repo


def codes(repo, *flags):
    before = repo.snapshot(), (repo.path / ".git/index").read_bytes()
    ran = repo.scout("ci", "--json", *flags, expect=None)
    assert (repo.snapshot(), (repo.path / ".git/index").read_bytes()) == before
    assert ran.returncode == int(any(p["level"] == "error" for p in ran.json["problems"]))
    return ran.codes


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        (ARCHIVED, lambda _: json.dumps(report(), sort_keys=True), []),
        (ARCHIVED, lambda _: report(confidence="low"), ["scout_changed"]),
        (ARCHIVED, lambda _: report(status="fine"), ["schema_invalid", "scout_changed"]),
        (ARCHIVED, None, ["scout_removed"]),
        (DOSSIER, None, ["bullet_missing", "bullet_removed"]),
        (DOSSIER, lambda text: text.replace(BULLET, f"- {ID}: reworded"), []),
        (DOSSIER, lambda text: text.replace(BULLET, ""), ["bullet_missing"]),
        (DOSSIER, lambda text: text + BULLET, ["bullet_repeated"]),
        (DOSSIER, lambda text: text.replace("- by-hand:", "-"), ["bullet_removed"]),
        (DOSSIER, lambda text: text.encode("utf-16"), ["input_not_readable"]),
        (REGISTRY, lambda text: text + "| more | paused |\n", []),
        ("shop/pay.py", lambda _: "pass\n", ["evidence_gone"]),
    ],
)
def test_a_change_against_the_base(closed, name, change, expected):
    if change:
        closed.write(name, change(closed.read(name)))
    else:
        closed.git("rm", name)
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == expected


def test_it_judges_the_settings_and_not_the_runtime_folder(closed):
    closed.add_scout(status="fine")
    assert codes(closed) == []
    closed.write(ENGINE, {"max_dept": 1})
    closed.commit_all()
    assert codes(closed) == ["config_invalid"]


def test_an_invalid_archived_scout_may_be_repaired(closed):
    closed.write(ARCHIVED, report(confidence="High"))
    closed.commit_all()
    closed.shell(closed.scout("validate", expect=1).suggested("--fix"))
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~") == []


@pytest.mark.parametrize("remedy", ["restore", "retract"])
def test_each_remedy_for_a_removed_scout_works(closed, remedy):
    closed.git("rm", ARCHIVED)
    closed.commit_all()
    closed.shell(closed.scout("ci", "--base", "HEAD~", expect=1).suggested(remedy))
    closed.commit_all()
    assert codes(closed, "--base", "HEAD~2") == []


def test_what_the_base_has_gained_since_is_not_missing(closed):
    closed.git("branch", "topic")
    closed.add_scout(id="late")
    closed.scout("archive")
    closed.commit_all()
    closed.git("switch", "topic")
    assert codes(closed, "--base", "main") == codes(closed, "--base", "0" * 40) == []


def test_a_shallow_clone_is_told_how_to_fetch_the_base(closed, tmp_path):
    closed.git("switch", "-c", "topic")
    closed.commit_all()
    closed.git("clone", "--depth=1", closed.path.as_uri(), tmp_path / "shallow")
    shallow = Repo(tmp_path / "shallow")
    shallow.shell(shallow.scout("ci", "--base", "origin/main", expect=2).suggested("--unshallow"))
    assert codes(shallow, "--base", "origin/main") == []


@pytest.mark.parametrize("base", ["nowhere", "", "--all"])
def test_a_base_that_is_no_commit_is_refused(closed, base):
    assert closed.scout("ci", f"--base={base}", "--json", expect=2).code == "base_not_found"


@pytest.mark.parametrize("verdict", ["PASS", "FAIL"])
def test_a_close_that_no_hook_saw_is_named_with_its_command(hooked, verdict):
    hooked.git("switch", "-c", "topic")
    hooked.commit_all()
    hooked.git("switch", "main")
    hooked.git("merge", "--no-ff", "topic", "-m", f"Merge\n\nFeature-Close: checkout {verdict}")
    assert "close_unrecorded" in hooked.commit_all().output
    assert hooked.scout("doctor", "--json").codes == codes(hooked) == ["close_unrecorded"]
    hooked.shell(hooked.scout("ci", expect=1).suggested("scout close"))
    hooked.commit_all()
    assert codes(hooked) == []


def test_a_feature_may_be_reopened_or_dropped_after_its_close(hooked):
    hooked.commit_all("feature:close checkout")
    for registry in (OPEN_REGISTRY, "# Features\n"):
        hooked.write(REGISTRY, registry)
        hooked.commit_all()
        assert codes(hooked) == []


@pytest.mark.parametrize("closed_first", [True, False])
def test_a_fail_that_no_hook_saw_counts_unless_a_pass_came_later(repo, closed_first):
    steps = [
        lambda: repo.scout("close", "checkout"),
        lambda: repo.commit_all("Feature-Close: checkout FAIL"),
    ]
    for step in steps if closed_first else reversed(steps):
        step()
    repo.commit_all()
    assert codes(repo) == (["close_unrecorded"] if closed_first else [])
