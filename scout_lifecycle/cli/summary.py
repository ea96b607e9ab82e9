"""`scout summary`"""

from argparse import Namespace
from functools import partial

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result, draw_table, print_lines
from scout_lifecycle.helpers.wording import cost_in_words, count, total_cost
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.summary import Counts, Summary, Use, summarize

_NO_FEATURE = "(no feature)"


def summary_arguments(parser: Parser) -> None:
    parser.add_project()
    parser.add_option("--last", "N", "only the N features with the newest scouts", type=int)


def summary_command(args: Namespace) -> Result:
    if args.last is not None and args.last < 1:
        raise Refusal("input_invalid", "--last is out of range; give 1 or more")
    summary = summarize(open_project(args.project), args.last)
    known_costs = [dollars for dollars in summary.costs if dollars is not None]
    data = {
        **summary.counts._asdict(),
        **summary.use._asdict(),
        "features": [
            {"feature_slug": slug, **counts._asdict(), "latest_questions": questions}
            for slug, counts, questions in summary.features
        ],
        "agent_runs": len(summary.costs),
        "agent_runs_without_cost": len(summary.costs) - len(known_costs),
        "cost_usd": total_cost(known_costs),
    }
    totals = [*_use_lines(summary.use), f"In all: {_in_words(summary.counts)}"]
    if summary.costs:
        runs = count(len(summary.costs), "agent run")
        totals.append(f"Cost of {runs}: {cost_in_words(summary.costs)}")
    if args.command == "memory:summary":  # AIOSON's agents look for this line.
        totals.append(f"Scouts dispatched: {summary.counts.dispatched}")
    lines = []
    for slug, counts, questions in summary.features:
        lines.append(f"{slug or _NO_FEATURE}: {_in_words(counts)}")
        lines += [f"  {question}" for question in questions]
    return Result(data, [*lines, *totals], draw=partial(_draw, summary, totals) if lines else None)


def _use_lines(use: Use) -> list[str]:
    lines = []
    if use.kept:
        lines.append(
            f"{count(use.kept, 'scout')} kept, {use.offered:,} offered, {use.opened:,} opened"
        )
    for reason, number in use.not_kept.items():
        lines.append(f"{count(number, 'answer')} not kept: {reason}")
    return lines


def _in_words(counts: Counts) -> str:
    """Zero captures and recalls are left out, since a team may use no agent hooks."""
    return ", ".join(
        f"{number} {name}"
        for name, number in counts._asdict().items()
        if number or name not in ("captured", "recalled")
    )


def _draw(summary: Summary, totals: list[str]) -> None:
    rows = [
        [slug or _NO_FEATURE, *map(str, counts), " · ".join(questions)]
        for slug, counts, questions in summary.features
    ]
    draw_table(["feature", *Counts._fields, "latest questions"], rows)
    print_lines(totals)
