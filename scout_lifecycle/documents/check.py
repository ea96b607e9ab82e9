"""Accept a valid document quickly; hand any other to the slow path that explains it."""

from typing import Any

import jiter

from scout_lifecycle import files, schemas
from scout_lifecycle.problems import Problem


def check(content: bytes, path: str, schema: str) -> tuple[Any, list[Problem]]:
    """The parsed value, None if there is none, and all that is wrong with it."""
    if len(content) <= files.MAX_BYTES:
        try:
            value = jiter.from_json(content, allow_inf_nan=False, catch_duplicate_keys=True)
        except ValueError:
            pass
        else:
            if schemas.acceptor(schema)(value):
                return value, []

    from scout_lifecycle.documents.syntax import parse

    document, problems = parse(content, path)
    if document is None:
        return None, problems
    return document.value, sorted([*problems, *document.violations(schema)], key=_position)


def at_field(problem: Problem, content: bytes) -> Problem:
    """Point a problem at its top-level field in a document that parses."""
    from scout_lifecycle.documents.syntax import parse

    document, _ = parse(content, problem.path)
    return document.place(problem, (problem.field,)) if document else problem


def unreadable(path: str, error: OSError) -> Problem:
    what = f"cannot be read ({error.strerror})"
    return Problem("input_not_readable", path, what, "check the path and its permissions")


def _position(problem: Problem) -> tuple[int, int]:
    return problem.line, problem.column
