"""Where a cited line is today. Its trace is tried first, then a comparison with the old blob."""

from functools import cache, partial
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.anchors.renames import successor
from scout_lifecycle.anchors.traces import FEWEST_TELLING_BYTES, End, Tracer
from scout_lifecycle.anchors.verdicts import Match
from scout_lifecycle.anchors.windows import commented_out, plain
from scout_lifecycle.definitions import Outline

_MOST_LINES_TO_COMPARE = 3_000
_LEAST_LIKENESS = 0.6
# A diff pairs a repeated line by chance, unless it is one of this many that stay together.
_FEWEST_TELLING_LINES = 3


class Line(NamedTuple):
    file: str
    number: int
    is_edited: bool = False


class Cited(NamedTuple):
    """The first or the last line of a place, and what has become of the anchor that has it."""

    file: str
    blob: str
    number: int
    is_last: bool
    end: End
    host: Anchor | None
    match: Match

    @property
    def file_today(self) -> str:
        return self.match.today.file if self.match.today else self.file


class LineFinder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._tracer_of = cache(lambda file: Tracer(file, code.outline(file)))
        self._aligned = cache(_align)
        self.find = cache(self._find)
        self.successor = cache(partial(successor, code=code))

    def block_today(self, block: Anchor, blob: str) -> Anchor | None:
        """Where a changed block is, if the old blob can tell."""
        old = self._code.old_outline(block.file, blob)
        if old is None:
            return None
        new = self._code.outline(block.file)
        aligned = self._aligned(old, old.numbers, new, new.numbers)
        numbers = [aligned[line][0] for line in aligned.keys() & _span(block)]
        if not numbers:
            return None
        return Anchor(block.file, "", min(numbers), max(numbers), "")

    def _find(self, cited: Cited) -> Line | None:
        if cited.match.has_twin:
            return None
        if number := self._in_unchanged_host(cited) or self._by_window(cited):
            return Line(cited.file_today, number)
        return self._by_old_blob(cited) or _at_edge(cited)

    def _in_unchanged_host(self, cited: Cited) -> int | None:
        host = cited.host
        today = cited.match.today
        definition = cited.match.definition
        if cited.match.state != "unchanged" or host is None or today is None:
            return None
        token = cited.end.token
        if definition and token is not None and token < len(definition.tokens):
            return definition.tokens[token].line
        if cited.number == host.last:
            return today.last
        if not definition and len(_span(today)) == len(_span(host)):
            return today.first + cited.number - host.first
        return None

    def _by_window(self, cited: Cited) -> int | None:
        is_definition_gone = cited.host and cited.host.name and not cited.match.definition
        if is_definition_gone:
            return None
        return self._tracer_of(cited.file_today).find(cited.end, cited.match.definition)

    def _by_old_blob(self, cited: Cited) -> Line | None:
        old = self._code.old_outline(cited.file, cited.blob)
        if old is None or cited.number > len(old.lines):
            return None
        new = self._code.outline(cited.file_today)
        number, is_edited = None, False
        if cited.host and cited.match.today:
            aligned = self._aligned(old, _span(cited.host), new, _span(cited.match.today))
            number, is_edited = aligned.get(cited.number, (None, False))
        is_found = number and not is_edited
        if not is_found and (copy := _only_copy(old.lines[cited.number - 1], old, new)):
            number, is_edited = copy, False
        if number is None:
            return None
        if not _is_code(cited.file_today, new, number) and _is_code(cited.file, old, cited.number):
            return None  # It has been commented out.
        return Line(cited.file_today, number, is_edited)


def _is_code(file: str, outline: Outline, line: int) -> bool:
    return bool(outline.code_lines(line, line)) and line not in commented_out(file, outline)


def _at_edge(cited: Cited) -> Line | None:
    """The edge of a definition is still its edge, whatever has been written there."""
    host, today = cited.host, cited.match.today
    if host is None or today is None or not host.name:
        return None
    if cited.number == host.first:
        return Line(today.file, today.first, is_edited=True)
    if cited.number == host.last and cited.is_last:
        return Line(today.file, today.last, is_edited=True)
    return None


def _only_copy(line: bytes, old: Outline, new: Outline) -> int | None:
    """A line that the file had once, and has once, is the same line wherever it went."""
    text = line.strip()
    is_unique = old.content.count(text) == 1 and new.content.count(text) == 1
    if len(text) < FEWEST_TELLING_BYTES or not is_unique:
        return None
    number = new.line_at(new.content.index(text))
    return number if new.lines[number - 1].strip() == text else None


def _align(old: Outline, then: range, new: Outline, now: range) -> dict[int, tuple[int, bool]]:
    """Today's number, and whether it was edited, for each line that a diff is sure of."""
    from difflib import SequenceMatcher

    if max(len(then), len(now)) > _MOST_LINES_TO_COMPARE:
        return {}
    before = [plain(line) for line in old.lines[then.start - 1 : then.stop - 1]]
    after = [plain(line) for line in new.lines[now.start - 1 : now.stop - 1]]
    aligned = {}
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        if stop - start != new_stop - new_start:
            continue
        for at, new_at in zip(range(start, stop), range(new_start, new_stop), strict=True):
            text = before[at]
            if tag == "replace":
                is_clear = (
                    SequenceMatcher(None, text, after[new_at]).quick_ratio() >= _LEAST_LIKENESS
                )
            elif stop - start >= _FEWEST_TELLING_LINES:
                is_clear = True
            else:
                is_clear = before.count(text) == 1 and after.count(text) == 1
            if is_clear:
                aligned[then[at]] = (now[new_at], text != after[new_at])
    return aligned


def _span(anchor: Anchor) -> range:
    return range(anchor.first, anchor.last + 1)
