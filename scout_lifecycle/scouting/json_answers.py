"""Write an answer that came as a JSON report as the Markdown of a survey."""

import re
from typing import Any

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.evidence.quotes import FileText, decode
from scout_lifecycle.helpers.escape import code_span
from scout_lifecycle.helpers.files import has_shape
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.reports.repair import Draft

# An answer that has this much counts as a report, however far it misses the schema.
_REPORT_SHAPE = {"findings": [{"file": str}]}
# These keys hold the task or bookkeeping, and are no part of what the scout found.
_NOT_THE_ANSWER = r"schema_version|id|parent_\w+|feature_slug|question|scope|completed_at"
_MOST_PROSE_AROUND = 300


def as_markdown(answer: str, code: Code) -> str:
    """The answer itself, unless it is a report. Prose that merely shows a report stays prose."""
    report = Draft(answer.encode(), "-").value
    around = answer[: answer.find("{")] + answer[answer.rfind("}") + 1 :]
    around = re.sub(r"```\w*", "", around).strip()
    if not has_shape(report, _REPORT_SHAPE) or len(around) > _MOST_PROSE_AROUND:
        return answer

    findings = [_finding(finding, code) for finding in report.pop("findings")]
    paragraphs = [_words_in(report.pop("recommendation", "")), "\n".join(findings)]
    for key, value in report.items():
        if not re.fullmatch(_NOT_THE_ANSWER, key) and (words := _words_in(value)):
            paragraphs.append(f"{key.replace('_', ' ').capitalize()}: {words}")
    return "\n\n".join(filter(None, [*paragraphs, around]))


def _finding(finding: dict[str, Any], code: Code) -> str:
    """A bullet. A model's line numbers are often a little off, so its quote has the last word."""
    name = plain_path(finding["file"])
    quote = _words_in(finding.get("evidence"))
    line = finding["line"] if has_shape(finding, {"line": int}) else None
    content = code.read(name) if quote else None
    text = content and decode(content, name)
    remark = ""
    if isinstance(text, FileText):
        match = text.find(quote, max(1, min(line or 1, len(text.lines))))
        line = match.line if match else None
        remark = "" if match else ", which is not in that file"
    place = f"{name}:{line}" if line else name
    bullet = f"- `{place}`: {' '.join(_words_in(finding.get('explanation')).split())}"
    return f"{bullet} (quoting {code_span(quote)}{remark})" if quote else bullet


def _words_in(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_words_in, value)))
    return "" if value is None else str(value).strip()
