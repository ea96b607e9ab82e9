"""Accept a valid document quickly; hand any other to the slow path that explains it."""

from typing import Any

import jiter

from scout_lifecycle import schemas
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem


def check(content: bytes, path: str, schema: str) -> tuple[Any, list[Problem]]:
    """The parsed value, None if there is none, and all that is wrong with it."""
    value, problems = load(content, path)
    if not problems:
        return value, violations(value, schema, content, path)
    if value is not None:
        faulty = {problem.field for problem in problems if problem.field}
        problems += [p for p in violations(value, schema, content, path) if p.field not in faulty]
    return value, sorted(problems, key=_position)


def load(content: bytes, path: str) -> tuple[Any, list[Problem]]:
    """The parsed value, None if there is none, and the faults of its syntax."""
    if len(content) <= files.MAX_BYTES:
        try:
            return jiter.from_json(content, allow_inf_nan=False, catch_duplicate_keys=True), []
        except ValueError:
            pass

    from scout_lifecycle.documents.explain import parse

    document, problems = parse(content, path)
    return document.value if document else None, problems


def violations(value: Any, schema: str, content: bytes, path: str) -> list[Problem]:
    """Where a value misses the schema, by line and column of the content that it came from."""
    if schemas.accepts(schema, value):
        return []

    from scout_lifecycle.documents.explain import explain, parse

    document, problems = parse(content, path)
    if document is None:  # past a limit
        return problems

    placed = [document.place(problem, pointer) for pointer, problem in explain(value, schema, path)]
    return sorted(placed, key=_position)


def at_field(problem: Problem, content: bytes) -> Problem:
    """Point a problem at its top-level field in a document that parses."""
    from scout_lifecycle.documents.explain import parse

    document, _ = parse(content, problem.path)
    return document.place(problem, (problem.field,)) if document else problem


def unreadable(path: str, error: OSError) -> Problem:
    what = f"cannot be read ({error.strerror})"
    return Problem("input_not_readable", path, what, "check the path and its permissions")


def _position(problem: Problem) -> tuple[int, int]:
    return problem.line, problem.column
