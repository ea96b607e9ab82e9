"""The ways to read a quote, given how models write them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

CUT_REACH = 40  # the most lines that one `...` may stand for
_LEAST_BESIDE_CUTS = 8  # characters; `if ... :` would match nearly any file
_LONGEST = 200  # a quote of this length was cut to fit the report, perhaps within a word

_PUNCTUATION = [(mark, f" {mark} ") for mark in "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"]
_FENCED = r"(?s)```[\w+-]*\n(.*?)```|(`+)(.*?)\2"
# `42: `, `42 | `, `42→`, `42<tab>`, `L42: `, `line 42: `, `42-44: `, `pay.py:42: `
_NUMBER = r"(?im)^[ \t]*(?:lines? |L|[\w./\\-]+:)?(\d{1,8})(?:-L?\d+)?(?: ?[:|→│]|\t| +(?=[^\s:|]))"
_CUT = r"(?:(?:#|//) ?)?(?:\[\.\.\.\]|/\* ?\.\.\. ?\*/|\.\.\.|…)"
_JOINERS = ("\\n", "; ", " / ", " | ", "⏎", "↵")


class Reading(NamedTuple):
    """Pieces of `spaced` text that must stand in a file in this order."""

    pieces: tuple[str, ...]
    reach: int = 0  # how many lines below the end of one piece the next may start
    breaks: int = 0  # the least number of line breaks that the match must span
    starts_line: bool = False


def spaced(text: str) -> str:
    """The text with room around every sign, so that splitting it gives the same words whatever
    its layout."""
    for mark, with_room in _PUNCTUATION:
        if mark in text:
            text = text.replace(mark, with_room)
    # Some scripts put no space between words, so each of their characters counts as one.
    return text if text.isascii() else re.sub(r"[^\0-\x7f]", r" \g<0> ", text)


def readings(quote: str, line: int) -> Iterator[Reading]:
    """From the strictest to the loosest. Made one by one, since the first nearly always fits."""
    open_end = len(quote) >= _LONGEST
    for text, starts_line in _unwrapped(quote.strip(), line):
        if text.strip():
            yield Reading((_piece(text, open_end=open_end),), starts_line=starts_line)
    for text, starts_line in _unwrapped(quote.strip(), line):
        for joiner in _JOINERS:
            parts = [part for part in text.split(joiner) if part.strip()]
            if len(parts) > 1:
                whole = _piece(" ".join(parts), open_end=open_end)
                yield Reading((whole,), breaks=len(parts) - 1, starts_line=starts_line)
        if pieces := _cut_pieces(text, open_end):
            yield Reading(pieces, starts_line=starts_line)
            if len(pieces) > 1:
                yield Reading(pieces, CUT_REACH, starts_line=starts_line)


def is_vague(quote: str) -> bool:
    """Whether a quote is blank, or cut down to so little that its absence proves nothing."""
    return not quote.strip() or (re.search(_CUT, quote) is not None and not _cut_pieces(quote))


def _unwrapped(text: str, line: int) -> Iterator[tuple[str, bool]]:
    """The text as it is, then without each wrapping; and whether it must then start a line."""
    yield text, False
    if (bare := _without_backticks(text)) != text:
        yield bare, False
    if number := re.match(_NUMBER, bare):
        # Another number than the finding's may be code, like the key in `404: "Not found"`.
        yield _without_backticks(re.sub(_NUMBER, "", bare).strip()), int(number[1]) != line
    elif re.fullmatch(r'["“][^"]*\s[^"]*["”]', text):  # as one quotes in prose
        yield text[1:-1], False


def _without_backticks(text: str) -> str:
    fenced = re.fullmatch(_FENCED, text) if text.startswith("`") else None
    return (fenced[1] or fenced[3] or "").strip() if fenced else text


def _cut_pieces(text: str, open_end: bool = False) -> tuple[str, ...]:
    parts = re.split(_CUT, text) if "..." in text or "…" in text else []
    if len(parts) < 2 or len("".join("".join(parts).split())) < _LEAST_BESIDE_CUTS:
        return ()
    last = len(parts) - 1
    return tuple(
        _piece(part, open_start=number > 0, open_end=number < last or open_end)
        for number, part in enumerate(parts)
        if part.strip()
    )


def _piece(text: str, *, open_start: bool = False, open_end: bool = False) -> str:
    """A space at either end makes it match whole words: `key = 1` is not in `monkey = 10`."""
    words = " ".join(spaced(text).split())
    return ("" if open_start else " ") + words + ("" if open_end else " ")
