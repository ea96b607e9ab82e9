"""Accept a valid document quickly; hand any other to the slow path that explains it."""

from collections.abc import Iterable
from typing import Any

import jiter

from scout_lifecycle import schemas
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem


def check(content: bytes, path: str, schema: str) -> tuple[Any, list[Problem]]:
    """The parsed value, None if there is none, and all that is wrong with it."""
    value, problems = parse_json(content, path)
    return value, with_violations(problems, value, schema, content, path)


def parse_json(content: bytes, path: str) -> tuple[Any, list[Problem]]:
    """The parsed value, None if there is none, and the faults of its syntax."""
    if len(content) <= files.MAX_BYTES:
        try:
            return _parse_strictly(content), []
        except ValueError:
            pass  # The slow parser says why, or finds only a byte-order mark or UTF-16.

    from scout_lifecycle.schemas.explain import parse

    document, problems = parse(content, path)
    return document.value if document else None, problems


def _parse_strictly(content: bytes) -> Any:
    # Keys repeat from report to report and values do not, so caching only the keys is the fastest.
    return jiter.from_json(
        content, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys"
    )


def with_violations(
    faults: list[Problem], value: Any, schema: str, content: bytes, path: str
) -> list[Problem]:
    """The faults that `parse_json` found, and the places where the value misses the schema."""
    if faults and value is None:
        return faults
    if not faults and schemas.accepts(schema, value):
        return []

    from scout_lifecycle.schemas.explain import explain, parse

    document, past_a_limit = parse(content, path)
    if document is None:
        return past_a_limit
    problems = list(faults)
    faulty = {fault.field for fault in faults} - {""}
    for pointer, problem in explain(value, schema, path):
        if problem.field not in faulty:
            problems.append(document.place(problem, pointer))
    if not problems:
        # The fast engine said no, and one engine's objection is enough to fail a document.
        what = "is rejected by the schema engine, at a field that we could not find"
        remedy = "look for an unusual number or character, and please report this as a bug"
        return [Problem("schema_invalid", path, what, remedy)]
    return sorted(problems, key=lambda problem: (problem.line, problem.column))


def details(problems: Iterable[Problem]) -> list[dict[str, str]]:
    """The errors as a refusal's `details`. AIOSON has fixed reasons for two faults of a key."""
    from scout_lifecycle.schemas.explain import MISSING_KEY, UNKNOWN_KEY

    fixed = {MISSING_KEY: "required", UNKNOWN_KEY: "unknown key"}
    rows = []
    for problem in problems:
        row = {"field": problem.field, "reason": problem.reason}
        if problem.what in fixed:
            row |= {"reason": fixed[problem.what], "message": problem.reason}
        if problem.level == "error":
            rows.append(row)
    return rows


def at_field(problem: Problem, content: bytes, pointer: schemas.Pointer = ()) -> Problem:
    """Point a problem at a value of a document that parses: by default, its top-level field."""
    from scout_lifecycle.schemas.explain import parse

    document, _ = parse(content, problem.path)
    return document.place(problem, pointer or (problem.field,)) if document else problem


def unreadable(path: str, error: OSError) -> Problem:
    what = f"cannot be read ({error.strerror})"
    return Problem("input_not_readable", path, what, "check the path and its permissions")
