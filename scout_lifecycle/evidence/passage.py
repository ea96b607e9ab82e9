"""Search a run of lines for one reading of a quote."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from scout_lifecycle.evidence.quotes import Reading, spaced


class Passage:
    """Lines in one string, so that `str.find` does the search, also across their ends."""

    def __init__(self, lines: list[str]) -> None:
        self._text = "".join(lines) + " "
        self._ends = [0, *accumulate(map(len, lines))]  # line N ends at `_ends[N]`

    @classmethod
    def of_words(cls, text: str) -> "Passage":
        """In the form of a reading's pieces: one space before each word and sign."""
        return cls([" ".join(["", *line.split()]) for line in spaced(text).split("\n")])

    def lines_of(self, reading: Reading) -> Iterator[int]:
        offset = 0
        while (offset := self._text.find(reading.pieces[0], offset)) >= 0:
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
        return self._text.find(piece, offset, limit + len(piece) - 1)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._ends, offset)
