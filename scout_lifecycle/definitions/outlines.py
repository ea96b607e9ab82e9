"""One file's definitions. Nothing is parsed, and no checksum is taken, until it is asked for."""

import codecs
from collections.abc import Callable, Container
from functools import cached_property
from typing import NamedTuple

from scout_lifecycle.definitions.languages import Language, language_of
from scout_lifecycle.definitions.names import NO_WORD, is_named, last_word
from scout_lifecycle.definitions.source import Source
from scout_lifecycle.definitions.tree import Definition, definitions_in
from scout_lifecycle.helpers.files import MAX_LINES

_LARGEST_FILE_TO_PARSE = 2_000_000
_MINIFIED_LINE = 1_000  # bytes in an average line


class Addition(NamedTuple):
    """What seems to be a new definition."""

    line: int  # the one that has its name
    word: str
    text: bytes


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
        self._known: dict[tuple[str, int], Definition] = {}
        self._by_name: dict[str, list[Definition]] = {}
        self._members: dict[str, list[Definition]] = {}

    @property
    def lines(self) -> list[bytes]:
        return self._source.lines

    @property
    def numbers(self) -> range:
        return range(1, len(self.lines) + 1)

    @cached_property
    def definitions(self) -> list[Definition]:
        """All but those inside functions. This parses the whole file."""
        return self._outside_functions(lambda _: True)

    def members_of(self, container: str) -> list[Definition]:
        """Those whose name is this one and one more word. This parses the whole file."""
        if container not in self._members:
            scope = f"{container}." if container else ""
            near = self._outside_functions(lambda outer: scope.startswith(outer.scope))
            self._members[container] = [d for d in near if d.name.rpartition(".")[0] == container]
        return self._members[container]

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
        if last_word(name) == NO_WORD and not is_named(name):
            return [definition for definition in self.definitions if definition.is_called(name)]
        if name not in self._by_name:
            self._by_name[name] = self._declared(name)
        return self._by_name[name]

    def with_full_name(self, name: str) -> list[Definition]:
        return [definition for definition in self.named(name) if definition.name == name]

    def additions(self, old: "Outline") -> list[Addition]:
        """A large file is not parsed for these, so `added_at` has to confirm each."""
        cuts, old_cuts = self._source.cuts, old._source.cuts
        additions = []
        if cuts and old_cuts:
            for _, word, span in cuts.new_heads(old_cuts):
                text = self.content[span.start : span.end]
                additions.append(Addition(self.line_at(span.start), word, text))
            return additions
        old_names = {definition.name for definition in old.definitions}
        for definition in self.definitions:
            is_in_new_one = any(outer.name not in old_names for outer in definition.ancestors())
            if is_named(definition.name) and definition.name not in old_names and not is_in_new_one:
                text = self.content[definition.start_byte : definition.end_byte]
                additions.append(Addition(definition.name_line, definition.word, text))
        return additions

    def added_at(self, line: int, old: "Outline") -> Definition | None:
        """What this line declares outside any function, if an earlier version lacks that name."""
        for definition in self._search(line, _named_on):
            if is_named(definition.name) and not definition.is_local:
                return None if old.with_full_name(definition.name) else definition
        return None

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
        return self._source.code_lines(first, last)

    def _outside_functions(self, is_wanted: Callable[[Definition], bool]) -> list[Definition]:
        """The top-level definitions, and what lies in the wanted ones."""
        if self.language is None:
            return []

        def is_opened(outer: Definition) -> bool:
            return outer.kind != "function" and is_wanted(outer)

        found = definitions_in(self._source.whole_tree(), self._source, self.numbers, is_opened)
        return [self._known.setdefault(definition.key, definition) for definition in found]

    def _declared(self, name: str) -> list[Definition]:
        def with_name(definitions: list[Definition], line: int) -> list[Definition]:
            return [found for found in _named_on(definitions, line) if found.is_called(name)]

        cuts = self._source.cuts
        found: dict[Definition, None] = {}
        for offset in self._source.offsets_of(last_word(name)):
            if cuts is None or cuts.may_declare(name, offset):
                found.update(dict.fromkeys(self._search(self.line_at(offset), with_name)))
        return list(found)

    def _search(
        self, line: int, choose: Callable[[list[Definition], int], list[Definition]]
    ) -> list[Definition]:
        """Choose among the definitions that have a line, in the narrowest excerpt that will do."""
        if self.language is None or line > len(self.lines):
            return []
        for root, whole in self._source.trees_around(self._source.start_of(line)):
            chosen = choose(definitions_in(root, self._source, range(line, line + 1)), line)
            if all(whole.holds(found.start_byte, found.end_byte) for found in chosen):
                break
        # Several excerpts may have one definition. With one object, it gets one checksum.
        return [self._known.setdefault(definition.key, definition) for definition in chosen]


def _innermost(definitions: list[Definition], line: int) -> list[Definition]:
    """A line that starts a definition belongs to it, also if it has inner ones."""
    starting = [definition for definition in definitions if definition.first == line]
    outermost = [d for d in starting if not (d.parent and d.parent.first == line)]
    return outermost or definitions[-1:]


def _named_on(definitions: list[Definition], line: int) -> list[Definition]:
    return [definition for definition in definitions if definition.name_line == line]


def _is_covered(definition: Definition, keys: Container[tuple[str, int]]) -> bool:
    is_own_anchor = definition.kind in ("function", "container")
    for outer in definition.ancestors():
        if outer.key in keys and not (is_own_anchor and outer.kind == "container"):
            return True
    return False
