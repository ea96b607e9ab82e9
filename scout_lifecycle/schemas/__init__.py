"""The JSON Schemas: the only statement of what is valid."""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import jiter

Schema = dict[str, Any]
Pointer = tuple[str | int, ...]  # the keys and positions that lead to a value

REPORT = "report"
SURVEY = "survey"


@cache
def load(name: str) -> Schema:
    with open(os.path.join(os.path.dirname(__file__), f"{name}.schema.json"), "rb") as file:
        schema: Schema = jiter.from_json(file.read())
    return schema


def resolve(node: Schema) -> Schema:
    """Follow a `$ref`. Only the report's schema has any."""
    if "$ref" not in node:
        return node
    definition: Schema = load(REPORT)["definitions"][node["$ref"].rpartition("/")[2]]
    return definition


def accepts(name: str, value: Any) -> bool:
    """Whether the fast engine finds the value valid. If not, `schemas.explain` says why."""
    try:
        return _fast_engine(name)(value)
    except ValueError:  # The engine raises this for half of a surrogate pair, or a huge number.
        return False


def allows(field: str, value: object, schema: str = REPORT) -> bool:
    """Whether a schema has a text field that may hold this value. This loads no schema engine."""
    node = load(schema)["properties"].get(field)
    return (
        node is not None
        and isinstance(value, str)
        and node["minLength"] <= len(value) <= node["maxLength"]
        and ("pattern" not in node or re.fullmatch(node["pattern"], value) is not None)
    )


def field_name(pointer: Pointer) -> str:
    """`("findings", 0, "line")` reads `findings[0].line`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in pointer)
    return "".join(steps).removeprefix(".")


def field_in_words(field: str) -> str:
    """What a report's field may hold."""
    return in_words(load(REPORT)["properties"][field])


def in_words(node: Schema) -> str:
    """What a node of a schema allows, in words. Messages, prompts and docs all use these."""
    import json  # An ordinary commit and a search do without it.

    node = resolve(node)
    if "const" in node or "enum" in node:
        *others, last = map(json.dumps, node.get("enum") or [node["const"]])
        return f"{', '.join(others)} or {last}" if others else last
    if "pattern" in node:
        return f"{node['description']} ({node['minLength']} to {node['maxLength']} characters)"
    if "maxLength" in node:
        return f"text of {node['minLength']} to {node['maxLength']} characters"
    if "maximum" in node:
        return f"a whole number from {node['minimum']} to {node['maximum']:,}"
    if "properties" in node:
        return "an object with " + ", ".join(node.get("required") or node["properties"])
    return {"array": "a list", "boolean": "true or false", "string": "text"}[node["type"]]


@cache
def _fast_engine(name: str) -> Callable[[Any], bool]:
    from jsonschema_rs import Draft7Validator

    return Draft7Validator(load(name)).is_valid
