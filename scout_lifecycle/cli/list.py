"""`scout list`"""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from scout_lifecycle import schemas
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import MAX_TABLE_ROWS, Result, Styled, draw_lines, draw_table
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.search import Entry, list_scouts

_STYLES = {"success": "green", "partial": "yellow", "no_findings": "dim", "error": "red"}


def configure(parser: Parser) -> None:
    statuses = schemas.load(schemas.REPORT)["properties"]["status"]["enum"]
    parser.add_argument("--feature", metavar="SLUG", help="only this feature's scouts")
    parser.add_argument("--status", choices=statuses, help="only scouts with this status")
    parser.add_argument(
        "--file", metavar="PATH", help="only scouts that looked at this file, or into this folder"
    )


def run(args: Namespace) -> Result:
    scouts, problems = list_scouts(
        open_project(), feature=args.feature, status=args.status, file=args.file
    )
    is_filtered = args.feature or args.status or args.file
    nothing = "No scout passes those filters." if is_filtered else "There are no scouts yet."
    return as_result({"scouts": scouts}, problems, footer="" if scouts else nothing)


def as_result(
    data: Mapping[str, Any], problems: Sequence[Problem], footer: str, *, with_advice: bool = False
) -> Result:
    """The as_result for the entries in `data["scouts"]`."""
    page = data["scouts"], footer, with_advice
    draw = partial(_draw, *page) if 0 < len(data["scouts"]) <= MAX_TABLE_ROWS else None
    return Result(data, _lines(*page), problems, draw)


def freshness(holding: int, findings: int) -> str:
    return f"{holding} of {findings} hold" if findings else "no findings"


def one_line(text: str) -> str:
    return " ".join(text.split())


def _lines(entries: Sequence[Entry], footer: str, with_advice: bool) -> Iterator[str]:
    for entry in entries:
        facts = entry["completed_at"][:10], entry["feature_slug"] or "-", _status(entry).text
        holding = freshness(entry["findings_holding"], entry["findings_count"])
        yield "  ".join((entry["id"], *facts, holding, one_line(entry["question"])))
        if with_advice:
            yield f"  → {one_line(entry['recommendation'])}"
    if footer:
        yield footer


def _draw(entries: Sequence[Entry], footer: str, with_advice: bool) -> None:
    headers = ["Scout", "Status", "Findings", "Question", "Recommendation"]
    rows = (
        (
            Styled(entry["id"], "bold"),
            _status(entry),
            Styled(freshness(entry["findings_holding"], entry["findings_count"])),
            Styled(one_line(entry["question"])),
            Styled(one_line(entry["recommendation"])),
        )
        for entry in entries
    )
    width = None if with_advice else -1
    draw_table(headers[:width], (row[:width] for row in rows))
    if footer:
        draw_lines(["", footer])


def _status(entry: Entry) -> Styled:
    if entry["retired"]:
        return Styled("retired", "dim")
    return Styled(entry["status"], _STYLES[entry["status"]])
