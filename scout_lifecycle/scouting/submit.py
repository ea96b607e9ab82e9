"""The verbs that take a draft: validate, which counts retries, and commit, which stores it."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import files, schemas, telemetry
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report, check_file
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.reports.repair import Draft, Repair
from scout_lifecycle.scouting import records
from scout_lifecycle.scouting.caps import Caps
from scout_lifecycle.scouting.records import Record
from scout_lifecycle.scouting.state import locked_caps
from scout_lifecycle.wording import count, shown


class Submission(NamedTuple):
    """A repaired draft, with what we know of its scout."""

    draft: Draft
    record: Record | None
    id: str | None
    problems: list[Problem]

    @property
    def report(self) -> Report:
        report: Report = self.draft.value
        return report

    @property
    def repairs(self) -> list[Repair]:
        return self.draft.repairs


class Committed(NamedTuple):
    committed: bool  # False for a repeat
    path: Path
    cap_remaining: int
    notices: list[Problem]


def read(project: Project, path: Path) -> Submission:
    try:
        content = files.read(path)
    except OSError as error:
        message = f"{shown(path)} cannot be read ({error.strerror}); save the draft there first"
        raise Refusal("input_not_readable", message) from None
    draft = Draft(content, os.path.abspath(path))
    # The file's name comes first: we chose it, while a model may copy another scout's id.
    record = records.find(project, path.stem) or records.find(project, draft.get("id"))
    if record:
        draft.take_identity(record.identity, record.prepared_at, time.time())
        scout_id = record.identity["id"]
    elif schemas.allows("id", draft.get("id")):
        scout_id = draft.get("id")
    else:
        scout_id = path.stem if _is_in_place(project, path, path.stem) else None
    return Submission(draft, record, scout_id, draft.problems())


def validate(project: Project, submission: Submission) -> None:
    """Return if the draft is good. Otherwise use up a retry, and refuse."""
    if not submission.problems:
        return
    scout_id = submission.id
    left = project.settings.max_retries_on_malformed_json
    if scout_id is None:
        raise _invalid(submission, retry_remaining=left)
    with locked_caps(project) as caps:
        session_id = _session_id(submission) or caps.session_of(scout_id)
        # A bad draft must never turn a finished scout into a failed one.
        if session_id is None or not _is_open(project, caps, submission, scout_id):
            raise _invalid(submission, retry_remaining=left)
        left = caps.count_failure(session_id, scout_id)
        if not left:
            failure = _store_failure(project, submission, scout_id, session_id)
            caps.commit(session_id, scout_id, ours=submission.record is not None)
    facts = {**_facts(submission), "id": scout_id, "parent_session_id": session_id}
    telemetry.record(project, "validation_failed", **facts)
    if left:
        raise _invalid(submission, caps.notices, retry_remaining=left)
    records.mark_committed(project, scout_id)
    telemetry.record(project, "retry_exhausted", **facts)
    message = (
        f"the draft failed its last try, so its text is kept as {shown(failure)} "
        "and its report has the status error; do the survey inline, or send a new scout"
    )
    problems = [*submission.problems, *caps.notices]
    raise Refusal("retry_exhausted", message, problems=problems, retry_remaining=0)


def commit(project: Project, submission: Submission) -> Committed:
    """Store a good draft and free its slot, once however often this is called."""
    if submission.problems:
        raise _invalid(submission)
    report = submission.report
    scout_id, session_id = report["id"], report["parent_session_id"]
    path = project.runtime_scout(scout_id)
    with locked_caps(project) as caps:
        repeat = _is_committed(project, caps, scout_id)
        _refuse_another_report(project, submission, path)
        # A repeat writes only where the report is gone, or a draft has taken its place again.
        is_draft_again = submission.repairs and _is_in_place(
            project, submission.draft.path, scout_id
        )
        if not repeat or is_draft_again or not path.exists():
            files.write(path, files.json_bytes(report))
        if not repeat:
            caps.commit(session_id, scout_id, ours=submission.record is not None)
    records.mark_committed(project, scout_id)
    if not repeat:
        _record_commit(project, submission)
    return Committed(not repeat, path, caps.remaining(session_id), caps.notices)


def rejected_text(project: Project, scout_id: str) -> Path:
    return project.scout_dir / f"{scout_id}.rejected.txt"


def _is_committed(project: Project, caps: Caps, scout_id: str) -> bool:
    return caps.is_committed(scout_id) or records.is_committed(project, scout_id)


def _is_in_place(project: Project, path: str | Path, scout_id: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(project.runtime_scout(scout_id))


def _holds_a_report(project: Project, submission: Submission, scout_id: str) -> bool:
    """Whether the scout's place is taken by something that is neither this file nor a draft."""
    return (
        os.path.lexists(project.runtime_scout(scout_id))
        and not _is_in_place(project, submission.draft.path, scout_id)
        and scout_id not in draft_ids(project)
    )


def _is_open(project: Project, caps: Caps, submission: Submission, scout_id: str) -> bool:
    return not (
        _is_committed(project, caps, scout_id) or _holds_a_report(project, submission, scout_id)
    )


def _refuse_another_report(project: Project, submission: Submission, path: Path) -> None:
    report = submission.report
    if not _holds_a_report(project, submission, report["id"]):
        return
    stored = check_file(str(path), None).value
    if submission.record and isinstance(stored, dict):  # the repair gave each its own "now"
        stored = {**stored, "completed_at": report["completed_at"]}
    if stored != report:
        message = f"{shown(path)} already holds a different report; give this one a new id"
        raise Refusal("id_conflict", message)


def _store_failure(project: Project, failed: Submission, scout_id: str, session_id: str) -> Path:
    from scout_lifecycle.scouting.failure import error_report

    known = failed.record.identity if failed.record else failed.draft.value
    report = error_report(scout_id, session_id, known, failed.problems)
    kept = rejected_text(project, scout_id)
    if len(failed.draft.content) > files.MAX_BYTES:  # we read only the start of it
        from shutil import copyfile

        copyfile(failed.draft.path, kept)
    else:
        files.write(kept, failed.draft.content)
    files.write(project.runtime_scout(scout_id), files.json_bytes(report))
    return kept


def _record_commit(project: Project, submission: Submission) -> None:
    report, record = submission.report, submission.record
    elapsed = time.time() - record.prepared_at if record else None
    facts = {**_facts(submission), "elapsed_ms": None if elapsed is None else round(elapsed * 1000)}
    outcome = {"confidence": report["confidence"], "findings_count": len(report["findings"])}
    telemetry.record(project, "committed", **facts, **outcome)
    if elapsed and elapsed > project.settings.slow_completion_warn_seconds:
        telemetry.record(project, "slow_completion", **facts)


def _facts(submission: Submission) -> dict[str, Any]:
    known = submission.record.identity if submission.record else submission.draft
    keys = ("id", "feature_slug", "parent_session_id", "question")
    return {key: known.get(key) for key in keys if schemas.allows(key, known.get(key))}


def _session_id(submission: Submission) -> str | None:
    return _facts(submission).get("parent_session_id")


def _invalid(submission: Submission, notices: Sequence[Problem] = (), **extra: int) -> Refusal:
    found = count(len(submission.problems), "problem")
    message = f"the draft has {found}; have the scout correct them, then validate again"
    return Refusal("schema_invalid", message, problems=[*submission.problems, *notices], **extra)
