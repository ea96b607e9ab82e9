"""`scout show`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.evidence import choice, today
from scout_lifecycle.evidence.claims import Verdict
from scout_lifecycle.evidence.describe import STYLES, place, remark
from scout_lifecycle.evidence.excerpts import CodeLine, excerpts
from scout_lifecycle.output.result import Result
from scout_lifecycle.output.terminal import Styled, draw_lines
from scout_lifecycle.project import open_project
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.store import Scout
from scout_lifecycle.wording import shown


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an id, or the start of one")


def run(args: Namespace) -> Result:
    project = open_project()
    (scout,) = choice.named(project, [args.id])
    verdicts = today.hold(project, [scout])
    findings = list(zip(verdicts, excerpts(project, verdicts), strict=True))
    data = {
        "id": scout.report["id"],
        "path": Path(scout.path).relative_to(project.root).as_posix(),
        "archived": scout.archived,
        "report": scout.report,
        "findings": [{**v.row(), "code": [c._asdict() for c in code]} for v, code in findings],
    }
    page = list(_head(scout))
    for verdict, code in findings:
        page += _finding(scout.report, verdict, code)
    return Result(data, (line.text for line in page), draw=lambda: draw_lines(page))


def _head(scout: Scout) -> Iterator[Styled]:
    report = scout.report
    yield Styled(report["id"], "bold")
    facts = [
        ("Question", report["question"]),
        ("Sent because", report["parent_session_excerpt"]),
        ("Recommendation", report["recommendation"]),
        ("Next scout", report.get("next_scout_suggested", {}).get("question")),
        *(("Error", f"{error['type']}: {error['message']}") for error in report.get("errors", ())),
        ("Status", f"{report['status']}, {report['confidence']} confidence"),
        ("Feature", report.get("feature_slug")),
        ("Completed", report["completed_at"]),
        ("File", shown(scout.path) + (" (archived)" if scout.archived else "")),
    ]
    yield from (Styled(f"{label:<15} {' '.join(text.split())}") for label, text in facts if text)


def _finding(report: Report, verdict: Verdict, code: Sequence[CodeLine]) -> Iterator[Styled]:
    finding, style = report["findings"][verdict.claim.number], STYLES[verdict.state]
    heading = f"[{verdict.claim.number}] {verdict.state}  {place(verdict)}  {remark(verdict)}"
    yield Styled("")
    yield Styled(heading.rstrip(), style)
    yield Styled(f"    {' '.join(finding['explanation'].split())} ({finding['relevance']})")
    yield Styled(f"    Quote: {' '.join(finding['evidence'].split())}")
    for number, text in code:
        mark, line_style = (">", style) if number == verdict.line else (" ", "dim")
        yield Styled(f"  {mark} {number:>5} | {text}".rstrip(), line_style)
