"""The parts of a large file that must be parsed to understand one line.

Parsing takes about 10 ms for every 1,000 lines, and a scout rests on few of them. So a file is cut
into sections at the blank lines before its top-level definitions, and a section into pieces at
those before its members. A wrong cut shows as a syntax error, or as a definition that reaches
beyond its piece. The next wider excerpt is then used.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from scout_lifecycle.definitions.languages import CutRules

_SMALLEST_SECTION_TO_CUT = 6_000  # bytes


class ByteSpan(NamedTuple):
    start: int
    end: int


class Cuts:
    def __init__(self, content: bytes, layout: CutRules) -> None:
        self.layout = layout
        self._content = content
        self._before_name = re.compile(layout.before_name)
        self._fences = [_fenced(content, *pair) for pair in layout.fences]
        starts = self._line_starts(rb"\n\n(?=%b)" % layout.top_start, 0, len(content))
        self._sections = [0, *starts, len(content)]
        self._pieces = cache(self._cut_section)

    def section(self, offset: int) -> ByteSpan:
        return _span_around(self._sections, offset)

    def excerpts(self, offset: int) -> Iterator[tuple[tuple[ByteSpan, ...], ByteSpan]]:
        """The piece and then the section that has this byte, each after all that it needs."""
        section = self.section(offset)
        cuts = self._pieces(section)
        if len(cuts) > 2:
            piece = _span_around(cuts, offset)
            # The first piece has the container's header, and the last one closes it.
            spans = {ByteSpan(*cuts[:2]), piece, ByteSpan(*cuts[-2:])}
            yield tuple(sorted(spans)), piece
        yield (section,), section

    def may_declare(self, name: str, offset: int) -> bool:
        """Whether the last word of a dotted name, found at this byte, may be its declaration."""
        line_start = self._content.rfind(b"\n", 0, offset) + 1
        if not self._before_name.fullmatch(self._content, line_start, offset):
            return False
        outermost, dot, _ = name.partition(".")
        start = self.section(offset).start
        return not dot or self._content.find(outermost.encode(), start, offset) >= 0

    def is_fenced(self, offset: int) -> bool:
        """Whether this byte lies in a comment or a string of many lines."""
        return any(bisect_left(edges, offset) % 2 for edges in self._fences)

    def _cut_section(self, section: ByteSpan) -> list[int]:
        if section.end - section.start < _SMALLEST_SECTION_TO_CUT:
            return list(section)
        for indent in (b"  ", b"    ", b"\t"):
            pattern = rb"\n\n(?=%b(?:%b))" % (indent, self.layout.member_start)
            if starts := self._line_starts(pattern, *section):
                # Past a line at the margin, the members may belong to another container.
                at_margin = self._line_starts(rb"\n(?=[^\s#/])", starts[0], section.end)
                end = min(at_margin, default=section.end)
                return [section.start, *starts[: bisect_left(starts, end)], section.end]
        return list(section)

    def _line_starts(self, pattern: bytes, start: int, end: int) -> list[int]:
        matches = re.compile(pattern).finditer(self._content, start, end)
        return [match.end() for match in matches if not self.is_fenced(match.end())]


def _fenced(content: bytes, opener: bytes, closer: bytes) -> list[int]:
    """The offsets at which a fence opens and closes, in turn."""
    edges: list[int] = []
    start = content.find(opener)
    while start >= 0:
        inside = start + len(opener)
        if content[start - 1 : inside + 1] in (b"'%b'" % opener, b'"%b"' % opener):
            start = content.find(opener, inside)  # It is only quoted.
            continue
        end = content.find(closer, inside)
        if end < 0:
            # A quotation mark is left over, so there is no telling which of them open a string.
            return [0] if opener == closer else edges
        edges += [start, end]
        start = content.find(opener, end + len(closer))
    return edges


def _span_around(cuts: list[int], offset: int) -> ByteSpan:
    after = min(bisect_right(cuts, offset), len(cuts) - 1)
    return ByteSpan(cuts[after - 1], cuts[after])
