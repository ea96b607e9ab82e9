"""One file's definitions. Nothing is parsed, and no checksum is taken, until it is asked for."""

import codecs
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from io import BytesIO
from itertools import accumulate
from typing import TYPE_CHECKING

from scout_lifecycle.definitions.excerpts import Cuts, Excerpt, Span
from scout_lifecycle.definitions.languages import Language, language_of
from scout_lifecycle.definitions.names import NO_WORD, is_named, last_word
from scout_lifecycle.definitions.tokens import is_comment
from scout_lifecycle.definitions.tree import Definition, definitions_in
from scout_lifecycle.helpers.files import MAX_LINES

if TYPE_CHECKING:
    from tree_sitter import Node

_SMALLEST_FILE_TO_CUT = 20_000  # bytes
_LARGEST_FILE_TO_PARSE = 2_000_000
_MINIFIED_LINE = 1_000  # bytes in an average line
_WORD_CHARACTER = re.compile(rb"\w")

_grammar = cache(Language.load)


def outline(name: str, content: bytes) -> "Outline":
    """A binary file has no lines. One that is huge or minified has lines but no definitions."""
    if b"\0" in content or content.count(b"\n") > MAX_LINES:
        return Outline(b"", None)
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    is_minified = len(content) > _MINIFIED_LINE * (content.count(b"\n") + 10)
    if is_minified or len(content) > _LARGEST_FILE_TO_PARSE:
        return Outline(content, None)
    return Outline(content, language_of(name, content))


class Outline:
    """Lines count from 1."""

    def __init__(self, content: bytes, language: Language | None) -> None:
        self.language = language
        self.lines = content.removesuffix(b"\n").split(b"\n") if content else []
        self.content = content
        self._everything = Excerpt((Span(0, len(content)),), Span(0, len(content)))
        self._roots: dict[tuple[Span, ...], Node] = {}
        self._known: dict[tuple[str, int], Definition] = {}
        self._by_word: dict[str, list[Definition]] = {}

    @cached_property
    def definitions(self) -> list[Definition]:
        """All but those inside functions. This parses the whole file."""
        if self.language is None:
            return []
        root = self._parse(self._everything)
        found = definitions_in(root, self.language, 1, len(self.lines), in_functions=False)
        return [self._known.setdefault(definition.key, definition) for definition in found]

    def around(self, line: int) -> Definition | None:
        """The innermost definition that has this line."""
        return next(iter(self.covering(line, line)), None)

    def covering(self, first: int, last: int) -> list[Definition]:
        """The innermost definition of each of these lines, but none that another's checksum covers.

        Comments and blank lines count only if there is nothing else.
        """
        lines = list(self.code_lines(first, last)) if first < last else []
        found: dict[Definition, None] = {}
        for line in lines or [first]:
            found.update(dict.fromkeys(self._search(line, _innermost)))
        return [definition for definition in found if not _is_covered(definition, found)]

    def named(self, name: str) -> list[Definition]:
        """The definitions whose dotted name is this one, or ends with it."""
        word = last_word(name)
        if word not in self._by_word:
            self._by_word[word] = self._with_word(word)
        return [found for found in self._by_word[word] if f".{found.name}".endswith(f".{name}")]

    def added_since(self, old: "Outline") -> list[Definition]:
        """The named definitions that an earlier version lacks, but none that lies in another."""
        if self._cuts and self.language and self.language.layout:
            lines = self._lines_with_new_heads(old, self.language.layout.head)
        else:
            lines = [definition.name_line for definition in self.definitions]
        added: list[Definition] = []
        done = 0  # the last line of what need not be looked into
        for line in lines:
            if line <= done:
                continue
            for definition in self._search(line, _declared_or_function):
                if is_named(definition.name) and not old.has(definition.name):
                    added.append(definition)
                    done = definition.last
                elif definition.kind == "function":
                    done = definition.last
        return added

    def has(self, name: str) -> bool:
        return any(definition.name == name for definition in self.named(name))

    def has_code(self, line: int) -> bool:
        return bool(self.code_lines(line, line))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def own_lines(self, name: str, first: int, last: int) -> dict[int, bytes]:
        """The `code_lines` of a definition, without the members that its checksum leaves out."""
        spans = [[first, last]]
        for definition in self.named(name):
            if definition.lines == range(first, last + 1):
                for member in definition.separate_members:
                    spans[-1][1] = max(member.first - 1, first)
                    spans.append([member.last + 1, last])
        lines: dict[int, bytes] = {}
        for start, end in spans:
            lines.update(self.code_lines(start, end))
        return lines

    def code_lines(self, first: int, last: int) -> dict[int, bytes]:
        """These lines without comments and docstrings. Those that are then blank are left out."""
        last = min(last, len(self.lines))
        if first > last:
            return {}
        start, end = self._starts[first - 1], self._starts[last]
        text = bytearray(self.content[start:end])
        for comment in self._comments(Span(start, end)):
            inside = slice(max(comment.start_byte - start, 0), comment.end_byte - start)
            text[inside] = re.sub(rb"[^\n]", b"\0", text[inside])
        lines = bytes(text).replace(b"\0", b"").split(b"\n")
        return {number: line.rstrip() for number, line in enumerate(lines, first) if line.strip()}

    def _comments(self, span: Span) -> Iterator["Node"]:
        if self.language is None:
            return
        end = min(span.end, len(self.content))
        pending = [next(root for root, whole in self._parses(span.start) if end <= whole.end)]
        while pending:
            node = pending.pop()
            if node.end_byte <= span.start or node.start_byte >= span.end:
                continue
            if is_comment(node, self.language):
                yield node
            else:
                pending += node.named_children

    def _with_word(self, word: str) -> list[Definition]:
        if word == NO_WORD:
            return [definition for definition in self.definitions if definition.word == word]

        def declared(definitions: list[Definition], line: int) -> list[Definition]:
            return [found for found in definitions if (found.name_line, found.word) == (line, word)]

        found: dict[Definition, None] = {}
        for line in dict.fromkeys(self._lines_that_may_declare(word.encode())):
            found.update(dict.fromkeys(self._search(line, declared)))
        return list(found)

    def _lines_that_may_declare(self, word: bytes) -> Iterator[int]:
        if self.language is None or not word:
            return
        layout = self.language.layout if self._cuts else None
        start = self.content.find(word)
        while start >= 0:
            end = start + len(word)
            line = self.line_at(start)
            before = self.content[self._starts[line - 1] : start]
            is_whole_word = not _WORD_CHARACTER.match(self.content, end)
            if is_whole_word and (layout is None or re.fullmatch(layout.before_name, before)):
                yield line
            start = self.content.find(word, end)

    def _lines_with_new_heads(self, old: "Outline", head: bytes) -> list[int]:
        """The lines that may declare something, and that start as fewer lines did before."""
        heads = re.compile(rb"\n(%b)" % head)
        counts_then = Counter(heads.findall(b"\n" + old.content))
        text = b"\n" + self.content
        new = Counter(heads.findall(text)) - counts_then
        return [self.line_at(match.start()) for match in heads.finditer(text) if match[1] in new]

    def _search(
        self, line: int, choose: Callable[[list[Definition], int], list[Definition]]
    ) -> list[Definition]:
        """Choose among the definitions that have a line, in the narrowest excerpt that will do."""
        if self.language is None or line > len(self.lines):
            return []
        for root, whole in self._parses(self._starts[line - 1]):
            chosen = choose(definitions_in(root, self.language, line, line), line)
            if all(whole.start <= d.start_byte and d.end_byte <= whole.end for d in chosen):
                break
        # Several excerpts may have one definition. With one object, it gets one checksum.
        return [self._known.setdefault(definition.key, definition) for definition in chosen]

    def _parses(self, offset: int) -> Iterator[tuple["Node", Span]]:
        """Ever wider syntax trees around a byte, each with the span that it has in whole."""
        for excerpt in self._cuts.excerpts(offset) if self._cuts else ():
            root = self._parse(excerpt)
            if not root.has_error:
                yield root, excerpt.whole
        yield self._parse(self._everything), self._everything.whole

    def _parse(self, excerpt: Excerpt) -> "Node":
        from tree_sitter import Parser, Range

        if excerpt.spans not in self._roots:
            ranges = [Range(self._point(s.start), self._point(s.end), *s) for s in excerpt.spans]
            parser = Parser(_grammar(self.language), included_ranges=ranges)
            self._roots[excerpt.spans] = parser.parse(self.content).root_node
        return self._roots[excerpt.spans]

    def _point(self, offset: int) -> tuple[int, int]:
        row = self.line_at(offset) - 1
        return row, offset - self._starts[row]

    @cached_property
    def _starts(self) -> list[int]:
        """The offset of each line, and one past the end."""
        lengths = map(len, BytesIO(self.content + b"\n"))
        return list(accumulate(lengths, initial=0))

    @cached_property
    def _cuts(self) -> Cuts | None:
        layout = self.language and self.language.layout
        if layout and len(self.content) >= _SMALLEST_FILE_TO_CUT:
            return Cuts(self.content, layout)
        return None


def _innermost(definitions: list[Definition], line: int) -> list[Definition]:
    """A line that starts a definition belongs to it, also if it has inner ones."""
    starting = [definition for definition in definitions if definition.first == line]
    outermost = [d for d in starting if not (d.parent and d.parent.first == line)]
    return outermost or definitions[-1:]


def _declared_or_function(definitions: list[Definition], line: int) -> list[Definition]:
    """The function that has this line, or else what the line declares."""
    functions = [definition for definition in definitions if definition.kind == "function"]
    declared = [definition for definition in definitions if definition.name_line == line]
    return declared[:1] if declared and not declared[0].is_local else functions[:1]


def _is_covered(definition: Definition, others: Iterable[Definition]) -> bool:
    keys = {other.key for other in others}
    is_own_anchor = definition.kind in ("function", "container")
    for outer in definition.ancestors():
        if outer.key in keys and not (is_own_anchor and outer.kind == "container"):
            return True
    return False
