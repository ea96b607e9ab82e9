"""What a command hands back, and how it is printed: as text, as JSON, or drawn at a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal, has_errors

# Laying out a table costs about a millisecond a row, so longer ones are better left plain.
_MAX_TABLE_ROWS = 500


class Styled(NamedTuple):
    """Text in one of rich's styles, such as "bold red". It is never read as markup."""

    text: str
    style: str = ""


class Table(NamedTuple):
    """Rows that are drawn at a terminal. A pipe gets `plain`, or else the cells in columns."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | Styled]]
    plain: Iterable[str] | None = None


Printable = str | Styled | Table


class Result(NamedTuple):
    data: Mapping[str, Any] = {}  # the keys of `--json`, beside "ok"
    lines: Iterable[Printable] = ()  # escaped when printed; styles show at a terminal
    problems: Sequence[Problem] = ()
    draw: Callable[[], None] | None = None  # takes the place of `lines` at a terminal
    review: Callable[[], Iterable[str]] | None = None  # blocks of Markdown, for a reviewer

    @property
    def ok(self) -> bool:
        return not has_errors(self.problems)


def combined(results: Sequence[Result]) -> Result:
    """One result for several projects or steps, whose data are lists."""
    data: dict[str, list[Any]] = {}
    for result in results:
        for key, items in result.data.items():
            data.setdefault(key, []).extend(items)
    lines = [line for result in results for line in result.lines]
    return Result(data, lines, [problem for result in results for problem in result.problems])


def print_text(result: Result) -> None:
    print_lines(map(problem_line, result.problems))
    if result.draw and sys.stdout.isatty():
        result.draw()
    else:
        show(result.lines)


def show(lines: Iterable[Printable]) -> None:
    """Print lines on stdout, with their styles and tables if it is a terminal."""
    if sys.stdout.isatty():
        lines = list(lines)
        rows = sum(len(line.rows) for line in lines if isinstance(line, Table))
        is_plain = all(isinstance(line, str) for line in lines)
        if not is_plain and rows <= _MAX_TABLE_ROWS:
            _draw(lines)
            return
    print_lines(lines)


def _draw(lines: Iterable[Printable]) -> None:
    from rich import box, table
    from rich.console import Console
    from rich.text import Text

    def text(cell: str | Styled) -> Text:
        words, style = Styled(cell) if isinstance(cell, str) else cell
        return Text(printable(words), style)

    console = Console()
    for line in lines:
        if not isinstance(line, Table):
            console.print(text(line), soft_wrap=True)
            continue
        columns = [table.Column(text(header), overflow="fold") for header in line.headers]
        drawn = table.Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in line.rows:
            drawn.add_row(*map(text, row))
        console.print(drawn)


def print_json(result: Result) -> None:
    print_document({"ok": result.ok, **result.data, "problems": _problem_rows(result.problems)})


def print_refusal(refusal: Refusal, *, as_json: bool) -> None:
    if as_json:
        error = {"code": refusal.code, "message": refusal.message, "details": refusal.details}
        # Callers look for such keys as `retry_remaining` both in the error and beside it.
        body = {"ok": False, "error": {**error, **refusal.extra}, **refusal.extra}
        print_document({**body, "problems": _problem_rows(refusal.problems)})
    else:
        lines = [*map(problem_line, refusal.problems), f"scout: {refusal.message} [{refusal.code}]"]
        print_lines(lines, sys.stderr)
        print_lines(refusal.extra.get("prompt", "").splitlines())


def print_lines(lines: Iterable[Printable], stream: TextIO | None = None) -> None:
    (stream or sys.stdout).write("".join(printable(text) + "\n" for text in plain_lines(lines)))


def say(line: str) -> None:
    """Print progress on stderr, since stdout is for the result."""
    with suppress(OSError):  # A closed stderr is no reason to stop the work.
        print_lines([line], sys.stderr)


def print_document(value: Any) -> None:
    import json  # An ordinary commit and a search print none.

    # ASCII survives any pipe. A CI runner would act on "##[" even inside a string.
    sys.stdout.write(json.dumps(value).replace("##[", "#\\u0023[") + "\n")


def problem_line(problem: Problem) -> str:
    place = f"{display_path(problem.path)}:{problem.line}:{problem.column}"
    level = "" if problem.level == "error" else f"{problem.level}: "
    return f"{place}: {level}{problem.message} [{problem.code}]"


def one_line(text: str) -> str:
    return " ".join(text.split())


def _problem_rows(problems: Sequence[Problem]) -> list[dict[str, Any]]:
    return [
        {
            "code": problem.code,
            "level": problem.level,
            "path": display_path(problem.path),
            "line": problem.line,
            "column": problem.column,
            "field": problem.field,
            "message": problem.message,
        }
        for problem in problems
    ]


def plain_lines(lines: Iterable[Printable]) -> Iterator[str]:
    for line in lines:
        if isinstance(line, Table):
            yield from _in_columns(line) if line.plain is None else line.plain
        else:
            yield line if isinstance(line, str) else line.text


def _in_columns(table: Table) -> list[str]:
    rows = [list(plain_lines(row)) for row in (table.headers, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
