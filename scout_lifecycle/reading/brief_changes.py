"""The part of a brief that names each changed definition, with as much of its diff as fits."""

from collections.abc import Iterable, Iterator, Sequence

from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.anchors.verdicts import Verdict
from scout_lifecycle.evidence.standing import Standing
from scout_lifecycle.helpers.escape import code_span, fenced
from scout_lifecycle.reading.diffs import Hunk, diff

_HEADING = "## Changed since\n\n"
_OF_DIFFS = "Diffs leave out comments. Their numbers are today's lines.\n\n"
# A scout rests on the whole of a short definition, but on a long one only around what it cites.
_SHORT_DEFINITION = 60
_NEAR = 15
_BRIEF_ENOUGH = 4000  # While the section is shorter than this, it shows distant changes too.
_MOST_RANGES = 8
_LAST_LINE = 80  # characters, to say how many changes are left out


class _Change:
    """One definition that is not known to be as it was."""

    def __init__(self, verdict: Verdict, hunks: list[Hunk], cited: Sequence[range]) -> None:
        self._verdict = verdict
        self._cited = cited
        self.hunks = hunks
        self.shown: list[Hunk] = []

    def text(self) -> str:
        line = f"- {_described(self._verdict)}"
        left_out = [hunk for hunk in self.hunks if hunk not in self.shown]
        if left_out:
            where = "also at" if self.shown else "at"
            line += f", {where} {_ranges(left_out)}"
        if not self.shown:
            return line
        diff = "\n".join(hunk.text for hunk in sorted(self.shown))
        return f"{line}\n{fenced(diff, 'diff')}"

    def is_near(self, hunk: Hunk) -> bool:
        today = self._verdict.today
        if today is None or today.last - today.first < _SHORT_DEFINITION:
            return True
        for lines in (*self._cited, range(today.first, today.first + 1)):
            if hunk.first - _NEAR < lines.stop and lines.start <= hunk.last + _NEAR:
                return True
        return False


def section(standing: Standing, room: int) -> str:
    """Every change is named if that is at all possible within `room`. Long diffs give way first."""
    changes = list(_changes(standing))
    if not changes:
        return ""
    size = len(_HEADING + _OF_DIFFS) + sum(len(change.text()) + 2 for change in changes)
    size += _show_shortest(changes, room - size, near=True)
    size += _show_shortest(changes, min(room, _BRIEF_ENOUGH) - size, near=False)
    items = [change.text() for change in changes]
    if size > room:
        while items and size + _LAST_LINE > room:
            size -= len(items.pop())
        items.append(f"- {len(changes) - len(items)} more do not fit here; `--json` lists them")
    has_diffs = any(change.shown for change in changes)
    return _HEADING + (_OF_DIFFS if has_diffs else "") + "\n".join(items)


def _show_shortest(changes: list[_Change], room: int, *, near: bool) -> int:
    """Show as many near or distant hunks as fit, and return the characters that this adds."""
    hunks = []
    for change in changes:
        hunks += [(hunk, change) for hunk in change.hunks if change.is_near(hunk) == near]
    added = 0
    for hunk, change in sorted(hunks, key=lambda pair: len(pair[0].text)):
        before = len(change.text())
        change.shown.append(hunk)
        cost = len(change.text()) - before
        if added + cost > room:
            change.shown.pop()
        else:
            added += cost
    return added


def _changes(standing: Standing) -> Iterator[_Change]:
    with_diffs = _with_diffs(standing)
    for verdict in standing.followed.verdicts:
        if verdict in with_diffs:
            today = with_diffs[verdict]
            hunks = diff(verdict.anchor, today, standing)
            hunks = _own_hunks(hunks, today, with_diffs.values())
            yield _Change(verdict, hunks, _cited_in(today.file, standing))
        elif verdict.state != "unchanged" or _is_renamed(verdict):
            yield _Change(verdict, [], [])


def _with_diffs(standing: Standing) -> dict[Verdict, Anchor]:
    """Each changed definition as it is today, unless its file is private."""
    changed = {}
    for verdict in standing.followed.verdicts:
        if verdict.state == "changed" and verdict.today:
            changed[verdict] = verdict.today
    private = standing.code.private(today.file for today in changed.values())
    return {verdict: today for verdict, today in changed.items() if today.file not in private}


def _cited_in(file: str, standing: Standing) -> list[range]:
    places = [place for place in standing.followed.places if place.file == file]
    return [range(place.first, place.last + 1) for place in places if place.first and place.last]


def _own_hunks(hunks: list[Hunk], outer: Anchor, changed: Iterable[Anchor]) -> list[Hunk]:
    """Leave out the hunks that the diff of a function inside this one has too."""
    for inner in changed:
        if inner.file == outer.file and inner.name.startswith(f"{outer.name}."):
            hunks = [hunk for hunk in hunks if hunk.first < inner.first or hunk.last > inner.last]
    return hunks


def _is_renamed(verdict: Verdict) -> bool:
    """Whether the definition has another name or file today, which the answer does not know."""
    then, today = verdict.anchor, verdict.today
    return today is not None and (today.file, today.name) != (then.file, then.name)


def _described(verdict: Verdict) -> str:
    then, today = verdict.anchor, verdict.today
    name = code_span(then.name) if then.name else "A block of lines"
    if verdict.state == "unsure":
        return f"{name} in {then.file}: unsure, since we cannot compare it with what the scout saw"
    if today is None:
        return f"{name} in {then.file}: {verdict.state}"
    events = []
    if today.file != then.file:
        events.append(f"moved here from {then.file}")
    if today.name != then.name:
        events.append(f"renamed to {code_span(today.name)}")
    events.append("changed" if verdict.state == "changed" else "otherwise unchanged")
    return f"{name} at {today.file}:{_span(today.first, today.last)}: {', '.join(events)}"


def _span(first: int, last: int) -> str:
    return f"{first}-{last}" if last > first else str(first)


def _ranges(hunks: Sequence[Hunk]) -> str:
    spans = [_span(hunk.first, hunk.last) for hunk in hunks]
    more = f" and {len(spans) - _MOST_RANGES} more places" if len(spans) > _MOST_RANGES else ""
    return ", ".join(spans[:_MOST_RANGES]) + more
