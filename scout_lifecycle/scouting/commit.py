"""The third verb: store a good draft and free its slot, once however often it is called."""

import time
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.reports.check import check_file
from scout_lifecycle.scouting import records
from scout_lifecycle.scouting.state import locked_caps
from scout_lifecycle.scouting.submission import Submission


class Committed(NamedTuple):
    committed: bool  # False for a repeat
    path: Path
    cap_remaining: int
    notices: list[Problem]


def commit(submission: Submission) -> Committed:
    if submission.problems:
        raise submission.refusal()
    project, report = submission.project, submission.report
    scout_id, session_id = report["id"], report["parent_session_id"]
    path = project.runtime_scout(scout_id)
    with locked_caps(project) as caps:
        repeat = submission.is_committed(scout_id, caps)
        if submission.place_is_taken(scout_id):
            _require_same_report(submission, path)
        # A repeat writes only where the report is gone, or a draft has taken its place again.
        is_draft_again = submission.draft.repairs and submission.is_in_place(scout_id)
        if not repeat or is_draft_again or not path.exists():
            files.write(path, files.json_bytes(report))
        if not repeat:
            caps.commit(session_id, scout_id, ours=submission.record is not None)
    records.mark_committed(project, scout_id)
    if not repeat:
        _record_events(submission)
    return Committed(not repeat, path, caps.remaining(session_id), caps.notices)


def _require_same_report(submission: Submission, path: Path) -> None:
    stored = check_file(str(path), None).value
    if submission.record and isinstance(stored, dict):  # the repair gave each its own "now"
        stored = {**stored, "completed_at": submission.report["completed_at"]}
    if stored != submission.report:
        message = f"{display_path(path)} already holds a different report; give this one a new id"
        raise Refusal("id_conflict", message)


def _record_events(submission: Submission) -> None:
    project, report, record = submission.project, submission.report, submission.record
    elapsed = time.time() - record.prepared_at if record else None
    facts = {**submission.facts, "elapsed_ms": None if elapsed is None else round(elapsed * 1000)}
    outcome = {"confidence": report["confidence"], "findings_count": len(report["findings"])}
    telemetry.record(project, "committed", **facts, **outcome)
    if elapsed and elapsed > project.settings.slow_completion_warn_seconds:
        telemetry.record(project, "slow_completion", **facts)
