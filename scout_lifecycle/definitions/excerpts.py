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
from itertools import pairwise
from typing import NamedTuple

from scout_lifecycle.definitions.languages import Layout

_SMALLEST_SECTION_TO_CUT = 6_000  # bytes
_AFTER_NAME = re.compile(r"(?<!impl)<.*| (?:extends|implements) .*| (?:struct|interface) *$")


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end


class Excerpt(NamedTuple):
    spans: tuple[Span, ...]  # the bytes to parse
    whole: Span  # what lies in here is parsed with nothing left out


class Head(NamedTuple):
    """A line that seems to declare something outside a function."""

    outer: str  # the word of the head at the margin that it stands under
    word: str
    span: Span  # up to the next head that is as far out


class Cuts:
    def __init__(self, content: bytes, layout: Layout) -> None:
        self._content = content
        self._layout = layout
        self._before_name = re.compile(layout.before_name)
        self._fences = [_fenced(content, *pair) for pair in layout.fences]
        self._sections = [0, *self._line_starts(rb"\n\n(?=%b)" % layout.top_start), len(content)]
        self._pieces: dict[Span, list[int]] = {}

    def excerpts(self, offset: int) -> Iterator[Excerpt]:
        """The piece and then the section that has this byte."""
        section = _span_around(self._sections, offset)
        if section not in self._pieces:
            self._pieces[section] = [section.start, *self._member_starts(section), section.end]
        cuts = self._pieces[section]
        if len(cuts) > 2:
            piece = _span_around(cuts, offset)
            # The first piece has the container's header, and the last one closes it.
            spans = {Span(*cuts[:2]), piece, Span(*cuts[-2:])}
            yield Excerpt(tuple(sorted(spans)), piece)
        yield Excerpt((section,), section)

    def may_declare(self, name: str, offset: int) -> bool:
        """Whether the last word of a dotted name, found at this byte, may be its declaration."""
        before = self._content[self._line_start(offset) : offset]
        if not self._before_name.fullmatch(before):
            return False
        outermost, dot, _ = name.partition(".")
        section = _span_around(self._sections, offset)
        return not dot or self._content.find(outermost.encode(), section.start, offset) >= 0

    def new_heads(self, old: "Cuts") -> list[Head]:
        """Those that an earlier version lacks, but none that stands under another of them."""
        sections, old_sections = self._sections_by_text(), old._sections_by_text()
        known = {("", "")}
        for text in old_sections.keys() - sections.keys():
            known.update((head.outer, head.word) for head in old._heads(old_sections[text]))
        new = []
        for text, section in sections.items():
            if text in old_sections:
                continue
            for head in self._heads(section):
                is_outer_known = ("", head.outer) in known
                if is_outer_known and (head.outer, head.word) not in known:
                    new.append(head)
        return new

    def _sections_by_text(self) -> dict[bytes, Span]:
        return {self._content[a:b]: Span(a, b) for a, b in pairwise(self._sections)}

    def _heads(self, section: Span) -> Iterator[Head]:
        text = b"\n" + self._content[section.start : section.end]
        lines = {}
        for match in re.finditer(rb"\n(?! {5})(%b)" % self._layout.head, text):
            start = section.start + match.start()
            if not self._is_fenced(start):
                lines[start] = match[1].decode()
        starts = list(lines)
        function_start = re.compile(self._layout.function_start)
        at_margin = [start for start in starts if not lines[start][0].isspace()]
        for top, bottom in pairwise(sorted({*section, *at_margin})):
            outer = _declared_word(lines.get(top, ""))
            if outer:
                yield Head("", outer, Span(top, bottom))
            if function_start.match(self._content, top):
                continue
            members = starts[bisect_right(starts, top) : bisect_left(starts, bottom)]
            for start, end in pairwise([*members, bottom]):
                yield Head(outer, _declared_word(lines[start]), Span(start, end))

    def _line_start(self, offset: int) -> int:
        return self._content.rfind(b"\n", 0, offset) + 1

    def _member_starts(self, section: Span) -> list[int]:
        if section.end - section.start < _SMALLEST_SECTION_TO_CUT:
            return []
        for indent in (b"  ", b"    ", b"\t"):
            pattern = rb"\n\n(?=%b(?:%b))" % (indent, self._layout.member_start)
            if starts := self._line_starts(pattern, *section):
                # Past a line at the margin, the members may belong to another container.
                at_margin = self._line_starts(rb"\n(?=[^\s#/])", starts[0], section.end)
                return starts[: bisect_left(starts, at_margin[0])] if at_margin else starts
        return []

    def _line_starts(self, pattern: bytes, start: int = 0, end: int | None = None) -> list[int]:
        """Where the pattern's matches end, unless that is in a comment or a string."""
        matches = re.compile(pattern).finditer(self._content, start, end or len(self._content))
        return [match.end() for match in matches if not self._is_fenced(match.end())]

    def _is_fenced(self, offset: int) -> bool:
        return any(bisect_left(edges, offset) % 2 for edges in self._fences)


@cache
def _declared_word(head: str) -> str:
    words = re.findall(r"[\w$]+", _AFTER_NAME.sub("", head))
    return words[-1] if words else ""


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


def _span_around(cuts: list[int], offset: int) -> Span:
    after = min(bisect_right(cuts, offset), len(cuts) - 1)
    return Span(cuts[after - 1], cuts[after])
