"""A survey with the keys of a report, so that one script can read both kinds of scout."""

import re

from scout_lifecycle.surveys.file import Survey
from scout_lifecycle.surveys.headline import summary_of
from scout_lifecycle.surveys.mentions import match_places


def as_report(survey: Survey) -> dict[str, object]:
    """Each place is a finding, which the line of the answer that cites it explains."""
    answer = survey.answer
    citing_lines = {}
    for mention, place in reversed(match_places(answer, survey.anchors.places)):
        start = answer.rfind("\n", 0, mention.start) + 1
        line = answer[start:].partition("\n")[0]
        citing_lines[place] = re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", line).strip()
    findings = [
        {
            "file": place.file,
            "line": place.first,
            "evidence": "",  # A survey quotes no code.
            "relevance": "medium",
            "explanation": citing_lines.get(place, ""),
        }
        for place in survey.anchors.places
    ]
    return {
        "schema_version": 1,
        "id": survey.id,
        "parent_agent": survey.agent,
        "parent_session_id": "",
        "parent_session_excerpt": "",
        **({"feature_slug": survey.feature} if survey.feature else {}),
        "question": survey.title,
        "scope": {},
        "completed_at": survey.completed_at,
        "status": "success",
        "confidence": "medium",
        "recommendation": summary_of(answer) or survey.title,
        "findings": findings,
        "files_inspected": list(survey.anchors.blobs),
    }
