"""Where a cited line is today. Its trace is tried first, then a comparison with the old blob."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.anchors.traces import FEWEST_TELLING_BYTES, End, Tracer
from scout_lifecycle.anchors.verdicts import Verdict
from scout_lifecycle.anchors.windows import commented_out, plain
from scout_lifecycle.definitions import Definition, Outline

if TYPE_CHECKING:
    from scout_lifecycle.anchors.pairing import Pairing


class Line(NamedTuple):
    file: str
    number: int
    is_edited: bool = False

    def leads_to(self, other: "Line") -> bool:
        return self.file == other.file and self.number <= other.number


class LineFinder:
    def __init__(self, code: Code, definitions: Mapping[Anchor | None, Definition]) -> None:
        self.definitions = definitions
        self._code = code
        self._tracer_of = cache(lambda file: Tracer(file, code.outline(file)))
        self._pairing = cache(_pairing)

    def find(self, number: int, end: End, host: Verdict, blob: str) -> Line | None:
        """`host` tells what has become of the anchor within which the line was traced."""
        if host.has_twin:
            return None
        file = (host.today or host.anchor).file
        definition = self.definitions.get(host.today)
        found = _in_unchanged_host(number, end, host, definition)
        is_definition_gone = host.anchor.name and not definition
        if not found and not is_definition_gone:
            found = self._tracer_of(file).find(end, definition)
        return Line(file, found) if found else self._by_old_blob(number, host, blob)

    def block_today(self, block: Anchor, blob: str) -> Anchor | None:
        """Where a changed block is, if the old blob can tell."""
        old, new = self._code.old_outline(block.file, blob), self._code.outline(block.file)
        if old is None:
            return None
        pairing = self._pairing(old, old.numbers, new, new.numbers)
        successors = [pairing.successor(line) for line in old.numbers[block.first - 1 : block.last]]
        numbers = [number for number in successors if number]
        return Anchor(block.file, "", min(numbers), max(numbers), "") if numbers else None

    def _by_old_blob(self, number: int, host: Verdict, blob: str) -> Line | None:
        old = self._code.old_outline(host.anchor.file, blob)
        if old is None or number > len(old.lines):
            return None
        file = (host.today or host.anchor).file
        new, text = self._code.outline(file), old.lines[number - 1]
        found = _only_copy(text, old, new)
        if not found and host.today:
            found = self._pairing(old, host.anchor.lines, new, host.today.lines).successor(number)
        if not found:
            return None
        if _is_code(host.anchor.file, old, number) and not _is_code(file, new, found):
            return None  # It has been commented out.
        return Line(file, found, is_edited=plain(text) != plain(new.lines[found - 1]))


def _in_unchanged_host(
    number: int, end: End, host: Verdict, definition: Definition | None
) -> int | None:
    then, today = host.anchor, host.today
    if host.state != "unchanged" or today is None:
        return None
    if definition and end.token is not None and end.token < len(definition.tokens):
        return definition.tokens[end.token].line
    if number == then.last:
        return today.last
    if not definition and len(today.lines) == len(then.lines):
        return today.first + number - then.first
    return None


def _is_code(file: str, outline: Outline, line: int) -> bool:
    return bool(outline.code_lines(line, line)) and line not in commented_out(file, outline)


def _only_copy(line: bytes, old: Outline, new: Outline) -> int | None:
    """A line that the file had once, and has once, is the same line wherever it went."""
    text = line.strip()
    is_unique = old.content.count(text) == 1 and new.content.count(text) == 1
    if len(text) < FEWEST_TELLING_BYTES or not is_unique:
        return None
    number = new.line_at(new.content.index(text))
    return number if new.lines[number - 1].strip() == text else None


def _pairing(old: Outline, then: range, new: Outline, now: range) -> "Pairing":
    from scout_lifecycle.anchors.pairing import Pairing

    before = old.lines[then.start - 1 : then.stop - 1]
    return Pairing(before, new.lines[now.start - 1 : now.stop - 1], then.start, now.start)
