"""Follow a line from one version of a file to another, by the unique lines around it.

Unlike a diff, this needs only a few checksums of the older version, so it also works for edits
that git never saw; and it follows a block that was moved past others.
"""

from binascii import crc32
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

# A line's checksum, and how far below the followed line it stands (above, if negative).
Landmark = tuple[int, int]

_EACH_SIDE = 8


class Landmarks:
    """The lines that occur once in one version of a file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [line.strip() for line in lines]
        times = Counter(self._lines)
        self._unique = [n for n, line in enumerate(self._lines, 1) if line and times[line] == 1]

    def around(self, line: int) -> list[Landmark]:
        """Nearest first. A unique line is its own first landmark."""
        start = max(bisect_left(self._unique, line) - _EACH_SIDE, 0)
        chosen = self._unique[start : bisect_right(self._unique, line) + _EACH_SIDE]
        return [(self._checksum(n), n - line) for n in sorted(chosen, key=lambda n: abs(n - line))]

    def lead_to(self, landmarks: Sequence[Landmark], candidates: Sequence[int]) -> int | None:
        """The candidate that stands among these landmarks of an older version, if one does."""
        standing = [(self._line_of[mark], gap) for mark, gap in landmarks if mark in self._line_of]
        above = next(((line, gap) for line, gap in standing if gap <= 0), None)
        below = next(((line, gap) for line, gap in standing if gap >= 0), None)
        expected = [line - gap for line, gap in standing if (line, gap) in (above, below)]
        for line in expected:
            if line in candidates:
                return line
        first, last = above[0] if above else 1, below[0] if below else len(self._lines)
        between = [line for line in candidates if first <= line <= last]
        if not expected or not between:
            return None
        return min(between, key=lambda line: min(abs(line - other) for other in expected))

    @cached_property
    def _line_of(self) -> dict[int, int]:
        return {self._checksum(line): line for line in self._unique}

    def _checksum(self, line: int) -> int:
        return crc32(self._lines[line - 1].encode())
