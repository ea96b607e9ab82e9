"""Which line of a new version each line of an old one has become.

The method is that of LHDiff (Asaduzzaman and others, 2013): a plain diff settles the unchanged
lines, and the rest are paired one to one, by the likeness of each line and of its neighbours.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from functools import cache

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from scout_lifecycle.anchors.windows import plain

NEIGHBOURS = 4
_SHORTLIST = 5  # Comparing neighbours is slow, so only this many of the most alike lines get it.
_WIDTH = 200  # the most bytes of a line that are compared for likeness
_MOST_TO_DIFF = 400_000_000  # old lines times new lines, which is the diff's memory in bits
# The weights and thresholds are tuned by the accuracy benchmark. Likeness runs from 0 to 1.
_LINE_WEIGHT = 0.6
_SAME_GAP_BONUS = 0.15
_LEAST_LIKENESS = 0.45
_LEAST_SCORE = 0.7


class Pairing:
    """The first of the old lines has the number `then`, and the first of the new ones `now`.
    Inside, a line is known by its position among those that are not blank."""

    def __init__(self, old: list[bytes], new: list[bytes], then: int = 1, now: int = 1) -> None:
        before, after = _with_text(old, then), _with_text(new, now)
        self._position_of = {line: position for position, line in enumerate(before)}
        self._new_lines = list(after)
        self._old = list(map(comparable, before.values()))
        self._new = list(map(comparable, after.values()))
        self._kept = _kept_by_a_diff(list(before.values()), list(after.values()))
        self._kept_old, self._kept_new = list(self._kept), list(self._kept.values())
        matched = set(self._kept_new)
        self._lost = {at: line for at, line in enumerate(self._old) if at not in self._kept}
        self._added = {at: line for at, line in enumerate(self._new) if at not in matched}
        self._score = cache(self._compute_score)
        self.successor = cache(self._successor)

    def _successor(self, line: int) -> int | None:
        old = self._position_of.get(line)
        if old is None:
            return None
        new = self._if_surely_kept(old) if old in self._kept else self._likest(old)
        return None if new is None else self._new_lines[new]

    def _if_surely_kept(self, old: int) -> int | None:
        """A diff pairs a repeated line by chance, unless three lines stay together."""
        new, text = self._kept[old], self._old[old]
        staying = {step for step in (-2, -1, 1, 2) if self._kept.get(old + step) == new + step}
        is_in_a_run = any(staying >= others for others in ({-2, -1}, {-1, 1}, {1, 2}))
        if is_in_a_run or (self._old.count(text) == 1 and self._new.count(text) == 1):
            return new
        return None

    def _likest(self, old: int) -> int | None:
        """The best new line that no other old line has a better right to."""
        for new in self._candidates(old):
            if self._new[new] == self._old[old]:
                continue  # The diff did not keep it, so an equal line is likely to be a twin.
            if not self._has_a_stronger_rival(old, new):
                return new
        return None

    def _has_a_stronger_rival(self, old: int, new: int) -> bool:
        for rival in _shortlist(self._new[new], self._lost):
            is_stronger = self._score(rival, new) > self._score(old, new)
            if is_stronger and self._candidates(rival)[:1] == [new]:
                return True
        return False

    def _candidates(self, old: int) -> list[int]:
        gap = bisect_left(self._kept_old, old)
        start = self._kept_new[gap - 1] + 1 if gap else 0
        end = self._kept_new[gap] if gap < len(self._kept_new) else len(self._new)
        in_gap = {new: self._new[new] for new in range(start, end)}
        text = self._old[old]
        likely = {*_shortlist(text, self._added), *_shortlist(text, in_gap)}
        good = (new for new in sorted(likely) if self._score(old, new) >= _LEAST_SCORE)
        return sorted(good, key=lambda new: -self._score(old, new))

    def _compute_score(self, old: int, new: int) -> float:
        line = likeness(self._old[old], self._new[new])
        if line < _LEAST_LIKENESS:
            return 0
        before, after = _words_around(self._old, old), _words_around(self._new, new)
        total = before.total() + after.total()
        around = 2 * (before & after).total() / total if total else 1
        is_same_gap = bisect_left(self._kept_old, old) == bisect_left(self._kept_new, new)
        return _LINE_WEIGHT * line + (1 - _LINE_WEIGHT) * around + _SAME_GAP_BONUS * is_same_gap


def likeness(old: bytes, new: bytes) -> float:
    """A line that was only added to, as with another argument, is still much like its old self."""
    whole = fuzz.ratio(old, new) / 100
    tokens = iter(re.findall(rb"\w+|\S", new))
    is_kept = len(old) > 5 and all(token in tokens for token in re.findall(rb"\w+|\S", old))
    return (1 + whole) / 2 if is_kept else whole


def comparable(line: bytes) -> bytes:
    return b" ".join(line.split())[:_WIDTH].lower()


def _with_text(lines: list[bytes], first: int) -> dict[int, bytes]:
    return {number: line for number, line in enumerate(lines, first) if line.strip()}


def _kept_by_a_diff(old: list[bytes], new: list[bytes]) -> dict[int, int]:
    kept: dict[int, int] = {}
    if len(old) * len(new) <= _MOST_TO_DIFF:
        edits = Indel.editops(list(map(plain, old)), list(map(plain, new)))
        for block in edits.as_matching_blocks():
            for step in range(block.size):
                kept[block.a + step] = block.b + step
    return kept


def _shortlist(text: bytes, lines: Mapping[int, bytes]) -> list[int]:
    return [key for _, _, key in process.extract(text, lines, scorer=fuzz.ratio, limit=_SHORTLIST)]


def _words_around(lines: list[bytes], position: int) -> Counter[bytes]:
    above = lines[max(position - NEIGHBOURS, 0) : position]
    below = lines[position + 1 : position + 1 + NEIGHBOURS]
    return Counter(re.findall(rb"\w+", b" ".join(above + below)))
