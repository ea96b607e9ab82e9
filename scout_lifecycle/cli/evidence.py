"""`scout evidence`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.evidence import choice, today
from scout_lifecycle.evidence.claims import Verdict
from scout_lifecycle.evidence.describe import STYLES, place, remark, tally
from scout_lifecycle.output import terminal
from scout_lifecycle.output.result import Result
from scout_lifecycle.output.terminal import Styled
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.wording import count


def configure(parser: Parser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="an id, or the start of one (default: every scout)"
    )
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 if a finding is gone or unfounded"
    )


def run(args: Namespace) -> Result:
    project = open_project()
    scouts, problems = (choice.named(project, args.ids), []) if args.ids else choice.every(project)
    verdicts = today.hold(project, scouts)
    if args.strict:
        problems += [_error(project, v) for v in verdicts if v.state in ("gone", "unfounded")]
    counts = tally(verdicts)
    states = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
    total = f"{count(len(verdicts), 'finding')} in {count(len(scouts), 'scout')}"
    summary = f"{total}: {states}" if states else total
    data = {"findings": [verdict.row() for verdict in verdicts], "counts": counts}
    draw = partial(_draw, verdicts, summary) if 0 < len(verdicts) <= terminal.MAX_ROWS else None
    return Result(data, _lines(verdicts, summary), problems, draw)


def _lines(verdicts: Sequence[Verdict], summary: str) -> Iterator[str]:
    for verdict in verdicts:
        name = f"{verdict.claim.id}[{verdict.claim.number}]"
        yield f"{verdict.state:<10}  {name}  {place(verdict)}  {remark(verdict)}".rstrip()
    yield summary


def _draw(verdicts: Sequence[Verdict], summary: str) -> None:
    for scout_id, own in groupby(verdicts, lambda verdict: verdict.claim.id):
        rows = (
            (str(v.claim.number), Styled(v.state, STYLES[v.state]), place(v), remark(v))
            for v in own
        )
        terminal.draw_lines([Styled(scout_id, "bold")])
        terminal.draw_table(("#", "State", "Place", "Note"), rows)
        terminal.draw_lines([""])
    terminal.draw_lines([summary])


def _error(project: Project, verdict: Verdict) -> Problem:
    return Problem(
        "evidence_gone" if verdict.state == "gone" else "evidence_unfounded",
        str(project.root / verdict.file),
        f"findings[{verdict.claim.number}] of {verdict.claim.id} is {verdict.state}",
        "read the code before you rely on that scout, or send a new one",
        line=verdict.hint.line if verdict.hint else verdict.claim.line,
    )
