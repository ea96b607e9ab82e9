"""Find a quote in a file, allowing for what models and files do to text."""

import json
import re
import unicodedata
from binascii import crc32
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from scout_lifecycle.evidence.traces import HashedLines, comment_syntax, why_unreadable

_CUT_REACH = 40  # the most lines that one `...` may stand for
_LEAST_LEFT = 8  # characters beside a cut or a comment, since `if ... :` would match any file
_MISQUOTED = 60  # the likeness, out of 100, from which one comment is a changed copy of another
LONGEST_QUOTE = 200  # A quote of this length was cut to fit the report, perhaps within a word.
# Splitting a whole file into words is slow, so the first few searches split only the windows of it
# that a rough search points to.
_WINDOWS = 50

_PUNCTUATION = [(mark, f" {mark} ") for mark in "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"]
_FENCED = r"(?s)```[\w+-]*\n(.*?)```|(`+)(.*?)\2"
# For example `42: `, `42 | `, `42→`, `42<tab>`, `L42: `, `line 42: `, `42-44: `, `pay.py:42: `
_NUMBER = r"(?im)^[ \t]*(?:lines? |L|[\w./\\-]+:)?(\d{1,8})(?:-L?\d+)?(?: ?[:|→│]|\t| +(?=[^\s:|]))"
_CUT = r"(?:(?:#|//) ?)?(?:\[\.\.\.\]|/\* ?\.\.\. ?\*/|\.\.\.|…)"
_JOINERS = ("\\n", "; ", " / ", " | ", "⏎", "↵")
_END_COMMENT = r"\s+(#+|//+|/\*+|--|<!--|<-+|←|⟵)(?=\s*\w)"
_FIRST_MARK = r"^(?: [#/*;%!-])+(?= \w)"
_LAST_COMMA = rb",(?=[ \t\r]*\n\s*[)\]}])"
_ESCAPE = r"""(?:\\u[0-9a-fA-F]{4})+|\\[\\"'/`nrt]"""
_PLAIN_SIGNS = {
    **dict.fromkeys(map(ord, "‘’‚‛′"), "'"),  # noqa: RUF001
    **dict.fromkeys(map(ord, "“”„‟″"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"), ""),
}
_INVISIBLE = bytes(range(33)).replace(b"\n", b"")


class Match(NamedTuple):
    line: int
    last_line: int
    added: tuple[str, ...] = ()  # the comments of the model's own, as they stand in the quote


class Unreadable(NamedTuple):
    """A file that we cannot or may not search."""

    reason: str


class _Reading(NamedTuple):
    """One way to read a quote: pieces of `_spaced` text that must stand in a file in this order."""

    pieces: tuple[str, ...]
    reach: int = 0  # how many lines below the end of one piece the next may start
    breaks: int = 0  # the least number of line breaks that the match must span
    starts_line: bool = False
    added: tuple[str, ...] = ()  # the comments that this reading takes for the model's own


class FileText:
    """One version of a file. Lines count from 1 and end at a line feed, as for git and grep."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self._name = name
        self._windows_left = _WINDOWS
        self._traces: dict[tuple[int, int], str] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self._text.removesuffix("\n").split("\n")

    @cached_property
    def hashed(self) -> HashedLines:
        """The same text, for making and following traces."""
        return HashedLines(self.content, self._name)

    def find(self, quote: str, line: int) -> Match | None:
        """Find the quote on the cited line, by any reading of it. Failing that, give the nearest
        match of the strictest reading that has one."""
        cited = "".join(self.lines[line - 1 : line])
        if quote.isascii() and (whole := quote.split()) and whole == cited.split():
            return Match(line, line)  # Most quotes are their line, word for word.
        # Making all the readings is slow, and pointless for a line that has none of their words.
        words = re.findall(r"(?a)\w+", cited)
        may_be_cited = not (words and cited.isascii()) or any(word in quote for word in words)
        if may_be_cited:
            for reading in _readings(quote, line, self._name):
                if match := self._first_match(reading, [line]):
                    return match
            if match := self._find_wrapped(quote, line, anywhere=False):
                return match
        for reading in _readings(quote, line, self._name):
            if reading.added and len(reading.pieces[0].replace(" ", "")) < _LEAST_LEFT:
                continue
            if match := self._first_match(reading, self._likely_lines(reading, line)):
                return match
        return self._find_wrapped(quote, line, anywhere=True)

    def why_inconclusive(self, quote: str) -> str | None:
        """Why `find` may miss this quote even if it is there. None if a miss can be trusted."""
        if not quote.strip() or (re.search(_CUT, quote) and not _cut_pieces(quote)):
            return "the quote is too short to look for"
        has_lost_characters = not quote.isascii() and "\ufffd" in self._text
        if has_lost_characters and all(w in self._text for w in re.findall(r"(?a)\w+", quote)):
            return "the file is not UTF-8, so some of its characters cannot be read"
        return None

    def line_with(self, checksum: int) -> int | None:
        """The one line with this checksum, as records of version 1 made them."""
        lines = self._lines_by_checksum.get(checksum, ())
        return lines[0] if len(lines) == 1 else None

    def trace(self, match: Match) -> str:
        lines = match.line, match.last_line
        if lines not in self._traces:
            self._traces[lines] = self.hashed.trace(*lines)
        return self._traces[lines]

    def _find_wrapped(self, quote: str, line: int, *, anywhere: bool) -> Match | None:
        """A quote of a statement or a comment that the file spreads over several lines."""
        for reading in _readings(quote, line, self._name):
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
        parts = [self.hashed.parts(number) for number in range(1, len(self.lines) + 1)]
        code = b"\n".join(code for code, _ in parts)
        mark = re.compile(rb"^(?:%b)[!:]?" % comment_syntax(self._name)[0])
        prose = b"\n".join(b"\0" * bool(code) + mark.sub(b" ", comment) for code, comment in parts)
        texts = (re.sub(_LAST_COMMA, b"", self.content), code, re.sub(_LAST_COMMA, b"", code))
        variants = [FileText(t, self._name) for t in dict.fromkeys(texts) if t != self.content]
        return [*((variant, False) for variant in variants), (FileText(prose, self._name), True)]

    def _first_match(self, reading: _Reading, lines: list[int]) -> Match | None:
        added = reading.added
        matches = (Match(n, last, added) for n in lines if (last := self._last_line(reading, n)))
        if not added:
            return next(matches, None)

        from rapidfuzz.fuzz import ratio

        # A comment is the model's own only after code that ends its line, and only if it is no
        # misquote of a comment that the file has there.
        comments = {match: self._comment_after(reading, match.last_line) for match in matches}
        if any(text and ratio(text, added[-1]) >= _MISQUOTED for text in comments.values()):
            return None
        return next((match for match, comment in comments.items() if comment is not None), None)

    def _comment_after(self, reading: _Reading, line: int) -> str | None:
        """What follows a reading on its last line: nothing, a comment, or code (None)."""
        text, ending = self.lines[line - 1], reading.pieces[-1].rstrip()
        marks = re.finditer(comment_syntax(self._name)[0].decode(), text)
        for end in (len(text), *(mark.start() for mark in islice(marks, 10))):
            code = _piece(text[:end]).rstrip()
            if code.strip() and (code.endswith(ending) or ending.endswith(code)):
                return text[end:]
        return None

    def _likely_lines(self, reading: _Reading, near: int) -> list[int]:
        """The lines on which a reading may start, the nearest first."""
        first = reading.pieces[0]
        is_rough = self._windows_left > 0 and first.isascii() and first.isprintable()
        lines = self._rough.lines_of(_visible(first)) if is_rough else self._whole.lines_of(first)
        return sorted(lines, key=lambda line: abs(line - near))

    def _last_line(self, reading: _Reading, line: int) -> int | None:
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
    def _lines_by_checksum(self) -> dict[int, list[int]]:
        lines: dict[int, list[int]] = {}
        for number, line in enumerate(self.lines, 1):
            lines.setdefault(crc32(line.strip().encode()), []).append(number)
        return lines

    @cached_property
    def _whole(self) -> "_Passage":
        return _Passage.of_words(self._text)

    @cached_property
    def _rough(self) -> "_Passage":
        return _Passage(_visible(_plain(self._text)).split("\n"))


def decode(content: bytes | None, name: str = "") -> FileText | Unreadable:
    """A file's text. A missing file (None) counts as empty, and the name tells the language."""
    reason = why_unreadable(content or b"")
    return Unreadable(reason) if reason else FileText(content or b"", name)


class _Passage:
    """Lines in one string, so that `str.find` does the search, also across their ends."""

    def __init__(self, lines: list[str]) -> None:
        self._text = "".join(lines) + " "
        self._ends = [0, *accumulate(map(len, lines))]  # Line N ends at `_ends[N]`.

    @classmethod
    def of_words(cls, text: str) -> "_Passage":
        """In the form of a reading's pieces: one space before each word and sign."""
        return cls([" ".join(["", *line.split()]) for line in _spaced(text).split("\n")])

    def lines_of(self, piece: str) -> Iterator[int]:
        """The lines on which this piece starts."""
        offset = 0
        while (offset := self._text.find(piece, offset)) >= 0:
            line = self._line_at(offset)
            yield line
            offset = self._ends[line]

    def last_line(self, reading: _Reading, line: int) -> int | None:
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


# The ways to read a quote


def _readings(quote: str, line: int, name: str) -> Iterator[_Reading]:
    """The ways to read a quote, from the strictest to the loosest. They are made one by one, since
    the first nearly always fits."""
    open_end = len(quote) >= LONGEST_QUOTE
    for text, starts_line in _without_framing(quote.strip(), line):
        if (piece := _piece(text, open_end=open_end)).strip():
            yield _Reading((piece,), starts_line=starts_line)
    for text, starts_line in _without_framing(quote.strip(), line):
        for code, added in _without_comments(text, name):
            for spelling in dict.fromkeys(_spellings(code)):
                for reading in _shapes(spelling, open_end and not added, is_new=spelling != text):
                    yield reading._replace(starts_line=starts_line, added=added)


def _shapes(text: str, open_end: bool, *, is_new: bool) -> Iterator[_Reading]:
    """Read the text whole (if that is new), as several joined lines, and as a quote with cuts."""
    if not _piece(text).strip():
        return
    if is_new:
        yield _Reading((_piece(text, open_end=open_end),))
    for joiner in _JOINERS:
        parts = [part for part in text.split(joiner) if part.strip()]
        if len(parts) > 1:
            yield _Reading((_piece(" ".join(parts), open_end=open_end),), breaks=len(parts) - 1)
    if pieces := _cut_pieces(text, open_end):
        yield _Reading(pieces)
        if len(pieces) > 1:
            yield _Reading(pieces, _CUT_REACH)


def _spellings(text: str) -> Iterator[str]:
    """The text as it is, then with one level of escaping fewer, then with one more."""
    yield text
    if not re.search(r"""[&<>"'\\\n\t]|[^\0-\x7f]""", text):
        return

    import html  # Its table of entities takes 2 ms to load, and most quotes never get here.

    yield re.sub(r"&#?\w{1,30};", lambda entity: html.unescape(entity[0]), text)
    yield re.sub(_ESCAPE, _unescaped, text)
    yield text.replace("&", "&amp;")
    yield html.escape(text, quote=False)
    yield html.escape(text).replace("&#x27;", "'")
    yield html.escape(text).replace("&#x27;", "&#39;")
    yield text.replace("\n", "\\n").replace("\t", "\\t")
    yield text.replace("\\", "\\\\")
    yield text.replace("'", "\\'")
    yield (in_ascii := re.sub(r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text))
    yield re.sub(r"(?<=\\u)[0-9a-f]{4}", lambda digits: digits[0].upper(), in_ascii)
    yield text.encode("ascii", "backslashreplace").decode()
    yield json.dumps(text)[1:-1]
    yield (escaped := json.dumps(text, ensure_ascii=False)[1:-1])
    if "\n" in text:  # A notebook keeps each line of a cell as a string of its own.
        yield escaped.replace("\\n", '\\n", "')


def _unescaped(escape: re.Match[str]) -> str:
    letter = escape[0][1]
    return str(json.loads(f'"{escape[0]}"')) if letter in "unrt" else letter


def _without_comments(text: str, name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The text as it is, then without each comment that may end it, then without all of them."""
    yield text, ()
    native_marks = comment_syntax(name)[0].decode()

    def comments(line: str) -> Iterator[tuple[str, str]]:
        for mark in re.finditer(_END_COMMENT, line):
            comment = line[mark.start(1) :]
            # Another language's mark needs words after it, since `total // 2` is code in Python.
            is_prose = re.match(r"\W*[^\W\d]\w+,? +[^\W\d]", comment)
            if is_prose or re.match(native_marks, comment):
                yield line[: mark.start()], comment

    *above, last = text.split("\n")
    for code, comment in reversed(list(comments(last))):
        yield "\n".join([*above, code]), (comment,)
    parts = [next(comments(line), (line, "")) for line in (*above, last)]
    if any(comment for _, comment in parts[:-1]):
        codes, added = zip(*parts, strict=True)
        yield "\n".join(codes), tuple(filter(None, added))


def _without_framing(text: str, line: int) -> Iterator[tuple[str, bool]]:
    """The text as it is, then without the backticks, line numbers or quotation marks that a model
    may put around it. Each comes with whether it must start a line."""
    yield text, False
    if (bare := _without_backticks(text)) != text:
        yield bare, False
    if number := re.match(_NUMBER, bare):
        # A number other than the finding's line may be code, like the key in `404: "Not found"`.
        yield _without_backticks(re.sub(_NUMBER, "", bare).strip()), int(number[1]) != line
    elif re.fullmatch(r'["“][^"]*\s[^"]*["”]', text):  # Models also quote code as they would prose.
        yield text[1:-1], False


def _without_backticks(text: str) -> str:
    fenced = re.fullmatch(_FENCED, text) if text.startswith("`") else None
    return (fenced[1] or fenced[3] or "").strip() if fenced else text


def _cut_pieces(text: str, open_end: bool = False) -> tuple[str, ...]:
    parts = re.split(_CUT, text) if "..." in text or "…" in text else []
    if len(parts) < 2 or len("".join("".join(parts).split())) < _LEAST_LEFT:
        return ()
    last = len(parts) - 1
    return tuple(
        _piece(part, open_start=number > 0, open_end=number < last or open_end)
        for number, part in enumerate(parts)
        if _piece(part).strip()
    )


# The form in which text is compared


def _piece(text: str, *, open_start: bool = False, open_end: bool = False) -> str:
    """The text in the form that is searched for. A space at each end that is not open makes it
    match whole words only, so `key = 1` is not in `monkey = 10`."""
    words = " ".join(_spaced(text).split())
    return ("" if open_start else " ") + words + ("" if open_end else " ")


def _spaced(text: str) -> str:
    """The text with room around every sign, so that splitting it gives the same words whatever
    its layout."""
    text = _plain(text)
    for mark, with_room in _PUNCTUATION:
        if mark in text:
            text = text.replace(mark, with_room)
    # Some scripts put no space between words, so each of their characters counts as one.
    return text if text.isascii() else re.sub(r"[^\0-\x7f]", r" \g<0> ", text)


def _plain(text: str) -> str:
    """With the signs that look alike made the same, and accents in one form."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAIN_SIGNS)


def _visible(text: str) -> str:
    """Only the line feeds and the visible ASCII characters."""
    return text.encode("ascii", "ignore").translate(None, _INVISIBLE).decode()
