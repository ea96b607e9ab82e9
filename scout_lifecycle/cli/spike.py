"""`scout spike`"""

from argparse import Namespace
from contextlib import nullcontext

from scout_lifecycle.agents.deadline import Deadline, signals_cancel, signals_deferred
from scout_lifecycle.agents.processes import leaving_no_children
from scout_lifecycle.cli.agent_flags import add_agent_flags, chosen_agent
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.console import say
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.output.terminal import draw_lines, draw_table
from scout_lifecycle.cli.views import comparison, live
from scout_lifecycle.helpers import cost
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.spikes.approaches import parse
from scout_lifecycle.spikes.runner import Options
from scout_lifecycle.spikes.saved import apply_approach, load_approach
from scout_lifecycle.spikes.spike import Spike, run_spike


def configure(parser: Parser) -> None:
    parser.add_argument(
        "approaches",
        nargs="?",
        default="",
        help='"name: what to try | name: what else"; or show, or apply',
    )
    parser.add_argument("name", nargs="?", help="the approach of the last spike to show or apply")
    add_agent_flags(parser, deadline=180)
    parser.add_argument("--max-parallel", type=int, metavar="N", help="default: all at once")
    parser.add_argument("--check", metavar="CMD", help="a shell line to run in each finished one")
    parser.add_argument("--no-save", action="store_true", help="keep no patches or notes")
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    if args.approaches not in ("show", "apply"):
        return _spike(args)
    if args.name is None:
        raise Refusal("input_invalid", f"name the approach: `scout spike {args.approaches} NAME`")
    return _show(args.name) if args.approaches == "show" else _apply(args.name, args.dry_run)


def _spike(args: Namespace) -> Result:
    deadline = Deadline(args.deadline)
    approaches = parse(args.approaches)
    if args.name is not None:
        raise Refusal("input_invalid", "put all the approaches in one pair of quotes")
    if args.max_parallel is not None and args.max_parallel < 1:
        raise Refusal("input_invalid", "--max-parallel is below 1; give 1 or more")
    if args.check is not None and not args.check.strip():
        raise Refusal("input_invalid", "--check is empty; give the command that runs your tests")
    project, agent = open_project(), chosen_agent(args)
    if args.dry_run:
        lines = [f"Would have {agent.name} try {name}: {task}" for name, task in approaches]
        return Result({"agent": agent.name, "approaches": [a._asdict() for a in approaches]}, lines)

    names = [approach.name for approach in approaches]
    display = nullcontext(lambda _: None) if args.json else live.showing_progress(names, deadline)
    warn = (lambda _: None) if args.json else say
    with signals_cancel(deadline), leaving_no_children(), display as on_progress:
        options = Options(
            max_parallel=args.max_parallel,
            max_cost=args.max_cost,
            check=args.check,
            on_progress=on_progress,
        )
        spike = run_spike(
            project, approaches, agent, deadline, options, save=not args.no_save, on_warning=warn
        )
    return _compared(project, spike, agent.name)


def _compared(project: Project, spike: Spike, agent: str) -> Result:
    outcomes = spike.outcomes
    data = {
        "results": [outcome.as_json() for outcome in outcomes],
        "cost_usd": cost.total(spike.costs),
        "base": spike.base,
        "saved_in": spike.saved_in and spike.saved_in.relative_to(project.root).as_posix(),
        "agent": agent,
        "warnings": spike.warnings,
    }
    problems = []
    if all(outcome.status == "error" for outcome in outcomes):
        remedy = "put right what their errors name, then try again"
        problems.append(Problem("spike_failed", str(project.root), "every approach failed", remedy))
    below = list(comparison.below_table(spike))

    def draw() -> None:
        draw_table(*comparison.table(outcomes))
        draw_lines(below)

    return Result(data, [*comparison.plain_table(outcomes), *below], problems, draw)


def _show(name: str) -> Result:
    found = load_approach(open_project(), name)
    data = {**found.outcome.as_json(), "patch_path": str(found.patch_file)}
    return Result(data, comparison.in_full(found))


def _apply(name: str, dry_run: bool) -> Result:
    with signals_deferred():  # Ctrl-C must not leave half of the files changed.
        outcome, names = apply_approach(open_project(), name, dry_run=dry_run)
    verb = "Would apply" if dry_run else "Applied"
    lines = [f"{verb} {name} to {count(len(names), 'file')}, unstaged:", *(f"  {n}" for n in names)]
    if outcome.status != "finished":
        lines.append(f"Its work may be partial: {outcome.error}")
    return Result({"name": name, "applied": not dry_run, "files": names}, lines)
