import os

import pytest
from ruamel.yaml import YAML

from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup.init import init, uninstall
from scout_lifecycle.setup.plan import Step
from scout_lifecycle.setup.pre_commit_config import ENTRIES
from scout_lifecycle.vcs.repository import published_source
from tests.runners import RUNNERS, without_scout
from tests.setup.support import assert_it_archives, hook_files
from tests.support import CHECKOUT, DOSSIER, ENGINE, REGISTRY, Repo

CONFIG = ".pre-commit-config.yaml"
HOOKS = {
    "shell": "#!/bin/sh\necho ran >> theirs.log\nexit 0\n",
    "python": "#!/usr/bin/env python3\nopen('theirs.log', 'a').write('ran\\n')\n",
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_new_project_and_a_second_run_that_changes_nothing(tmp_path, runners, runner):
    repo = Repo.empty(tmp_path / "new")
    runners.init(repo, runner)
    assert (repo.read(ENGINE), repo.read(".gitignore")) == ("{}\n", ".aioson/runtime/\n")
    assert "| slug | status |" in repo.read(REGISTRY)
    assert repo.scout("doctor", "--json").codes == []
    before = repo.snapshot(), hook_files(repo)
    assert repo.scout("init", "--json").json == {
        "ok": True,
        "runner": runner,
        "changed": [],
        "problems": [],
    }
    assert (repo.snapshot(), hook_files(repo)) == before
    repo.commit_all()
    if runner not in ("pre-commit", "prek"):
        assert repo.run("git", "grep", "-l", str(tmp_path.parent), expect=1).stdout == ""


@pytest.mark.parametrize("language", HOOKS)
@pytest.mark.parametrize("runner", RUNNERS)
def test_a_hook_that_was_there_keeps_running(repo, runners, runner, language):
    repo.write(".git/hooks/pre-commit", HOOKS[language]).chmod(0o755)
    runners.init(repo, runner)
    assert_it_archives(repo)
    assert repo.read("theirs.log") == "ran\n"
    repo.scout("init", "--uninstall")
    repo.add_scout(status="fine")
    repo.commit_all()
    assert repo.read("theirs.log") == "ran\nran\n"
    if runner == "git":
        assert repo.read(".git/hooks/pre-commit") == HOOKS[language]


@pytest.mark.parametrize("runner", ["pre-commit", "prek", "lefthook", "git"])
def test_core_hooks_path_is_respected(repo, runners, runner):
    repo.write("tools/hooks/pre-commit", HOOKS["shell"]).chmod(0o755)
    repo.git("config", "core.hooksPath", "tools/hooks")
    runners.init(repo, runner)
    assert_it_archives(repo)
    assert (repo.read("theirs.log"), repo.git("config", "core.hooksPath")) == (
        "ran\n",
        "tools/hooks\n",
    )
    assert repo.scout("init").stdout == "Nothing to change.\n"


def test_a_global_hooks_path_leaves_other_repositories_alone(repo, tmp_path):
    repo.git("config", "--global", "core.hooksPath", tmp_path / "global")
    repo.scout("init", "--runner=git")
    assert_it_archives(repo)
    other = Repo.create(tmp_path / "other")
    other.add_scout(status="fine")
    other.commit_all(env=without_scout())
    repo.scout("init", "--uninstall")
    repo.add_scout(status="fine")
    repo.commit_all()


def test_a_thin_script_says_what_to_do_when_scout_is_missing(hooked):
    hooked.git("config", "--unset", "scout.program")
    assert "then run scout init" in hooked.commit_all(env=without_scout(), expect=1).output


def test_an_ignored_registry_is_named(tmp_path):
    repo = Repo.empty(tmp_path / "new")
    repo.write(".gitignore", ".aioson/\n")
    for command in ("init --runner=git", "doctor"):
        assert repo.scout(*command.split(), "--json").codes == ["archive_ignored"]


def test_husky_does_not_take_over_another_hooks_path(repo):
    repo.git("config", "core.hooksPath", "tools/hooks")
    assert repo.scout("init", "--runner=husky", "--json", expect=2).code == "install_failed"
    assert repo.status() == []


def test_the_thin_scripts_find_scout_when_an_editor_has_no_path_to_it(hooked):
    hooked.env.update(without_scout())
    assert_it_archives(hooked)


@pytest.mark.parametrize(
    ("name", "text", "runner"),
    [
        (
            CONFIG,
            "# Ours\nrepos:\n-   repo: meta  # odd\n    hooks: [{id: identity}]\n"
            "\n# End\nfail_fast: true\n",
            "pre-commit",
        ),
        ("prek.toml", '# Ours\n[[repos]]\nrepo = "meta"\nhooks = [{ id = "identity" }]\n', "prek"),
        (
            "lefthook.yml",
            "pre-commit:\n    commands:\n        a:\n            run: 'true'  # c\n",
            "lefthook",
        ),
        ("lefthook.toml", '[pre-commit.commands.a]\nrun = "true"  # c\n', "lefthook"),
        (
            ".config/lefthook.jsonc",
            '{\n\t// Ours\n\t"source_dir": "tools",\n\t"pre-push": {"parallel": true},\n}\n',
            "lefthook",
        ),
        (".husky/pre-commit", "echo theirs\n", "husky"),
    ],
    ids=["pre-commit", "prek", "lefthook", "lefthook-toml", "lefthook-jsonc", "husky"],
)
def test_the_projects_runner_is_used_and_uninstall_restores_its_config(
    repo, runners, name, text, runner
):
    runners.init(Repo.empty(repo.path.parent / "warm"), runner)
    runners.prepare(repo, runner)
    repo.write(name, text)
    assert repo.scout("init", *runners.flags(runner), "--json").json["runner"] == runner
    lines = iter(repo.read(name).splitlines())
    assert all(line in lines for line in text.splitlines())  # each is there, in its order
    assert_it_archives(repo)
    repo.scout("init", "--uninstall")
    assert repo.read(name) == text


def test_an_entry_that_is_there_is_completed_and_updated(repo):
    entry = "- repo: ../s\n  rev: 'v1'  # pinned\n  hooks:\n  - id: scout-validate\n"
    repo.write(CONFIG, f"default_install_hook_types: [pre-push]\nrepos:\n{entry}")
    repo.scout("init", "--rev", "1.10")
    config = YAML(typ="safe").load(repo.read(CONFIG))
    assert config["default_install_hook_types"] == ["pre-push", "pre-commit", "post-commit"]
    (ours,) = config["repos"]
    assert (ours["rev"], ours["hooks"]) == (
        "1.10",
        [{"id": "scout-validate"}, {"id": "scout-close"}],
    )
    assert "# pinned" in repo.read(CONFIG)


@pytest.mark.parametrize("flags", [["--dry-run"], []])
def test_a_dry_run_and_a_broken_config_change_nothing(repo, flags):
    repo.write(CONFIG, "repos: []\n" if flags else "repos:\n\t- tab\n")
    before = repo.snapshot(), hook_files(repo)
    assert CONFIG in repo.scout("init", *flags, expect=0 if flags else 2).output
    assert (repo.snapshot(), hook_files(repo)) == before


def test_one_persons_excludes_do_not_stand_in_for_the_ignore_line(repo):
    repo.write(".git/info/exclude", ".aioson/runtime/\n")
    repo.write("tmp/scouts/.gitignore", "*\n")
    repo.write(".gitignore", "dist\r\nbuild")
    repo.write(ENGINE, {"scout_dir": "tmp/scouts"})
    repo.scout("init", "--runner=git")
    assert repo.read(".gitignore") == "dist\r\nbuild\r\n.aioson/runtime/\r\ntmp/scouts/\r\n"


def test_a_token_in_the_clones_remote_stays_out_of_the_config(repo):
    repo.git("remote", "add", "origin", "https://me:token@example.invalid/s.git")
    assert published_source(repo.path)[0] == str(repo.path)  # nothing is pushed yet
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert published_source(repo.path)[0] == "https://example.invalid/s.git"


def test_init_is_an_operation_that_prints_nothing(repo, monkeypatch, capfd):
    monkeypatch.chdir(repo.path)
    planned = init(runner="git", dry_run=True)
    assert repo.status() == []
    done = init(runner="git")
    assert done.steps == planned.steps
    assert done.to_commit == [repo.path / ENGINE, repo.path / ".gitattributes"]
    assert Step("remove", repo.path / ".git/hooks/pre-commit") in uninstall().steps
    assert capfd.readouterr() == ("", "")
    with pytest.raises(Refusal, match="use one of claude"):
        init(agents=["clod"])


def test_archived_reports_and_records_are_marked_as_generated(repo):
    repo.write(ENGINE, {"archive_root": "our docs/[old]"})
    repo.write("web/" + ENGINE, {})
    repo.write(".gitattributes", "*.png binary")
    repo.commit_all()
    repo.scout("init", "--runner=git")
    folders = ("features/a/scouts", "done/a/dossier/scouts", "abandoned/a/dossier/scouts")
    folders = [f"{root}.aioson/context/{folder}" for root in ("", "web/") for folder in folders]
    ends = ("json", "evidence")
    folded = [f"{f}/s.{end}" for f in (*folders, "our docs/[old]/a/scouts") for end in ends]
    shown = [DOSSIER, "game/scouts/s.json", "our docs/o/a/scouts/s.json"]
    for attribute in ("linguist-generated", "gitlab-generated"):
        lines = repo.git("check-attr", attribute, "--", *folded, *shown).splitlines()
        assert [line.split(": ")[0] for line in lines if line.endswith(": set")] == folded
    assert repo.read(".gitattributes").startswith("*.png binary\n")


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_hooks_path_that_names_the_usual_folder(repo, runners, runner):
    repo.git("config", "core.hooksPath", ".git/hooks")
    runners.init(repo, runner)
    assert_it_archives(repo)
    assert repo.scout("doctor", "--json").codes == []


def test_a_relative_hooks_path_in_a_linked_work_tree(repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    repo.git("config", "core.hooksPath", ".git/hooks")
    assert "git runs no hook there" in linked.scout("init", expect=2).output
    assert linked.status() == []
    repo.git("config", "core.hooksPath", "./tools/hooks/")
    linked.scout("init")
    assert_it_archives(linked)


@pytest.mark.parametrize("runner", ["lefthook", "husky", "git"])
def test_tracked_scripts_run_in_a_clone_with_autocrlf(repo, runners, runner, tmp_path):
    setting = ["-c", "core.hooksPath=our hooks"] if runner == "git" else []
    if setting:
        repo.git("config", *setting[1].split("="))
    runners.install(repo, runner)
    repo.git("clone", "-c", "core.autocrlf=true", *setting, ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", repo.env)
    clone.shell({"lefthook": "lefthook install", "husky": "husky", "git": "true"}[runner])
    assert_it_archives(clone)


@pytest.mark.parametrize("runner", RUNNERS)
def test_only_a_message_that_may_close_starts_python_after_the_commit(repo, runners, runner):
    runners.install(repo, runner)
    repo.git("config", "grep.patternType", "perl")
    repo.git("config", "log.showSignature", "true")
    messages = {
        "Close the feature flag": False,
        "Squash\n\n    FEATURE-close : nothing": True,
        "Squash\n\n* feature:close nothing": True,
    }
    env = {"PYTHONPROFILEIMPORTTIME": "1"}  # Python then prints each module that it loads.
    for message, starts in messages.items():
        ran = repo.run("git", "commit", "--no-verify", "--allow-empty", "-m", message, env=env)
        assert ("scout_lifecycle" in ran.output) == starts


def test_a_message_that_git_cannot_read_is_not_taken_for_no_close(tmp_path):
    repo = Repo.empty(tmp_path / "no-commit")
    repo.write("bin/scout", "#!/bin/sh\necho started $*\n").chmod(0o755)
    env = {"PATH": f"{repo.path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    manifest = YAML(typ="safe").load(CHECKOUT / ".pre-commit-hooks.yaml")
    (entry,) = (hook["entry"] for hook in manifest if hook["id"] == "scout-close")
    assert entry == ENTRIES["post-commit"]
    for line in (entry, f"sh {CHECKOUT}/hooks/post-commit"):
        assert repo.shell(line, env=env).stdout == "started hook post-commit\n"
