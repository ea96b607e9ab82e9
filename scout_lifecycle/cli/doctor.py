"""`scout doctor`"""

from argparse import Namespace
from collections.abc import Iterator

from scout_lifecycle.checks.doctor import Pruned, doctor, prune
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.project import open_project


def doctor_arguments(parser: Parser) -> None:
    parser.add_project()
    parser.add_flag(
        "--fix", "prune old scouts that have no feature, old spikes, and what aborted work has left"
    )
    parser.add_dry_run()


def doctor_command(args: Namespace) -> Result:
    project = open_project(args.project)
    pruned = prune(project, dry_run=args.dry_run) if args.fix else Pruned([], [], False, [])
    problems = doctor(project)
    verdict = f"{count(len(problems), 'point')} to look at." if problems else "All is well."
    return Result({"pruned": pruned.scouts}, [*_lines(pruned, args.dry_run), verdict], problems)


def _lines(pruned: Pruned, dry_run: bool) -> Iterator[str]:
    prune, remove = ("Would prune", "Would remove") if dry_run else ("Pruned", "Removed")
    yield from (f"{prune} {scout_id}" for scout_id in pruned.scouts)
    yield from (f"{remove} what a backed-out close left in {name}" for name in pruned.leftovers)
    if pruned.killed_spike:
        yield f"{remove} what a killed spike left"
    yield from (f"{remove} the saved spike {display_path(path)}" for path in pruned.saved_spikes)
