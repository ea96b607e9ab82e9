"""`scout summary`"""

from argparse import Namespace
from typing import Any

from scout_lifecycle import telemetry
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.console import print_lines
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.output.terminal import draw_table
from scout_lifecycle.helpers import cost
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.summary import COUNTS, costs, summarize

NO_FEATURE = "(no feature)"


def configure(parser: Parser) -> None:
    parser.add_project()


def run(args: Namespace) -> Result:
    project = open_project(args.project)
    events = telemetry.events(project)
    spent = costs(events)
    known = [dollars for dollars in spent if dollars is not None]
    summary = {
        **summarize(project, events),
        "agent_runs": len(spent),
        "agent_runs_without_cost": len(spent) - len(known),
        "cost_usd": cost.total(known),
    }
    totals = [f"In all: {_counts(summary)}"]
    if spent:
        totals.append(f"Cost of {count(len(spent), 'agent run')}: {cost.in_words(spent)}")
    lines = []
    for feature in summary["features"]:
        lines.append(f"{feature['feature_slug'] or NO_FEATURE}: {_counts(feature)}")
        lines += [f"  {question}" for question in feature["latest_questions"]]

    def draw() -> None:
        rows = [
            [
                feature["feature_slug"] or NO_FEATURE,
                *(str(feature[name]) for name in COUNTS),
                " · ".join(feature["latest_questions"]),
            ]
            for feature in summary["features"]
        ]
        draw_table(["feature", *COUNTS, "latest questions"], rows)
        print_lines(totals)

    return Result(summary, [*lines, *totals], draw=draw if lines else None)


def _counts(counted: dict[str, Any]) -> str:
    return ", ".join(f"{counted[name]} {name}" for name in COUNTS)
