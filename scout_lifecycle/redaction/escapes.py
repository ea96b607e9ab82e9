"""See through Markdown's escapes, which would hide a secret from every pattern."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_ESCAPE_OR_CHARACTER = r"(?s)\\[!-/:-@\[-`{-~]|&(?:lt|gt|amp);|."


class Reading(NamedTuple):
    """One way to read a source text."""

    text: str
    offsets: Sequence[int]  # where each character starts in the source, then the source's length

    def in_source(self, start: int, end: int) -> tuple[int, int]:
        if self.text.endswith("\\", start, end):  # That backslash belongs to the next character.
            return self.offsets[start], self.offsets[end] - 1
        return self.offsets[start], self.offsets[end]


def readings_of(source: str) -> list[Reading]:
    """The text as it is, and as a Markdown viewer shows it if that differs."""
    as_it_is = Reading(source, range(len(source) + 1))
    if "\\" not in source and "&" not in source:
        return [as_it_is]

    import html  # A close of reports never comes here, and this takes a millisecond.

    characters, offsets = [], []
    for unit in re.finditer(_ESCAPE_OR_CHARACTER, source):
        characters.append(html.unescape(unit[0])[-1])
        offsets.append(unit.start())
    shown = Reading("".join(characters), [*offsets, len(source)])
    return [as_it_is] if shown.text == source else [as_it_is, shown]
