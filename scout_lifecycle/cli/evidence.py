"""`scout evidence`"""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Printable, Result, Styled, Table
from scout_lifecycle.evidence.check import CheckedScout, check_evidence
from scout_lifecycle.evidence.findings import STATES, FindingState, Judgement
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.verdicts import refresh_verdicts

STYLES: dict[FindingState, str] = {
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
    refresh_verdicts(project, {each.scout.id for each in checked})
    lines: list[Printable] = []
    judgements, rows = [], []
    for each in checked:
        judgements += each.judgements
        if args.strict:
            problems += each.errors()
        if args.json:
            about = {"project": each.folder.removesuffix("/") or ".", "retired": each.scout.retired}
            rows += [judgement.row() | about for judgement in each.judgements]
        elif each.judgements:
            lines += _lines(each)
    tally = Counter(judgement.state for judgement in judgements)
    counts = {state: tally[state] for state in STATES}
    lines.append(_totals(len(checked), judgements, counts))
    return Result({"findings": rows, "counts": counts}, lines, problems)


def _totals(scouts: int, judgements: Sequence[Judgement], counts: dict[FindingState, int]) -> str:
    line = f"{count(len(judgements), 'finding')} in {count(scouts, 'scout')}"
    states = [f"{number:,} {state}" for state, number in counts.items() if number]
    if states:
        line += ": " + ", ".join(states)
    doubtful = sum(judgement.stands and not judgement.holds for judgement in judgements)
    if doubtful:
        line += f"; {doubtful:,} in a definition that has changed"
    return line


def _lines(checked: CheckedScout) -> list[Printable]:
    scout, judgements, folder = checked
    retired = " (retired)" if scout.retired else ""
    rows: list[list[str | Styled]] = []
    plain = []
    for judgement in judgements:
        number, state = judgement.claim.number, judgement.state
        place, remark = folder + _place(judgement), _remark(judgement, folder)
        style = "yellow" if judgement.context_changed else STYLES[state]
        rows.append([str(number), Styled(state, style), place, remark])
        plain.append(f"{state:<10}  {scout.id}[{number}]{retired}  {place}  {remark}".rstrip())
    if not sys.stdout.isatty():
        return list(plain)
    table = Table(["#", "State", "Place", "Note"], rows, plain)
    return [Styled(scout.id + retired, "bold"), table, ""]


def _place(judgement: Judgement) -> str:
    """Where the quote is today, else where it was said to be."""
    if judgement.stands:
        return f"{judgement.file}:{judgement.line}"
    return f"{judgement.claim.file}:{judgement.claim.line}"


def _remark(judgement: Judgement, folder: str) -> str:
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
