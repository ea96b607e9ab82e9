"""A place's trace, which finds its lines again with no need of the old text.

It has a part for the first line and, for a range, one for the last and a checksum of the whole. A
line's part is `TOKEN.WINDOW`. The number of its token finds it while its definition is unchanged,
however that is wrapped. The window finds it afterwards: it is a checksum of the line and of as
many neighbours as it takes to be the only one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from scout_lifecycle.anchors.model import Anchor, Place
from scout_lifecycle.anchors.windows import Windows, lines_with_text
from scout_lifecycle.definitions import Definition, Outline
from scout_lifecycle.definitions.checksums import digest

_CHECKSUM_LENGTH = 4
_MOST_NEIGHBOURS = 9
_MOST_BLANKS = 9
# A shorter line, such as `return None`, may well be deleted here and written anew there.
FEWEST_TELLING_BYTES = 20

_END = re.compile(r"([0-9]{1,9})?\.(?:([0-9])([0-9])(\w+))?(?:\.([0-9]))?")


class End(NamedTuple):
    """What finds the first or the last line of a place."""

    token: int | None = None  # None if the line has no code of a definition
    above: int = 0
    below: int = 0
    checksum: str = ""
    blanks: int = 0  # A blank line is found through the one with text that is this far inwards.

    def __str__(self) -> str:
        token = "" if self.token is None else self.token
        window = f"{self.above}{self.below}{self.checksum}" if self.checksum else ""
        blanks = f".{self.blanks}" if self.blanks else ""
        return f"{token}.{window}{blanks}"


class PlaceTrace(NamedTuple):
    first: End
    last: End | None = None
    whole: str = ""  # only for a range within one definition

    def __str__(self) -> str:
        return ",".join(str(part) for part in self if part)

    @classmethod
    def parse(cls, text: str) -> "PlaceTrace":
        """What is missing or damaged finds nothing."""
        first, last, whole, *_ = f"{text},,".split(",")
        return cls(_parse_end(first), _parse_end(last) if last else None, whole)

    @property
    def has_raw_text(self) -> bool:
        """A line with no token is traced by its text, comments and all."""
        return any(end and end.token is None for end in (self.first, self.last))

    def without_checksums(self) -> "PlaceTrace":
        last = self.last and self.last._replace(checksum="")
        return PlaceTrace(self.first._replace(checksum=""), last)

    def lines_with_text(self, place: Place) -> tuple[int, int]:
        """The first and the last line that this traces."""
        top = place.first + self.first.blanks
        if place.first == place.last:
            return top, top
        return top, max(place.last - (self.last or End()).blanks, 1)

    def has_range(self, definition: Definition | None, first: int, last: int) -> bool:
        """Whether these lines have the code that the range had."""
        return definition is not None and _range_checksum(definition, first, last) == self.whole


def host_of(anchors: Iterable[Anchor], file: str, line: int) -> Anchor | None:
    """The anchor within which a line is traced: the smallest that has it."""
    hosts = [anchor for anchor in anchors if anchor.file == file and line in anchor.lines]
    return min(hosts, key=lambda anchor: len(anchor.lines), default=None)


class Tracer:
    """Traces the lines of one file, each within its definition or else within the whole file."""

    def __init__(self, file: str, outline: Outline, *, with_windows: bool = True) -> None:
        self._file = file
        self._outline = outline
        self._with_windows = with_windows
        self._windows_in = cache(self._make_windows)

    def trace(self, place: Place, definitions: Mapping[Anchor, Definition | None]) -> PlaceTrace:
        def definition_at(line: int) -> Definition | None:
            host = host_of(definitions, self._file, line)
            return definitions[host] if host else None

        top = self._nearest_text(place.first, step=1)
        at_top = definition_at(top)
        first = self._end(top, at_top, is_last=False)._replace(blanks=top - place.first)
        if place.first == place.last:
            return PlaceTrace(first)
        bottom = self._nearest_text(place.last, step=-1)
        at_bottom = definition_at(bottom)
        last = self._end(bottom, at_bottom, is_last=True)._replace(blanks=place.last - bottom)
        if at_top and at_top is at_bottom:
            return PlaceTrace(first, last, _range_checksum(at_top, top, bottom))
        return PlaceTrace(first, last)

    def _nearest_text(self, line: int, step: int) -> int:
        lines = self._outline.lines
        for number in range(line, line + step * _MOST_BLANKS, step):
            if number in self._outline.numbers and lines[number - 1].strip():
                return number
        return line

    def _end(self, line: int, definition: Definition | None, *, is_last: bool) -> End:
        tokens = definition.tokens if definition else []
        on_line = [number for number, token in enumerate(tokens) if token.line == line]
        token = on_line[-1 if is_last else 0] if on_line else None
        if not self._with_windows:
            return End(token)
        return _window_of(line, self._windows_in(definition, token is not None), token)

    def find(self, end: End, definition: Definition | None) -> int | None:
        """The line that has this window around it, if there is exactly one."""
        if not end.checksum:
            return None
        windows = self._windows_in(definition, end.token is not None)
        starts = windows.find(end.checksum, end.above + 1 + end.below)
        return windows.numbers[starts[0] + end.above] if len(starts) == 1 else None

    def _make_windows(self, definition: Definition | None, is_of_code: bool) -> Windows:
        if definition and is_of_code:
            return Windows(_code_by_line(definition), _CHECKSUM_LENGTH)
        numbers = definition.lines if definition else self._outline.numbers
        return Windows(lines_with_text(self._file, self._outline, numbers), _CHECKSUM_LENGTH)


def _window_of(line: int, windows: Windows, token: int | None) -> End:
    if line not in windows.numbers:
        return End()
    at = windows.numbers.index(line)
    for neighbours in range(_MOST_NEIGHBOURS + 1):
        start = max(at - neighbours, 0)
        texts = windows.texts[start : at + neighbours + 1]
        is_telling = sum(map(len, texts)) >= FEWEST_TELLING_BYTES
        is_everything = len(texts) == len(windows.texts)
        if (is_telling or is_everything) and windows.is_unique(start, len(texts)):
            above, below = at - start, start + len(texts) - at - 1
            return End(token, above, below, windows.checksum(start, len(texts)))
    return End(token)


def _range_checksum(definition: Definition, first: int, last: int) -> str:
    lines = range(first, last + 1)
    texts = [token.text for token in definition.tokens if token.line in lines]
    return digest(texts, _CHECKSUM_LENGTH)


def _code_by_line(definition: Definition) -> dict[int, bytes]:
    texts = defaultdict(list)
    for token in definition.tokens:
        if token.line:
            texts[token.line].append(token.text)
    return {line: b" ".join(texts[line]) for line in sorted(texts)}


def _parse_end(text: str) -> End:
    match = _END.fullmatch(text)
    if not match:
        return End()
    token, above, below, checksum, blanks = match.groups("")
    number = int(token) if token else None
    return End(number, int(above or 0), int(below or 0), checksum, int(blanks or 0))
