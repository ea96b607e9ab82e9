"""What a command hands back to be printed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scout_lifecycle.problems import Problem, has_errors


class Styled(NamedTuple):
    """Text in one of rich's styles, such as "bold red". It is never read as markup."""

    text: str
    style: str = ""


class Result(NamedTuple):
    data: Mapping[str, Any] = {}  # the keys of `--json`, beside "ok"
    lines: Iterable[str | Styled] = ()  # escaped when printed; styles show at a terminal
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
