"""For a finding that is gone, the line that its line has become, or none if it was deleted.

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

from scout_lifecycle.evidence.findings import WIDTH, Hint, Judgement
from scout_lifecycle.evidence.following import best_site
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.evidence.traces import Trace

_SHORTLIST = 5  # Comparing neighbours is slow, so only this many of the most alike lines get it.
_NEIGHBOURS = 4
_MOST_TO_DIFF = 400_000_000  # old lines times new lines, which is the diff's memory in bits
# The weights and thresholds are tuned by the accuracy benchmark. Likeness runs from 0 to 1.
_LINE_WEIGHT = 0.6
_SAME_GAP_BONUS = 0.15
_LEAST_LIKENESS = 0.45
_LEAST_SCORE = 0.7
_LEAST_WITHOUT_HISTORY = 0.7


def find_hints(
    gone: Mapping[Judgement, Trace], times: Mapping[str, float], sources: Sources
) -> dict[Judgement, Hint]:
    """Diff against the version that the scout saw if git has it; else go by the trace alone."""
    commits = sources.commits_at({j.claim.id: times[j.claim.id] for j in gone})
    dated = [judgement for judgement in gone if judgement.claim.id in commits]
    wanted = [(sources.label(j.claim.file), commits[j.claim.id], j) for j in dated]
    hints: dict[Judgement, Hint | None] = {}
    for old, judgements in sources.versions(wanted):
        pairings: dict[str, _Pairing] = {}
        for judgement in judgements:
            new, line = sources.read(judgement.file), old.follow(gone[judgement])
            if not line or not isinstance(new, FileText):
                continue
            if len(old.hashed.sums) * len(new.hashed.sums) > _MOST_TO_DIFF:
                continue
            if judgement.file not in pairings:
                pairings[judgement.file] = _Pairing(old, new)
            position = pairings[judgement.file].successor(old.hashed.position(line))
            hints[judgement] = _hint(new, position)
    for judgement, trace in gone.items():
        if judgement not in hints and isinstance(new := sources.read(judgement.file), FileText):
            hints[judgement] = _hint(new, _near_its_neighbours(judgement.claim.quote, trace, new))
    return {judgement: hint for judgement, hint in hints.items() if hint}


class _Pairing:
    """The lines of two versions of a file, by position, and which became which."""

    def __init__(self, old: FileText, new: FileText) -> None:
        self._old, self._new = _comparable(old), _comparable(new)
        self._kept: dict[int, int] = {}
        for block in Indel.editops(old.hashed.sums, new.hashed.sums).as_matching_blocks():
            for step in range(block.size):
                self._kept[block.a + step] = block.b + step
        self._kept_old, self._kept_new = list(self._kept), list(self._kept.values())
        matched = set(self._kept_new)
        self._lost = {at: line for at, line in enumerate(self._old) if at not in self._kept}
        self._added = {at: line for at, line in enumerate(self._new) if at not in matched}
        self._score = cache(self._compute_score)
        self.successor = cache(self._successor)

    def _successor(self, old: int) -> int | None:
        """The best new line that no other old line has a better right to."""
        # A finding can be gone though the diff keeps its line: a later line of its quote may have
        # changed, or a block comment may now surround it.
        if (kept := self._kept.get(old)) is not None:
            is_in_a_run = any(self._kept.get(old + step) == kept + step for step in (-1, 1))
            return kept if is_in_a_run else None
        for new in self._candidates(old):
            if self._new[new] == self._old[old]:
                continue  # An equal line must be a twin, or else the finding would hold.
            rivals = _shortlist(self._new[new], self._lost)
            stronger = (r for r in rivals if self._score(r, new) > self._score(old, new))
            if not any(self._candidates(rival)[:1] == [new] for rival in stronger):
                return new
        return None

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
        line = _likeness(self._old[old], self._new[new])
        if line < _LEAST_LIKENESS:
            return 0
        around = _overlap(_words_around(self._old, old), _words_around(self._new, new))
        is_same_gap = bisect_left(self._kept_old, old) == bisect_left(self._kept_new, new)
        return _LINE_WEIGHT * line + (1 - _LINE_WEIGHT) * around + _SAME_GAP_BONUS * is_same_gap


def _near_its_neighbours(quote: str, trace: Trace, new: FileText) -> int | None:
    """The line most like the quote, among the new ones that stand where its line did."""
    hashed = new.hashed
    old = {trace.first_line, *(neighbour.sum for neighbour in trace.neighbours)}
    if (site := best_site(hashed, trace)) is None:
        return None
    likeness = {}
    for position in range(
        max(site - _NEIGHBOURS, 0), min(site + _NEIGHBOURS + 1, len(hashed.sums))
    ):
        if hashed.sums[position] not in old:
            line = new.lines[hashed.numbers[position] - 1]
            likeness[position] = _likeness(_squeezed(quote), _squeezed(line))
    likely = [position for position in likeness if likeness[position] >= _LEAST_WITHOUT_HISTORY]
    return max(likely, key=likeness.__getitem__, default=None)


def _hint(text: FileText, position: int | None) -> Hint | None:
    if position is None:
        return None
    line = text.hashed.numbers[position]
    return Hint(line, text.lines[line - 1].strip()[:WIDTH])


def _shortlist(text: str, lines: Mapping[int, str]) -> list[int]:
    return [key for _, _, key in process.extract(text, lines, scorer=fuzz.ratio, limit=_SHORTLIST)]


def _likeness(old: str, new: str) -> float:
    """A line that was only added to, as with another argument, is still much like its old self."""
    whole = fuzz.ratio(old, new) / 100
    tokens = iter(re.findall(r"\w+|\S", new))
    is_kept = len(old) > 5 and all(token in tokens for token in re.findall(r"\w+|\S", old))
    return (1 + whole) / 2 if is_kept else whole


def _words_around(lines: list[str], position: int) -> Counter[str]:
    above = lines[max(position - _NEIGHBOURS, 0) : position]
    below = lines[position + 1 : position + 1 + _NEIGHBOURS]
    return Counter(re.findall(r"\w+", " ".join(above + below)))


def _overlap(old: Counter[str], new: Counter[str]) -> float:
    total = old.total() + new.total()
    return 2 * (old & new).total() / total if total else 1


def _comparable(text: FileText) -> list[str]:
    return [_squeezed(text.lines[line - 1]) for line in text.hashed.numbers]


def _squeezed(line: str) -> str:
    return " ".join(line.split())[:WIDTH].lower()
