"""Read the small JSON files that programs write, and check their shape once, on the way in."""

import json
from pathlib import Path
from typing import Any

from scout_lifecycle.helpers import files


def read_record(path: str | Path, shape: Any) -> Any:
    """The file's value, or None if it is absent, unreadable, damaged or of another shape."""
    try:
        return parse_record(files.read(path), shape)
    except OSError:
        return None


def parse_record(content: bytes | str, shape: Any) -> Any:
    """The value of this JSON text, or None if it is damaged or of another shape."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return value if has_shape(value, shape) else None


def has_shape(value: Any, shape: Any) -> bool:
    """Whether a parsed value fits a shape, which is written like the value itself.

    A type stands for its instances, a tuple for any of its members, `[shape]` for a list, and
    `{str: shape}` for an object with any keys. Another dict gives the shapes of named keys; a
    missing key counts as None, and further keys are allowed. Anything else stands for itself.
    """
    if isinstance(shape, type):
        return shape is object or type(value) is shape
    if isinstance(shape, tuple):
        return any(has_shape(value, choice) for choice in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        return bool(value == shape)
    if not isinstance(value, dict):
        return False
    if str in shape:
        return all(has_shape(item, shape[str]) for item in value.values())
    return all(has_shape(value.get(key), inner) for key, inner in shape.items())
