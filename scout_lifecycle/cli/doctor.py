"""`scout doctor`"""

import time
from argparse import Namespace
from collections.abc import Iterator

from scout_lifecycle.checks.doctor import Pruned, doctor, prune
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.project import open_project
from scout_lifecycle.setup.agent_status import AgentActivity, agent_activity


def doctor_arguments(parser: Parser) -> None:
    parser.add_project()
    meaning = (
        "delete old local scouts that are stale or replaced, old reports that have no feature,"
        " old spikes, and what aborted work has left"
    )
    parser.add_flag("--fix", meaning)
    parser.add_dry_run()


def doctor_command(args: Namespace) -> Result:
    project = open_project(args.project)
    pruned = prune(project, dry_run=args.dry_run) if args.fix else Pruned([], [], False, [])
    problems = doctor(project)
    verdict = f"{count(len(problems), 'point')} to look at." if problems else "All is well."
    agents = agent_activity(project.root)
    data = {"pruned": pruned.scouts, "agents": list(map(_activity_row, agents))}
    lines = [*_lines(pruned, args.dry_run), *map(_activity_line, agents), verdict]
    return Result(data, lines, problems)


def _activity_row(activity: AgentActivity) -> dict[str, str | None]:
    ran, kept = (None if at is None else clock.iso(at) for at in (activity.ran, activity.kept))
    return {"agent": activity.agent, "last_ran": ran, "last_kept": kept}


def _activity_line(activity: AgentActivity) -> str:
    """A hook fails without a word, so these times are how a person sees that."""
    if activity.ran is None:
        return f"{activity.title}: its hook has not run yet."
    kept = "has kept no survey yet"
    if activity.kept is not None:
        kept = f"last kept a survey {_ago(activity.kept)}"
    return f"{activity.title}: its hook last ran {_ago(activity.ran)}, and {kept}."


def _ago(seconds: float) -> str:
    elapsed = int(time.time() - seconds)
    for unit, length in (("day", clock.DAY), ("hour", 3600), ("minute", 60)):
        if elapsed >= length:
            return f"{count(elapsed // length, unit)} ago"
    return "just now"


def _lines(pruned: Pruned, dry_run: bool) -> Iterator[str]:
    prune, remove = ("Would prune", "Would remove") if dry_run else ("Pruned", "Removed")
    for scout_id in pruned.scouts:
        yield f"{prune} {scout_id}"
    for name in pruned.leftovers:
        yield f"{remove} what a backed-out close left in {name}"
    if pruned.killed_spike:
        yield f"{remove} what a killed spike left"
    for path in pruned.saved_spikes:
        yield f"{remove} the saved spike {display_path(path)}"
