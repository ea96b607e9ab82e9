"""A whole spike in a project: run the approaches, record their cost, save them, and clear up.

Only one runs at a time in a repository. The next, or the doctor, clears up after a killed one.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.agents.agent import Agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import ProcessTree
from scout_lifecycle.helpers import files, locks
from scout_lifecycle.helpers.wording import count, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.spikes import saved
from scout_lifecycle.spikes.approaches import Approach
from scout_lifecycle.spikes.runner import Options, Outcome, run_approaches
from scout_lifecycle.vcs import worktrees
from scout_lifecycle.vcs.checkouts import SPIKE_FOLDER, SPIKE_PREFIX
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import head_commit

# These lie in the git folder. The record exists while a spike runs, and after one was killed.
_LOCK = "scout-spike.lock"
_RECORD = "scout-spike.json"
_LOCK_WAIT_SECONDS = 0.5  # The doctor holds the lock for a moment when it looks.


class Spike(NamedTuple):
    base: str  # the commit that every approach started from
    outcomes: list[Outcome]
    saved_in: Path | None
    cleared_up: bool
    warnings: list[str]

    @property
    def costs(self) -> list[float | None]:
        """One for each agent that started."""
        return [outcome.cost_usd for outcome in self.outcomes if outcome.started]


class PrunedSpikes(NamedTuple):
    killed: bool  # whether a killed spike had left something
    saved: list[Path]  # the folders of old spikes


def run_spike(
    project: Project,
    approaches: Sequence[Approach],
    agent: Agent,
    deadline: Deadline,
    options: Options | None = None,
    *,
    save: bool = True,
    on_warning: Callable[[str], None] = lambda _: None,
) -> Spike:
    """Try the approaches side by side. `on_warning` hears each warning as it arises."""
    warnings = []

    def warn(message: str) -> None:
        warnings.append(message)
        on_warning(message)

    git = Git.around(project.root).standalone()
    options = options or Options()
    base = options.base or head_commit(git)
    with locks.if_free(git.common_dir / _LOCK, _LOCK_WAIT_SECONDS) as is_ours:
        if not is_ours:
            message = "another spike is running in this repository; let it finish, or stop it"
            raise Refusal("spike_running", message)
        _clear_the_way(git, warn)
        project.make_runtime_dir()
        if save:  # If the work cannot be kept, this fails before an agent is paid for it.
            project.path(saved.SAVED).mkdir(exist_ok=True)
        refs = worktrees.shared_refs(git)
        try:
            outcomes = _run_recorded(git, approaches, agent, deadline, options._replace(base=base))
            _log_costs(project, agent, outcomes)
            saved.forget_last(project)
            saved_in = _save(project, base, outcomes, warn) if save else None
        finally:
            cleared_up = _clear_or_warn(git, warn)
    for ref in sorted(worktrees.shared_refs(git) - refs):
        warn(f"The {ref} appeared during the run. It may be yours or an agent's, so it stays.")
    if deadline.cancelled and saved_in:
        warn(f"The work so far is in {display_path(saved_in)}")
    return Spike(base, outcomes, saved_in, cleared_up, warnings)


def prune_spikes(project: Project, *, dry_run: bool) -> PrunedSpikes:
    """Remove what a killed spike left, and old saved spikes. A running one is left alone."""
    killed = False
    git = Git.find(project.root)
    if git and (git.common_dir / _RECORD).exists():
        with locks.if_free(git.common_dir / _LOCK) as is_ours:
            if is_ours:  # A spike that ended a moment ago has taken its record with it.
                killed = (git.common_dir / _RECORD).exists() if dry_run else _clear_recorded(git)
    old = saved.old_runs(project)
    if not dry_run:
        for folder in old:
            rmtree(folder)
    return PrunedSpikes(killed, old)


def spike_advisories(project: Project) -> list[Problem]:
    """Warnings about what `prune_spikes` would remove."""
    killed, old = prune_spikes(project, dry_run=True)
    advisories, remedy = [], f"run {scout_command('doctor', '--fix')}"
    if killed:
        record = Git.around(project.root).common_dir / _RECORD
        what = "a spike was killed, and may have left worktrees and processes"
        advisories.append(Problem("spike_leftovers", str(record), what, remedy, "warning"))
    if old:
        days, folder = project.settings.prune_unattached_after_days, project.root / saved.SAVED
        what = f"holds {count(len(old), 'saved spike')} older than {days} days"
        advisories.append(Problem("spike_old", str(folder), what, remedy, "warning"))
    return advisories


def _clear_the_way(git: Git, warn: Callable[[str], None]) -> None:
    if _clear_recorded(git):
        warn("Removed what a killed spike had left.")
    if worktrees.has_uncommitted_work(git):
        warn("The agents start from HEAD, and will not see your uncommitted work.")


def _log_costs(project: Project, agent: Agent, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.started:
            facts = {"agent": agent.name, "name": outcome.name, "status": outcome.status}
            cost = outcome.cost_usd
            telemetry.log(project, "agent_cost", kind="spike", cost_usd=cost, **facts)


def _save(
    project: Project, base: str, outcomes: list[Outcome], warn: Callable[[str], None]
) -> Path | None:
    try:
        return saved.save(project, base, outcomes)
    except (OSError, Refusal) as error:
        warn(f"The patches could not be saved ({error}).")
        return None


def _clear_or_warn(git: Git, warn: Callable[[str], None]) -> bool:
    """Clear up. A failure only warns, so the results survive and the doctor can finish later."""
    try:
        _clear_recorded(git)
    except (OSError, Refusal) as error:
        remedy = f"put that right, then run {scout_command('doctor', '--fix')}"
        warn(f"A worktree could not be removed ({error}); {remedy}.")
        return False
    return True


def _run_recorded(
    git: Git, approaches: Sequence[Approach], agent: Agent, deadline: Deadline, options: Options
) -> list[Outcome]:
    """Run in a private temporary folder, which is found again after a kill, as are the agents."""
    folder = Path(gettempdir()).resolve() / f"{SPIKE_PREFIX}{os.urandom(8).hex()}"
    # The record is written first, so that the folder never exists without one.
    record = {"schema_version": 1, "folder": str(folder)}
    files.write(git.common_dir / _RECORD, files.json_bytes(record))
    folder.mkdir(mode=0o700)
    processes = _processes_of(folder)

    def on_start(pid: int) -> None:
        processes.add(pid)
        options.on_start(pid)

    marked, tracked = Git(git.top, processes.marked(git.env)), options._replace(on_start=on_start)
    return run_approaches(marked, folder, approaches, agent, deadline, tracked)


def _processes_of(folder: Path) -> ProcessTree:
    return ProcessTree(folder.name.removeprefix(SPIKE_PREFIX), folder / "processes")


def _clear_recorded(git: Git) -> bool:
    """Remove the recorded spike's processes, worktrees and folder, and say if there was one.

    The caller must hold the lock, or this would end a spike that is running.
    """
    path = git.common_dir / _RECORD
    if not path.exists():
        return False
    record = files.read_json_as(path, {"folder": str})
    folder = Path(record["folder"] if record else "")
    # A damaged record must not lead us to a folder that we did not make.
    if folder.is_absolute() and re.fullmatch(SPIKE_FOLDER, folder.name):
        _processes_of(folder).stop_orphans()
        worktrees.remove_folder(git, folder)
    path.unlink()
    return True
