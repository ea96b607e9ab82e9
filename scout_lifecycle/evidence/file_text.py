"""The text of one version of a file, and the lines on which a quote starts in it."""

from functools import cached_property
from typing import NamedTuple

from scout_lifecycle.evidence.landmarks import Landmarks
from scout_lifecycle.evidence.passage import Passage
from scout_lifecycle.evidence.quotes import Reading, readings
from scout_lifecycle.helpers import files

MAX_LINES = 100_000  # a quote may match on every one of them

# Splitting a whole file into words is slow, so the first few searches split only the windows of it
# that a rough search points to.
_WINDOWS = 50
_UNSEEN = bytes(range(33)).replace(b"\n", b"")


class Match(NamedTuple):
    line: int
    reading: int  # which of the quote's readings it took


class Unreadable(NamedTuple):
    """A file that we cannot or may not search."""

    reason: str


class FileText:
    """Lines count from 1 and end at a line feed, as for git and grep."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._windows_left = _WINDOWS
        self.lines = text.removesuffix("\n").split("\n")

    def find(self, quote: str, line: int) -> Match | None:
        """The quote on this line by any reading, else its nearest match by the strictest."""
        for number, reading in enumerate(readings(quote, line)):
            if self._starts_on(reading, line):
                return Match(line, number)
        for number, reading in enumerate(readings(quote, line)):
            if found := self.lines_of(reading):
                return Match(closest_line(found, line), number)
        return None

    def lines_of(self, reading: Reading) -> list[int]:
        first = reading.pieces[0]
        if self._windows_left <= 0 or not (first.isascii() and first.isprintable()):
            return list(self._whole.lines_of(reading))
        likely = self._rough.lines_of(Reading((_bare(first),)))
        return [line for line in likely if self._starts_on(reading, line)]

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.lines)

    @cached_property
    def _whole(self) -> Passage:
        return Passage.of_words(self._text)

    @cached_property
    def _rough(self) -> Passage:
        return Passage(_bare(self._text).split("\n"))

    def _starts_on(self, reading: Reading, line: int) -> bool:
        if self._windows_left <= 0 or reading.reach:
            return self._whole.starts_on(reading, line)
        self._windows_left -= 1
        # The line, and enough of those below it to hold the reading.
        end, wanted = line, sum(map(len, reading.pieces))
        while wanted > 0 and end < len(self.lines):
            wanted -= len("".join(self.lines[end].split()))
            end += 1
        window = "\n".join(self.lines[line - 1 : end])
        self._windows_left -= len(window) // 1000
        return Passage.of_words(window).starts_on(reading, 1)


def decode(content: bytes | None) -> FileText | Unreadable:
    """A file that does not exist holds nothing, like an empty one."""
    content = content or b""
    if len(content) > files.MAX_BYTES:
        return Unreadable(f"the file is larger than {files.SIZE_LIMIT}")
    if content.count(b"\n") > MAX_LINES:
        return Unreadable(f"the file is longer than the limit of {MAX_LINES:,} lines")
    if b"\0" in content:
        return Unreadable("the file is binary")
    return FileText(content.decode(errors="replace").removeprefix("\ufeff"))


def closest_line(lines: list[int], line: int) -> int:
    return min(lines, key=lambda other: abs(other - line))


def _bare(text: str) -> str:
    """Only the line feeds and the visible ASCII characters."""
    return text.encode("ascii", "ignore").translate(None, _UNSEEN).decode()
