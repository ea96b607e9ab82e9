"""Make the trace of some lines, and follow it into a later version of their file.

`layouts` finds every span that has the traced tokens. Here the old neighbours decide which of them
is the traced one, and whether it still means the same. A span is known by its first position.
"""

import math
import re
from binascii import crc32
from bisect import bisect_left, bisect_right

from scout_lifecycle.evidence.layouts import Spans, all_spans, exact_spans
from scout_lifecycle.evidence.lines import IN_COMMENT, HashedLines, checksum, without_layout
from scout_lifecycle.evidence.traces import MOST_BLOCKS, Neighbour, Trace, edge_sum

_DEFINITION = rb"\s*(?:async +)?(?:def|class) "
# These are tuned by the accuracy benchmark. A unique neighbour right beside a span scores 2.
_LEAST_SCORE = 1.5
_SCOPE = 1.5  # for or against, for each enclosing class or function that still exists
_LEAST_MOVED = 30  # characters of adjacent lines, for code in another file to be the same code


def make_trace(lines: HashedLines, line: int, last_line: int) -> Trace:
    """The trace of these lines, of which the first and the last are not blank."""
    first, last = lines.position(line), lines.position(last_line)
    counts = lines.word_counts
    words = [token.lstrip(IN_COMMENT) for token in lines.tokens_of(first, last)]
    rare_word = min(filter(counts.get, words), key=lambda w: (counts[w], -len(w)), default=b"")
    trace = _trace_alone(lines, first, last, rare_word)
    twins = [first] if counts[rare_word] == 1 else _with_twins(lines, trace, first)
    rank = twins.index(first)
    nearest = twins[max(rank - 2, 0) : rank + 3]
    gaps = tuple(twin - first for twin in nearest if twin != first)

    # What stands around the nearest twins is recorded too, so that they can be told apart.
    around = _around(lines, first, last, unique=3)
    for twin in twins[max(rank - 1, 0) : rank + 2]:
        around |= _around(lines, twin, twin + last - first, unique=1)
    neighbours = []
    for position in sorted(around.difference(range(first, last + 1))):
        line_sum = lines.sums[position]
        is_unique = len(lines.positions[line_sum]) == 1
        neighbours.append(Neighbour(position - first, line_sum, is_unique))
    return trace._replace(rank=rank, total=len(twins), neighbours=tuple(neighbours), twins=gaps)


def _trace_alone(lines: HashedLines, first: int, last: int, rare_word: bytes) -> Trace:
    tokens = lines.tokens_of(first, last)
    words = [token.lstrip(IN_COMMENT) for token in tokens]
    enclosing = list(lines.enclosing_sums(first))
    del enclosing[2 : 2 - MOST_BLOCKS]  # The two outermost and the innermost blocks stay.
    return Trace(
        line=lines.numbers[first],
        height=last - first + 1,
        size=len(tokens),
        offset=words.index(rare_word) if rare_word else 0,
        rank=0,
        total=1,
        is_continued=lines.continuation(last) is not None,
        first_line=lines.sums[first],
        rare_word=checksum(rare_word),
        before=edge_sum(lines.tokens(first - 1)[-3:]),
        after=edge_sum(lines.tokens(last + 1)[:3]),
        tokens=crc32(b" ".join(tokens)),
        enclosing=tuple(enclosing),
    )


def follow(lines: HashedLines, trace: Trace) -> int | None:
    """The line on which the traced lines start in this version, if they are unchanged."""
    search = _Search(lines, trace)
    spans = exact_spans(lines, trace)
    first = search.obvious_span(spans)
    if first is None:
        spans = all_spans(lines, trace)
        first = search.likeliest_span(sorted(spans))
    if first is None or search.left_its_block(first) or search.joined_a_block(first):
        return None
    last = spans[first]
    if last is not None and search.was_extended(last):
        return None
    return lines.numbers[first]


def arrivals(lines: HashedLines, trace: Trace, origin: HashedLines) -> list[int]:
    """The lines on which traced ones that have left the file `origin` would clearly be the same."""
    starts = lines.positions.get(trace.first_line, ())
    standing = sum(neighbour.sum in lines.positions for neighbour in trace.neighbours)
    if starts and not origin.sums and standing >= 0.75 * len(trace.neighbours):
        return lines.numbers  # The whole file is gone, and most neighbours are here.
    return [lines.numbers[first] for first in starts if _has_company(lines, first, trace, origin)]


def _has_company(lines: HashedLines, first: int, trace: Trace, origin: HashedLines) -> bool:
    """Whether lines that stood beside the traced ones have left too, and stand beside them here."""
    moved = lines.bare[first : first + trace.height]
    came_along = trace.height > 1
    for neighbour in trace.adjacent:
        if lines.has(first + neighbour.gap, neighbour.sum):
            moved.append(lines.bare[first + neighbour.gap])
            came_along = came_along or neighbour.sum not in origin.positions
    return came_along and sum(map(len, moved)) >= _LEAST_MOVED


def may_have_lost(lines: HashedLines, trace: Trace) -> bool:
    """Whether enough has left this file for there to be `arrivals` in another."""
    lost_a_neighbour = any(neighbour.sum not in lines.positions for neighbour in trace.adjacent)
    return not lines.sums or trace.height > 1 or lost_a_neighbour


def last_line_if_in_place(lines: HashedLines, trace: Trace) -> int | None:
    """The last of the traced lines, if they and their neighbours are just where they were."""
    first = lines.position(trace.line)
    if not lines.has(first, trace.first_line) or lines.numbers[first] != trace.line:
        return None
    own = lines.numbers[first : first + trace.height]
    return max(own, default=None) if _has_all_neighbours(lines, first, trace) else None


def _has_all_neighbours(lines: HashedLines, first: int, trace: Trace) -> bool:
    return all(lines.has(first + neighbour.gap, neighbour.sum) for neighbour in trace.neighbours)


def best_site(lines: HashedLines, trace: Trace) -> int | None:
    """The position where the traced lines would be, to judge by their neighbours alone."""
    search = _Search(lines, trace)
    return max(search.sites(), key=search.rating, default=None)


def _with_twins(lines: HashedLines, trace: Trace, first: int) -> list[int]:
    # Looking in other layouts is slow, so a rough count says whether there can be any.
    alike = lines.run_together.count(without_layout(lines.bare[first : first + trace.height]))
    spans = exact_spans(lines, trace)
    if len(spans) != alike:
        spans = all_spans(lines, trace)
    return sorted({first, *spans})


def _around(lines: HashedLines, first: int, last: int, unique: int) -> set[int]:
    """Two positions on each side of these, and so many of the nearest unique lines."""
    above = bisect_left(lines.unique_positions, first)
    below = bisect_right(lines.unique_positions, last)
    return {
        *range(max(first - 2, 0), first),
        *range(last + 1, min(last + 3, len(lines.sums))),
        *lines.unique_positions[max(above - unique, 0) : above],
        *lines.unique_positions[below : below + unique],
    }


class _Search:
    """One trace in one version of a file. A *site* is a position at which a unique neighbour would
    have the traced lines, whatever stands there now."""

    def __init__(self, lines: HashedLines, trace: Trace) -> None:
        self._lines = lines
        self._trace = trace

    # Which span is the traced one

    def obvious_span(self, exact: Spans) -> int | None:
        """Nearly always, an old neighbour that is unique today settles it at once."""
        lines, trace = self._lines, self._trace
        for first in list(exact)[:50]:
            if trace.total == 1 and len(exact) == 1:
                landmarks = trace.adjacent
            elif _has_all_neighbours(lines, first, trace):
                landmarks = [neighbour for neighbour in trace.neighbours if neighbour.is_unique]
            else:
                continue
            for gap, line_sum, _ in landmarks:
                if lines.positions.get(line_sum) == [first + gap]:
                    return first
        return None

    def likeliest_span(self, spans: list[int]) -> int | None:
        near_a_site = set()
        for site in self.sites():
            index = bisect_left(spans, site)
            near_a_site.update(spans[max(index - 1, 0) : index + 1])
        candidates = [first for first in sorted(near_a_site) if self._lead_over_twins(first) > 0]
        best = max(candidates, key=self.rating, default=None)
        if best is None or self._score(best) <= _LEAST_SCORE:
            return self._span_of_same_rank(spans)
        return None if self._is_a_copy(best) else best

    def _span_of_same_rank(self, spans: list[int]) -> int | None:
        """Where the neighbours tell little, the order will do, if no twin has come or gone."""
        trace = self._trace
        if len(spans) != trace.total or trace.rank not in range(len(spans)):
            return None
        first = spans[trace.rank]
        if trace.total > 1:
            fits = self._score(first) >= 0 and self._lead_over_twins(first) >= 0
        elif self._lines.enclosing_sums(first) == trace.enclosing:
            return first
        else:
            fits = self._fit(first) >= 0
        return first if fits and not self._is_a_copy(first) else None

    def _is_a_copy(self, first: int) -> bool:
        """Whether the old neighbours fit better around some other line, which has changed."""
        holes = [site for site in self.sites() if abs(site - first) > 2 and self._is_hole(site)]
        return any(self.rating(hole) > self.rating(first) for hole in holes)

    def _is_hole(self, site: int) -> bool:
        """Whether old neighbours stand on both sides of a site, each near its old distance."""
        sides = set()
        for gap, line_sum, _ in self._trace.neighbours:
            nearby = range(site + gap - 2, site + gap + 3)
            if abs(gap) <= 5 and any(self._lines.has(position, line_sum) for position in nearby):
                sides.add("below" if gap > 0 else "above")
        return len(sides) == 2

    def sites(self) -> list[int]:
        sites: set[int] = set()
        for gap, line_sum, is_unique in self._trace.neighbours:
            if is_unique:
                sites.update(at - gap for at in self._lines.positions.get(line_sum, ())[:8])
        last = len(self._lines.sums) - 1
        return sorted({min(max(site, 0), last) for site in sites})

    def rating(self, position: int) -> tuple[float, int]:
        """The score, and among equal scores the nearness to the old line."""
        return self._score(position), -abs(self._lines.numbers[position] - self._trace.line)

    def _score(self, position: int) -> float:
        """How well a position fits the old neighbours, and the old class and function."""
        enclosing = self._lines.enclosing_sums(position)
        scope = 0.0
        for head in self._trace.enclosing[:2]:
            if head in self._lines.positions:
                scope += _SCOPE if head in enclosing else -_SCOPE
        return self._fit(position) + scope

    def _fit(self, position: int, twin: int = 0) -> float:
        """How well the old neighbours fit a position, taken as the lines or as a twin at that gap.

        The nearer a neighbour is, the more it counts.
        """
        fit = 0.0
        for neighbour in self._trace.neighbours:
            if neighbour.gap != twin:
                fit += self._fit_of(neighbour, position, neighbour.gap - twin)
        return fit

    def _fit_of(self, neighbour: Neighbour, position: int, then: int) -> float:
        if self._lines.has(position + then, neighbour.sum):
            if neighbour.is_unique:
                return 2 / math.sqrt(abs(then))
            return 0.5 / math.sqrt(abs(then)) if abs(then) <= 2 else 0
        if not neighbour.is_unique or neighbour.sum not in self._lines.positions:
            return 0
        gaps_now = [at - position for at in self._lines.positions[neighbour.sum][:8]]
        now = min(gaps_now, key=lambda gap_now: abs(gap_now - then))
        is_on_same_side = now * then > 0
        return (1 if is_on_same_side else -1) / max(abs(now), abs(then))

    def _lead_over_twins(self, position: int) -> float:
        rival = max((self._fit(position, twin) for twin in self._trace.twins), default=0)
        return round(self._fit(position) - rival, 6)

    # Whether the same tokens still mean the same

    def left_its_block(self, first: int) -> bool:
        """Whether an old block still stands, and the span is now beside it and not in it."""
        lines, trace = self._lines, self._trace
        child_of = {lines.parents[at]: at for at in (*lines.enclosing(first), first)}
        for lost in set(trace.enclosing).difference(lines.enclosing_sums(first)):
            for head in lines.positions.get(lost, ()):
                # The sibling is the span itself, or the block around it that is level with `head`.
                sibling = child_of.get(lines.parents[head])
                if sibling is not None and self._stands_beside(head, sibling, first):
                    return True
        return False

    def _stands_beside(self, head: int, sibling: int, first: int) -> bool:
        lines, trace = self._lines, self._trace
        is_dedented = head < sibling and lines.is_head(head) and lines.code(first)
        if is_dedented and not re.match(_DEFINITION, lines.code(sibling)):
            return True
        is_new_block = sibling != first and lines.sums[sibling] not in trace.enclosing
        return is_new_block and trace.height == 1 and not self._has_a_neighbour(sibling)

    def _has_a_neighbour(self, head: int) -> bool:
        """Whether an old neighbour came along into this block, and stands nowhere else."""
        for neighbour in self._trace.neighbours:
            positions = self._lines.positions.get(neighbour.sum, ())
            if len(positions) == 1 and head in self._lines.enclosing(positions[0]):
                return True
        return False

    def joined_a_block(self, first: int) -> bool:
        """Whether the lines were indented into a block that used to end above them."""
        lines, trace = self._lines, self._trace
        head = lines.parents[first]
        if head < 0 or lines.sums[head] in trace.enclosing or not lines.is_head(head):
            return False
        stood_there = trace.neighbour_at(head - first) == lines.sums[head]
        return stood_there and bool(lines.code(first))

    def was_extended(self, last: int) -> bool:
        """Whether a new line below carries the statement on, as `|| true` does."""
        lines, trace = self._lines, self._trace
        below = lines.continuation(last)
        if below is None:
            return False
        if not trace.is_continued:
            return True
        old_next = trace.neighbour_at(trace.height)
        is_still_next = old_next in lines.sums[last + 1 : below + 1]
        return not is_still_next and old_next in lines.sums[below + 1 : below + 4]
