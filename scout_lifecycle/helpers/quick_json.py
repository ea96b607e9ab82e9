"""JSON through the standard library's C code alone, for the paths on which start-up counts.

Importing the package `json` around it takes 2 ms, and 5 more where `re` is not yet loaded.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    """The settings of `json.loads`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(content: bytes | str) -> Any:
    """As `json.loads`, which is left all but plain UTF-8 that starts with its value."""
    try:
        text = content if isinstance(content, str) else content.decode()
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if not text[end:].strip(" \t\r\n"):
            return value
    except (StopIteration, ValueError, SystemError):  # Its own errors are classes of the package.
        pass

    import json

    return json.loads(content)


def dumps(value: object) -> str:
    """As `json.dumps`, with its default settings."""
    quote = _json.encode_basestring_ascii
    encode = _json.make_encoder(None, _refuse, quote, None, ": ", ", ", False, False, True)
    return "".join(encode(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"JSON has no form for a {type(value).__name__}")
