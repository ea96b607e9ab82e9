"""`scout show`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.cli.projects import project_with
from scout_lifecycle.cli.views.findings import STYLES, place, remark
from scout_lifecycle.evidence import today
from scout_lifecycle.evidence.claims import Judgement
from scout_lifecycle.evidence.excerpts import CodeLine, excerpts
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.reports import choice
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.store import Scout


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an id, or the start of one")


def run(args: Namespace) -> Result:
    project = project_with(args.id)
    (scout,) = choice.named(project, [args.id])
    judgements = today.hold(project, [scout])
    findings = list(zip(judgements, excerpts(project, judgements), strict=True))
    data = {
        "id": scout.report["id"],
        "path": Path(scout.path).relative_to(project.root).as_posix(),
        "archived": scout.archived,
        "report": scout.report,
        "findings": [{**v.row(), "code": [c._asdict() for c in code]} for v, code in findings],
    }
    page = list(_head(scout))
    for judgement, code in findings:
        page += _finding(scout.report, judgement, code)
    return Result(data, page)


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
        ("File", display_path(scout.path) + (" (archived)" if scout.archived else "")),
    ]
    yield from (Styled(f"{label:<15} {' '.join(text.split())}") for label, text in facts if text)


def _finding(report: Report, judgement: Judgement, code: Sequence[CodeLine]) -> Iterator[Styled]:
    finding, style = report["findings"][judgement.claim.number], STYLES[judgement.state]
    heading = (
        f"[{judgement.claim.number}] {judgement.state}  {place(judgement)}  {remark(judgement)}"
    )
    yield Styled("")
    yield Styled(heading.rstrip(), style)
    yield Styled(f"    {' '.join(finding['explanation'].split())} ({finding['relevance']})")
    yield Styled(f"    Quote: {' '.join(finding['evidence'].split())}")
    for number, text in code:
        mark, line_style = (">", style) if number == judgement.line else (" ", "dim")
        yield Styled(f"  {mark} {number:>5} | {text}".rstrip(), line_style)
