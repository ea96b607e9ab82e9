"""`git scout`, through which agents and their hooks start us."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from scout_lifecycle import __version__
from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.setup.status import setup_problems
from scout_lifecycle.vcs import alias
from scout_lifecycle.vcs.git import Git
from tests.runners import without_scout
from tests.support import Repo

CLAUDES_COMMAND = ADAPTERS["claude"].hook_entry("SessionEnd")["hooks"][0]["command"]


def stand_in(repo, script):
    """Point the alias at a program of the test's own."""
    program = repo.write("../Ada's tools; #1/scout", f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    repo.git("config", alias.KEY, alias.for_program(str(program)))
    return program


def codes(repo):
    return [problem.code for problem in setup_problems(Git(repo.path), [repo.path])]


def version(repo, **options):
    return repo.git("scout", "--version", env=without_scout(), **options).strip()


def test_init_writes_it_and_uninstall_removes_it(hooked):
    assert version(hooked, cwd="shop") == __version__
    hooked.scout("init", "--uninstall")
    assert "alias" not in hooked.read(".git/config")


def test_it_runs_where_it_was_typed_and_is_tied_to_no_work_tree(repo, tmp_path):
    stand_in(repo, 'pwd -P; echo "$GIT_DIR$GIT_PREFIX"; printf "%s|" "$@"; cat')
    repo.git("worktree", "add", tmp_path / "linked")
    for cwd in (".", "shop", "../linked/shop"):
        said = repo.git("scout", "show", "a b", cwd=cwd, stdin='{"a": "%s\\n"}').splitlines()
        assert said == [str((repo.path / cwd).resolve()), "", 'show|a b|{"a": "%s\\n"}']


def test_claudes_hooks_find_it_from_a_submodule(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    stand_in(repo, "cat")
    env = {"CLAUDE_PROJECT_DIR": str(repo.path)}
    assert repo.shell(CLAUDES_COMMAND, cwd="lib", env=env, stdin="{}").stdout == "{}"


@pytest.mark.parametrize("state", ["unset", "gone"])
def test_only_the_doctor_says_that_it_leads_nowhere_and_a_commit_mends_it(hooked, state):
    hooked.scout("init", "--agent=claude")
    hooked.git("config", "--global", "help.autocorrect", "immediate")
    stand_in(hooked, "").unlink()
    if state == "unset":
        hooked.git("config", "--unset", alias.KEY)
    assert hooked.shell(CLAUDES_COMMAND, stdin="{}").stdout == ""
    assert codes(hooked) == ["agent_hooks_idle"]
    hooked.commit_all()
    assert (version(hooked), codes(hooked)) == (__version__, [])


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_a_persons_own_alias_is_neither_replaced_nor_hidden(repo, scope):
    repo.git("config", scope, alias.KEY, "!echo mine")
    ran = repo.scout("init", "--runner=git", "--agent=claude", "--json")
    assert ran.codes == codes(repo) == ["agent_hooks_idle"]
    repo.commit_all()
    repo.scout("init", "--uninstall")
    assert repo.git("scout") == "mine\n"


def test_the_doctor_names_a_program_that_wins_over_it(hooked, monkeypatch):
    hooked.scout("init", "--agent=codex")
    rival = hooked.write("../bin/git-scout", "#!/bin/sh\n")
    rival.chmod(0o755)
    monkeypatch.setenv("PATH", f"{rival.parent}{os.pathsep}{os.environ['PATH']}")
    assert str(rival) in hooked.scout("doctor").output


def test_a_commit_starts_no_process_for_an_alias_that_is_right(hooked, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("git was started"))
    alias.point_at_this_program(Git(hooked.path))


def test_a_locked_config_does_not_stop_a_commit(hooked):
    program = stand_in(hooked, "")
    hooked.write(".git/config.lock", "")
    hooked.commit_all()
    assert alias.read(Git(hooked.path)) == alias.for_program(str(program))


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_a_teammate_with_only_the_runner_gets_its_copy(
    repo, runners, runner, tmp_path, monkeypatch
):
    runners.install(repo, runner)
    repo.scout("init", "--agent=claude")
    repo.commit_all()
    repo.git("clone", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", repo.env)
    clone.run(runner, "install")
    monkeypatch.setenv("PATH", without_scout()["PATH"])
    assert codes(clone) == ["agent_hooks_idle"]
    stand_in(clone, "")  # as the copy before an upgrade
    clone.commit_all()
    assert str(runners.folder / runner) in clone.git("config", alias.KEY)
    assert (version(clone), codes(clone)) == (__version__, [])


# One person's own set-up


def home():
    return Repo(Path.home())


def test_user_needs_no_repository_and_uninstall_undoes_it(repo):
    home().write(".claude/settings.json", {"model": "x"})
    before = home().snapshot(), repo.snapshot(), repo.read(".git/config")
    flags = [f"--agent={name}" for name in ADAPTERS]
    home().scout("init", "--user", *flags, "--dry-run")
    assert home().snapshot() == before[0]
    home().scout("init", "--user", *flags)
    assert home().snapshot().keys() - before[0].keys() == {
        ".claude/agents/scout.md",
        ".codex/agents/explorer.toml",
        ".codex/hooks.json",
        ".config/opencode/plugins/scout.js",
        ".copilot/hooks/scout.json",
        ".cursor/hooks.json",
    }
    assert repo.scout("init", "--user", *flags).stdout == "Nothing to change.\n"
    assert (version(repo, cwd="shop"), codes(repo)) == (__version__, [])

    repo.scout("init", "--user", "--uninstall", "--agent=codex")
    assert ".codex/hooks.json" not in home().snapshot()
    assert version(repo) == __version__
    repo.scout("init", "--user", "--uninstall")
    assert (home().snapshot(), repo.snapshot(), repo.read(".git/config")) == before


def test_the_doctor_mends_a_users_alias_without_touching_the_project(repo):
    repo.scout("init", "--user", "--agent=codex")
    repo.git("config", "--global", alias.KEY, alias.for_program("/gone/scout"))
    repo.shell(repo.scout("doctor").suggested("init"))
    assert (version(repo), repo.status()) == (__version__, [])


def test_user_follows_a_moved_folder_and_a_linked_file(repo, tmp_path):
    dotfile = repo.write("../dotfiles/claude.json", {"model": "x"})
    settings = tmp_path / "moved/settings.json"
    settings.parent.mkdir()
    settings.symlink_to(dotfile)
    repo.scout("init", "--user", "--agent=claude", env={"CLAUDE_CONFIG_DIR": str(settings.parent)})
    assert settings.is_symlink()
    assert json.loads(dotfile.read_text()).keys() == {"model", "hooks", "permissions"}


@pytest.mark.parametrize(
    "flags", [[], ["--agent=claude", "--runner=git"], ["--agent=codex", "shop"]]
)
def test_user_refuses_what_it_cannot_do(repo, flags):
    before = home().snapshot()
    assert repo.scout("init", "--user", "--json", *flags, expect=2).code == "input_invalid"
    assert home().snapshot() == before
