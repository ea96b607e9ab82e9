"""What the doctor has to say about one project's scouts. None of it is an error."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from scout_lifecycle.features.registry import STATUSES
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import count, did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.reports.check import Checked
from scout_lifecycle.reports.store import completed


def is_old_orphan(project: Project, scout: Checked) -> bool:
    """Valid, with no feature, and old by both clocks, since either alone can be wrong."""
    if scout.problems or "feature_slug" in scout.value:
        return False
    limit = time.time() - project.settings.prune_unattached_after_days * clock.DAY
    return completed(scout.value) < limit and os.stat(scout.path).st_mtime < limit


def old_orphans(survey: Survey) -> Iterator[Problem]:
    days = survey.project.settings.prune_unattached_after_days
    orphans = [scout for scout in survey.runtime if is_old_orphan(survey.project, scout)]
    prune = scout_command("doctor", "--fix") if orphans else ""
    for scout in orphans:
        what = f"has no feature, and is over {days} days old"
        remedy = f"keep it with {_attach(scout)}, or prune all such with {prune}"
        yield Problem("scouts_directory_pruning", scout.path, what, remedy, "warning")


def unknown_features(survey: Survey) -> Iterator[Problem]:
    known = survey.registry.slugs
    hints: dict[str, str] = {}
    for scout in survey.runtime:
        slug = None if scout.problems else scout.value.get("feature_slug")
        if slug and slug not in known:
            if slug not in hints:
                hints[slug] = did_you_mean(slug, known)
            what = f'names the feature "{slug}", which the registry lacks{hints[slug]}'
            remedy = (
                f"add its row to {display_path(survey.root / REGISTRY)}, or run {_attach(scout)}"
            )
            yield Problem("feature_not_found", scout.path, what, remedy, "warning")


def unknown_statuses(survey: Survey) -> Iterator[Problem]:
    """A status such as "done (QA ok)" closes nothing, and would strand the feature's scouts."""
    registry = survey.registry
    waiting = {
        s.value.get("feature_slug") for s in survey.runtime if not s.problems
    } - registry.closed
    for row in registry.rows:
        if row.slug in waiting and row.status not in STATUSES and "done" in row.status:
            what = f'"{row.slug}" has a status that is not plain "done", so it counts as open'
            remedy = f"to close it, run {scout_command('close', row.slug)}"
            path = str(survey.root / REGISTRY)
            yield Problem("status_unknown", path, what, remedy, "warning", row.line + 1)


def runtime_not_ignored(survey: Survey) -> Iterator[Problem]:
    probe = f"{survey.project.settings.scout_dir}/.state.json"
    if survey.has_git and survey.runtime and not survey.git.ignored([survey.index.prefix + probe]):
        what = "is not ignored by git, so scouts could be committed with nothing withheld"
        remedy = f"run {scout_command('init')}"
        yield Problem("runtime_not_ignored", str(survey.project.scout_dir), what, remedy, "warning")


def left_to_archive(survey: Survey, slug: str, scouts: int) -> Problem:
    what = f'"{slug}" is closed, and has {count(scouts, "scout")} left to archive'
    remedy = f"the next commit does it, or run {scout_command('archive')}"
    return Problem("archive_pending", str(survey.root / REGISTRY), what, remedy, "warning")


def _attach(scout: Checked) -> str:
    return scout_command("attach", Path(scout.path).stem, "SLUG")
