"""The checks that are cheap enough for every commit.

Staged reports are validated as they are staged, with the runtime scouts and the settings. The
advisories, such as the one on pruning, are never errors.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence

from scout_lifecycle.features.due import known_features, unarchived
from scout_lifecycle.features.messages import unrecorded_closes
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import archive_command, count, scout_command
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.reports.check import completed_seconds
from scout_lifecycle.store.registry import STATUSES
from scout_lifecycle.store.scouts import (
    Archive,
    Store,
    StoredReport,
    check_entries,
    draft_notices,
    open_stores,
    report_names_among,
)
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.history import Commit
from scout_lifecycle.vcs.snapshot import staged_changes


def check_staged(paths: Sequence[str] = ()) -> tuple[int, list[Problem]]:
    """How many reports the commit hook would check in all projects, and their problems."""
    stores = open_stores(as_staged=True)
    staged = staged_changes(stores[0].git, *map(os.path.abspath, paths))
    results = [check_commit(store, staged) for store in stores]
    return sum(checked for checked, _ in results), [p for _, found in results for p in found]


def check_commit(store: Store, staged: Iterable[str]) -> tuple[int, list[Problem]]:
    """As `check_staged` for one project, given the names that the commit changes."""
    index = store.index
    entries = index.entries(report_names_among(store.project, index.names_below_root(staged)))
    runtime = [scout for scout in store.runtime if scout.ran_here]
    problems = [*store.settings_problems]
    for name, checked in zip(entries, check_entries(store.project, index, entries), strict=True):
        # What a merge brings in is a teammate's to put right, and `scout ci` tells them so.
        parents = history.parent_commits(store.git) if checked.problems else ()
        is_inherited = any(index.at(c).oids([name]).get(name) == entries[name].oid for c in parents)
        problems += as_warnings(checked.problems) if is_inherited else checked.problems
    problems += [problem for scout in runtime for problem in scout.problems]
    return len(entries) + len(runtime), [*problems, *draft_notices(store.drafts())]


def quick_advisories(stores: Sequence[Store], commits: Sequence[Commit]) -> list[Problem]:
    """`commits` are those in which to look for a close that the registry does not show."""
    advisories = [p for store in stores for p in (*_pruning(store), *_unknown_statuses(store))]
    return as_warnings([*advisories, *unrecorded_closes(stores, commits)])


def prunable(store: Store) -> list[StoredReport]:
    """The runtime scouts that have no feature, and are old.

    A captured scout counts too if its feature, which nobody chose, has no row or branch any more.
    """
    days = store.project.settings.prune_unattached_after_days
    limit = time.time() - days * clock.DAY
    # Either clock alone can be wrong: a model invents times, and a copied file gets a new one.
    old = [
        scout
        for scout in store.runtime
        if not scout.problems
        and os.stat(scout.path).st_mtime < limit > completed_seconds(scout.report)
    ]
    captured = [s for s in old if s.feature_slug and s.notes.captured and not s.archived]
    known = known_features(store) if captured else set()
    stray = {scout for scout in captured if scout.feature_slug not in known}
    unwanted = {scout for scout in old if scout.feature_slug is None or scout in stray}
    # One copy that is recent or has a feature, in any work tree, keeps the scout.
    kept = {scout.id for scout in store.runtime if scout not in unwanted}
    return [scout for scout in old if scout.id not in kept]


def pending_archival(store: Store) -> list[Problem]:
    """A warning for each closed feature that has scouts left to archive."""
    closed = [s for s in store.runtime if s.feature_slug in store.registry.closed]
    scouts = [scout for scout in unarchived(store, closed) if not scout.notes.private]
    if not scouts:
        return []

    from scout_lifecycle.features.closing import left_to_archive

    new, problems = left_to_archive(Archive(store.project, store.index), scouts)
    for slug in sorted({scout.report["feature_slug"] for scout in new}):
        left = count(sum(scout.feature_slug == slug for scout in new), "scout")
        what = f'"{slug}" is closed, and has {left} left to archive'
        remedy = f"the next commit does it, or run {archive_command()}"
        problems.append(Problem("archive_pending", str(store.root / REGISTRY), what, remedy))
    return as_warnings(problems)


def _pruning(store: Store) -> Iterator[Problem]:
    days = store.project.settings.prune_unattached_after_days
    for scout in prunable(store):
        what = f"has no feature, and is over {days} days old"
        keep, prune = scout_command("attach", scout.id, "SLUG"), scout_command("doctor", "--fix")
        remedy = f"keep it with {keep}, or prune all such with {prune}"
        yield Problem("scouts_directory_pruning", scout.path, what, remedy)


def _unknown_statuses(store: Store) -> Iterator[Problem]:
    """A status such as "done (QA ok)" closes nothing, and would strand the feature's scouts."""
    registry = store.registry
    waiting = {scout.feature_slug for scout in store.runtime} - registry.closed
    for row in registry.rows:
        if row.slug in waiting and row.status not in STATUSES and "done" in row.status:
            what = f'"{row.slug}" has a status that is not plain "done", so it counts as open'
            remedy = f"to close it, run {scout_command('close', row.slug)}"
            path = str(store.root / REGISTRY)
            yield Problem("status_unknown", path, what, remedy, line=row.line + 1)
