"""The file that a finding names."""

import os
import re


def spelling(cited: str) -> str:
    """As a plain path. Models also write `pay.py:42`, backticks and backslashes."""
    return re.sub(r"(:|#L)\d[\d:L-]*$", "", cited.strip("` \t\r\n")).replace("\\", "/")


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
