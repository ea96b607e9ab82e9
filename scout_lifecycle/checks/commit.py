"""The checks that are cheap enough for every commit.

Staged reports are validated as they are staged, with the runtime scouts and the settings. The
advisories, such as the one on pruning, are never errors.
"""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from scout_lifecycle.features.due import waiting_reports, waiting_surveys
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import count, scout_command
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import REGISTRY, SURVEYS
from scout_lifecycle.store.drafts import draft_notices
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import STATUSES
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.history import Commit


def check_commit(store: Store, staged: Iterable[str]) -> tuple[int, list[Problem]]:
    """How many scouts the hook checks, and their problems, given the names that a commit changes.

    A credential is none of those, since the gate withholds it and lets the commit go on.
    """
    names = store.index.names_below_root(staged)
    reports, report_problems = _check_reports(store, names)
    surveys, survey_problems = _check_surveys(store, names)
    found = report_problems + survey_problems

    problems = [*store.settings_problems]
    # What a merge brings in is a teammate's to put right, and `scout ci` tells them so.
    inherited = _inherited_paths(store, [*reports, *surveys]) if found else set()
    for problem in found:
        problems += as_warnings([problem]) if problem.path in inherited else [problem]
    runtime = [report for report in store.runtime if report.ran_here]
    for stored in runtime:
        problems += stored.problems
    return len(reports) + len(surveys) + len(runtime), [*problems, *draft_notices(store.drafts())]


def _check_reports(store: Store, names: Sequence[str]) -> tuple[list[str], list[Problem]]:
    """Those of the staged files that are archived reports, and their problems."""
    if not any("/scouts/" in name for name in names):
        return [], []

    from scout_lifecycle.store.archive import check_entries, report_names_among

    reports = store.index.entries(report_names_among(store.project, names))
    problems = []
    for report in check_entries(store.project, store.index, reports):
        problems += report.problems
    return list(reports), problems


def _check_surveys(store: Store, names: Sequence[str]) -> tuple[list[str], list[Problem]]:
    """Those of the staged files that are surveys, and their problems."""
    staged = {str(store.root / name): name for name in names if name.startswith(SURVEYS)}
    if not staged:
        return [], []

    from scout_lifecycle.checks.surveys import check_surveys, survey_files

    neighbours = list(survey_files(store.index))
    surveys = [staged[survey.path] for survey in neighbours if survey.path in staged]
    return surveys, check_surveys(neighbours, staged)


def _inherited_paths(store: Store, names: Sequence[str]) -> set[str]:
    staged, paths = store.index.oids(names), set()
    for commit in history.parent_commits(store.git):
        for name, _ in staged.items() & store.index.at(commit).oids(names).items():
            paths.add(str(store.root / name))
    return paths


def quick_advisories(stores: Sequence[Store], commits: Sequence[Commit]) -> list[Problem]:
    """`commits` are those in which to look for a close that the registry does not show."""
    advisories: list[Problem] = []
    for store in stores:
        advisories += _pruning(store)
        advisories += _unknown_statuses(store)
    closing = [commit for commit in commits if _mentions_a_close(commit.message.lower())]
    if closing:
        from scout_lifecycle.features.messages import unrecorded_closes

        advisories += unrecorded_closes(stores, closing)
    return as_warnings(advisories)


def _mentions_a_close(message: str) -> bool:
    return "feature-close" in message or "feature:close" in message


def prunable(store: Store) -> list[StoredReport]:
    """The runtime reports that have no feature, and are old."""
    unattached = [s for s in store.runtime if not s.problems and not s.feature_slug]
    old = {report for report in unattached if is_past_pruning_age(report)}
    # One copy that is recent or has a feature, in any work tree, keeps the report.
    kept = {report.id for report in store.runtime if report not in old}
    return [report for report in unattached if report.id not in kept]


def is_past_pruning_age(scout: Scout) -> bool:
    """Either clock alone can be wrong: a model invents times, and a copied file gets a new one."""
    limit = time.time() - scout.project.settings.prune_unattached_after_days * clock.DAY
    return os.stat(scout.path).st_mtime < limit and scout.seconds < limit


def pending_archival(store: Store) -> list[Problem]:
    """A warning for each closed feature that has scouts left to archive."""
    closed = store.registry.closed
    reports, surveys = waiting_reports(store, closed), waiting_surveys(store, closed)
    if not reports and not surveys:
        return []

    from scout_lifecycle.features.archiving import left_to_archive
    from scout_lifecycle.store.archive import Archive

    new, problems = left_to_archive(Archive(store.project, store.index), reports)
    unshared = [survey for survey in surveys if not survey.shared]
    numbers = Counter(str(scout.feature_slug) for scout in (*new, *unshared))
    for slug, number in sorted(numbers.items()):
        what = f'"{slug}" is closed, and has {count(number, "scout")} left to archive'
        remedy = f"the next commit does it, or run {scout_command('archive')}"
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
