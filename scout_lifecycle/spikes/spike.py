"""A whole spike in a project: claim the repository, run, record the cost, save, clear up."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.agents.choice import Agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import leaving_no_children
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.spikes import claim, saved
from scout_lifecycle.spikes.approaches import Approach
from scout_lifecycle.spikes.runner import Options, Outcome, run_approaches
from scout_lifecycle.vcs import worktrees
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import head_commit


class Spike(NamedTuple):
    base: str
    outcomes: list[Outcome]
    saved_in: Path | None
    left_nothing: bool


def run_spike(
    project: Project,
    approaches: Sequence[Approach],
    agent: Agent,
    deadline: Deadline,
    options: Options,
    *,
    save: bool,
    warn: Callable[[str], None],
) -> Spike:
    git = Git.around(project.root).standalone()
    base = head_commit(git)
    with claim.exclusive(git):
        if claim.record_path(git).exists():
            claim.clear(git)
            warn("Removed what a killed spike had left.")
        if worktrees.has_uncommitted_work(git):
            warn("The agents start from HEAD, and will not see your uncommitted work.")
        project.make_runtime_dir()
        if save:
            saved.prepare(project)
        refs = worktrees.shared_refs(git)
        try:
            folder, marked = claim.new_folder(git)
            with leaving_no_children():
                options = options._replace(base=base)
                outcomes = run_approaches(marked, folder, approaches, agent, deadline, options)
            _record_costs(project, agent, outcomes)
            saved.forget_last(project)
            saved_in = _keep(project, base, outcomes, warn) if save else None
        finally:
            left_nothing = _clear(git, warn)
    for ref in sorted(worktrees.shared_refs(git) - refs):
        warn(f"The {ref} appeared during the run. It may be yours or an agent's, so it stays.")
    if deadline.cancelled and saved_in:
        warn(f"The work so far is in {display_path(saved_in)}")
    return Spike(base, outcomes, saved_in, left_nothing)


def _record_costs(project: Project, agent: Agent, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.started:
            facts = {"agent": agent.name, "name": outcome.name, "status": outcome.status}
            telemetry.record(
                project, "agent_cost", kind="spike", cost_usd=outcome.cost_usd, **facts
            )


def _keep(
    project: Project, base: str, outcomes: list[Outcome], warn: Callable[[str], None]
) -> Path | None:
    try:
        return saved.save(project, base, outcomes)
    except (OSError, Refusal) as error:
        warn(f"The patches could not be saved ({error}).")
        return None


def _clear(git: Git, warn: Callable[[str], None]) -> bool:
    """A failure here must not cost the user their results. The record stays for doctor."""
    try:
        claim.clear(git)
    except (OSError, Refusal) as error:
        remedy = f"put that right, then run {scout_command('doctor', '--fix')}"
        warn(f"A worktree could not be removed ({error}); {remedy}.")
        return False
    return True
