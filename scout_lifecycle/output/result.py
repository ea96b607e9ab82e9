"""What a command hands back to be printed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scout_lifecycle.problems import Problem, has_errors


class Result(NamedTuple):
    data: Mapping[str, Any] = {}  # the keys of `--json`, beside "ok"
    lines: Iterable[str] = ()  # for people and pipes; escaped when printed
    problems: Sequence[Problem] = ()
    draw: Callable[[], None] | None = None  # takes the place of `lines` at a terminal

    @property
    def ok(self) -> bool:
        return not has_errors(self.problems)
