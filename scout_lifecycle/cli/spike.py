"""`scout spike`"""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from textwrap import shorten

from scout_lifecycle.agents.deadline import Deadline, signals_cancel
from scout_lifecycle.agents.processes import leaving_no_children
from scout_lifecycle.cli.agent_flags import add_agent_flags, chosen_agent
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result, Styled, Table, say
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.wording import (
    cost_in_words,
    count,
    display_path,
    scout_command,
    total_cost,
)
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.spikes.approaches import Approach, parse
from scout_lifecycle.spikes.runner import Options, Outcome, Progress
from scout_lifecycle.spikes.saved import SavedApproach, apply_approach, load_approach
from scout_lifecycle.spikes.spike import Spike, run_spike

_STYLES = {"finished": "green", "passed": "green", "timeout": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
_NOTE_CHARACTERS = 400


def spike_arguments(parser: Parser) -> None:
    parser.add_argument(
        "approaches",
        nargs="?",
        default="",
        help='"name: what to try | name: what else"; or show, or apply',
    )
    parser.add_argument("name", nargs="?", help="the approach of the last spike to show or apply")
    add_agent_flags(parser, deadline=180)
    parser.add_option("--max-parallel", "N", "default: all at once", type=int)
    parser.add_option("--check", "CMD", "a shell line to run in each finished one")
    parser.add_flag("--no-save", "keep no patches or notes")
    parser.add_dry_run()


def spike_command(args: Namespace) -> Result:
    if args.approaches not in ("show", "apply"):
        return _run(args)
    if args.name is None:
        raise Refusal("input_invalid", f"name the approach: `scout spike {args.approaches} NAME`")
    if args.approaches == "show":
        return _show(args.name)
    return _apply(args.name, args.dry_run)


def _run(args: Namespace) -> Result:
    deadline = Deadline(args.deadline)
    approaches = parse(args.approaches)
    _require_good_flags(args)
    project, agent = open_project(), chosen_agent(args)
    if args.dry_run:
        lines = [f"Would have {agent.name} try {name}: {task}" for name, task in approaches]
        return Result({"agent": agent.name, "approaches": [a._asdict() for a in approaches]}, lines)

    display = nullcontext(lambda _: None) if args.json else _showing_progress(approaches, deadline)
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
    return _comparison(project, spike, agent.name)


def _require_good_flags(args: Namespace) -> None:
    if args.name is not None:
        raise Refusal("input_invalid", "put all the approaches in one pair of quotes")
    if args.max_parallel is not None and args.max_parallel < 1:
        raise Refusal("input_invalid", "--max-parallel is below 1; give 1 or more")
    if args.check is not None and not args.check.strip():
        raise Refusal("input_invalid", "--check is empty; give the command that runs your tests")


def _comparison(project: Project, spike: Spike, agent: str) -> Result:
    outcomes = spike.outcomes
    data = {
        "results": [outcome.as_json() for outcome in outcomes],
        "cost_usd": total_cost(spike.costs),
        "base": spike.base,
        "saved_in": spike.saved_in and spike.saved_in.relative_to(project.root).as_posix(),
        "agent": agent,
        "warnings": spike.warnings,
    }
    problems = []
    if all(outcome.status == "error" for outcome in outcomes):
        remedy = "put right what their errors name, then try again"
        problems.append(Problem("spike_failed", str(project.root), "every approach failed", remedy))
    return Result(data, [_table(outcomes), *_below_table(spike)], problems)


def _show(name: str) -> Result:
    saved = load_approach(open_project(), name)
    data = {**saved.outcome.as_json(), "patch_path": str(saved.patch_file)}
    return Result(data, _approach_lines(saved))


def _apply(name: str, dry_run: bool) -> Result:
    with signals_cancel(Deadline(0)):  # Ctrl-C must not leave half of the files changed.
        outcome, names = apply_approach(open_project(), name, dry_run=dry_run)
    verb = "Would apply" if dry_run else "Applied"
    lines = [f"{verb} {name} to {count(len(names), 'file')}, unstaged:"]
    lines += [f"  {file}" for file in names]
    if outcome.status != "finished":
        lines.append(f"Its work may be partial: {outcome.error}")
    return Result({"name": name, "applied": not dry_run, "files": names}, lines)


def _table(outcomes: Sequence[Outcome]) -> Table:
    headers = ["Approach", "Status", "Time", "Tool calls", "Cost", "Changes"]
    if any(outcome.check for outcome in outcomes):
        headers.append("Check")
    return Table(headers, [_row(outcome)[: len(headers)] for outcome in outcomes])


def _below_table(spike: Spike) -> Iterator[str]:
    yield ""
    for outcome in spike.outcomes:
        notes = shorten(outcome.final_text[: 10 * _NOTE_CHARACTERS], _NOTE_CHARACTERS)
        yield from (f"{outcome.name}: {text}" for text in (outcome.error, notes) if text)
    yield ""
    yield f"Total cost: {cost_in_words(spike.costs)}."
    if spike.cleared_up:
        yield "The worktrees are gone, and your files are as you left them."
    if spike.saved_in:
        show, apply = (scout_command("spike", verb, "NAME") for verb in ("show", "apply"))
        yield f"Patches and notes are in {display_path(spike.saved_in)}"
        yield f"Read one with {show}; take it with {apply}."


def _approach_lines(saved: SavedApproach) -> Iterator[Styled]:
    outcome = saved.outcome
    yield Styled(f"{outcome.name}: {outcome.task}", "bold")
    yield Styled(f"{outcome.status}: {outcome.error or _diff_stat(outcome.patch)}")
    yield Styled(f"Patch: {display_path(saved.patch_file)}")
    yield from map(Styled, ["", *outcome.final_text.splitlines(), ""])
    if outcome.check:
        yield Styled(f"Check: {outcome.check.status}", "bold")
        yield from map(Styled, [*outcome.check.output.splitlines(), ""])
    for line in outcome.patch.splitlines():
        text = line.decode(errors="replace")
        yield Styled(text, _DIFF_STYLES.get(text[:1], ""))


def _diff_stat(patch: bytes) -> str:
    """Like `2 files, +10 -3`."""
    headers, added, removed, in_hunk = set(), 0, 0, False
    for line in patch.split(b"\n"):
        if line.startswith(b"diff --git "):
            headers.add(line)
            in_hunk = False
        elif in_hunk:
            added += line.startswith(b"+")
            removed += line.startswith(b"-")
        else:
            in_hunk = line.startswith(b"@@")
    return f"{count(len(headers), 'file')}, +{added} -{removed}" if headers else "no changes"


def _row(outcome: Outcome) -> list[Styled]:
    return [
        Styled(outcome.name, "bold"),
        _status(outcome.status),
        Styled(f"{outcome.duration_ms / 1000:.1f} s"),
        Styled("-" if outcome.tool_calls is None else str(outcome.tool_calls)),
        Styled(cost_in_words([outcome.cost_usd]) if outcome.started else "-"),
        Styled(_diff_stat(outcome.patch)),
        _status(outcome.check.status) if outcome.check else Styled("-"),
    ]


def _status(status: str) -> Styled:
    return Styled(status, _STYLES.get(status, "red"))


@contextmanager
def _showing_progress(
    approaches: Sequence[Approach], deadline: Deadline
) -> Iterator[Callable[[Progress], None]]:
    """A terminal shows each approach's latest progress. A log gets a line for each stage."""
    latest = {name: Progress(name, "waiting") for name, _ in approaches}
    width, start, is_live = max(map(len, latest)), time.monotonic(), sys.stderr.isatty()

    def update(progress: Progress) -> None:
        if not is_live and progress.stage != latest[progress.name].stage:
            say(f"{progress.name}: {progress.stage}")
        latest[progress.name] = progress

    if not is_live:
        yield update
        return

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def render() -> Text:
        clock = f"{time.monotonic() - start:.0f} of {deadline.seconds:g} s"
        rows = [printable(_progress_row(progress, width)) for progress in latest.values()]
        return Text("\n".join([*rows, clock]))

    console = Console(file=sys.stderr)
    with Live(console=console, get_renderable=render, transient=True, redirect_stdout=False):
        yield update


def _progress_row(progress: Progress, width: int) -> str:
    name, stage, transcript = progress
    facts = []
    if transcript.tool_calls is not None:
        facts.append(count(transcript.tool_calls, "tool call"))
    if transcript.reported_usd is not None:
        facts.append(cost_in_words([transcript.reported_usd]))
    return f"{name:<{width}}  {stage:<9}  {', '.join(facts)}"
