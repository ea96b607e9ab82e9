"""Tables and progress for a person at a terminal. `rich` loads only when something is drawn."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from scout_lifecycle.cli.output.result import Styled
from scout_lifecycle.helpers.escape import printable

Item = TypeVar("Item")

# Laying out a table costs about a millisecond a row, so longer ones are better left plain.
MAX_ROWS = 500
_PATIENCE_SECONDS = 0.5


def draw_table(headers: Sequence[str], rows: Iterable[Sequence[str | Styled]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(printable(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(*_safe(cell)) for cell in row))
    Console().print(table)


def draw_lines(lines: Iterable[str | Styled]) -> None:
    from rich.console import Console
    from rich.text import Text

    Console().print(Text("\n").join(Text(*_safe(line)) for line in lines), soft_wrap=True)


def progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """The items, with a bar on a terminal's standard error once the work proves long."""
    remaining = iter(items)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    at_terminal = sys.stderr.isatty()
    for done, item in enumerate(remaining):
        if at_terminal and time.monotonic() > deadline:
            yield from _with_bar(chain([item], remaining), done, total, label)
            return
        yield item


def _with_bar(items: Iterable[Item], done: int, total: int, label: str) -> Iterator[Item]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(label)), total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)


def _safe(cell: str | Styled) -> Styled:
    text, style = Styled(cell) if isinstance(cell, str) else cell
    return Styled(printable(text), style)
