"""One spelling for the tokens that formatters write in several ways."""

import re
from typing import TYPE_CHECKING

from scout_lifecycle.definitions.languages import Language, kinds

if TYPE_CHECKING:
    from tree_sitter import Node

_NUMBERS = kinds("integer float number int_literal float_literal")
_PROSE = kinds("jsx_text preproc_arg")
_QUOTES = kinds("string_start string_end ' \"")
RESPELT = _NUMBERS | _PROSE | _QUOTES | kinds("string concatenated_string string_content")

_ESCAPE = re.compile(rb"\\(?:[xuU][0-9A-Fa-f]+|.)", re.DOTALL)
_NEEDLESS_ESCAPES = {b"\\'": b"'", b'\\"': b'"', b"\\n": b"\n", b"\\\n": b""}


def text_of(node: "Node") -> bytes:
    return node.text or b""


def spelling(node: "Node", language: Language) -> bytes:
    """Of a node whose type is among the `RESPELT`."""
    kind = node.type
    if kind in language.strings and node.child_count:
        return _string(node)
    text = text_of(node)
    if kind in _NUMBERS:
        return _number(text)
    if kind in _PROSE:
        return b" ".join(text.split())
    if kind == "string_content" and language.has_free_quotes:
        return _ESCAPE.sub(_escape, text)
    if kind in _QUOTES and language.has_free_quotes:
        return _prefix(text) + b'"'
    return text


def has_code(string: "Node") -> bool:
    """Whether a string, or one of several that stand side by side, is an f-string with a field."""
    parts = _parts(string)
    return any(child.type == "interpolation" for part in parts for child in part.children)


def _string(string: "Node") -> bytes:
    prefixes, contents = set(), []
    for part in _parts(string):
        opener, closer = part.children[0], part.children[-1]
        start, end = opener.end_byte - part.start_byte, closer.start_byte - part.start_byte
        content = text_of(part)[start:end]
        prefix = _prefix(text_of(opener))
        prefixes.add(prefix)
        contents.append(content if b"r" in prefix else _ESCAPE.sub(_escape, content))
    text = b"".join(contents)
    if text and _is_key(string):
        return text
    return b"".join(sorted(prefixes)) + b'"' + text


def _parts(string: "Node") -> list["Node"]:
    parts = [string] if string.type == "string" else string.children
    # TypeScript's keyword `string` has the same type, but no children.
    return [part for part in parts if part.type == "string" and part.child_count]


def _is_key(string: "Node") -> bool:
    """In JavaScript, `{"a": 1}` is `{a: 1}`."""
    parent = string.parent
    if parent is None or string.children[0].type == "string_start":
        return False
    return string in (parent.child_by_field_name("key"), parent.child_by_field_name("name"))


def _prefix(opener: bytes) -> bytes:
    return opener.rstrip(b"'\"").lower().removeprefix(b"u")


def _escape(match: re.Match[bytes]) -> bytes:
    escape = match[0]
    if len(escape) > 2:
        return escape[:2] + escape[2:].lower()
    return _NEEDLESS_ESCAPES.get(escape, escape)


def _number(text: bytes) -> bytes:
    """`.50` is `0.5`, and `0XFF` is `0xff`."""
    whole, point, fraction = text.lower().partition(b".")
    if fraction.isdigit():
        fraction = fraction.rstrip(b"0")
    return (whole or b"0") + point + fraction
