"""`scout evidence`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import MAX_TABLE_ROWS, Result, Styled, draw_lines, draw_table
from scout_lifecycle.evidence.check import CheckedScout, check_evidence
from scout_lifecycle.evidence.findings import STATES, Judgement, State
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.project import open_project

STYLES: dict[State, str] = {
    "exact": "green",
    "moved": "cyan",
    "gone": "yellow",
    "unfounded": "bold red",
    "unverified": "dim",
}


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
    draw = partial(_draw, checked, summary) if 0 < findings <= MAX_TABLE_ROWS else None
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
            draw_lines([Styled(scout.id + (" (retired)" if scout.retired else ""), "bold")])
            draw_table(("#", "State", "Place", "Note"), rows)
            draw_lines([""])
    draw_lines([summary])


def place(judgement: Judgement) -> str:
    """Where the quote is today, else where it was said to be."""
    if judgement.holds:
        return f"{judgement.file}:{judgement.line}"
    return f"{judgement.claim.file}:{judgement.claim.line}"


def remark(judgement: Judgement, folder: str = "") -> str:
    """`folder` goes before the names of files, for a project below the current one."""
    if judgement.state == "moved":
        return f"was {folder}{judgement.claim.file}:{judgement.claim.line}"
    if judgement.state == "unfounded":
        return "the quote was not there when the scout ran"
    if judgement.hint:
        return f"most like {folder}{judgement.file}:{judgement.hint.line}: {judgement.hint.text}"
    return judgement.reason or ""


def tally(judgements: Iterable[Judgement]) -> dict[State, int]:
    counts = Counter(judgement.state for judgement in judgements)
    return {state: counts[state] for state in STATES}
