"""Print a result or a refusal, as text or as JSON."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from scout_lifecycle.output.escape import printable
from scout_lifecycle.output.result import Result
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.wording import shown


def print_text(result: Result) -> None:
    print_lines(map(problem_line, result.problems))
    if result.draw and sys.stdout.isatty():
        result.draw()
    else:
        print_lines(result.lines)


def print_json(result: Result) -> None:
    _print_object({"ok": result.ok, **result.data}, result.problems)


def print_refusal(refusal: Refusal, *, as_json: bool) -> None:
    if as_json:
        error = {"code": refusal.code, "message": refusal.message, "details": refusal.details}
        # Callers look for such keys as `retry_remaining` both in the error and beside it.
        body = {"ok": False, "error": {**error, **refusal.extra}, **refusal.extra}
        _print_object(body, refusal.problems)
    else:
        lines = [*map(problem_line, refusal.problems), f"scout: {refusal.message} [{refusal.code}]"]
        print_lines(lines, sys.stderr)
        print_lines(refusal.extra.get("prompt", "").splitlines())


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    (stream or sys.stdout).write("".join(printable(line) + "\n" for line in lines))


def print_document(value: Any) -> None:
    # ASCII, so that it survives any pipe. A CI runner would act on "##[" even inside a string.
    sys.stdout.write(json.dumps(value).replace("##[", "#\\u0023[") + "\n")


def problem_line(problem: Problem) -> str:
    place = f"{shown(problem.path)}:{problem.line}:{problem.column}"
    if problem.level == "error":
        return f"{place}: {problem.message} [{problem.code}]"
    return f"{place}: {problem.level}: {problem.message} [{problem.code}]"


def _print_object(body: dict[str, Any], problems: Sequence[Problem]) -> None:
    if problems or "problems" in body:
        body["problems"] = [
            {
                "code": problem.code,
                "level": problem.level,
                "path": shown(problem.path),
                "line": problem.line,
                "column": problem.column,
                "field": problem.field,
                "message": problem.message,
            }
            for problem in problems
        ]
    print_document(body)
