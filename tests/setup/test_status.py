"""The doctor notices every way in which our hooks are switched off."""

import re
import subprocess
from pathlib import Path

import pytest

from scout_lifecycle.setup.status import missing_hooks, setup_problems
from scout_lifecycle.vcs.git import Git
from tests.runners import RUNNERS
from tests.setup.support import assert_it_archives
from tests.support import Repo


def problems(repo):
    return setup_problems(Git(repo.path), [repo.path])


def is_in_gits_config(repo):
    """With a newer git, prek registers its hooks there and writes no file."""
    return '[hook "' in repo.read(".git/config")


@pytest.mark.parametrize("harm", ["run bit", "replaced"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_hook_that_is_off_is_named_and_init_puts_it_back(repo, runners, runner, harm):
    runners.install(repo, runner)
    assert problems(repo) == []
    if is_in_gits_config(repo):
        pytest.skip("there is no hook file to harm")
    if harm == "run bit":
        hook = repo.path / (".husky/_" if runner == "husky" else ".git/hooks") / "pre-commit"
        hook.chmod(0o644)
    else:
        folder = ".husky" if runner == "husky" else ".git/hooks"
        hook = repo.write(f"{folder}/pre-commit", "#!/bin/sh\n# scout-pre-commit was here\n")
    (problem,) = problems(repo)
    assert problem.path == str(hook)
    assert ("not executable" if harm == "run bit" else "replaced") in problem.what
    repo.scout("init")
    assert problems(repo) == []
    repo.add_scout(status="fine")
    repo.commit_all(expect=1)


def test_a_hooks_path_that_was_set_later_is_named(hooked):
    hooked.git("config", "core.hooksPath", "tools/hooks")
    assert [problem.code for problem in problems(hooked)] == ["hooks_not_installed"] * 2
    hooked.scout("init")
    assert problems(hooked) == []
    assert_it_archives(hooked)


@pytest.mark.parametrize(
    ("runner", "variable", "value"),
    [
        ("pre-commit", "SKIP", "lint, scout-lifecycle"),
        ("lefthook", "LEFTHOOK", "0"),
        ("lefthook", "LEFTHOOK_EXCLUDE", "scout-pre-commit"),
        ("husky", "HUSKY", "0"),
    ],
)
def test_a_variable_that_skips_our_hook(repo, runners, monkeypatch, runner, variable, value):
    runners.install(repo, runner)
    monkeypatch.setenv(variable, value)
    assert_it_is_skipped_and_named(repo, variable)


@pytest.mark.parametrize("setting", ["stages: [manual]", "always_run: false\n        files: ^$"])
def test_a_setting_of_pre_commit_that_skips_our_hook(repo, runners, setting):
    runners.install(repo, "pre-commit")
    config, line = repo.read(".pre-commit-config.yaml"), "- id: scout-lifecycle\n"
    repo.write(".pre-commit-config.yaml", config.replace(line, f"{line}        {setting}\n"))
    assert_it_is_skipped_and_named(repo, setting.split(":")[0])


@pytest.mark.parametrize(
    ("setting", "word"),
    [
        ("skip: true", "skip"),
        ("scripts: {scout-pre-commit: {skip: true}}", "skip"),
        ("exclude_tags: [scout-pre-commit]", "exclude_tags"),
    ],
)
def test_a_persons_own_lefthook_config_that_skips_our_hook(repo, runners, setting, word):
    runners.install(repo, "lefthook")
    repo.write("lefthook-local.yml", f"pre-commit:\n  {setting}\n")
    assert_it_is_skipped_and_named(repo, word)


def assert_it_is_skipped_and_named(repo, word):
    repo.add_scout(status="fine")
    repo.commit_all()
    (problem,) = problems(repo)
    assert (problem.code, word in problem.message) == ("hook_skipped", True)


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_check_on_every_commit_reads_no_runners_config(repo, runners, runner, monkeypatch):
    runners.init(repo, runner)
    monkeypatch.delattr("scout_lifecycle.setup.runners.RUNNERS")
    if not is_in_gits_config(repo):
        monkeypatch.delattr(subprocess, "Popen")
    assert missing_hooks(Git(repo.path)) == []


@pytest.mark.parametrize("stage", ["pre-commit", "post-commit"])
@pytest.mark.parametrize("call", ['"$0.backup"', 'sh "$(dirname "$0")/{stage}.backup"'])
def test_a_hook_that_another_tool_chains_is_not_called_off(hooked, stage, call):
    hook = hooked.path / ".git/hooks" / stage
    hook.rename(hook.with_suffix(".backup"))
    hooked.write(hook, f"#!/bin/sh\n{call.format(stage=stage)}\n").chmod(0o755)
    assert "hooks_not_installed" not in hooked.commit_all().output
    assert problems(hooked) == []
    assert hooked.scout("init", "--json").json["changed"] == []
    assert_it_archives(hooked)
    hooked.scout("init", "--uninstall")
    assert "scout" not in hooked.commit_all().output


def test_a_commit_does_not_call_the_hook_off_that_is_running(hooked):
    hooked.git("config", "core.hooksPath", "../manager")
    for stage in ("pre-commit", "post-commit"):
        script = '#!/bin/sh\nexec ".git/hooks/${0##*/}"\n'
        hooked.write(f"../manager/{stage}", script).chmod(0o755)
    assert "hooks_not_installed" not in hooked.commit_all().output
    assert_it_archives(hooked)


def test_a_fresh_clone_is_told_that_it_has_no_git_hook_and_no_alias(hooked, tmp_path):
    hooked.scout("init", "--agent=claude")
    hooked.commit_all()
    hooked.git("clone", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert {p.code for p in problems(clone)} == {"hooks_not_installed", "agent_hooks_idle"}
    clone.scout("init", "--runner=git")
    assert (problems(clone), clone.status()) == ([], [])


def test_claude_code_in_a_subfolder_is_noticed_until_the_user_has_hooks(hooked):
    hooked.scout("init", "--agent=claude")
    sessions = Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(hooked.path))
    for neighbour in ("", "-copy"):
        Path(f"{sessions}{neighbour}").mkdir(parents=True)
    assert problems(hooked) == []
    assert "agent_in_subfolder" in hooked.scout("doctor", cwd="shop").output

    Path(f"{sessions}-shop").mkdir()
    ran = hooked.scout("doctor")
    assert "starts in shop/" in ran.output
    hooked.shell(ran.suggested("--user"))
    assert problems(hooked) == []
