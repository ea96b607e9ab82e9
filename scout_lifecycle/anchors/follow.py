"""What has become of scouts' anchors and places. A file whose blob is the same is not parsed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.lines import Cited, LineFinder
from scout_lifecycle.anchors.model import Anchor, Anchors, Place, anchors_under
from scout_lifecycle.anchors.traces import End, Trace, host_of
from scout_lifecycle.anchors.verdicts import Finder, Match, State
from scout_lifecycle.definitions.names import is_named

# A place is the "same" if its own lines stand, and "edited" if we know where they were changed.
PlaceState = Literal["same", "edited", "lost", "unsure"]


class Verdict(NamedTuple):
    anchor: Anchor
    state: State
    today: Anchor | None  # has the new file, name and lines; a changed block may have none


class PlaceToday(NamedTuple):
    place: Place
    file: str
    first: int | None
    last: int | None
    state: PlaceState
    context_changed: bool | None  # whether a definition that it rests on has changed


class Followed(NamedTuple):
    verdicts: list[Verdict]  # in the order of the anchors' definitions
    places: list[PlaceToday]  # in the order of their places

    @property
    def is_stale(self) -> bool:
        """Stale scouts get deleted, so a definition of which we are unsure never makes one."""
        may_stand = sum(verdict.state in ("unchanged", "unsure") for verdict in self.verdicts)
        return 3 * may_stand < len(self.verdicts)


def follow(many: Sequence[Anchors], code: Code) -> list[Followed]:
    """An anchor that several scouts share is looked for once."""
    intact = [_intact_files(anchors, code) for anchors in many]
    to_find = {
        anchor
        for anchors, files in zip(many, intact, strict=True)
        for anchor in anchors.definitions
        if anchor.file not in files
    }
    matches = Finder(code).find(to_find)
    code.load_old_blobs(_blobs_to_compare(many, intact))
    lines = LineFinder(code)
    pairs = zip(many, intact, strict=True)
    return [_Follower(anchors, files, matches, lines).follow() for anchors, files in pairs]


def _intact_files(anchors: Anchors, code: Code) -> dict[str, str]:
    """Today's name of each file that still has the very content that the scout saw."""
    intact = {}
    for file, blob in anchors.blobs.items():
        if not blob:
            continue
        if code.blob_id(file) == blob:
            intact[file] = file
        elif not code.blob_id(file) and (renamed := code.only_file_with(blob)):
            intact[file] = renamed
    return intact


def _blobs_to_compare(many: Sequence[Anchors], intact: list[dict[str, str]]) -> set[str]:
    blobs: set[str] = set()
    for anchors, files in zip(many, intact, strict=True):
        edited = {place.file for place in anchors.places} - files.keys()
        blobs.update(anchors.blobs.get(file, "") for file in edited)
    return blobs


class _Follower:
    """Puts together what has been found of one scout."""

    def __init__(
        self,
        anchors: Anchors,
        intact: dict[str, str],
        matches: dict[Anchor, Match],
        lines: LineFinder,
    ) -> None:
        self._anchors = anchors
        self._intact = intact
        self._matches = matches
        self._lines = lines

    def follow(self) -> Followed:
        verdicts = [self._verdict(anchor) for anchor in self._anchors.definitions]
        return Followed(verdicts, [self._place(place) for place in self._anchors.places])

    def _verdict(self, anchor: Anchor) -> Verdict:
        if file := self._intact.get(anchor.file):
            return Verdict(anchor, "unchanged", anchor._replace(file=file))
        match = self._match(anchor)
        return Verdict(anchor, match.state, match.today)

    def _match(self, anchor: Anchor) -> Match:
        match = self._matches[anchor]
        if match.state == "changed" and match.today is None:
            return match._replace(today=self._lines.block_today(anchor, self._blob(anchor.file)))
        if match.state == "removed" and is_named(anchor.name):
            today = self._lines.successor(anchor, self._blob(anchor.file))
            return Match("changed", today) if today else match
        return match

    def _place(self, place: Place) -> PlaceToday:
        if file := self._intact.get(place.file):
            return PlaceToday(place, file, place.first, place.last, "same", False)
        has_changed = self._has_context_changed(place)
        trace = Trace.parse(place.trace)
        top, bottom = self._ends(place, trace)
        first, last = self._lines.find(top), self._lines.find(bottom)
        if not first or not last or first.file != last.file or first.number > last.number:
            state: PlaceState = "lost" if has_changed else "unsure"
            return PlaceToday(place, place.file, None, None, state, has_changed)

        stands = not first.is_edited and not last.is_edited
        if stands and top.number < bottom.number and has_changed is not False:
            stands = trace.has_range(top.match.definition, first.number, last.number)
        first_line = max(first.number - (top.number - place.first), 1)
        last_line = max(last.number + (place.last - bottom.number), 1)
        state = "same" if stands else "edited"
        return PlaceToday(place, first.file, first_line, last_line, state, has_changed)

    def _has_context_changed(self, place: Place) -> bool | None:
        anchors = anchors_under(self._anchors.definitions, place)
        states = {self._matches[anchor].state for anchor in anchors}
        if states & {"changed", "removed"}:
            return True
        return False if states == {"unchanged"} else None

    def _ends(self, place: Place, trace: Trace) -> tuple[Cited, Cited]:
        top = self._cited(place.file, place.first + trace.first.blanks, trace.first, is_last=False)
        if place.first == place.last:
            return top, top
        end = trace.last or End()
        return top, self._cited(place.file, max(place.last - end.blanks, 1), end, is_last=True)

    def _cited(self, file: str, number: int, end: End, *, is_last: bool) -> Cited:
        host = host_of(self._anchors, file, number)
        match = self._match(host) if host else Match("unsure")
        return Cited(file, self._blob(file), number, is_last, end, host, match)

    def _blob(self, file: str) -> str:
        return self._anchors.blobs.get(file, "")
