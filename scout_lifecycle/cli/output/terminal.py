"""Tables and colour for a person at a terminal. `rich` loads only when something is drawn."""

from collections.abc import Iterable, Sequence

from scout_lifecycle.cli.output.result import Styled
from scout_lifecycle.helpers.escape import printable

# Laying out a table costs about a millisecond a row, so longer ones are better left plain.
MAX_ROWS = 500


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


def _safe(cell: str | Styled) -> Styled:
    text, style = Styled(cell) if isinstance(cell, str) else cell
    return Styled(printable(text), style)
