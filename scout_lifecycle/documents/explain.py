"""Turn the reference engine's errors into words: the field, what was found, what is allowed."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft7Validator, ValidationError, validators
from jsonschema.protocols import Validator

from scout_lifecycle import schemas
from scout_lifecycle.documents.fields import MAX_PROBLEMS, Pointer, field_name
from scout_lifecycle.helpers.wording import count, nearest
from scout_lifecycle.problems import Problem

_Reason = tuple[Pointer, str, str]


def explain(value: Any, schema: str, path: str) -> Iterator[tuple[Pointer, Problem]]:
    """One problem for each field that misses the schema."""
    seen: set[Pointer] = set()
    for error in _engine(schema).iter_errors(value):
        for pointer, what, remedy in _reasons(error):
            if len(seen) == MAX_PROBLEMS:
                return
            if pointer not in seen:
                seen.add(pointer)
                field = field_name(pointer)
                yield pointer, Problem("schema_invalid", path, what, remedy, field=field)


@cache
def _engine(schema: str) -> Validator:
    extend: Any = validators.extend
    engine: Validator = extend(Draft7Validator, {"pattern": _pattern})(schemas.load(schema))
    return engine


def _pattern(_: Validator, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    # Python's `$` lets a final line break through; that of JSON Schema does not.
    if isinstance(value, str) and not re.fullmatch(pattern, value):
        yield ValidationError("no match")


def _reasons(error: ValidationError) -> Iterator[_Reason]:
    pointer: Pointer = tuple(error.absolute_path)
    node: Any = error.schema
    value: Any = error.instance
    if error.validator in ("required", "additionalProperties"):
        yield from _key_reasons(pointer, value, node)
    elif pointer == ("schema_version",) and type(value) is int and value > node["const"]:
        what = f"found {value}, and this release reads version {node['const']}"
        yield pointer, what, "upgrade scout-lifecycle"
    else:
        too_long_or_short = error.validator in ("minLength", "maxLength") and "pattern" not in node
        found = count(len(value), "character") if too_long_or_short else _describe(value)
        yield pointer, f"found {found}", f"use {schemas.in_words(node)}"


def _key_reasons(pointer: Pointer, value: dict[str, Any], node: Any) -> Iterator[_Reason]:
    known = node["properties"]
    absent = [key for key in known if key not in value]
    for key in value:
        if key in known:
            continue
        meant = nearest(key[:80], absent)
        if meant:
            absent.remove(meant)  # one slip is one problem, not an unknown and a missing key
        meant = meant or nearest(key[:80], known)
        remedy = f'did you mean "{meant}"?' if meant else f"keep only {', '.join(known)}"
        yield (*pointer, key), "is not a known key", remedy
    for key in absent:
        if key in node.get("required", ()):
            yield (*pointer, key), "is missing", f"add it, as {schemas.in_words(known[key])}"


def _describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:59]}…"
