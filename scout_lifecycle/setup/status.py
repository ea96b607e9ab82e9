"""Is this clone set up? Whether git, the hook runner and the agents will really run our hooks."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY, RUNTIME
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import STAGES, Hooks, runnable_script

if TYPE_CHECKING:
    from scout_lifecycle.setup.runners import Runner

GENERATED = "linguist-generated gitlab-generated"  # `init` gives archived files these attributes.
_SIGNS = ("scout-", "hook-impl", "lefthook")  # A hook with one of these is ours or a runner's.


def missing_hooks(git: Git) -> list[Problem]:
    """The quick check for every commit. If both hooks look installed, it reads nothing else."""
    hooks = Hooks(git)
    if _look_installed(hooks.usual_folder, runnable_script):
        return []
    if _look_installed(git.top / ".husky", text.read):
        return []
    if all(hooks.runs(stage, "|".join(_SIGNS)) for stage in STAGES):  # Only this starts git.
        return []
    missing = dict(_hooks_that_do_not_run(_runners(git)))
    is_in_commit = "GIT_INDEX_FILE" in git.env
    if is_in_commit and "pre-commit" in missing:
        return []  # It is running now, so some tool starts our hooks in a way that we cannot see.
    return list(missing.values())


def setup_problems(git: Git, roots: Iterable[Path]) -> list[Problem]:
    """For `scout doctor`: all that is wrong with the set-up of the projects at these roots."""
    from scout_lifecycle.setup.agent_status import agent_problems

    runners = _runners(git)
    problems = [problem for _, problem in _hooks_that_do_not_run(runners)]
    for runner in runners:
        if config := runner.file_with_our_hook("pre-commit"):
            try:
                problems += runner.skipped_hooks()
            except Refusal as refusal:
                problems.append(refusal.as_problem(str(config))._replace(level="warning"))
    for root in roots:
        problems += [*ignored_registry(git, root), *agent_problems(git, root)]
        problems += _no_git_hook(runners, root)
    return list(dict.fromkeys(problems))


def ignored_registry(git: Git, root: Path) -> Iterator[Problem]:
    if git.ignored([git.prefix_of(root) + REGISTRY]):
        what = "is ignored by git, so no close can be committed and no scout archived"
        remedy = f"narrow the rule to {RUNTIME}/"
        yield Problem("archive_ignored", str(root / REGISTRY), what, remedy, "warning")


def _no_git_hook(runners: "list[Runner]", root: Path) -> Iterator[Problem]:
    """Plain git's hooks reach no other clone, where only our marks show that `init` was run."""
    attributes = root / ".gitattributes"
    if GENERATED not in text.read(attributes):
        return
    for runner in runners:
        if runner.file_with_our_hook("pre-commit") or runner.runs_our_hook("pre-commit"):
            return
    what = "has no git hook of ours in this clone, so no commit is checked"
    remedy = f"run {scout_command('init')}"
    yield Problem("hooks_not_installed", str(root / ".aioson"), what, remedy, "warning")


def _look_installed(folder: Path, read: Callable[[Path], str]) -> bool:
    scripts = (read(folder / stage) for stage in STAGES)
    return all(any(sign in script for sign in _SIGNS) for script in scripts)


def _runners(git: Git) -> "list[Runner]":
    from scout_lifecycle.setup.plan import Plan
    from scout_lifecycle.setup.runners import RUNNERS

    plan = Plan(git)
    return [kind(plan) for kind in RUNNERS.values()]


def _hooks_that_do_not_run(runners: "list[Runner]") -> Iterator[tuple[str, Problem]]:
    """Each stage that a shared config asks for and this clone does not run, with the cause."""
    for stage in STAGES:
        wanted_by = [path for runner in runners if (path := runner.file_with_our_hook(stage))]
        if not wanted_by or any(runner.runs_our_hook(stage) for runner in runners):
            continue
        path, hook = wanted_by[0], runners[0].hooks.folder / stage
        if not hook.exists():
            what = f"asks for our {stage} hook, which is not installed in this clone"
        elif not os.access(hook, os.X_OK):
            path, what = hook, "is not executable, so git passes over it and our hook is off"
        else:
            path = path if path.name == stage else hook
            what = f"does not run our {stage} hook; another tool may have replaced it"
        remedy = f"run {scout_command('init')}"
        yield stage, Problem("hooks_not_installed", str(path), what, remedy, "warning")
