"""GitHub Actions: an annotation a problem, and a summary on the run's page."""

import os
import sys
from collections.abc import Sequence

from scout_lifecycle.cli.output.console import print_lines
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.output.services import repository_path
from scout_lifecycle.helpers.escape import markdown, printable
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem

MAX_SUMMARY_ROWS = 200  # GitHub drops a summary that is over 1 MiB


def print_result(result: Result) -> None:
    sys.stdout.writelines(f"{_annotation(problem)}\n" for problem in result.problems)
    # Only ten annotations of a level are shown, so the log gives the total.
    lines = list(result.lines)
    print_lines([*lines, f"{count(len(result.problems), 'annotation')} in all."])
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as page:
            page.write(_summary(result.problems, str(lines[-1])))


def _annotation(problem: Problem) -> str:
    properties = {
        "file": repository_path(problem),
        "line": str(problem.line),
        "col": str(problem.column),
        "title": problem.code,
    }
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{problem.level} {listed}::{_escaped(problem.message)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _summary(problems: Sequence[Problem], outcome: str) -> str:
    rows = [
        f"| {p.level} | {markdown(repository_path(p))}:{p.line} | {markdown(p.message)} |\n"
        for p in problems[:MAX_SUMMARY_ROWS]
    ]
    table = "| Level | Where | Problem |\n|---|---|---|\n" + "".join(rows) if rows else ""
    more = f"\nThe log has {len(problems) - len(rows)} more.\n" if problems[len(rows) :] else ""
    return f"### Scouts\n\n{markdown(outcome)}\n\n{table}{more}\n"
