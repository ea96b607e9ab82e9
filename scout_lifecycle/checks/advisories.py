"""The advisories that are cheap enough for every commit. None of them is an error."""

import os
import time
from collections.abc import Iterator, Sequence

from scout_lifecycle.checks.closes import unrecorded_closes
from scout_lifecycle.features.branches import known_features
from scout_lifecycle.features.due import unarchived
from scout_lifecycle.features.project_state import ProjectState
from scout_lifecycle.features.registry import STATUSES
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import archive_command, count, scout_command
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.reports.check import completed
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.scout import Scout
from scout_lifecycle.vcs.history import Commit


def quick_advisories(states: Sequence[ProjectState], commits: Sequence[Commit]) -> list[Problem]:
    """`commits` are those in which to look for a close that the registry does not show."""
    found = []
    for state in states:
        found += [*_pruning(state), *_unknown_statuses(state)]
    return as_warnings([*found, *unrecorded_closes(states, commits)])


def prunable(state: ProjectState) -> list[Scout]:
    """The runtime scouts that have no feature, and are old.

    Nobody chose a captured scout's feature, so one that has lost its row and its branch has none.
    """
    days = state.project.settings.prune_unattached_after_days
    limit = time.time() - days * clock.DAY
    # Either clock alone can be wrong: a model invents times, and a copied file gets a new one.
    old = [
        scout
        for scout in state.store.runtime
        if not scout.problems and os.stat(scout.path).st_mtime < limit > completed(scout.report)
    ]
    captured = [s for s in old if s.feature_slug and s.notes.captured and not s.archived]
    known = known_features(state.project) if captured else set()
    stray = {scout for scout in captured if scout.feature_slug not in known}
    unwanted = {scout for scout in old if scout.feature_slug is None or scout in stray}
    # One copy that is recent or has a feature, in any work tree, keeps the scout.
    kept = {scout.id for scout in state.store.runtime if scout not in unwanted}
    return [scout for scout in old if scout.id not in kept]


def pending_archival(state: ProjectState) -> list[Problem]:
    """A warning for each closed feature that has scouts left to archive."""
    closed = [s for s in state.store.runtime if s.feature_slug in state.registry.closed]
    scouts = [scout for scout in unarchived(state, closed) if not scout.notes.private]
    if not scouts:
        return []

    from scout_lifecycle.features.archiving import left_to_archive

    new, problems = left_to_archive(state, Archive(state.project, state.index), scouts)
    for slug in sorted({scout.report["feature_slug"] for scout in new}):
        left = count(sum(scout.feature_slug == slug for scout in new), "scout")
        what = f'"{slug}" is closed, and has {left} left to archive'
        remedy = f"the next commit does it, or run {archive_command()}"
        problems.append(Problem("archive_pending", str(state.root / REGISTRY), what, remedy))
    return as_warnings(problems)


def _pruning(state: ProjectState) -> Iterator[Problem]:
    days = state.project.settings.prune_unattached_after_days
    for scout in prunable(state):
        what = f"has no feature, and is over {days} days old"
        keep, prune = scout_command("attach", scout.id, "SLUG"), scout_command("doctor", "--fix")
        remedy = f"keep it with {keep}, or prune all such with {prune}"
        yield Problem("scouts_directory_pruning", scout.path, what, remedy)


def _unknown_statuses(state: ProjectState) -> Iterator[Problem]:
    """A status such as "done (QA ok)" closes nothing, and would strand the feature's scouts."""
    registry = state.registry
    waiting = {scout.feature_slug for scout in state.store.runtime} - registry.closed
    for row in registry.rows:
        if row.slug in waiting and row.status not in STATUSES and "done" in row.status:
            what = f'"{row.slug}" has a status that is not plain "done", so it counts as open'
            remedy = f"to close it, run {scout_command('close', row.slug)}"
            path = str(state.root / REGISTRY)
            yield Problem("status_unknown", path, what, remedy, line=row.line + 1)
