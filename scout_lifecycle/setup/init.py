"""`scout init`: give a project its files, its git hooks and its agents' hooks, or remove those."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.helpers.programs import this_program
from scout_lifecycle.older import old_setup
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import (
    ENGINE_FILE,
    REGISTRY,
    RUNTIME,
    Project,
    find_root,
    inspect_project,
    open_project,
)
from scout_lifecycle.setup import agents as agent_setup
from scout_lifecycle.setup import scripts
from scout_lifecycle.setup.agent_status import taken_alias
from scout_lifecycle.setup.plan import Plan, Step
from scout_lifecycle.setup.runners import RUNNERS, PreCommit, detect
from scout_lifecycle.setup.status import GENERATED, ignored_registry
from scout_lifecycle.store import registry
from scout_lifecycle.vcs import alias
from scout_lifecycle.vcs.checkouts import is_ignored_for_all, nested_roots
from scout_lifecycle.vcs.git import Git


class SetupResult(NamedTuple):
    runner: str | None  # None for a person's own set-up, which has no git hooks
    steps: list[Step]  # what was done, or in a dry run would be
    to_commit: list[Path]  # the changed files that teammates need
    problems: list[Problem]
    agents_seen: Sequence[str] = ()  # those whose files the project has, and that are not set up


def init(
    folder: str | Path = ".",
    *,
    runner: str | None = None,
    repo: str | None = None,
    rev: str | None = None,
    agents: Iterable[str] = (),
    dry_run: bool = False,
) -> SetupResult:
    """Set up the project around the current folder, or make the named folder a project.

    `runner` defaults to the one that the project has. `repo` and `rev` say where pre-commit gets
    the hooks, and default to where this installation came from.
    """
    adapters = _adapters(agents)
    project = open_project(find_root(folder))
    if str(folder) != "." and Path(folder).resolve() != project.root:
        project, _ = inspect_project(Path(folder).resolve())
    plan = Plan(Git.around(project.root))
    _require_usable_hooks_folder(plan)
    _add_project_files(plan, project)
    runner_name = _install_git_hooks(plan, runner, repo, rev)
    for adapter in adapters:
        agent_setup.install_in_project(plan, project, adapter)
    if adapters:
        hooks = project.root / adapters[0].project_folder
        plan.problems += taken_alias(hooks, alias.read(plan.git))
    seen = [] if adapters else agent_setup.seen_in(project.root)
    return _finish(plan, runner_name, project, dry_run)._replace(agents_seen=seen)


def uninstall(folder: str | Path = ".", *, dry_run: bool = False) -> SetupResult:
    """Take our hooks out of every runner and every agent. Scouts and settings stay."""
    project, _ = inspect_project(find_root(folder))
    plan = Plan(Git.around(project.root))
    for kind in RUNNERS.values():
        kind(plan).uninstall()
    agent_setup.uninstall_from_project(plan, project)
    _uninstall_alias(plan, "--local")
    if plan.git.local_setting("scout.program"):
        plan.run("git", "config", "--local", "--unset", "scout.program")
    return _finish(plan, detect(plan).name, project, dry_run)


def init_for_user(agents: Iterable[str], *, dry_run: bool = False) -> SetupResult:
    """Put the agents' hooks in this person's own settings, where they serve every repository."""
    adapters = _adapters(agents)
    if not adapters:
        message = f"--user needs an agent; add --agent with one of {', '.join(ADAPTERS)}"
        raise Refusal("input_invalid", message)
    plan = Plan(Git(Path.home()), for_user=True)
    for adapter in adapters:
        agent_setup.install(plan, agent_setup.user_folder(adapter), adapter)
    in_effect = alias.read(plan.git, "--global")
    _install_alias(plan, "--global", in_effect)
    plan.problems += taken_alias(agent_setup.user_folder(adapters[0]), in_effect)
    if not dry_run:
        plan.carry_out()
    return SetupResult(None, plan.steps(), [], plan.problems)


def uninstall_for_user(agents: Iterable[str] = (), *, dry_run: bool = False) -> SetupResult:
    """Undo `init_for_user`, for these agents or else for all. The alias goes with the last."""
    adapters = _adapters(agents) or list(ADAPTERS.values())
    plan = Plan(Git(Path.home()), for_user=True)
    for adapter in adapters:
        agent_setup.uninstall(plan, agent_setup.user_folder(adapter), adapter)
    others = [adapter for adapter in ADAPTERS.values() if adapter not in adapters]
    if not any(map(agent_setup.file_with_our_hooks, others)):
        _uninstall_alias(plan, "--global")
    if not dry_run:
        plan.carry_out()
    return SetupResult(None, plan.steps(), [], plan.problems)


def _finish(plan: Plan, runner: str, project: Project, dry_run: bool) -> SetupResult:
    for name in old_setup.NOTES:
        plan.remove(plan.git.common_dir / name)
    if not dry_run:
        plan.carry_out()
    problems = [*dict.fromkeys(plan.problems), *ignored_registry(plan.git, project.root)]
    return SetupResult(runner, plan.steps(), _to_commit(plan.git, plan.steps()), problems)


def _to_commit(git: Git, steps: list[Step]) -> list[Path]:
    names = {git.name_of(step.path) for step in steps if step.path and git.top in step.path.parents}
    # We suggest `git add` for these, which fails on a deleted file that git never tracked.
    if gone := {name for name in names if not os.path.lexists(git.top / name)}:
        names -= gone.difference(git.names("ls-files", "-z"))
    return [git.top / name for name in sorted(names - git.private_files(names))]


def _adapters(names: Iterable[str]) -> list[Adapter]:
    return [ADAPTERS[_one_of(name, ADAPTERS, "an agent")] for name in dict.fromkeys(names)]


def _one_of(name: str, choices: Iterable[str], kind: str) -> str:
    if name not in choices:
        raise Refusal("input_invalid", f'"{name}" is not {kind}; use one of {", ".join(choices)}')
    return name


def _require_usable_hooks_folder(plan: Plan) -> None:
    """In a linked work tree `.git` is a file, so `core.hooksPath=.git/hooks` leads nowhere."""
    folder, value = plan.hooks.folder, plan.hooks.configured_path
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if value is not None and (not value or not nearest.is_dir()):
        what = f'core.hooksPath is "{value}", which cannot be a folder in this work tree'
        remedy = "run `git config --unset core.hooksPath`, or make it an absolute path"
        raise Refusal("install_failed", f"{what}, so git runs no hook there; {remedy}")


def _install_git_hooks(plan: Plan, name: str | None, repo: str | None, rev: str | None) -> str:
    """Returns the runner's name."""
    runner = RUNNERS[_one_of(name, RUNNERS, "a runner")](plan) if name else detect(plan)
    if isinstance(runner, PreCommit):
        runner.repo, runner.rev = repo, rev
    elif repo or rev:
        message = f"--repo and --rev are for pre-commit and prek, and the runner is {runner.name}"
        raise Refusal("input_invalid", f"{message}; drop them, or choose with --runner")
    runner.install()
    in_effect = alias.read(plan.git)
    # pre-commit has a copy of its own, to which each commit points the alias.
    if not (isinstance(runner, PreCommit) and alias.works(in_effect)):
        _install_alias(plan, "--local", in_effect)
    return runner.name


def _install_alias(plan: Plan, scope: str, in_effect: str) -> None:
    """Point the alias at this program. A person's own alias is neither replaced nor hidden."""
    program = this_program()
    if program is None or alias.is_a_persons_own(in_effect):
        return
    if alias.read(plan.git, scope) != alias.for_program(program):
        plan.run("git", "config", scope, alias.KEY, alias.for_program(program))


def _uninstall_alias(plan: Plan, scope: str) -> None:
    if alias.is_ours(alias.read(plan.git, scope)):
        plan.run("git", "config", scope, "--unset", alias.KEY)


def _add_project_files(plan: Plan, project: Project) -> None:
    for name, empty in ((ENGINE_FILE, "{}\n"), (REGISTRY, registry.EMPTY)):
        path = project.path(name)
        if not os.path.lexists(path):  # One that git still has comes back as it was.
            plan.write(path, plan.read(path) or empty)
    nested = [inspect_project(root)[0] for root in nested_roots(plan.git, project.root)]
    for covered in (project, *nested):
        if not plan.is_left_out(covered.root / ENGINE_FILE):  # Its settings name the folders.
            _ignore_runtime(plan, covered)
            _mark_archive_as_generated(plan, covered)
            agent_setup.upgrade(plan, covered)


def _ignore_runtime(plan: Plan, project: Project) -> None:
    folders = [RUNTIME]
    if not f"{project.settings.scout_dir}/".startswith(f"{RUNTIME}/"):
        folders.append(project.settings.scout_dir)
    for folder in folders:
        if not is_ignored_for_all(plan.git, project.root / folder / "any"):
            plan.append_lines(project.root / ".gitignore", [f"{folder}/"])


def _mark_archive_as_generated(plan: Plan, project: Project) -> None:
    """Have GitHub and GitLab collapse archived files in a diff, so a reviewer sees the dossier."""
    path = project.root / ".gitattributes"
    present = plan.read(path).removeprefix("\ufeff").split()
    for before, after in project.archive_layouts():
        for suffix in ("json", "evidence"):
            pattern = f"/{scripts.attributes_pattern(before)}*{after}/*.{suffix}"
            if pattern not in present:  # A team may have switched the marks off on its line.
                plan.append_lines(path, [f"{pattern} {GENERATED}"])
