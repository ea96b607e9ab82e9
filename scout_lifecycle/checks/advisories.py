"""What the doctor has to say about one project's scouts. None of it is an error."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from scout_lifecycle import clock
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.reports.check import Checked
from scout_lifecycle.reports.store import completed
from scout_lifecycle.wording import count, did_you_mean, scout_command, shown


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
            remedy = f"add its row to {shown(survey.root / REGISTRY)}, or run {_attach(scout)}"
            yield Problem("feature_not_found", scout.path, what, remedy, "warning")


def left_to_archive(survey: Survey, slug: str, scouts: int) -> Problem:
    what = f'"{slug}" is closed, and has {count(scouts, "scout")} left to archive'
    remedy = f"the next commit does it, or run {scout_command('archive')}"
    return Problem("archive_pending", str(survey.root / REGISTRY), what, remedy, "warning")


def _attach(scout: Checked) -> str:
    return scout_command("attach", Path(scout.path).stem, "SLUG")
