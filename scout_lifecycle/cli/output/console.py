"""Print a result or a refusal, as text or as JSON."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TextIO

from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.cli.output.terminal import draw_lines
from scout_lifecycle.helpers.escape import printable
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal


def print_text(result: Result) -> None:
    print_lines(map(problem_line, result.problems))
    if not sys.stdout.isatty():
        print_lines(result.lines)
    elif result.draw:
        result.draw()
    else:
        lines = list(result.lines)
        (draw_lines if any(isinstance(line, Styled) for line in lines) else print_lines)(lines)


def print_json(result: Result) -> None:
    print_document({"ok": result.ok, **result.data, "problems": _rows(result.problems)})


def print_refusal(refusal: Refusal, *, as_json: bool) -> None:
    if as_json:
        error = {"code": refusal.code, "message": refusal.message, "details": refusal.details}
        # Callers look for such keys as `retry_remaining` both in the error and beside it.
        body = {"ok": False, "error": {**error, **refusal.extra}, **refusal.extra}
        print_document({**body, "problems": _rows(refusal.problems)})
    else:
        lines = [*map(problem_line, refusal.problems), f"scout: {refusal.message} [{refusal.code}]"]
        print_lines(lines, sys.stderr)
        print_lines(refusal.extra.get("prompt", "").splitlines())


def print_lines(lines: Iterable[str | Styled], stream: TextIO | None = None) -> None:
    texts = (line if isinstance(line, str) else line.text for line in lines)
    (stream or sys.stdout).write("".join(printable(text) + "\n" for text in texts))


def say(line: str) -> None:
    """Tell a person what is happening meanwhile. Standard output is for the result."""
    with suppress(OSError):  # nobody is listening, which is no reason to drop the work
        print_lines([line], sys.stderr)


def print_document(value: Any) -> None:
    # ASCII, so that it survives any pipe. A CI runner would act on "##[" even inside a string.
    sys.stdout.write(json.dumps(value).replace("##[", "#\\u0023[") + "\n")


def problem_line(problem: Problem) -> str:
    place = f"{display_path(problem.path)}:{problem.line}:{problem.column}"
    if problem.level == "error":
        return f"{place}: {problem.message} [{problem.code}]"
    return f"{place}: {problem.level}: {problem.message} [{problem.code}]"


def _rows(problems: Sequence[Problem]) -> list[dict[str, Any]]:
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
