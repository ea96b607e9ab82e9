"""One file's definitions. Nothing is parsed, and no checksum is taken, until it is asked for."""

import codecs
import re
from collections.abc import Callable, Container, Iterable
from functools import cached_property

from scout_lifecycle.definitions.excerpts import Span
from scout_lifecycle.definitions.languages import Language, language_of
from scout_lifecycle.definitions.names import NO_WORD, is_named, last_word
from scout_lifecycle.definitions.source import Source
from scout_lifecycle.definitions.tree import Definition, definitions_in
from scout_lifecycle.helpers.files import MAX_LINES

_LARGEST_FILE_TO_PARSE = 2_000_000
_MINIFIED_LINE = 1_000  # bytes in an average line


def outline(name: str, content: bytes) -> "Outline":
    """A binary file has no lines. One that is huge or minified has lines but no definitions."""
    line_count = content.count(b"\n")
    if b"\0" in content or line_count > MAX_LINES:
        return Outline(b"", None)
    content = content.removeprefix(codecs.BOM_UTF8)
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n")
    is_minified = len(content) > _MINIFIED_LINE * (line_count + 10)
    if is_minified or len(content) > _LARGEST_FILE_TO_PARSE:
        return Outline(content, None)
    return Outline(content, language_of(name, content))


class Outline:
    """Lines count from 1."""

    def __init__(self, content: bytes, language: Language | None) -> None:
        self.language = language
        self.content = content
        self._source = Source(content, language)
        self.lines = self._source.lines
        self.numbers = range(1, len(self.lines) + 1)
        self._known: dict[tuple[str, int], Definition] = {}
        self._by_name: dict[str, list[Definition]] = {}

    @cached_property
    def definitions(self) -> list[Definition]:
        """All but those inside functions. This parses the whole file."""
        if self.language is None:
            return []
        root = self._source.whole_tree()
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
        found: dict[tuple[str, int], Definition] = {}
        done = 0  # the last line of a definition that covers all that is inside it
        for line in lines or [first]:
            if line < done:
                continue
            for definition in self._search(line, _innermost):
                found[definition.key] = definition
                if definition.kind != "container":
                    done = definition.last
        return [definition for definition in found.values() if not _is_covered(definition, found)]

    def named(self, name: str) -> list[Definition]:
        """The definitions whose dotted name is this one, or ends with it."""
        word = last_word(name)
        if word == NO_WORD and not is_named(name):
            return [definition for definition in self.definitions if definition.is_called(name)]
        if name not in self._by_name:
            self._by_name[name] = self._declared_at(self._source.offsets_of(word), name)
        return self._by_name[name]

    def added_since(self, old: "Outline") -> list[Definition]:
        """The named definitions that an earlier version lacks, but none that lies in another."""
        added: list[Definition] = []
        done = 0  # the last line of what need not be looked into
        for line in self._lines_that_may_add(old):
            if line <= done:
                continue
            for definition in self._search(line, _declared_or_function):
                if is_named(definition.name) and not old._has(definition.name):
                    added.append(definition)
                    done = definition.last
                elif definition.kind == "function":
                    done = definition.last
        return added

    def is_garbled(self, name: str) -> bool:
        """Whether the name stands in code that cannot be parsed, which may well define it."""
        offsets = self._source.offsets_of(last_word(name))
        return any(map(self._source.is_in_error, offsets))

    def line_at(self, offset: int) -> int:
        return self._source.line_at(offset)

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
        start, end = self._source.start_of(first), self._source.start_of(last + 1)
        text = bytearray(self.content[start:end])
        for comment in self._source.comments_in(Span(start, end)):
            inside = slice(max(comment.start_byte - start, 0), comment.end_byte - start)
            text[inside] = re.sub(rb"[^\n]", b"\0", text[inside])
        lines = bytes(text).replace(b"\0", b"").split(b"\n")
        return {number: line.rstrip() for number, line in enumerate(lines, first) if line.strip()}

    def _lines_that_may_add(self, old: "Outline") -> list[int]:
        cuts, old_cuts = self._source.cuts, old._source.cuts
        if cuts is None or old_cuts is None:
            return [definition.name_line for definition in self.definitions]
        offsets = []
        for head, today in cuts.heads.items():
            if len(today) > len(old_cuts.heads.get(head, ())):
                offsets += today
        return sorted(map(self.line_at, offsets))

    def _has(self, name: str) -> bool:
        """Whether something outside a function has exactly this name."""
        offsets = self._source.offsets_of(last_word(name))
        if cuts := self._source.cuts:
            offsets = filter(cuts.is_in_head_line, offsets)
        return any(definition.name == name for definition in self._declared_at(offsets, name))

    def _declared_at(self, offsets: Iterable[int], name: str) -> list[Definition]:
        """The definitions with this name whose last word stands at one of these bytes."""

        def declared(definitions: list[Definition], line: int) -> list[Definition]:
            return [d for d in definitions if d.name_line == line and d.is_called(name)]

        cuts = self._source.cuts
        found: dict[Definition, None] = {}
        for offset in offsets:
            if cuts is None or cuts.may_declare(name, offset):
                found.update(dict.fromkeys(self._search(self.line_at(offset), declared)))
        return list(found)

    def _search(
        self, line: int, choose: Callable[[list[Definition], int], list[Definition]]
    ) -> list[Definition]:
        """Choose among the definitions that have a line, in the narrowest excerpt that will do."""
        if self.language is None or line > len(self.lines):
            return []
        for root, whole in self._source.trees_around(self._source.start_of(line)):
            chosen = choose(definitions_in(root, self.language, line, line), line)
            if all(whole.holds(found.start_byte, found.end_byte) for found in chosen):
                break
        # Several excerpts may have one definition. With one object, it gets one checksum.
        return [self._known.setdefault(definition.key, definition) for definition in chosen]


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


def _is_covered(definition: Definition, keys: Container[tuple[str, int]]) -> bool:
    is_own_anchor = definition.kind in ("function", "container")
    for outer in definition.ancestors():
        if outer.key in keys and not (is_own_anchor and outer.kind == "container"):
            return True
    return False
