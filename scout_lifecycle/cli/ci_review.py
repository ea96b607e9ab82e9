"""The review page of `scout ci`: the scouts that a change adds, and those that it outdates."""

import re
from collections import defaultdict
from collections.abc import Iterator

from markdown_it import MarkdownIt

from scout_lifecycle.checks.ci import Audit
from scout_lifecycle.cli.ci_formats import place_link
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.helpers.escape import markdown, printable
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.inert import inert

_CODE_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
# With a backslash before it, each of these is plain text: a link, a bare address, a mention.
_LINK_SIGN = r"(?P<sign>(?<=\])\(|:(?=//)|(?<=www)\.|@(?=\w))"


def review(audited: Audit) -> Iterator[str]:
    """The page's blocks of Markdown."""
    if added := len(audited.added_surveys) + len(audited.added):
        yield f"### This change adds {count(added, 'scout')}"
    yield from map(_survey_section, audited.added_surveys)
    for report, findings in audited.added:
        yield _report_section(report, [_item(report, found, found.line) for found in findings])

    if audited.stale:
        yield f"### This change makes {count(len(audited.stale), 'scout')} stale"
        yield "Agents are no longer offered these, since most of the code they rest on has changed."
        items = [f"- {place_link(s.title, s.path)} ({markdown(s.id)})" for s in audited.stale]
        yield "\n".join(items)

    if audited.broken:
        yield f"### This change breaks {count(len(audited.broken), 'earlier finding')}"
    items_by_report = defaultdict(list)
    for report, (judgement, line_at_base) in audited.broken:
        items_by_report[report].append(_item(report, judgement, line_at_base, audited.base.commit))
    for report, items in items_by_report.items():
        yield _report_section(report, items)


def _survey_section(stored: StoredSurvey) -> str:
    survey = stored.survey
    cited = count(len(survey.anchors.blobs), "file")
    byline = f"A survey of {cited} by {survey.agent}, {survey.date[:10]} ({survey.id})"
    heading = f"#### {place_link(survey.title, stored.path)}"
    first_line, _, rest = survey.answer.partition("\n")
    repeats_title = first_line.lstrip("# ").replace("`", "") == survey.title and rest.strip()
    return "\n\n".join(
        [heading, markdown(byline), _quoted(rest if repeats_title else survey.answer)]
    )


def _quoted(answer: str) -> str:
    """The answer as a quotation with small headings and no links, which cannot pass for ours."""
    lines = [printable(line) for line in inert(answer).split("\n")]
    prose_lines: set[int] = set()
    for token in MarkdownIt("commonmark").enable("table").parse("\n".join(lines)):
        if token.map and token.type == "inline":
            prose_lines.update(range(*token.map))
    for number in prose_lines:
        line = re.sub(r"^#+(?= )", _demoted, lines[number])
        lines[number] = re.sub(rf"\\.|{_CODE_SPAN}|{_LINK_SIGN}", _with_backslash, line)
    return inert("\n".join(f"> {line}" for line in lines))


def _demoted(hashes: re.Match[str]) -> str:
    return "#####" if len(hashes[0]) <= 2 else "######"


def _with_backslash(match: re.Match[str]) -> str:
    return f"\\{match[0]}" if match["sign"] else match[0]


def _report_section(scout: StoredReport, items: list[str]) -> str:
    report = scout.report
    head = (
        f"#### {place_link(scout.id, scout.path)}\n\n"
        f"**Question:** {markdown(report['question'])}\n\n"
        f"**Advice** ({report['confidence']} confidence): {markdown(report['recommendation'])}"
    )
    return "\n".join([head, "", *items]) if items else head


def _item(
    scout: StoredReport, judgement: Judgement, line: int | None, commit: str | None = None
) -> str:
    """A finding, with a link if `line` says where its code stands, today or in `commit`."""
    label = f"{judgement.file}:{line or judgement.claim.line}"
    path = str(scout.project.root / judgement.file)
    place = place_link(label, path, line, commit) if line else markdown(label)
    explanation = scout.report["findings"][judgement.claim.number]["explanation"]
    is_in_changed_code = judgement.stands and judgement.context_changed
    state = "in changed code" if is_in_changed_code else judgement.state
    return f"- **{state}** {place}: {markdown(explanation)}"
