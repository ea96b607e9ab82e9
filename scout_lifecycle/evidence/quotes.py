"""Find a quote in a file, allowing for what models and files do to text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from scout_lifecycle.anchors.code import why_not_text
from scout_lifecycle.anchors.syntax import syntax_of
from scout_lifecycle.evidence import following
from scout_lifecycle.evidence.lines import HashedLines
from scout_lifecycle.evidence.readings import Reading, as_piece, is_too_short, readings, spaced
from scout_lifecycle.evidence.traces import Trace

_MISQUOTED = 60  # the likeness, out of 100, from which one comment is a changed copy of another
_WIDTH = 200  # the most characters of a line that we show
_FIRST_MARK = r"^(?: [#/*;%!-])+(?= \w)"
_LAST_COMMA = r",(?=[ \t\r]*\n\s*[)\]}])"


class Match(NamedTuple):
    line: int
    last_line: int
    added: tuple[str, ...] = ()  # the comments of the model's own, as they stand in the quote


def decode(content: bytes | None, name: str = "") -> "FileText":
    """The name tells the language. A file that is missing (None), binary or huge is empty."""
    return FileText(b"" if content is None or why_not_text(content) else content, name)


class FileText:
    """One version of a file. Lines count from 1 and end at a line feed, as for git and grep."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self.name = name
        # Many scouts cite the same lines.
        self.trace = cache(self._trace)
        self.follow = cache(self._follow)

    @cached_property
    def lines(self) -> list[str]:
        return self._text.removesuffix("\n").split("\n")

    @cached_property
    def hashed(self) -> HashedLines:
        """The same text, for making and following traces."""
        return HashedLines(self.content, self.name)

    def shown(self, line: int) -> str:
        return "".join(self.lines[line - 1 : line]).rstrip()[:_WIDTH]

    def find(self, quote: str, line: int) -> Match | None:
        """Find the quote on the cited line, by any reading of it. Failing that, give the nearest
        match of the strictest reading that has one."""
        cited = "".join(self.lines[line - 1 : line])
        if _is_word_for_word(quote, cited):
            return Match(line, line)
        if _may_start_on(quote, cited):
            for passage, reading in self._attempts(quote, line):
                if match := self._first_match(passage, reading, [line]):
                    return match
        for passage, reading in self._attempts(quote, line):
            starts = passage.lines_of(reading.pieces[0]) if reading.is_telling else ()
            nearest_first = sorted(starts, key=lambda start: abs(start - line))
            if match := self._first_match(passage, reading, nearest_first):
                return match
        return None

    def why_inconclusive(self, quote: str) -> str | None:
        """Why `find` may miss this quote even if it is there. None if a miss can be trusted."""
        if is_too_short(quote):
            return "the quote is too short to look for"
        has_lost_characters = not quote.isascii() and "\ufffd" in self._text
        if has_lost_characters and all(w in self._text for w in re.findall(r"(?a)\w+", quote)):
            return "the file is not UTF-8, so some of its characters cannot be read"
        return None

    def _trace(self, match: Match) -> Trace:
        return following.make_trace(self.hashed, match.line, match.last_line)

    def _follow(self, trace: Trace) -> int | None:
        return following.follow(self.hashed, trace)

    def _attempts(self, quote: str, line: int) -> Iterator[tuple["_Passage", Reading]]:
        """Each reading in the text as it is. Then those that may be of a statement or a comment
        which the file spreads over several lines."""
        whole = []
        for reading in readings(quote, line, self.name):
            yield self._passage, reading
            if not reading.added and len(reading.pieces) == 1:
                whole.append(reading._replace(breaks=max(reading.breaks, 1)))
        for reading in whole:
            *codes, prose = self._unwrapped
            for code in codes:
                yield code, reading
            yield prose, reading._replace(pieces=(re.sub(_FIRST_MARK, "", reading.pieces[0]),))

    @cached_property
    def _unwrapped(self) -> list["_Passage"]:
        """The code without last commas, comments or both. And last the comments alone, without
        their marks, so that one is never taken for a part of the code beside it."""
        mark = re.compile(rb"^(?:%b)[!:]?" % syntax_of(self.name).mark)
        code_lines, prose_lines = [], []
        for line in range(1, len(self.lines) + 1):
            code, comment = self.hashed.code_and_comment(line)
            code_lines.append(code)
            barrier = b"\0" if code else b""  # No sentence runs on across code.
            prose_lines.append(barrier + mark.sub(b" ", comment))
        bare = b"\n".join(code_lines).decode(errors="replace")
        prose = b"\n".join(prose_lines).decode(errors="replace")
        texts = re.sub(_LAST_COMMA, "", self._text), bare, re.sub(_LAST_COMMA, "", bare), prose
        return list(map(_Passage, texts))

    def _first_match(self, passage: "_Passage", reading: Reading, lines: list[int]) -> Match | None:
        """A comment is the model's own only after code that ends its line, and only if it is no
        misquote of a comment that the file has there."""
        first = None
        for line in lines:
            last = passage.last_line(reading, line)
            if last is None:
                continue
            if not reading.added:
                return Match(line, last)
            comment = self._comment_after(reading, last)
            if comment and _is_misquoted(comment, reading.added[-1]):
                return None
            if comment is not None:
                first = first or Match(line, last, reading.added)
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

    @cached_property
    def _text(self) -> str:
        return self.content.decode("utf-8-sig", "replace")

    @cached_property
    def _passage(self) -> "_Passage":
        return _Passage(self._text)


def _is_word_for_word(quote: str, line: str) -> bool:
    """Most quotes are a line or a part of it, so the rest of the file need not be looked at."""
    if quote.isascii() and quote.split() == line.split():
        return bool(quote.strip())
    piece = as_piece(quote)
    return bool(piece.strip()) and piece in as_piece(line)


def _may_start_on(quote: str, line: str) -> bool:
    """Making all the readings is slow, and pointless for a line that has none of their words."""
    words = re.findall(r"(?a)\w+", line)
    return not words or not line.isascii() or any(word in quote for word in words)


def _is_misquoted(comment: str, quoted: str) -> bool:
    from rapidfuzz.fuzz import ratio

    return ratio(comment, quoted) >= _MISQUOTED


class _Passage:
    """A text in the form of a reading's pieces, with one space before each word and sign. It is one
    string, so that `str.find` does the search, also across the ends of lines."""

    def __init__(self, text: str) -> None:
        lines = [" ".join(["", *line.split()]) for line in spaced(text).split("\n")]
        self._text = "".join(lines) + " "
        self._ends = [0, *accumulate(map(len, lines))]  # Line N ends at `_ends[N]`.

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
