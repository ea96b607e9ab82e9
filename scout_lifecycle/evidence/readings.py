"""The ways to read a quote, given what models do to the text that they copy."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from scout_lifecycle.anchors.syntax import syntax_of

LONGEST_QUOTE = 200  # A quote of this length was cut to fit the report, perhaps within a word.
_CUT_REACH = 40  # the most lines that one `...` may stand for
_LEAST_LEFT = 8  # characters beside a cut or a comment, since `if ... :` would match any file

_PUNCTUATION = [(mark, f" {mark} ") for mark in "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"]
_FENCED = r"(?s)```[\w+-]*\n(.*?)```|(`+)(.*?)\2"
# For example `42: `, `42 | `, `42→`, `42<tab>`, `L42: `, `line 42: `, `42-44: `, `pay.py:42: `
_NUMBER = r"(?im)^[ \t]*(?:lines? |L|[\w./\\-]+:)?(\d{1,8})(?:-L?\d+)?(?: ?[:|→│]|\t| +(?=[^\s:|]))"
_CUT = r"(?:(?:#|//) ?)?(?:\[\.\.\.\]|/\* ?\.\.\. ?\*/|\.\.\.|…)"
_JOINERS = ("\\n", "; ", " / ", " | ", "⏎", "↵")
_END_COMMENT = r"\s+(#+|//+|/\*+|--|<!--|<-+|←|⟵)(?=\s*\w)"
_ESCAPE = r"""(?:\\u[0-9a-fA-F]{4})+|\\[\\"'/`nrt]"""
_PLAIN_SIGNS = {
    **dict.fromkeys(map(ord, "‘’‚‛′"), "'"),  # noqa: RUF001
    **dict.fromkeys(map(ord, "“”„‟″"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"), ""),
}


class Reading(NamedTuple):
    """One way to read a quote: pieces of `spaced` text that must stand in a file in this order."""

    pieces: tuple[str, ...]
    reach: int = 0  # how many lines below the end of one piece the next may start
    breaks: int = 0  # the least number of line breaks that the match must span
    starts_line: bool = False
    added: tuple[str, ...] = ()  # the comments that this reading takes for the model's own

    @property
    def is_telling(self) -> bool:
        """Whether enough is left beside a comment to look for it away from the cited line."""
        return not self.added or len(self.pieces[0].replace(" ", "")) >= _LEAST_LEFT


def readings(quote: str, line: int, name: str) -> Iterator[Reading]:
    """The ways to read a quote, from the strictest to the loosest. They are made one by one, since
    the first nearly always fits."""
    open_end = len(quote) >= LONGEST_QUOTE
    for text, starts_line in _without_framing(quote.strip(), line):
        if (piece := as_piece(text, open_end=open_end)).strip():
            yield Reading((piece,), starts_line=starts_line)
    for text, starts_line in _without_framing(quote.strip(), line):
        for code, added in _without_comments(text, name):
            for spelling in dict.fromkeys(_spellings(code)):
                for reading in _shapes(spelling, open_end and not added, is_new=spelling != text):
                    yield reading._replace(starts_line=starts_line, added=added)


def is_too_short(quote: str) -> bool:
    return not quote.strip() or bool(re.search(_CUT, quote) and not _cut_pieces(quote))


def _shapes(text: str, open_end: bool, *, is_new: bool) -> Iterator[Reading]:
    """Read the text whole (if that is new), as several joined lines, and as a quote with cuts."""
    if not as_piece(text).strip():
        return
    if is_new:
        yield Reading((as_piece(text, open_end=open_end),))
    for joiner in _JOINERS:
        parts = [part for part in text.split(joiner) if part.strip()]
        if len(parts) > 1:
            yield Reading((as_piece(" ".join(parts), open_end=open_end),), breaks=len(parts) - 1)
    if pieces := _cut_pieces(text, open_end):
        yield Reading(pieces)
        if len(pieces) > 1:
            yield Reading(pieces, _CUT_REACH)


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
    in_ascii = re.sub(r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text)
    yield in_ascii
    yield re.sub(r"(?<=\\u)[0-9a-f]{4}", lambda digits: digits[0].upper(), in_ascii)
    yield text.encode("ascii", "backslashreplace").decode()
    yield json.dumps(text)[1:-1]
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    yield escaped
    if "\n" in text:  # A notebook keeps each line of a cell as a string of its own.
        yield escaped.replace("\\n", '\\n", "')


def _unescaped(escape: re.Match[str]) -> str:
    letter = escape[0][1]
    return str(json.loads(f'"{escape[0]}"')) if letter in "unrt" else letter


def _without_comments(text: str, name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The text as it is, then without each comment that may end it, then without all of them."""
    yield text, ()
    native_marks = syntax_of(name).mark.decode()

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
    """The pieces around each `...`. There are none if it has no cut, or leaves too little."""
    if "..." not in text and "…" not in text:
        return ()
    parts = re.split(_CUT, text)
    left = "".join("".join(parts).split())
    if len(left) < _LEAST_LEFT:
        return ()
    pieces = []
    for number, part in enumerate(parts, 1):
        if as_piece(part).strip():
            is_cut_off = number < len(parts) or open_end
            pieces.append(as_piece(part, open_start=number > 1, open_end=is_cut_off))
    return tuple(pieces)


# The form in which text is compared


def as_piece(text: str, *, open_start: bool = False, open_end: bool = False) -> str:
    """The text in the form that is searched for. A space at each end that is not open makes it
    match whole words only, so `key = 1` is not in `monkey = 10`."""
    words = " ".join(spaced(text).split())
    return ("" if open_start else " ") + words + ("" if open_end else " ")


def spaced(text: str) -> str:
    """The text with room around every sign, so that splitting it gives the same words whatever
    its layout."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_SIGNS)
    for mark, with_room in _PUNCTUATION:
        if mark in text:
            text = text.replace(mark, with_room)
    # Some scripts put no space between words, so each of their characters counts as one.
    return text if text.isascii() else re.sub(r"[^\0-\x7f]", r" \g<0> ", text)
