"""One file's definitions. Nothing is parsed, and no checksum is taken, until it is asked for."""

import codecs
from collections.abc import Callable, Container
from functools import cache, cached_property

from scout_lifecycle.definitions.additions import Addition, guessed_additions
from scout_lifecycle.definitions.languages import Language, language_of
from scout_lifecycle.definitions.names import NO_WORD, is_named, last_word
from scout_lifecycle.definitions.source import Source
from scout_lifecycle.definitions.tree import Definition, definitions_in
from scout_lifecycle.helpers.files import MAX_LINES

__all__ = ["Addition", "Outline", "outline"]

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


class Outline(Source):
    def __init__(self, content: bytes, language: Language | None) -> None:
        super().__init__(content, language)
        self._known: dict[tuple[str, int], Definition] = {}
        self.named = cache(self._find_named)
        self.members_of = cache(self._find_members)

    @cached_property
    def definitions(self) -> list[Definition]:
        """All but those inside functions. This parses the whole file."""
        return self._outside_functions(lambda _: True)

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

    def with_full_name(self, name: str) -> list[Definition]:
        return [definition for definition in self.named(name) if definition.name == name]

    def additions(self, old: "Outline") -> list[Addition]:
        """A large file is not parsed for these, so `added_at` has to confirm each."""
        if self.cuts:
            return guessed_additions(self, old)
        additions = []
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

    def own_lines(self, name: str, first: int, last: int) -> dict[int, bytes]:
        """The `code_lines` of a definition, without the members that its checksum leaves out."""
        lines: dict[int, bytes] = {}
        start = first
        for definition in self.named(name):
            if definition.lines == range(first, last + 1):
                for member in definition.separate_members:
                    lines |= self.code_lines(start, max(member.first - 1, first))
                    start = member.last + 1
        return lines | self.code_lines(start, last)

    def _find_named(self, name: str) -> list[Definition]:
        """The definitions whose dotted name is this one, or ends with it."""
        if last_word(name) == NO_WORD and not is_named(name):
            return [definition for definition in self.definitions if definition.is_called(name)]

        def with_name(definitions: list[Definition], line: int) -> list[Definition]:
            return [found for found in _named_on(definitions, line) if found.is_called(name)]

        found = []
        for offset in self.offsets_of(last_word(name)):
            if self.cuts is None or self.cuts.may_declare(name, offset):
                found += self._search(self.line_at(offset), with_name)
        return list(dict.fromkeys(found))

    def _find_members(self, container: str) -> list[Definition]:
        """Those whose name is this one and one more word. This parses the whole file."""
        scope = f"{container}." if container else ""
        near = self._outside_functions(lambda outer: scope.startswith(outer.scope))
        return [found for found in near if found.name.rpartition(".")[0] == container]

    def _outside_functions(self, is_wanted: Callable[[Definition], bool]) -> list[Definition]:
        """The top-level definitions, and what lies in the wanted ones."""
        if self.language is None:
            return []

        def is_opened(outer: Definition) -> bool:
            return outer.kind != "function" and is_wanted(outer)

        found = definitions_in(self.whole_tree(), self, self.numbers, is_opened)
        return [self._known.setdefault(definition.key, definition) for definition in found]

    def _search(
        self, line: int, choose: Callable[[list[Definition], int], list[Definition]]
    ) -> list[Definition]:
        """Choose among the definitions that have a line, in the narrowest excerpt that will do."""
        if self.language is None or line > len(self.lines):
            return []
        for root, whole in self.trees_around(self.start_of(line)):
            chosen = choose(definitions_in(root, self, range(line, line + 1)), line)
            if all(whole.start <= one.start_byte and one.end_byte <= whole.end for one in chosen):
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
