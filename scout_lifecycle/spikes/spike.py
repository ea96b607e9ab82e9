"""A whole spike in a project: run the approaches, record their cost, save them, clear up."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.spikes import saved, upkeep
from scout_lifecycle.spikes.approaches import Approach
from scout_lifecycle.spikes.runner import Options, Outcome, run_approaches
from scout_lifecycle.vcs import worktrees
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import head_commit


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
    with upkeep.only_spike(git):
        if upkeep.clear(git):
            warn("Removed what a killed spike had left.")
        if worktrees.has_uncommitted_work(git):
            warn("The agents start from HEAD, and will not see your uncommitted work.")
        project.make_runtime_dir()
        if save:  # If the work cannot be kept, this fails before an agent is paid for it.
            project.path(upkeep.SAVED).mkdir(exist_ok=True)
        refs = worktrees.shared_refs(git)
        try:
            folder = upkeep.new_folder(git)
            processes = upkeep.processes_of(folder)
            marked = Git(git.top, processes.marked(git.env))
            options = options._replace(base=base, on_start=processes.add)
            outcomes = run_approaches(marked, folder, approaches, agent, deadline, options)
            _record_costs(project, agent, outcomes)
            saved.forget_last(project)
            saved_in = _save(project, base, outcomes, warn) if save else None
        finally:
            cleared_up = _clear(git, warn)
    for ref in sorted(worktrees.shared_refs(git) - refs):
        warn(f"The {ref} appeared during the run. It may be yours or an agent's, so it stays.")
    if deadline.cancelled and saved_in:
        warn(f"The work so far is in {display_path(saved_in)}")
    return Spike(base, outcomes, saved_in, cleared_up, warnings)


def _record_costs(project: Project, agent: Agent, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.started:
            facts = {"agent": agent.name, "name": outcome.name, "status": outcome.status}
            telemetry.record(
                project, "agent_cost", kind="spike", cost_usd=outcome.cost_usd, **facts
            )


def _save(
    project: Project, base: str, outcomes: list[Outcome], warn: Callable[[str], None]
) -> Path | None:
    try:
        return saved.save(project, base, outcomes)
    except (OSError, Refusal) as error:
        warn(f"The patches could not be saved ({error}).")
        return None


def _clear(git: Git, warn: Callable[[str], None]) -> bool:
    """A failure here must not cost the user their results. The doctor can finish the job later."""
    try:
        upkeep.clear(git)
    except (OSError, Refusal) as error:
        remedy = f"put that right, then run {scout_command('doctor', '--fix')}"
        warn(f"A worktree could not be removed ({error}); {remedy}.")
        return False
    return True
