"""A file's lines, and syntax trees of as little of it as will do."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, count
from operator import add
from typing import TYPE_CHECKING

from scout_lifecycle.definitions.excerpts import ByteSpan, Cuts
from scout_lifecycle.definitions.languages import Language, load_grammar
from scout_lifecycle.definitions.names import last_word
from scout_lifecycle.definitions.tokens import is_comment

if TYPE_CHECKING:
    from tree_sitter import Node

_SMALLEST_FILE_TO_CUT = 20_000  # bytes
_BLANKED = bytes(byte if byte == ord("\n") else 0 for byte in range(256))


class Source:
    """Lines count from 1, and offsets are bytes from 0. With no language, there are no trees."""

    def __init__(self, content: bytes, language: Language | None) -> None:
        self.content = content
        self.language = language
        self._trees: dict[tuple[ByteSpan, ...], Node] = {}

    @cached_property
    def lines(self) -> list[bytes]:
        lines = self.content.split(b"\n")
        if not lines[-1]:
            lines.pop()
        return lines

    @property
    def numbers(self) -> range:
        return range(1, len(self.lines) + 1)

    @cached_property
    def cuts(self) -> Cuts | None:
        """None if the file is only parsed whole."""
        layout = self.language and self.language.layout
        if layout and len(self.content) >= _SMALLEST_FILE_TO_CUT:
            return Cuts(self.content, layout)
        return None

    def start_of(self, line: int) -> int:
        return self._line_starts[line - 1]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def offsets_of(self, word: str) -> Iterator[int]:
        """Where the word stands, also as the end of a longer one."""
        wanted = word.encode()
        offset = self.content.find(wanted) if word else -1
        while offset >= 0:
            end = offset + len(wanted)
            following = self.content[end : end + 1]
            if not following.isalnum() and following != b"_":
                yield offset
            offset = self.content.find(wanted, end)

    def whole_tree(self) -> "Node":
        return self._parse((ByteSpan(0, len(self.content)),))

    def trees_around(self, offset: int) -> Iterator[tuple["Node", ByteSpan]]:
        """Ever wider trees, each with the span of which it leaves nothing out."""
        for spans, whole in self.cuts.excerpts(offset) if self.cuts else ():
            tree = self._parse(spans)
            if not tree.has_error:
                yield tree, whole
        yield self.whole_tree(), ByteSpan(0, len(self.content))

    def code_lines(self, first: int, last: int) -> dict[int, bytes]:
        """These lines without comments and docstrings. Those that are then blank are left out."""
        last = min(last, len(self.lines))
        if first > last:
            return {}
        start, end = self.start_of(first), self.start_of(last + 1)
        text = bytearray(self.content[start:end])
        if text.isspace():
            return {}
        for comment in self._comments_in(start, min(end, len(self.content))):
            inside = slice(max(comment.start_byte - start, 0), comment.end_byte - start)
            text[inside] = text[inside].translate(_BLANKED)
        lines = bytes(text).replace(b"\0", b"").split(b"\n")
        return {number: line.rstrip() for number, line in enumerate(lines, first) if line.strip()}

    def is_garbled(self, name: str) -> bool:
        """Whether the name stands in code that cannot be parsed, which may well define it."""
        for offset in self.offsets_of(last_word(name)):
            tree, _ = next(self.trees_around(offset))
            node = tree.descendant_for_byte_range(offset, offset + 1)
            while node and not node.is_error:
                node = node.parent
            if node:
                return True
        return False

    def _comments_in(self, start: int, end: int) -> Iterator["Node"]:
        """Excerpt by excerpt, since one that has all these bytes may be the whole file."""
        while self.language and start < end:
            tree, whole = next(self.trees_around(start))
            stop = min(end, whole.end)
            pending = [tree]
            while pending:
                node = pending.pop()
                if node.end_byte <= start or node.start_byte >= stop:
                    continue
                if is_comment(node, self.language):
                    yield node
                else:
                    pending += node.named_children
            start = stop

    def _parse(self, spans: tuple[ByteSpan, ...]) -> "Node":
        from tree_sitter import Parser, Range

        assert self.language
        if spans not in self._trees:
            ranges = [
                Range(self._point(span.start), self._point(span.end), *span) for span in spans
            ]
            parser = Parser(load_grammar(self.language), included_ranges=ranges)
            self._trees[spans] = parser.parse(self.content).root_node
        return self._trees[spans]

    def _point(self, offset: int) -> tuple[int, int]:
        line = self.line_at(offset)
        return line - 1, offset - self.start_of(line)

    @cached_property
    def _line_starts(self) -> list[int]:
        text_above = accumulate(map(len, self.lines), initial=0)
        line_breaks_above = count()
        return list(map(add, text_above, line_breaks_above))
