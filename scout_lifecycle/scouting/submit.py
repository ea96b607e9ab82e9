"""Take a scout's answer: validate it against its retries, and commit it as a stored report."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.evidence.findings import FindingRow
from scout_lifecycle.evidence.records import check_draft, draft_rows
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report, check_file
from scout_lifecycle.reports.fields import IDENTITY
from scout_lifecycle.reports.repair import Draft, Repair, in_schema_order
from scout_lifecycle.schemas.check import details
from scout_lifecycle.scouting.source import read_source
from scout_lifecycle.store import drafts
from scout_lifecycle.store.caps import locked_caps
from scout_lifecycle.store.runtime import Notes
from scout_lifecycle.store.scouts import Store


class Validated(NamedTuple):
    id: str
    report: Report
    repairs: list[Repair]
    evidence: list[FindingRow]  # for each finding, whether its quote is in the file


class Committed(NamedTuple):
    id: str
    report: Report
    committed: bool  # False if the scout was committed already.
    path: Path
    cap_remaining: int
    repairs: list[Repair]
    evidence: list[FindingRow]
    notices: list[Problem]


def validate_draft(project: Project, source: Path | bytes) -> Validated:
    """Check a draft, given as a file or as its content. A failure uses up one of its tries."""
    submission = _Submission(project, source)
    if submission.problems:
        _use_up_try(submission)
    report = submission.draft.value
    return Validated(report["id"], report, submission.draft.repairs, draft_rows(project, report))


def commit_draft(project: Project, source: Path | bytes) -> Committed:
    """Store a valid draft and free its slot. A repeat changes nothing; a failure uses no try."""
    submission = _Submission(project, source)
    if submission.problems:
        raise _invalid(submission.problems)
    return _commit(submission)


def submit_answer(project: Project, scout_id: str, text: str) -> Committed:
    """Validate and commit what a prepared scout replied."""
    if drafts.find_prep_record(project, scout_id) is None:
        message = f"{scout_id} was not prepared here, or was discarded; send a new scout"
        raise Refusal("scout_not_found", message)
    submission = _Submission(project, text.encode(errors="backslashreplace"), scout_id)
    if submission.problems:
        _use_up_try(submission)
    return _commit(submission)


def abandon(project: Project, scout_id: str) -> None:
    """Give up on a scout that is still a draft, and free its slot. A stored scout is left alone."""
    if scout_id not in drafts.draft_ids(project):
        return
    with locked_caps(project) as caps:
        if scout_id in drafts.draft_ids(project):  # It may have been committed while we waited.
            caps.drop(scout_id)
            project.runtime_scout(scout_id).unlink(missing_ok=True)
            drafts.remove_prep_records(project, [scout_id])


class _Submission:
    """A draft that has been repaired and matched with its prep record."""

    def __init__(self, project: Project, source: Path | bytes, scout_id: str | None = None) -> None:
        self.project = project
        self.file = source if isinstance(source, Path) else None
        path = self.file or (project.runtime_scout(scout_id) if scout_id else "<stdin>")
        self.draft = Draft(read_source(source), os.path.abspath(path))
        # The file's name outranks the id inside: we chose it, while a model may copy another id.
        self.record = drafts.find_prep_record(project, self.file.stem if self.file else scout_id)
        self.record = self.record or drafts.find_prep_record(project, self.draft.get("id"))
        if self.record:
            self.draft.take_identity(self.record.identity, self.record.prepared_at, time.time())
        self.problems = self.draft.problems()

    @property
    def identity(self) -> dict[str, Any]:
        """Whose draft this is, as far as anything tells."""
        if self.record:
            return self.record.identity
        stated = self.draft.value if isinstance(self.draft.value, dict) else {}
        has_id = schemas.allows("id", stated.get("id"))
        if not has_id and self.file and self.is_stored_file(self.file.stem):
            return {**stated, "id": self.file.stem}
        return stated

    def is_stored_file(self, scout_id: str) -> bool:
        """Whether the draft was read from the very file where this scout is stored."""
        place = os.path.realpath(self.project.runtime_scout(scout_id))
        return self.file is not None and os.path.realpath(self.file) == place

    def id_is_taken(self, scout_id: str) -> bool:
        """Whether a stored report, other than this file, has that id."""
        return (
            os.path.lexists(self.project.runtime_scout(scout_id))
            and not self.is_stored_file(scout_id)
            and scout_id not in drafts.draft_ids(self.project)
        )


def _invalid(errors: list[Problem], notices: Sequence[Problem] = (), **extra: int) -> Refusal:
    how_many = count(len(errors), "problem")
    message = f"the draft has {how_many}; have the scout correct them, then validate again"
    problems = [*errors, *notices]
    return Refusal("schema_invalid", message, details=details(errors), problems=problems, **extra)


def _commit(submission: _Submission) -> Committed:
    project, draft, report = submission.project, submission.draft, submission.draft.value
    scout_id, session_id = report["id"], report["parent_session_id"]
    path = project.runtime_scout(scout_id)
    evidence, evidence_record = check_draft(project, report, draft.last_lines)
    with locked_caps(project) as caps:
        is_new = not caps.is_committed(scout_id)
        if submission.id_is_taken(scout_id):
            _require_same_report(submission, path)
        if is_new:
            replaces = submission.record.replaces if submission.record else None
            has_failed = report["status"] == "error"
            notes = Notes(replaces=replaces) if replaces and not has_failed else None
            Store(project).keep(report, evidence_record, notes)
            caps.commit(session_id, scout_id)
        elif not path.exists() or (draft.repairs and submission.is_stored_file(scout_id)):
            # A repeat writes only where the report is gone, or a draft has taken its place again.
            Store(project).keep(report)
    drafts.mark_prep_committed(project, scout_id)
    if is_new:
        _log_commit(submission)
    left = caps.remaining(session_id)
    return Committed(scout_id, report, is_new, path, left, draft.repairs, evidence, caps.notices)


def _require_same_report(submission: _Submission, path: Path) -> None:
    stored, report = check_file(str(path), None).value, submission.draft.value
    # A repair may have set `completed_at` to the time of submission, which differs for each copy.
    if submission.record and isinstance(stored, dict):
        stored = {**stored, "completed_at": report["completed_at"]}
    if stored != report:
        message = f"{display_path(path)} already holds a different report; give this one a new id"
        raise Refusal("id_conflict", message)


def _log_commit(submission: _Submission) -> None:
    project, report, record = submission.project, submission.draft.value, submission.record
    elapsed = time.time() - record.prepared_at if record else None
    elapsed_ms = None if elapsed is None else round(elapsed * 1000)
    facts = {**telemetry.event_fields(report), "elapsed_ms": elapsed_ms}
    outcome = {"confidence": report["confidence"], "findings_count": len(report["findings"])}
    telemetry.log(project, "committed", **facts, **outcome)
    if elapsed and elapsed > project.settings.slow_completion_warn_seconds:
        telemetry.log(project, "slow_completion", **facts)


def _use_up_try(submission: _Submission) -> NoReturn:
    """Refuse a bad draft. After its last try, store a report with the status `error` for it."""
    project = submission.project
    facts = telemetry.event_fields(submission.identity)
    scout_id = facts.get("id")
    left = project.settings.max_retries_on_malformed_json
    if scout_id is None:
        raise _invalid(submission.problems, retry_remaining=left)
    with locked_caps(project) as caps:
        session_id = facts.get("parent_session_id") or caps.session_of(scout_id)
        # A bad draft must never turn a finished scout into a failed one.
        is_finished = caps.is_committed(scout_id) or submission.id_is_taken(scout_id)
        if session_id is None or is_finished:
            raise _invalid(submission.problems, retry_remaining=left)
        left = caps.count_failure(session_id, scout_id)
        if not left:
            _store_failure(submission, scout_id, session_id)
            caps.commit(session_id, scout_id)
    facts["parent_session_id"] = session_id
    telemetry.log(project, "validation_failed", **facts)
    if left:
        raise _invalid(submission.problems, caps.notices, retry_remaining=left)
    drafts.mark_prep_committed(project, scout_id)
    telemetry.log(project, "retry_exhausted", **facts)
    kept = display_path(project.rejected_text(scout_id))
    message = (
        f"the draft failed its last try, so its text is kept as {kept} and its report has the "
        "status error; do the survey inline, or send a new scout"
    )
    problems = [*submission.problems, *caps.notices]
    raise Refusal(
        "retry_exhausted", message, details=details(problems), problems=problems, retry_remaining=0
    )


def _store_failure(failed: _Submission, scout_id: str, session_id: str) -> None:
    project = failed.project
    if failed.file and len(failed.draft.content) > files.MAX_BYTES:  # Only its start was read.
        from shutil import copyfile

        copyfile(failed.file, project.rejected_text(scout_id))
    else:
        files.write(project.rejected_text(scout_id), failed.draft.content)
    Store(project).keep(_error_report(scout_id, session_id, failed.identity, failed.problems))


def _error_report(
    scout_id: str, session_id: str, identity: dict[str, Any], problems: Sequence[Problem]
) -> Report:
    """A valid report of the failure. `identity` is the prep record's, or else the whole draft."""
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
    for key in IDENTITY[1:]:
        if key in identity and schemas.accepts(schemas.REPORT, {**report, key: identity[key]}):
            report[key] = identity[key]
    return in_schema_order(report)
