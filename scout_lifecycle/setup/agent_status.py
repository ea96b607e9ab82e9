"""Will the agents call us? Their hooks fail in silence, so the doctor says what it can see."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.agent_hooks.activity import last_activity, last_failure
from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.programs import find_program
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import inspect_project
from scout_lifecycle.redaction.paths import as_claude_names_it
from scout_lifecycle.setup.agents import file_with_our_hooks, upgrade, user_folder
from scout_lifecycle.setup.plan import Plan
from scout_lifecycle.vcs import alias
from scout_lifecycle.vcs.git import Git

_RECENT_SECONDS = 7 * clock.DAY


class AgentActivity(NamedTuple):
    agent: str  # its value for `--agent`
    title: str
    ran: float | None  # when its hook last ran in this project, in seconds since 1970
    kept: float | None  # when that last kept a survey


def agent_activity(root: Path) -> list[AgentActivity]:
    """One row for each agent that is set up, for this project or for this person."""
    activity = last_activity(root)
    rows = []
    for adapter in ADAPTERS.values():
        if file_with_our_hooks(adapter, root) or file_with_our_hooks(adapter):
            ran, kept = activity.get(adapter.name, (None, None))
            rows.append(AgentActivity(adapter.name, adapter.title, ran, kept))
    return rows


def agent_problems(git: Git, root: Path) -> Iterator[Problem]:
    outdated = list(_outdated(git, root))
    yield from outdated or _idle_hooks(git, root)  # An earlier release's hooks need no alias.
    yield from _claude_in_a_subfolder(git, root)
    if failure := last_failure(root):
        yield failure


def taken_alias(hooks: Path, in_effect: str) -> Iterator[Problem]:
    """The warning that `git scout`, which the hooks at this path run, is something else."""
    if rival := find_program("git-scout"):
        yield _idle(hooks, f"git starts {rival} for that", "rename that program")
    elif alias.is_for_something_else(in_effect):
        yield _idle(hooks, "that is an alias of your own", "rename it, then run `scout init` again")


def _outdated(git: Git, root: Path) -> Iterator[Problem]:
    plan = Plan(git)
    try:
        upgrade(plan, inspect_project(root)[0])
    except Refusal as refusal:
        yield refusal.as_problem(str(root))
    if steps := plan.steps():
        what = "is out of date, as an earlier release wrote it"
        remedy = f"run {scout_command('init')}, and commit what that changes"
        yield Problem("setup_outdated", str(steps[0].path), what, remedy, "warning")
    yield from (problem for problem in plan.problems if problem.code == "setup_outdated")


def _idle_hooks(git: Git, root: Path) -> Iterator[Problem]:
    """All agents' hooks need the same alias, so only the first that is set up is named."""
    for adapter in ADAPTERS.values():
        projects = file_with_our_hooks(adapter, root)
        if hooks := projects or file_with_our_hooks(adapter):
            in_effect = alias.read(git)
            yield from taken_alias(hooks, in_effect)
            if not alias.works(in_effect) and not alias.is_a_persons_own(in_effect):
                cause = "its program is gone" if in_effect else "this clone lacks that alias"
                flags = [] if projects else ["--agent", adapter.name, "--user"]
                yield _idle(hooks, cause, f"run {scout_command('init', *flags)}")
            return


def _idle(hooks: Path, cause: str, remedy: str) -> Problem:
    what = f"has hooks that run `git scout`, but {cause}, so no survey is kept or offered"
    return Problem("agent_hooks_idle", str(hooks), what, remedy, "warning")


def _claude_in_a_subfolder(git: Git, root: Path) -> Iterator[Problem]:
    """Claude Code reads a project's settings only in the folder where it starts."""
    claude = ADAPTERS["claude"]
    settings = file_with_our_hooks(claude, root)
    if settings is None or file_with_our_hooks(claude):
        return
    here = Path(os.environ.get("CLAUDE_PROJECT_DIR", ".")).resolve()
    for folder in (here, *_recent_starts(git)):
        if root in folder.parents and not file_with_our_hooks(claude, folder):
            what = f"is not read by a Claude Code that starts in {git.prefix_of(folder)}"
            for_user = scout_command("init", "--agent", "claude", "--user")
            remedy = f"start it at the project's top, or run {for_user}"
            yield Problem("agent_in_subfolder", str(settings), what, remedy, "notice")
            return


def _recent_starts(git: Git) -> list[Path]:
    """The subfolders where Claude Code has lately started, by the names of its session folders."""
    sessions = user_folder(ADAPTERS["claude"]).glob(f"projects/{as_claude_names_it(git.top)}-*")
    since = time.time() - _RECENT_SECONDS
    recent = {path.name for path in sessions if path.lstat().st_mtime > since}
    if not recent:
        return []
    # A name cannot be turned back into a path, so it is compared with each folder's.
    names = git.names("ls-tree", "-r", "-d", "-z", "--name-only", "HEAD", ok=(0, 128))
    return [git.top / name for name in names if as_claude_names_it(git.top / name) in recent]
