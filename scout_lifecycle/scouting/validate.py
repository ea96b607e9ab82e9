"""The second verb: let a good draft through, and count a bad one against its retries."""

from scout_lifecycle import telemetry
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.scouting import records
from scout_lifecycle.scouting.failure import store_failure
from scout_lifecycle.scouting.state import locked_caps
from scout_lifecycle.scouting.submission import Submission


def validate(submission: Submission) -> None:
    if not submission.problems:
        return
    project, scout_id = submission.project, submission.id
    left = project.settings.max_retries_on_malformed_json
    if scout_id is None:
        raise submission.refusal(retry_remaining=left)
    with locked_caps(project) as caps:
        session_id = submission.facts.get("parent_session_id") or caps.session_of(scout_id)
        # A bad draft must never turn a finished scout into a failed one.
        is_finished = submission.is_committed(scout_id, caps) or submission.place_is_taken(scout_id)
        if session_id is None or is_finished:
            raise submission.refusal(retry_remaining=left)
        left = caps.count_failure(session_id, scout_id)
        if not left:
            store_failure(submission, scout_id, session_id)
            caps.commit(session_id, scout_id, ours=submission.record is not None)
    facts = {**submission.facts, "id": scout_id, "parent_session_id": session_id}
    telemetry.record(project, "validation_failed", **facts)
    if left:
        raise submission.refusal(caps.notices, retry_remaining=left)
    records.mark_committed(project, scout_id)
    telemetry.record(project, "retry_exhausted", **facts)
    kept = display_path(project.rejected_text(scout_id))
    message = (
        f"the draft failed its last try, so its text is kept as {kept} and its report has the "
        "status error; do the survey inline, or send a new scout"
    )
    problems = [*submission.problems, *caps.notices]
    raise Refusal("retry_exhausted", message, problems=problems, retry_remaining=0)
