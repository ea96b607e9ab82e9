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

_SIGNS = ("scout-", "hook-impl", "lefthook")  # A hook with one of these is ours or a runner's.


def missing_hooks(git: Git) -> list[Problem]:
    """The quick check for every commit. If both hooks look installed, it reads nothing else."""
    hooks = Hooks(git)
    if (
        _look_installed(hooks.usual_folder, runnable_script)
        or _look_installed(git.top / ".husky", text.read)
        or all(hooks.runs(stage, "|".join(_SIGNS)) for stage in STAGES)  # Only this starts git.
    ):
        return []
    return list(_hooks_that_do_not_run(_runners(git)))


def setup_problems(git: Git, roots: Iterable[Path]) -> list[Problem]:
    """For `scout doctor`: all that is wrong with the set-up of the projects at these roots."""
    from scout_lifecycle.setup.agents import hooks_without_program

    runners = _runners(git)
    problems = list(_hooks_that_do_not_run(runners))
    for runner in runners:
        if config := runner.file_with_our_hook("pre-commit"):
            try:
                problems += runner.skipped_hooks()
            except Refusal as refusal:
                problems.append(refusal.as_problem(str(config))._replace(level="warning"))
    for root in roots:
        problems += [*ignored_registry(git, root), *hooks_without_program(git, root)]
    return list(dict.fromkeys(problems))


def ignored_registry(git: Git, root: Path) -> Iterator[Problem]:
    if git.ignored([git.prefix_of(root) + REGISTRY]):
        what = "is ignored by git, so no close can be committed and no scout archived"
        remedy = f"narrow the rule to {RUNTIME}/"
        yield Problem("archive_ignored", str(root / REGISTRY), what, remedy, "warning")


def _look_installed(folder: Path, read: Callable[[Path], str]) -> bool:
    scripts = (read(folder / stage) for stage in STAGES)
    return all(any(sign in script for sign in _SIGNS) for script in scripts)


def _runners(git: Git) -> "list[Runner]":
    from scout_lifecycle.setup.plan import Plan
    from scout_lifecycle.setup.runners import RUNNERS

    plan = Plan(git)
    return [kind(plan) for kind in RUNNERS.values()]


def _hooks_that_do_not_run(runners: "list[Runner]") -> Iterator[Problem]:
    """A config is shared through git, while the hooks must be installed in every clone."""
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
        yield Problem("hooks_not_installed", str(path), what, remedy, "warning")
