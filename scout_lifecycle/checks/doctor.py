"""Everything that is worth a look in a project, and the clean-ups that need no decision."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.agent_hooks.failures import last_failure, last_start_failure
from scout_lifecycle.checks.advisories import pending_archival, prunable, quick_advisories
from scout_lifecycle.checks.closes import closing_commits
from scout_lifecycle.features import removal
from scout_lifecycle.features.archiving import private_notice
from scout_lifecycle.features.branches import known_features
from scout_lifecycle.features.closing import differing_copies
from scout_lifecycle.features.due import DueFeatures
from scout_lifecycle.features.project_state import ProjectState, open_projects, usable_projects
from scout_lifecycle.helpers.wording import did_you_mean, scout_command
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import Project
from scout_lifecycle.scouting.upkeep import delete_scouts
from scout_lifecycle.setup.program import START_FAILURE
from scout_lifecycle.setup.status import setup_problems
from scout_lifecycle.spikes import upkeep as spikes
from scout_lifecycle.store.scouts import draft_notices


class Pruned(NamedTuple):
    scouts: list[str]  # the ids of old scouts that had no feature
    leftovers: list[str]  # the files that a close which was backed out had left
    killed_spike: bool  # whether a killed spike had left worktrees or processes
    saved_spikes: list[Path]


def doctor(project: Project) -> list[Problem]:
    """Every advisory for a project and those below it. It changes nothing."""
    states = open_projects(project.root)
    found = [problem for state in states for problem in state.settings_problems]
    has_git = states[0].has_git
    states = [states[0], *(state for state in states[1:] if not state.settings_problems)]
    found += quick_advisories(states, closing_commits(states[0].git) if has_git else ())
    for state in states:
        found += [problem for scout in state.store.runtime for problem in scout.problems]
        found += [*draft_notices(state.store.drafts()), *_stranded(state), *differing_copies(state)]
        found += [*_telemetry(state), *filter(None, [last_failure(state.root)])]
        found += spikes.advisories(state.project)
        if has_git:
            found += [*pending_archival(state), *_leftovers(state), *_runtime_not_ignored(state)]
    if has_git:
        found += setup_problems(states[0].git, [state.root for state in states])
        found += filter(None, [last_start_failure(states[0].git.common_dir / START_FAILURE)])
    return list(dict.fromkeys(as_warnings(found)))


def prune(project: Project, *, dry_run: bool = False) -> Pruned:
    """Delete old scouts that have no feature, old spikes, and what aborted work has left."""
    scouts, leftovers, saved, killed = [], [], [], False
    for state in usable_projects(project):
        old = prunable(state)
        scouts += [scout.id for scout in old] if dry_run else delete_scouts(state.store, old)
        leftovers += _take_back(state, dry_run=dry_run) if state.has_git else []
        cleared = spikes.prune(state.project, dry_run=dry_run)
        killed |= cleared.killed
        saved += cleared.saved
    return Pruned(scouts, leftovers, killed, saved)


def _stranded(state: ProjectState) -> Iterator[Problem]:
    """Scouts that no close and no commit will ever archive, unless someone acts."""
    store = state.store
    waiting = [s for s in store.runtime if s.feature_slug and not (s.archived or s.retracted)]
    known = known_features(state.project) if waiting else set()
    hints: dict[str, str] = {}
    for scout in waiting:
        slug = scout.report["feature_slug"]
        if slug not in known and not scout.notes.declined:
            hint = hints[slug] = hints.get(slug) or did_you_mean(slug, known)
            what = f'names the feature "{slug}", which has neither a row nor a branch{hint}'
            attach, archive = (
                scout_command("attach", scout.id, "SLUG"),
                scout_command("archive", scout.id),
            )
            remedy = f"give it another with {attach}, or archive it as it is with {archive}"
            yield Problem("feature_not_found", scout.path, what, remedy)
        elif scout.notes.private:
            yield private_notice(scout)


def _leftovers(state: ProjectState) -> Iterator[Problem]:
    for name in _take_back(state, dry_run=True):
        what = "has what is left of a close or a commit that was backed out, and may block a pull"
        remedy = f"the next commit removes that, or run {scout_command('doctor', '--fix')}"
        yield Problem("close_backed_out", str(state.git.top / name), what, remedy)


def _take_back(state: ProjectState, *, dry_run: bool) -> list[str]:
    due, closed = DueFeatures(state), state.registry.closed
    return removal.take_back(
        state, lambda _, slug: not (slug in due or slug in closed), dry_run=dry_run
    )


def _runtime_not_ignored(state: ProjectState) -> Iterator[Problem]:
    probe = f"{state.index.prefix}{state.project.settings.scout_dir}/.state.json"
    if state.store.own_folder.ids() and not state.git.ignored([probe]):
        what = "is not ignored by git, so a commit that skips the hooks could take scouts whole"
        remedy = f"run {scout_command('init')}"
        yield Problem("runtime_not_ignored", str(state.project.scout_dir), what, remedy)


def _telemetry(state: ProjectState) -> Iterator[Problem]:
    if fault := telemetry.fault(state.project):
        what = f"takes no telemetry ({fault})"
        remedy = "stop the program that holds it, or move the file away to start a new one"
        yield Problem("telemetry_unavailable", str(state.root / telemetry.DATABASE), what, remedy)
