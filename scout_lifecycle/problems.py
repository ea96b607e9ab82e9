"""What a check finds (`Problem`) and what stops a command (`Refusal`)."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

Level = Literal["error", "warning", "notice"]


class Problem(NamedTuple):
    """One thing that is wrong with one file. Only an error fails a command."""

    code: str
    path: str  # absolute; each output format shortens it in its own way
    what: str
    remedy: str
    level: Level = "error"
    line: int = 1
    column: int = 1
    field: str = ""

    @property
    def message(self) -> str:
        subject = f"{self.field}: " if self.field else ""
        return f"{subject}{self.what}; {self.remedy}"

    @property
    def reason(self) -> str:
        """The message with its place, for a reader who is not shown the path."""
        return f"{self.message} (line {self.line}, column {self.column})"


class Refusal(Exception):
    """An expected failure. `message` is "cause; remedy", and `extra` has more keys for JSON."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        details: Any = None,
        problems: Sequence[Problem] = (),
        **extra: Any,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.problems = problems
        self.extra = extra
        errors = [p for p in problems if p.level == "error"]
        self.details = details or [{"field": p.field, "reason": p.reason} for p in errors]

    def as_problem(self, path: str) -> Problem:
        """The refusal as a problem of one file, for a check that reports it and goes on."""
        what, _, remedy = self.message.partition("; ")
        return Problem(self.code, path, what, remedy or "put that right")


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.level == "error" for problem in problems)


def as_warnings(problems: Iterable[Problem]) -> list[Problem]:
    return [p._replace(level="warning") if p.level == "error" else p for p in problems]
