"""Validate what a commit depends on: staged reports as staged, runtime scouts, and the settings."""

import os
from collections.abc import Iterable

from scout_lifecycle.checks.stored import Validation, draft_notices
from scout_lifecycle.features.archive import check_entries
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.reports.check import place_of
from scout_lifecycle.reports.store import is_report_name


def check_commit(survey: Survey, staged: Iterable[str]) -> Validation:
    drafts = {draft.path for draft in survey.drafts}
    names = [
        name
        for name in survey.index.own(staged)
        for folder, _, file_name in [name.rpartition("/")]
        if is_report_name(file_name) and place_of(survey.project, folder)
        if os.path.normpath(survey.root / name) not in drafts
    ]
    reports = [
        *check_entries(survey.project, survey.index, survey.index.entries(names)),
        *survey.runtime,
    ]
    problems = [*survey.settings_problems, *(p for report in reports for p in report.problems)]
    return Validation(len(reports), [*dict.fromkeys(problems), *draft_notices(sorted(drafts))])
