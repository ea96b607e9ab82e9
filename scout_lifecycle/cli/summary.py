"""`scout summary`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Printable, Result, Table
from scout_lifecycle.helpers.wording import cost_in_words, count, total_cost
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.summary import Counts, FeatureSummary, Summary, summarize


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
        "kept": summary.kept,
        "offered": summary.offered,
        "opened": summary.opened,
        "not_kept": summary.not_kept,
        "features": [
            {"feature_slug": slug, **counts._asdict(), "latest_questions": questions}
            for slug, counts, questions in summary.features
        ],
        "agent_runs": len(summary.costs),
        "agent_runs_without_cost": len(summary.costs) - len(known_costs),
        "cost_usd": total_cost(known_costs),
    }
    lines: list[Printable] = [_table(summary.features)] if summary.features else []
    lines += _totals(summary)
    if args.command == "memory:summary":  # AIOSON's agents look for this line.
        lines.append(f"Scouts dispatched: {summary.counts.dispatched}")
    return Result(data, lines)


def _table(features: Sequence[FeatureSummary]) -> Table:
    rows, plain = [], []
    for slug, counts, questions in features:
        name = slug or "(no feature)"
        rows.append([name, *map(str, counts), " · ".join(questions)])
        plain.append(f"{name}: {_in_words(counts)}")
        plain += [f"  {question}" for question in questions]
    return Table(["feature", *Counts._fields, "latest questions"], rows, plain)


def _totals(summary: Summary) -> Iterator[str]:
    if summary.kept:
        kept = count(summary.kept, "scout")
        yield f"{kept} kept, {summary.offered:,} offered, {summary.opened:,} opened"
    for reason, number in summary.not_kept.items():
        yield f"{count(number, 'answer')} not kept: {reason}"
    yield f"In all: {_in_words(summary.counts)}"
    if summary.costs:
        yield f"Cost of {count(len(summary.costs), 'agent run')}: {cost_in_words(summary.costs)}"


def _in_words(counts: Counts) -> str:
    """Zero captures and recalls are left out, since a team may use no agent hooks."""
    return ", ".join(
        f"{number} {name}"
        for name, number in counts._asdict().items()
        if number or name not in ("captured", "recalled")
    )
