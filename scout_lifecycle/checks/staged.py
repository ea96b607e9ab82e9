"""Validate what a commit depends on: staged reports as staged, runtime scouts, and the settings."""

import os
import posixpath
from collections.abc import Iterable

from scout_lifecycle.checks.advisories import runtime_not_ignored
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import place_of
from scout_lifecycle.reports.drafts import draft_notices
from scout_lifecycle.reports.store import is_report_name
from scout_lifecycle.reports.tracked import check_entries


def check_commit(survey: Survey, staged: Iterable[str]) -> tuple[int, list[Problem]]:
    """How many reports there are, and the problems."""
    drafts = {draft.path for draft in survey.drafts}
    names = [
        name
        for name in survey.index.own(staged)
        if is_report_name(posixpath.basename(name))
        and place_of(survey.project, posixpath.dirname(name))
        and os.path.normpath(survey.root / name) not in drafts
    ]
    reports = [
        *check_entries(survey.project, survey.index, survey.index.entries(names)),
        *survey.runtime,
    ]
    problems = [*survey.settings_problems, *(p for report in reports for p in report.problems)]
    if any(posixpath.dirname(name) == survey.project.settings.scout_dir for name in names):
        problems += runtime_not_ignored(survey)
    return len(reports), [*dict.fromkeys(problems), *draft_notices(sorted(drafts))]
