"""`scout show`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.evidence import STYLES, place, remark
from scout_lifecycle.cli.list import freshness, one_line
from scout_lifecycle.cli.output import Result, Styled
from scout_lifecycle.evidence.check import CodeLine, show_scout
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.helpers.roots import name_from
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.project import open_project, retirement, retraction
from scout_lifecycle.reports.check import Report
from scout_lifecycle.store.scouts import Scout


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an id, or the start or the end of one")


def run(args: Namespace) -> Result:
    project = open_project()
    scout, findings = show_scout(project, args.id)
    holding = sum(judgement.holds for judgement, _ in findings)
    data = {
        "id": scout.id,
        "path": name_from(project.root, scout.path),
        "archived": scout.archived,
        "retracted": scout.retracted,
        "retired": scout.retired,
        "captured": scout.notes.captured,
        "findings_holding": holding,
        "report": scout.report,
        "findings": [
            {**judgement.row(), "code": [line._asdict() for line in code]}
            for judgement, code in findings
        ],
    }
    page = list(_head(scout, holding))
    for judgement, code in findings:
        page += _finding(scout.report, judgement, code)
    return Result(data, page)


def _head(scout: Scout, holding: int) -> Iterator[Styled]:
    report = scout.report
    yield Styled(scout.id, "bold")
    if scout.retracted or scout.retired:
        mark, record = ("retracted", retraction) if scout.retracted else ("retired", retirement)
        path = display_path(scout.project.root / record(scout.id))
        yield Styled(f"This scout was {mark}; {path} says why.", "bold yellow")
    facts = [
        ("Question", report["question"]),
        ("Sent because", report["parent_session_excerpt"]),
        ("Recommendation", report["recommendation"]),
        ("Next scout", report.get("next_scout_suggested", {}).get("question")),
        *(("Error", f"{error['type']}: {error['message']}") for error in report.get("errors", ())),
        ("Status", f"{report['status']}, {report['confidence']} confidence"),
        ("Findings", freshness(holding, len(report["findings"]))),
        ("Captured", scout.notes.captured and "from an agent's answer in prose"),
        ("Feature", report.get("feature_slug")),
        ("Completed", report["completed_at"]),
        ("File", display_path(scout.path) + (" (archived)" if scout.archived else "")),
    ]
    yield from (Styled(f"{label:<15} {one_line(text)}") for label, text in facts if text)


def _finding(report: Report, judgement: Judgement, code: Sequence[CodeLine]) -> Iterator[Styled]:
    finding, style = report["findings"][judgement.claim.number], STYLES[judgement.state]
    heading = (
        f"[{judgement.claim.number}] {judgement.state}  {place(judgement)}  {remark(judgement)}"
    )
    yield Styled("")
    yield Styled(heading.rstrip(), style)
    yield Styled(f"    {one_line(finding['explanation'])} ({finding['relevance']})")
    yield Styled(f"    Quote: {one_line(finding['evidence'])}")
    for number, text in code:
        mark, line_style = (">", style) if number == judgement.line else (" ", "dim")
        yield Styled(f"  {mark} {number:>5} | {text}".rstrip(), line_style)
