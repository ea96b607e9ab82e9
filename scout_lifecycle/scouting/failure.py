"""A scout that ran out of retries: keep its text, and store a valid report in its place."""

import time
from collections.abc import Sequence
from typing import Any

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.repair import IDENTITY, in_schema_order
from scout_lifecycle.scouting.submission import Submission


def store_failure(failed: Submission, scout_id: str, session_id: str) -> None:
    project, draft = failed.project, failed.draft
    if len(draft.content) > files.MAX_BYTES:  # we read only the start of it
        from shutil import copyfile

        copyfile(draft.path, project.rejected_text(scout_id))
    else:
        files.write(project.rejected_text(scout_id), draft.content)
    known = failed.record.identity if failed.record else draft.value
    report = _error_report(scout_id, session_id, known, failed.problems)
    files.write(project.runtime_scout(scout_id), files.json_bytes(report))


def _error_report(
    scout_id: str, session_id: str, known: Any, problems: Sequence[Problem]
) -> Report:
    """`known` is the prep record's identity, or else whatever the draft held."""
    report: Report = {
        "schema_version": 1,
        "id": scout_id,
        "parent_agent": "unknown",
        "parent_session_id": session_id,
        "parent_session_excerpt": "Why this scout was sent is not known, as it has no prep record.",
        "question": "The question is not known.",
        "scope": {},
        "completed_at": clock.iso(time.time()),
        "status": "error",
        "confidence": "low",
        "recommendation": "The scout gave no valid report, so the question is still open.",
        "findings": [],
        "files_inspected": [],
        "errors": [{"type": p.code, "message": printable(p.message)[:1000]} for p in problems[:20]],
    }
    for key in IDENTITY[1:] if isinstance(known, dict) else ():
        if key in known and schemas.accepts(schemas.REPORT, {**report, key: known[key]}):
            report[key] = known[key]
    return in_schema_order(report)
