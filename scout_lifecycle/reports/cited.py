"""The file that a finding names."""

import os
import re

_PLACE = r"(:|#L)\d[\d:L-]*$|,? \(?[Ll]ines? \d[\d -]*\)?$"


def spelling(cited: str) -> str:
    """As a plain path. Models also write `pay.py:42`, `pay.py (line 42)` and backticks."""
    return re.sub(_PLACE, "", cited.strip("` \t\r\n")).strip("`").replace("\\", "/")


def name_within(cited: str, root: str, top: str) -> str | None:
    """Its name from `top`, with links followed, or None if it lies outside. Both are real paths."""
    spelt = spelling(cited)
    if "\0" in spelt or spelt.startswith("~/"):
        return None
    path, inside = (
        os.path.join(os.path.realpath(os.path.join(root, spelt)), ""),
        os.path.join(top, ""),
    )
    if not path.startswith(inside):
        return None
    return path.removeprefix(inside).replace(os.sep, "/").removesuffix("/") or "."
