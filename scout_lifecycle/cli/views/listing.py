"""A list of scouts, as `scout list` and `scout search` print it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from scout_lifecycle.cli.output import terminal
from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.problems import Problem
from scout_lifecycle.reading.search import Entry

_STYLES = {"success": "green", "partial": "yellow", "no_findings": "dim", "error": "red"}


def result(
    data: Mapping[str, Any], problems: Sequence[Problem], footer: str, *, with_advice: bool = False
) -> Result:
    """The result for the entries in `data["scouts"]`."""
    page = data["scouts"], footer, with_advice
    draw = partial(_draw, *page) if 0 < len(data["scouts"]) <= terminal.MAX_ROWS else None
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
    terminal.draw_table(headers[:width], (row[:width] for row in rows))
    if footer:
        terminal.draw_lines(["", footer])


def _status(entry: Entry) -> Styled:
    if entry["retired"]:
        return Styled("retired", "dim")
    return Styled(entry["status"], _STYLES[entry["status"]])
