"""A file's lines, and syntax trees of as little of it as will do."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from scout_lifecycle.definitions.excerpts import Cuts, Span
from scout_lifecycle.definitions.languages import Language
from scout_lifecycle.definitions.tokens import is_comment

if TYPE_CHECKING:
    from tree_sitter import Node

_SMALLEST_FILE_TO_CUT = 20_000  # bytes

_grammar = cache(Language.load)


class Source:
    """Lines count from 1, and offsets are bytes from 0. With no language, there are no trees."""

    def __init__(self, content: bytes, language: Language | None) -> None:
        self.content = content
        self.language = language
        self.lines = content.split(b"\n")
        if not self.lines[-1]:
            self.lines.pop()
        self._trees: dict[tuple[Span, ...], Node] = {}

    @cached_property
    def cuts(self) -> Cuts | None:
        """None if the file is only parsed whole."""
        layout = self.language and self.language.layout
        if layout and len(self.content) >= _SMALLEST_FILE_TO_CUT:
            return Cuts(self.content, layout)
        return None

    def start_of(self, line: int) -> int:
        line_breaks = line - 1
        return self._text_above[line_breaks] + line_breaks

    def line_at(self, offset: int) -> int:
        return bisect_right(range(1, len(self.lines) + 2), offset, key=self.start_of)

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
        return self._parse((Span(0, len(self.content)),))

    def trees_around(self, offset: int) -> Iterator[tuple["Node", Span]]:
        """Ever wider trees, each with the span of which it leaves nothing out."""
        if self.language is None:
            return
        for excerpt in self.cuts.excerpts(offset) if self.cuts else ():
            tree = self._parse(excerpt.spans)
            if not tree.has_error:
                yield tree, excerpt.whole
        yield self.whole_tree(), Span(0, len(self.content))

    def comments_in(self, span: Span) -> Iterator["Node"]:
        if self.language is None:
            return
        end = min(span.end, len(self.content))
        pending = [next(tree for tree, whole in self.trees_around(span.start) if end <= whole.end)]
        while pending:
            node = pending.pop()
            if node.end_byte <= span.start or node.start_byte >= span.end:
                continue
            if is_comment(node, self.language):
                yield node
            else:
                pending += node.named_children

    def is_in_error(self, offset: int) -> bool:
        tree, _ = next(self.trees_around(offset))
        node = tree.descendant_for_byte_range(offset, offset + 1)
        while node and not node.is_error:
            node = node.parent
        return node is not None

    def _parse(self, spans: tuple[Span, ...]) -> "Node":
        from tree_sitter import Parser, Range

        if spans not in self._trees:
            ranges = [
                Range(self._point(span.start), self._point(span.end), *span) for span in spans
            ]
            parser = Parser(_grammar(self.language), included_ranges=ranges)
            self._trees[spans] = parser.parse(self.content).root_node
        return self._trees[spans]

    def _point(self, offset: int) -> tuple[int, int]:
        line = self.line_at(offset)
        return line - 1, offset - self.start_of(line)

    @cached_property
    def _text_above(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))
