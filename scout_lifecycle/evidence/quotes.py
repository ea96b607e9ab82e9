"""Find a quote in a file, allowing for what models and files do to text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from scout_lifecycle.anchors.syntax import syntax_of
from scout_lifecycle.evidence import following
from scout_lifecycle.evidence.lines import HashedLines
from scout_lifecycle.evidence.readings import (
    LEAST_LEFT,
    Reading,
    as_piece,
    is_too_short,
    plain,
    readings,
    spaced,
)
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.helpers import files

_MISQUOTED = 60  # the likeness, out of 100, from which one comment is a changed copy of another
# Splitting a whole file into words is slow, so the first few searches split only the windows of it
# that a rough search points to.
_WINDOWS = 50

_FIRST_MARK = r"^(?: [#/*;%!-])+(?= \w)"
_LAST_COMMA = rb",(?=[ \t\r]*\n\s*[)\]}])"
_INVISIBLE = bytes(range(33)).replace(b"\n", b"")


class Match(NamedTuple):
    line: int
    last_line: int
    added: tuple[str, ...] = ()  # the comments of the model's own, as they stand in the quote


class Unreadable(NamedTuple):
    """A file that we cannot or may not search."""

    reason: str


class FileText:
    """One version of a file. Lines count from 1 and end at a line feed, as for git and grep."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self.name = name
        self._windows_left = _WINDOWS
        # Many scouts cite the same lines.
        self._traces: dict[tuple[int, int], Trace] = {}
        self._followed: dict[Trace, int | None] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self._text.removesuffix("\n").split("\n")

    @cached_property
    def hashed(self) -> HashedLines:
        """The same text, for making and following traces."""
        return HashedLines(self.content, self.name)

    def find(self, quote: str, line: int) -> Match | None:
        """Find the quote on the cited line, by any reading of it. Failing that, give the nearest
        match of the strictest reading that has one."""
        cited = "".join(self.lines[line - 1 : line])
        if quote.isascii() and quote.strip() and quote.split() == cited.split():
            return Match(line, line)  # Most quotes are their line, word for word.
        # Making all the readings is slow, and pointless for a line that has none of their words.
        words = re.findall(r"(?a)\w+", cited)
        if not words or not cited.isascii() or any(word in quote for word in words):
            for reading in readings(quote, line, self.name):
                if match := self._first_match(reading, [line]):
                    return match
            if match := self._find_wrapped(quote, line, anywhere=False):
                return match
        for reading in readings(quote, line, self.name):
            if reading.added and len(reading.pieces[0].replace(" ", "")) < LEAST_LEFT:
                continue
            if match := self._first_match(reading, self._likely_lines(reading, line)):
                return match
        return self._find_wrapped(quote, line, anywhere=True)

    def why_inconclusive(self, quote: str) -> str | None:
        """Why `find` may miss this quote even if it is there. None if a miss can be trusted."""
        if is_too_short(quote):
            return "the quote is too short to look for"
        has_lost_characters = not quote.isascii() and "\ufffd" in self._text
        if has_lost_characters and all(w in self._text for w in re.findall(r"(?a)\w+", quote)):
            return "the file is not UTF-8, so some of its characters cannot be read"
        return None

    def trace(self, match: Match) -> Trace:
        lines = match.line, match.last_line
        if lines not in self._traces:
            self._traces[lines] = following.make_trace(self.hashed, *lines)
        return self._traces[lines]

    def follow(self, trace: Trace) -> int | None:
        """The line on which the traced lines start in this version, if they are unchanged."""
        if trace not in self._followed:
            self._followed[trace] = following.follow(self.hashed, trace)
        return self._followed[trace]

    def last_line_as_traced(self, trace: Trace) -> int | None:
        """The last of the traced lines, if they and their neighbours are just where they were."""
        lines = self.hashed
        first = lines.position(trace.line)
        if not lines.has(first, trace.first_line) or lines.numbers[first] != trace.line:
            return None
        if not all(lines.has(first + n.gap, n.sum) for n in trace.neighbours):
            return None
        return lines.numbers[first : first + trace.height][-1]

    def _find_wrapped(self, quote: str, line: int, *, anywhere: bool) -> Match | None:
        """A quote of a statement or a comment that the file spreads over several lines."""
        for reading in readings(quote, line, self.name):
            if reading.added or len(reading.pieces) > 1:
                continue
            prose = re.sub(_FIRST_MARK, "", reading.pieces[0])
            for text, is_prose in self._without_wrapping:
                pieces = (prose,) if is_prose else reading.pieces
                wrapped = reading._replace(pieces=pieces, breaks=max(reading.breaks, 1))
                lines = text._likely_lines(wrapped, line) if anywhere else [line]
                if match := text._first_match(wrapped, lines):
                    return match
        return None

    @cached_property
    def _without_wrapping(self) -> list[tuple["FileText", bool]]:
        """Variants of this text on the same lines, each with whether it is prose. The code comes
        without trailing commas, comments or both. The comments come alone, without their marks, so
        that one is never taken for a part of the code beside it."""
        mark = re.compile(rb"^(?:%b)[!:]?" % syntax_of(self.name).mark)
        code_lines, prose_lines = [], []
        for line in range(1, len(self.lines) + 1):
            code, comment = self.hashed.code_and_comment(line)
            code_lines.append(code)
            barrier = b"\0" if code else b""  # No sentence runs on across code.
            prose_lines.append(barrier + mark.sub(b" ", comment))
        code = b"\n".join(code_lines)
        texts = (re.sub(_LAST_COMMA, b"", self.content), code, re.sub(_LAST_COMMA, b"", code))
        variants = []
        for text in dict.fromkeys(texts):
            if text != self.content:
                variants.append((FileText(text, self.name), False))
        return [*variants, (FileText(b"\n".join(prose_lines), self.name), True)]

    def _first_match(self, reading: Reading, lines: list[int]) -> Match | None:
        matches = []
        for line in lines:
            if last := self._last_line(reading, line):
                if not reading.added:
                    return Match(line, last)
                matches.append(Match(line, last, reading.added))
        return self._first_with_own_comment(reading, matches) if matches else None

    def _first_with_own_comment(self, reading: Reading, matches: list[Match]) -> Match | None:
        """A comment is the model's own only after code that ends its line, and only if it is no
        misquote of a comment that the file has there."""
        from rapidfuzz.fuzz import ratio

        first = None
        for match in matches:
            comment = self._comment_after(reading, match.last_line)
            if comment and ratio(comment, reading.added[-1]) >= _MISQUOTED:
                return None
            if comment is not None:
                first = first or match
        return first

    def _comment_after(self, reading: Reading, line: int) -> str | None:
        """What follows a reading on its last line: nothing, a comment, or code (None)."""
        text, ending = self.lines[line - 1], reading.pieces[-1].rstrip()
        marks = re.finditer(syntax_of(self.name).mark.decode(), text)
        for end in (len(text), *(mark.start() for mark in islice(marks, 10))):
            code = as_piece(text[:end]).rstrip()
            if code.strip() and (code.endswith(ending) or ending.endswith(code)):
                return text[end:]
        return None

    def _likely_lines(self, reading: Reading, near: int) -> list[int]:
        """The lines on which a reading may start, the nearest first."""
        first = reading.pieces[0]
        is_rough = self._windows_left > 0 and first.isascii() and first.isprintable()
        lines = self._rough.lines_of(_visible(first)) if is_rough else self._whole.lines_of(first)
        return sorted(lines, key=lambda line: abs(line - near))

    def _last_line(self, reading: Reading, line: int) -> int | None:
        if self._windows_left <= 0 or reading.reach:
            return self._whole.last_line(reading, line)
        self._windows_left -= 1
        # The window is this line and enough of those below it to contain the reading.
        end, wanted = line, sum(map(len, reading.pieces))
        while wanted > 0 and end < len(self.lines):
            wanted -= len("".join(self.lines[end].split()))
            end += 1
        window = "\n".join(self.lines[line - 1 : end])
        self._windows_left -= len(window) // 1000
        last = _Passage.of_words(window).last_line(reading, 1)
        return last and last + line - 1

    @cached_property
    def _text(self) -> str:
        return self.content.decode("utf-8-sig", "replace")

    @cached_property
    def _whole(self) -> "_Passage":
        return _Passage.of_words(self._text)

    @cached_property
    def _rough(self) -> "_Passage":
        return _Passage(_visible(plain(self._text)).split("\n"))


def decode(content: bytes | None, name: str = "") -> FileText | Unreadable:
    """A file's text. A missing file (None) counts as empty, and the name tells the language."""
    content = content or b""
    if len(content) > files.MAX_BYTES:
        return Unreadable(f"the file is larger than {files.SIZE_LIMIT}")
    if content.count(b"\n") > files.MAX_LINES:
        return Unreadable(f"the file is longer than the limit of {files.MAX_LINES:,} lines")
    if b"\0" in content:
        return Unreadable("the file is binary or UTF-16")
    return FileText(content, name)


class _Passage:
    """Lines in one string, so that `str.find` does the search, also across their ends."""

    def __init__(self, lines: list[str]) -> None:
        self._text = "".join(lines) + " "
        self._ends = [0, *accumulate(map(len, lines))]  # Line N ends at `_ends[N]`.

    @classmethod
    def of_words(cls, text: str) -> "_Passage":
        """In the form of a reading's pieces: one space before each word and sign."""
        return cls([" ".join(["", *line.split()]) for line in spaced(text).split("\n")])

    def lines_of(self, piece: str) -> Iterator[int]:
        """The lines on which this piece starts."""
        offset = 0
        while (offset := self._text.find(piece, offset)) >= 0:
            line = self._line_at(offset)
            yield line
            offset = self._ends[line]

    def last_line(self, reading: Reading, line: int) -> int | None:
        """The line on which the reading ends, if it starts on this one."""
        if line >= len(self._ends):
            return None
        start = self._find(reading.pieces[0], self._ends[line - 1], line)
        if start < 0 or (reading.starts_line and start > self._ends[line - 1] + 1):
            return None
        end = start + len(reading.pieces[0].rstrip())
        for piece in reading.pieces[1:]:
            offset = self._find(piece, end, self._line_at(end - 1) + reading.reach)
            if offset < 0:
                return None
            end = offset + len(piece.rstrip())
        last = self._line_at(end - 1)
        return last if last - line >= reading.breaks else None

    def _find(self, piece: str, offset: int, last_line: int) -> int:
        """Where a piece starts, from an offset to the end of a line; else -1."""
        limit = self._ends[min(last_line, len(self._ends) - 1)]
        return self._text.find(piece, offset, limit + len(piece) - 1)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._ends, offset)


def _visible(text: str) -> str:
    """Only the line feeds and the visible ASCII characters."""
    return text.encode("ascii", "ignore").translate(None, _INVISIBLE).decode()
