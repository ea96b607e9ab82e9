"""`scout evidence`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import terminal
from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.cli.views.findings import STYLES, place, remark, tally
from scout_lifecycle.evidence.check import CheckedScout, check_evidence
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.project import open_project


def configure(parser: Parser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="an id, or its start or end (default: every scout)"
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="exit 1 if a finding is gone or unfounded, unless its scout is retired",
    )


def run(args: Namespace) -> Result:
    checked, problems = check_evidence(open_project(), args.ids)
    if args.strict:
        problems += [error for scout in checked for error in scout.errors()]
    counts = tally(judgement for scout in checked for judgement in scout.judgements)
    findings = sum(counts.values())
    states = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
    total = f"{count(findings, 'finding')} in {count(len(checked), 'scout')}"
    summary = f"{total}: {states}" if states else total
    data = {"findings": _rows(checked), "counts": counts}
    draw = partial(_draw, checked, summary) if 0 < findings <= terminal.MAX_ROWS else None
    return Result(data, _lines(checked, summary), problems, draw)


def _rows(checked: Sequence[CheckedScout]) -> list[dict[str, object]]:
    rows = []
    for scout, judgements, folder in checked:
        about = {"project": folder.removesuffix("/") or ".", "retired": scout.retired}
        rows += [judgement.row() | about for judgement in judgements]
    return rows


def _lines(checked: Sequence[CheckedScout], summary: str) -> Iterator[str]:
    for scout, judgements, folder in checked:
        retired = " (retired)" if scout.retired else ""
        for judgement in judgements:
            name = f"{scout.id}[{judgement.claim.number}]{retired}"
            where = f"{folder}{place(judgement)}  {remark(judgement, folder)}"
            yield f"{judgement.state:<10}  {name}  {where}".rstrip()
    yield summary


def _draw(checked: Sequence[CheckedScout], summary: str) -> None:
    for scout, judgements, folder in checked:
        if rows := [
            (
                str(j.claim.number),
                Styled(j.state, STYLES[j.state]),
                folder + place(j),
                remark(j, folder),
            )
            for j in judgements
        ]:
            terminal.draw_lines(
                [Styled(scout.id + (" (retired)" if scout.retired else ""), "bold")]
            )
            terminal.draw_table(("#", "State", "Place", "Note"), rows)
            terminal.draw_lines([""])
    terminal.draw_lines([summary])
