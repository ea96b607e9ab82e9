"""A list of scouts, as `scout list` and `scout search` print it."""

from collections.abc import Iterator, Sequence
from functools import partial

from scout_lifecycle.cli.output import terminal
from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.reports.choice import left_out
from scout_lifecycle.search.queries import Entry

_STYLES = {"success": "green", "partial": "yellow", "no_findings": "dim", "error": "red"}


def result(entries: Sequence[Entry], invalid: Sequence[str], footer: str) -> Result:
    draw = partial(_draw, entries, footer) if 0 < len(entries) <= terminal.MAX_ROWS else None
    return Result({"scouts": entries}, _lines(entries, footer), left_out(invalid), draw)


def _lines(entries: Sequence[Entry], footer: str) -> Iterator[str]:
    for entry in entries:
        facts = entry["completed_at"][:10], entry["feature_slug"] or "-", entry["status"]
        findings = count(entry["findings_count"], "finding")
        yield "  ".join((entry["id"], *facts, findings, _question(entry)))
    if footer:
        yield footer


def _draw(entries: Sequence[Entry], footer: str) -> None:
    rows = (
        (
            Styled(entry["id"], "bold"),
            Styled(entry["status"], _STYLES[entry["status"]]),
            str(entry["findings_count"]),
            _question(entry),
        )
        for entry in entries
    )
    terminal.draw_table(("Scout", "Status", "Findings", "Question"), rows)
    if footer:
        terminal.draw_lines(["", footer])


def _question(entry: Entry) -> str:
    return " ".join(entry["question"].split())
