"""`scout evidence`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import terminal
from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.cli.projects import project_with
from scout_lifecycle.cli.views.findings import STYLES, place, remark, tally
from scout_lifecycle.evidence import today
from scout_lifecycle.evidence.claims import Judgement
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.reports import choice


def configure(parser: Parser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="an id, or the start of one (default: every scout)"
    )
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 if a finding is gone or unfounded"
    )


def run(args: Namespace) -> Result:
    project = project_with(args.ids[0]) if args.ids else open_project()
    scouts, problems = (choice.named(project, args.ids), []) if args.ids else choice.every(project)
    judgements = today.hold(project, scouts)
    if args.strict:
        problems += [_error(project, v) for v in judgements if v.state in ("gone", "unfounded")]
    counts = tally(judgements)
    states = ", ".join(f"{number:,} {state}" for state, number in counts.items() if number)
    total = f"{count(len(judgements), 'finding')} in {count(len(scouts), 'scout')}"
    summary = f"{total}: {states}" if states else total
    data = {"findings": [judgement.row() for judgement in judgements], "counts": counts}
    draw = partial(_draw, judgements, summary) if 0 < len(judgements) <= terminal.MAX_ROWS else None
    return Result(data, _lines(judgements, summary), problems, draw)


def _lines(judgements: Sequence[Judgement], summary: str) -> Iterator[str]:
    for judgement in judgements:
        name = f"{judgement.claim.id}[{judgement.claim.number}]"
        yield f"{judgement.state:<10}  {name}  {place(judgement)}  {remark(judgement)}".rstrip()
    yield summary


def _draw(judgements: Sequence[Judgement], summary: str) -> None:
    for scout_id, own in groupby(judgements, lambda judgement: judgement.claim.id):
        rows = (
            (str(v.claim.number), Styled(v.state, STYLES[v.state]), place(v), remark(v))
            for v in own
        )
        terminal.draw_lines([Styled(scout_id, "bold")])
        terminal.draw_table(("#", "State", "Place", "Note"), rows)
        terminal.draw_lines([""])
    terminal.draw_lines([summary])


def _error(project: Project, judgement: Judgement) -> Problem:
    return Problem(
        "evidence_gone" if judgement.state == "gone" else "evidence_unfounded",
        str(project.root / judgement.file),
        f"findings[{judgement.claim.number}] of {judgement.claim.id} is {judgement.state}",
        "read the code before you rely on that scout, or send a new one",
        line=judgement.hint.line if judgement.hint else judgement.claim.line,
    )
