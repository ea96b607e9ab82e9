"""What a report's fields mean: the file that a finding names, and text that is withheld."""

import os
import re
from typing import Any

_PLACE = r"(:|#L)\d[\d:L-]*$|,? \(?[Ll]ines? \d[\d -]*\)?$"

# The keys that the request decides, and not the scout.
IDENTITY = (
    "id",
    "parent_agent",
    "parent_session_id",
    "parent_session_excerpt",
    "feature_slug",
    "question",
    "scope",
)

MARKER = "[withheld]"
SHORT_MARKER = "[…]"  # used where the long marker would take a field past its limit

_MARKERS = f"{re.escape(MARKER)}|{re.escape(SHORT_MARKER)}"


def plain_path(cited: str) -> str:
    """A cited file's path, without the backticks, `:42` or `(line 42)` that models add."""
    return re.sub(_PLACE, "", cited.strip("` \t\r\n")).strip("`").replace("\\", "/")


def name_within(cited: str, root: str, top: str) -> str | None:
    """The name from `top` of a file cited from `root`, with links followed, or None if it lies
    outside `top`. Both folders must be real paths."""
    spelt = plain_path(cited)
    if "\0" in spelt or spelt.startswith("~/"):
        return None
    path = os.path.join(os.path.realpath(os.path.join(root, spelt)), "")
    inside = os.path.join(top, "")
    if not path.startswith(inside):
        return None
    return path.removeprefix(inside).replace(os.sep, "/").removesuffix("/") or "."


def has_marker(text: str) -> bool:
    return MARKER in text or SHORT_MARKER in text


def is_copy_of(copy: Any, whole: Any) -> bool:
    """Whether two parsed reports are equal, apart from what the first withholds."""
    if copy == whole:
        return True
    if type(copy) is not type(whole):
        return False
    if isinstance(copy, dict):
        return copy.keys() == whole.keys() and all(is_copy_of(copy[k], whole[k]) for k in copy)
    if isinstance(copy, list):
        return len(copy) == len(whole) and all(map(is_copy_of, copy, whole))
    is_withheld = isinstance(copy, str) and has_marker(copy)
    return is_withheld and _has_in_order(re.split(_MARKERS, copy), whole)


def _has_in_order(parts: list[str], text: str) -> bool:
    first, *middle, last = parts
    position = len(first)
    for part in middle:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return text.startswith(first) and text[position:].endswith(last)
