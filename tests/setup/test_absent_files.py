"""`scout init` never blanks a file that git tracks and the work tree lacks."""

import json

import pytest

from scout_lifecycle.setup.agents import GUIDE
from tests.support import ENGINE, REGISTRY, Repo

SETTINGS = ".claude/settings.json"


@pytest.fixture
def team(hooked):
    hooked.write(ENGINE, {"max_depth": 3, "archive_root": "docs/scouts"})
    hooked.write(SETTINGS, {"model": "x"})
    hooked.write("CLAUDE.md", "# Rules\n")
    hooked.write("lefthook.yml", "pre-commit: {commands: {lint: {run: 'true'}}}\n")
    hooked.write(".gitattributes", "*.png binary\n")
    hooked.scout("init", "--agent=codex")
    hooked.write(GUIDE, "Our own guide\n")
    hooked.commit_all()
    return hooked


def sparse_clone(team, tmp_path, *arguments):
    team.git("clone", ".", tmp_path / "sparse")
    clone = Repo(tmp_path / "sparse")
    clone.git("sparse-checkout", "set", *arguments)
    return clone


@pytest.mark.parametrize("arguments", [["shop"], ["--no-cone", "/shop/"]])
def test_a_sparse_clone_changes_nothing_of_the_teams(team, tmp_path, arguments):
    clone = sparse_clone(team, tmp_path, *arguments)
    assert clone.scout("init", "--runner=git", "--json").codes == []
    clone.scout("init", "--runner=git", "--agent=codex")
    clone.git("sparse-checkout", "disable")
    assert clone.status() == []


def test_a_change_outside_a_sparse_checkout_is_named_and_not_made(team, tmp_path):
    clone = sparse_clone(team, tmp_path, "shop")
    ran = clone.scout("init", "--runner=git", "--agent=claude", "--json")
    assert SETTINGS in [p["path"] for p in ran.json["problems"] if p["code"] == "not_checked_out"]
    clone.git("sparse-checkout", "disable")
    assert json.loads(clone.read(SETTINGS)) == {"model": "x"}
    assert clone.read(GUIDE) == "Our own guide\n"


def test_a_deleted_file_comes_back_with_what_the_team_had_in_it(team):
    before = team.snapshot()
    for name in (ENGINE, REGISTRY, SETTINGS, "CLAUDE.md", GUIDE):
        (team.path / name).unlink()
    team.scout("init", "--agent=claude")
    after = team.snapshot()
    assert all(after[name] == before[name] for name in (ENGINE, REGISTRY))
    assert json.loads(after[SETTINGS])["model"] == "x"
    assert after["CLAUDE.md"].startswith(b"# Rules\n")
    assert b"git scout show" in after[GUIDE]  # Deleting it is the way to ask for ours.


def test_uninstall_names_the_hooks_that_a_sparse_checkout_keeps_from_it(team, tmp_path):
    clone = sparse_clone(team, tmp_path, "shop")
    problems = clone.scout("init", "--uninstall", "--json").json["problems"]
    assert ".codex/hooks.json" in [p["path"] for p in problems if p["code"] == "not_checked_out"]
