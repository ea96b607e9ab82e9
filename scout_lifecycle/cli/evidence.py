"""`scout evidence`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import (
    MAX_TABLE_ROWS,
    Result,
    Styled,
    draw_lines,
    draw_table,
)
from scout_lifecycle.evidence.check import CheckedScout, check_evidence
from scout_lifecycle.evidence.findings import STATES, Judgement, State
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.verdicts import refresh_verdicts

STYLES: dict[State, str] = {
    "exact": "green",
    "moved": "cyan",
    "gone": "yellow",
    "unfounded": "bold red",
    "unverified": "dim",
}


def evidence_arguments(parser: Parser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="an id, or its start or end (default: every scout)"
    )
    parser.add_flag(
        "--strict", "exit 1 if a finding is gone or unfounded, unless its scout is retired"
    )


def evidence_command(args: Namespace) -> Result:
    project = open_project()
    checked, problems = check_evidence(project, args.ids)
    refresh_verdicts(project, [scout.id for scout, _, folder in checked if not folder])
    if args.strict:
        problems += [error for scout in checked for error in scout.errors()]
    tally = Counter(judgement.state for scout in checked for judgement in scout.judgements)
    counts = {state: tally[state] for state in STATES}
    findings = sum(counts.values())
    states = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
    total = f"{count(findings, 'finding')} in {count(len(checked), 'scout')}"
    summary = f"{total}: {states}" if states else total
    if doubtful := sum(j.stands and not j.holds for scout in checked for j in scout.judgements):
        summary += f"; {doubtful:,} in a definition that has changed"
    data = {"findings": _json_rows(checked), "counts": counts} if args.json else {}
    draw = partial(_draw, checked, summary) if 0 < findings <= MAX_TABLE_ROWS else None
    return Result(data, _lines(checked, summary), problems, draw)


def _json_rows(checked: Sequence[CheckedScout]) -> list[dict[str, object]]:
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
            where = f"{folder}{_place(judgement)}  {_remark(judgement, folder)}"
            yield f"{judgement.state:<10}  {name}  {where}".rstrip()
    yield summary


def _draw(checked: Sequence[CheckedScout], summary: str) -> None:
    for scout, judgements, folder in checked:
        if rows := [_table_row(judgement, folder) for judgement in judgements]:
            draw_lines([Styled(scout.id + (" (retired)" if scout.retired else ""), "bold")])
            draw_table(("#", "State", "Place", "Note"), rows)
            draw_lines([""])
    draw_lines([summary])


def _table_row(judgement: Judgement, folder: str) -> list[str | Styled]:
    style = "yellow" if judgement.context_changed else STYLES[judgement.state]
    number, state = str(judgement.claim.number), Styled(judgement.state, style)
    return [number, state, folder + _place(judgement), _remark(judgement, folder)]


def _place(judgement: Judgement) -> str:
    """Where the quote is today, else where it was said to be."""
    if judgement.stands:
        return f"{judgement.file}:{judgement.line}"
    return f"{judgement.claim.file}:{judgement.claim.line}"


def _remark(judgement: Judgement, folder: str = "") -> str:
    """A note on a finding's state. `folder` prefixes the files of a project below this one."""
    if judgement.stands:
        was = f"was {folder}{judgement.claim.file}:{judgement.claim.line}"
        notes = [was] if judgement.state == "moved" else []
        if judgement.context_changed:
            notes.append("its definition has changed")
        return "; ".join(notes)
    if judgement.state == "unfounded":
        return "the quote was not there when the scout ran"
    if judgement.hint:
        return f"most like {folder}{judgement.file}:{judgement.hint.line}: {judgement.hint.text}"
    return judgement.reason or ""
