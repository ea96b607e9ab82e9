"""Where a cited line is today. Its trace is tried first, then a comparison with the old blob."""

from collections import Counter
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.anchors.traces import FEWEST_TELLING_BYTES, End, Tracer
from scout_lifecycle.anchors.verdicts import Match
from scout_lifecycle.anchors.windows import plain
from scout_lifecycle.definitions import outline

_MOST_LINES_TO_COMPARE = 3_000
_LEAST_LIKENESS = 0.6


class Line(NamedTuple):
    file: str
    number: int
    is_edited: bool = False


class Cited(NamedTuple):
    """The first or the last line of a place, as the scout saw it."""

    file: str
    blob: str
    number: int
    end: End
    host: Anchor | None


class LineFinder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._tracer_of = cache(lambda file: Tracer(code.outline(file)))
        self._old_lines = cache(lambda blob: outline("", code.old_blob(blob) or b"").lines)
        self._counts_today = cache(lambda file: _counts(code.outline(file).lines))
        self._counts_then = cache(lambda blob: _counts(self._old_lines(blob)))
        self._aligned = cache(self._align)

    def by_trace(self, cited: Cited, match: Match) -> Line | None:
        if match.has_twin:
            return None
        host, today, definition = cited.host, match.today, match.definition
        if host and today and match.state == "unchanged":
            if definition and cited.end.token is not None:
                token = definition.tokens[cited.end.token : cited.end.token + 1]
                return Line(today.file, token[0].line) if token and token[0].line else None
            if definition and cited.number == host.last:
                return Line(today.file, today.last)
            if not definition and today.last - today.first == host.last - host.first:
                return Line(today.file, cited.number - host.first + today.first)
        if host and host.name and not definition:
            return None
        file = today.file if today else cited.file
        number = self._tracer_of(file).find(cited.end, definition)
        return Line(file, number) if number else None

    def by_old_blob(self, cited: Cited, match: Match) -> Line | None:
        if match.has_twin or cited.number > len(self._old_lines(cited.blob)):
            return None
        file = match.today.file if match.today else cited.file
        aligned = None
        if cited.host and match.today:
            spans = _span(cited.host), _span(match.today)
            aligned = self._aligned(cited.blob, file, *spans).get(cited.number)
        elif cited.host and match.state == "changed":
            spans = _all(self._old_lines(cited.blob)), _all(self._code.outline(file).lines)
            aligned = self._aligned(cited.blob, file, *spans).get(cited.number)
        line = aligned if aligned and not aligned.is_edited else self._only_copy(cited, file)
        line = line or aligned
        was_code = cited.end.token is not None
        if line and was_code and not self._code.outline(file).code_lines(line.number, line.number):
            return None  # It has been commented out.
        return line

    def _only_copy(self, cited: Cited, file: str) -> Line | None:
        """A line that the file had once, and has once, is the same line wherever it went."""
        text = plain(self._old_lines(cited.blob)[cited.number - 1])
        if len(text) < FEWEST_TELLING_BYTES:
            return None
        if self._counts_then(cited.blob)[text] != 1 or self._counts_today(file)[text] != 1:
            return None
        today = map(plain, self._code.outline(file).lines)
        return Line(file, list(today).index(text) + 1)

    def _align(self, blob: str, file: str, then: range, now: range) -> dict[int, Line]:
        """Today's line for each old one that a diff of the two spans leaves no doubt about."""
        if max(len(then), len(now)) > _MOST_LINES_TO_COMPARE:
            return {}
        old = [plain(line) for line in self._old_lines(blob)[then.start - 1 : then.stop - 1]]
        new = [plain(line) for line in self._code.outline(file).lines[now.start - 1 : now.stop - 1]]
        aligned = {}
        for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
            for at in range(start, stop):
                if tag == "equal" and _is_clear(old[at], old, new, stop - start):
                    aligned[then[at]] = Line(file, now[new_start + at - start])
                elif tag == "replace" and stop - start == new_stop - new_start:
                    partner = new_start + at - start
                    if (
                        SequenceMatcher(None, old[at], new[partner]).quick_ratio()
                        >= _LEAST_LIKENESS
                    ):
                        aligned[then[at]] = Line(file, now[partner], is_edited=True)
        return aligned


def _is_clear(text: bytes, old: list[bytes], new: list[bytes], run: int) -> bool:
    """A diff pairs a repeated line by chance, unless its neighbours go with it."""
    return run >= 3 or old.count(text) == new.count(text) == 1


def _counts(lines: list[bytes]) -> Counter[bytes]:
    return Counter(map(plain, lines))


def _span(anchor: Anchor) -> range:
    return range(anchor.first, anchor.last + 1)


def _all(lines: list[bytes]) -> range:
    return range(1, len(lines) + 1)
