"""The text of one version of a file, and the lines on which a quote starts in it."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from scout_lifecycle import files
from scout_lifecycle.evidence.landmarks import Landmarks
from scout_lifecycle.evidence.quotes import Reading, readings, spaced


class Match(NamedTuple):
    line: int
    reading: int  # which of the quote's readings it took


class Unreadable(NamedTuple):
    """A file that we cannot or may not search."""

    reason: str


class Source:
    """Lines count from 1 and end at a line feed, as for git and grep."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.lines = text.removesuffix("\n").split("\n")

    def find(self, quote: str, line: int) -> Match | None:
        """The quote on this line by any reading, else its nearest match by the strictest."""
        on_the_line = _Words(self._from(line, len(quote)))
        for number, reading in enumerate(readings(quote, line)):
            words = self._whole if reading.reach else on_the_line
            if words.starts_on(reading, line if reading.reach else 1):
                return Match(line, number)
        for number, reading in enumerate(readings(quote, line)):
            if found := self.lines_of(reading):
                return Match(nearest(found, line), number)
        return None

    def lines_of(self, reading: Reading) -> list[int]:
        # Looking for each word first spares most files that lack the quote from being split up.
        if all(word in self._text for piece in reading.pieces for word in piece.split()):
            return list(self._whole.lines_of(reading))
        return []

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.lines)

    @cached_property
    def _whole(self) -> "_Words":
        return _Words(self._text)

    def _from(self, line: int, length: int) -> str:
        """A line, and enough of those below it to hold a quote of this length."""
        end = line
        while length > 0 and end < len(self.lines):
            length -= len("".join(self.lines[end].split()))
            end += 1
        return "\n".join(self.lines[line - 1 : end])


def decode(content: bytes | None) -> Source | Unreadable:
    """A file that does not exist holds nothing, like an empty one."""
    content = content or b""
    if len(content) > files.MAX_BYTES:
        return Unreadable(f"the file is larger than {files.SIZE_LIMIT}")
    if b"\0" in content:
        return Unreadable("the file is binary")
    return Source(content.decode(errors="replace").removeprefix("\ufeff"))


def nearest(lines: list[int], line: int) -> int:
    return min(lines, key=lambda other: abs(other - line))


class _Words:
    """A text's words in one string, a space before each, so that `str.find` does the search."""

    def __init__(self, text: str) -> None:
        lines = [" ".join(["", *line.split()]) for line in spaced(text).split("\n")]
        self._words = "".join(lines) + " "
        self._ends = [0, *accumulate(map(len, lines))]  # line N ends at `_ends[N]`

    def lines_of(self, reading: Reading) -> Iterator[int]:
        offset = 0
        while (offset := self._words.find(reading.pieces[0], offset)) >= 0:
            line = self._line_at(offset)
            if self._continues(reading, offset):
                yield line
            offset = self._ends[line]

    def starts_on(self, reading: Reading, line: int) -> bool:
        if line >= len(self._ends):
            return False
        offset = self._find(reading.pieces[0], self._ends[line - 1], line)
        return offset >= 0 and self._continues(reading, offset)

    def _continues(self, reading: Reading, start: int) -> bool:
        """Whether the rest of a reading fits, given that its first piece stands at `start`."""
        line = self._line_at(start)
        if reading.starts_line and start > self._ends[line - 1] + 1:
            return False
        end = start + len(reading.pieces[0].rstrip())
        for piece in reading.pieces[1:]:
            offset = self._find(piece, end, self._line_at(end - 1) + reading.reach)
            if offset < 0:
                return False
            end = offset + len(piece.rstrip())
        return self._line_at(end - 1) - line >= reading.breaks

    def _find(self, piece: str, offset: int, last_line: int) -> int:
        """Where a piece starts, from an offset to the end of a line; else -1."""
        limit = self._ends[min(last_line, len(self._ends) - 1)]
        return self._words.find(piece, offset, limit + len(piece) - 1)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._ends, offset)
