"""After `scout init`, all that a team had runs exactly as before."""

import pytest

from tests.runners import RUNNERS
from tests.setup.support import assert_it_archives, hook_files
from tests.support import ARCHIVED

CONFIG = ".pre-commit-config.yaml"
# It logs its own name, and a file that it finds beside itself.
SHELL = '#!/bin/sh\necho $(basename "$0") $(cat "$(dirname "$0")/lib/word") >> .git/ran\n'
PYTHON = """#!/usr/bin/env python3
import pathlib, sys
me = pathlib.Path(sys.argv[0])
print(me.name, (me.parent / "lib/word").read_text(), file=open(".git/ran", "a"))
"""
UNSTAGED_HOOK = """\
repos:
- repo: local
  hooks:
  - {id: t, name: t, entry: sh -c "echo ran >> .git/ran", language: system, always_run: true}
"""


def add_hook(repo, kind):
    hooks = repo.path / ".git/hooks"
    repo.write(".git/hooks/lib/word", "beside")
    if kind == "link":
        repo.write("hooks.sh", SHELL).chmod(0o755)
        (hooks / "pre-commit").symlink_to("../../hooks.sh")
    else:
        repo.write(".git/hooks/pre-commit", PYTHON if kind == "python" else SHELL).chmod(0o755)
    if kind == "shared":
        for name in ("commit-msg", "post-commit"):
            (hooks / name).symlink_to("pre-commit")


@pytest.mark.parametrize(
    ("runner", "kind"),
    [
        *((runner, kind) for runner in RUNNERS for kind in ("link", "shared")),
        ("git", "python"),
        ("git", "shell"),
        ("pre-commit", "shell"),
    ],
)
def test_a_hook_keeps_its_name_and_its_neighbours(repo, runners, runner, kind):
    add_hook(repo, kind)
    repo.commit_all()
    once, before = repo.read(".git/ran"), hook_files(repo)
    assert once.startswith("pre-commit beside\n")
    runners.init(repo, runner)
    assert repo.scout("init").stdout == "Nothing to change.\n"
    assert_it_archives(repo)
    assert repo.read(".git/ran") == once * 2
    repo.scout("init", "--uninstall")
    repo.commit_all()
    assert repo.read(".git/ran") == once * 3
    if runner in ("git", "pre-commit"):
        assert hook_files(repo) == before


def test_a_hook_that_was_switched_off_stays_off(repo):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    repo.scout("init", "--runner=git")
    assert_it_archives(repo)


def test_a_hook_that_the_runner_would_overwrite_stops_init(repo):
    add_hook(repo, "shell")
    repo.write(".git/hooks/pre-commit.legacy", SHELL)
    before = hook_files(repo)
    assert "is in the way" in repo.scout("init", "--runner=pre-commit", expect=2).output
    assert (hook_files(repo), repo.status()) == (before, [])


@pytest.mark.parametrize("first_line", ["", "default_install_hook_types: [pre-commit]\n"])
@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_a_hook_with_no_stages_runs_once_and_by_hand(repo, runners, runner, first_line):
    repo.write(CONFIG, first_line + UNSTAGED_HOOK)
    runners.install(repo, runner).commit_all()
    assert repo.read(".git/ran") == "ran\n"
    assert max(map(len, repo.read(CONFIG).partition("repos:")[0].splitlines())) <= 80
    repo.run(runner, "run", "t", "--hook-stage=manual")
    repo.scout("init", "--uninstall")
    repo.commit_all()
    assert (repo.read(".git/ran"), repo.read(CONFIG)) == ("ran\n" * 3, first_line + UNSTAGED_HOOK)


def test_pre_commit_may_be_installed_over_our_plain_hook(hooked):
    hooked.write(CONFIG, UNSTAGED_HOOK)
    hooked.run("pre-commit", "install")
    assert hooked.scout("init").stdout == "Nothing to change.\n"
    hooked.add_scout(status="fine")
    hooked.commit_all(expect=1)
    hooked.scout("init", "--uninstall")
    hooked.commit_all()


def test_our_line_follows_the_one_with_which_husky_8_starts_a_hook_again(repo):
    start = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n'
    repo.write(".husky/pre-commit", f"{start}npm test\n").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky")
    repo.scout("init")
    assert repo.read(".husky/pre-commit").startswith(f'{start}(. "')


def test_a_team_that_had_the_post_commit_stage_keeps_it(repo, runners):
    repo.write(CONFIG, f"default_install_hook_types: [pre-commit, post-commit]\n{UNSTAGED_HOOK}")
    runners.install(repo, "pre-commit").commit_all()
    assert repo.read(".git/ran") == "ran\n" * 2


def test_a_job_in_lefthooks_jsonc_still_stops_the_commit(repo):
    repo.write(
        "lefthook.jsonc", '{ /* ours */ "pre-commit": {"commands": {"a": {"run": "false"}}}}'
    )
    repo.scout("init", "--runner=lefthook")
    repo.commit_all(expect=1)
    assert "/* ours */" in repo.read("lefthook.jsonc")


@pytest.mark.parametrize("setting", ['exclude: ["*.md"]', 'files: "true"'])
def test_lefthooks_filters_do_not_skip_a_close(repo, setting):
    repo.write("lefthook.yml", f"pre-commit:\n  {setting}\n  jobs:\n    - run: 'true'\n")
    repo.scout("init")
    repo.commit_all()
    repo.add_scout()
    repo.mark_done()
    repo.commit_all()
    assert ARCHIVED in repo.tracked()


def test_lefthooks_folder_of_scripts_may_be_set_in_another_file(repo):
    repo.write("lefthook.yml", "extends: [base.yml]\n")
    repo.write("base.yml", "source_dir: tools\n")
    repo.scout("init")
    assert_it_archives(repo)


def test_the_lefthook_commands_of_version_0_1_become_scripts(repo):
    command = "  commands:\n    scout-lifecycle:\n      run: sh .lefthook/scout-{0}\n"
    stages = ("pre-commit", "post-commit")
    repo.write("lefthook.yml", "".join(f"{s}:\n{command.format(s)}" for s in stages))
    for stage in stages:
        repo.write(f".lefthook/scout-{stage}", "exit 1\n")
    repo.commit_all()
    repo.shell(repo.scout("init").suggested("git add"))
    assert all(line[1] == " " for line in repo.status())
    assert "commands" not in repo.read("lefthook.yml")
    assert_it_archives(repo)


def test_a_hook_that_version_0_1_kept_still_runs_and_comes_back(repo):
    theirs = "#!/bin/sh\necho ran >> .git/ran\n"
    repo.write(".git/hooks/pre-commit.before-scout", theirs).chmod(0o755)
    repo.write(
        ".git/hooks/pre-commit",
        '#!/bin/sh\nsh "$(dirname "$0")/scout-pre-commit" || exit $?  # scout-lifecycle\n'
        '[ ! -x "$0.before-scout" ] || "$0.before-scout" "$@"  # scout-lifecycle\n',
    ).chmod(0o755)
    repo.scout("init")
    assert repo.read(".git/hooks/pre-commit").count("scout-pre-commit") == 1
    assert_it_archives(repo)
    repo.scout("init", "--uninstall")
    assert (repo.read(".git/ran"), repo.read(".git/hooks/pre-commit")) == ("ran\n", theirs)


@pytest.mark.parametrize("shell", ["/bin/sh -eu", "/bin/bash -eu"])
def test_our_line_leaves_a_strict_shell_as_it_was(repo, shell):
    script = f'#!{shell}\necho "ran ${{scout-}}" >> .git/ran\n'
    for stage in ("pre-commit", "post-commit"):
        repo.write(f".git/hooks/{stage}", script).chmod(0o755)
    repo.scout("init", "--runner=git")
    repo.git("config", "--unset", "scout.program")
    repo.commit_all()
    assert repo.read(".git/ran") == "ran \n" * 2
    repo.add_scout(status="fine")
    repo.commit_all(expect=1)
