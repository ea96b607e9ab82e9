"""Is this clone set up? Whether git, the hook runner and the agents will really run our hooks.

Every commit loads this module, so the runners are imported only where there is more to find out.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from scout_lifecycle.helpers import text
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY, RUNTIME
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import STAGES, Hooks, runnable_script

GENERATED = "linguist-generated gitlab-generated"  # `init` gives archived files these attributes.
_SIGNS = ("scout-", "hook-impl", "lefthook")  # A hook with one of these is ours or a runner's.


def missing_hooks(git: Git) -> list[Problem]:
    """The quick check for every commit. If both hooks look installed, it reads nothing else."""
    hooks = Hooks(git)
    if all(_looks_installed(hooks, stage) for stage in STAGES):
        return []
    missing = dict(_hooks_that_do_not_run(git))
    if "GIT_INDEX_FILE" in git.env and "pre-commit" in missing:
        return []  # It is running now, so some tool starts our hooks in a way that we cannot see.
    return list(missing.values())


def setup_problems(git: Git, roots: Sequence[Path]) -> list[Problem]:
    """For `scout doctor`: all that is wrong with the set-up of the projects at these roots."""
    from scout_lifecycle.setup.agent_status import agent_problems
    from scout_lifecycle.setup.runners import all_runners

    problems = [problem for _, problem in _hooks_that_do_not_run(git, roots)]
    for runner in all_runners(git):
        if not runner.file_with_our_hook("pre-commit"):
            continue
        path = str(runner.config)
        try:
            for cause, remedy in runner.skips():
                what = f"our hook is skipped, as {cause}"
                problems.append(Problem("hook_skipped", path, what, remedy, "warning"))
        except Refusal as refusal:
            problems.append(refusal.as_problem(path)._replace(level="warning"))
    for root in roots:
        problems += [*ignored_registry(git, root), *agent_problems(git, root)]
    return list(dict.fromkeys(problems))


def ignored_registry(git: Git, root: Path) -> Iterator[Problem]:
    if git.ignored([git.prefix_of(root) + REGISTRY]):
        what = "is ignored by git, so no close can be committed and no scout archived"
        remedy = f"narrow the rule to {RUNTIME}/"
        yield Problem("archive_ignored", str(root / REGISTRY), what, remedy, "warning")


def _looks_installed(hooks: Hooks, stage: str) -> bool:
    """Asking for git's settings costs a process, so the usual places come first."""
    usual = runnable_script(hooks.usual_folder / stage)
    husky = text.read(hooks.git.top / ".husky" / stage)
    return any(sign in usual + husky for sign in _SIGNS) or hooks.runs(stage, "|".join(_SIGNS))


def _hooks_that_do_not_run(git: Git, roots: Sequence[Path] = ()) -> Iterator[tuple[str, Problem]]:
    """Each stage that the project asks for and this clone does not run, with the cause."""
    from scout_lifecycle.setup.runners import all_runners

    runners = all_runners(git)
    # Plain git's hooks reach no other clone, where only our marks show that `init` was run.
    marked = [root / ".aioson" for root in roots if GENERATED in text.read(root / ".gitattributes")]
    for stage in STAGES:
        wanted_by = [path for runner in runners if (path := runner.file_with_our_hook(stage))]
        if stage == "pre-commit":
            wanted_by += marked
        if wanted_by and not any(runner.runs_our_hook(stage) for runner in runners):
            yield stage, _why_it_is_off(runners[0].hooks.folder / stage, wanted_by[0])


def _why_it_is_off(hook: Path, wanted_by: Path) -> Problem:
    if not hook.exists():
        path = wanted_by
        what = f"asks for our {hook.name} hook, which is not installed in this clone"
    elif not os.access(hook, os.X_OK):
        path, what = hook, "is not executable, so git passes over it and our hook is off"
    else:
        path = wanted_by if wanted_by.name == hook.name else hook
        what = f"does not run our {hook.name} hook; another tool may have replaced it"
    remedy = f"run {scout_command('init')}"
    return Problem("hooks_not_installed", str(path), what, remedy, "warning")
