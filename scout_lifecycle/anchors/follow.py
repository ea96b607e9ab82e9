"""What has become of scouts' anchors and places. A file whose blob is the same is not parsed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.lines import Cited, Line, LineFinder
from scout_lifecycle.anchors.model import Anchor, Anchors, Place, overlaps
from scout_lifecycle.anchors.traces import End, Trace, host_of, range_checksum
from scout_lifecycle.anchors.verdicts import Finder, Match, State


class Verdict(NamedTuple):
    anchor: Anchor
    state: State
    today: Anchor | None  # has the new file, name and lines; a changed block has none


class PlaceToday(NamedTuple):
    place: Place
    file: str
    first: int | None
    last: int | None
    state: Literal["same", "edited", "lost", "unsure"]  # "same" if its own lines stand
    context_changed: bool | None  # whether a definition that it rests on has changed


class Followed(NamedTuple):
    verdicts: list[Verdict]  # in the order of the anchors' definitions
    places: list[PlaceToday]  # in the order of their places

    @property
    def is_stale(self) -> bool:
        unchanged = sum(verdict.state == "unchanged" for verdict in self.verdicts)
        return 3 * unchanged < len(self.verdicts)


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
    code.load_old_blobs(_blobs_to_compare(many, matches))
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


def _blobs_to_compare(many: Sequence[Anchors], matches: dict[Anchor, Match]) -> set[str]:
    changed = {anchor for anchor, match in matches.items() if match.state != "unchanged"}
    blobs = set()
    for anchors in many:
        for anchor in changed.intersection(anchors.definitions):
            blobs.add(anchors.blobs.get(anchor.file, ""))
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
        match = self._matches[anchor]
        return Verdict(anchor, match.state, match.today)

    def _place(self, place: Place) -> PlaceToday:
        if file := self._intact.get(place.file):
            return PlaceToday(place, file, place.first, place.last, "same", False)
        has_changed = self._has_context_changed(place)
        trace = Trace.parse(place.trace)
        first = self._line(place, place.first, trace.first)
        last = first if place.first == place.last else self._line(place, place.last, trace.last)
        if not first or not last or first.file != last.file or first.number > last.number:
            state: Literal["lost", "unsure"] = "lost" if has_changed else "unsure"
            return PlaceToday(place, place.file, None, None, state, has_changed)

        stands = not first.is_edited and not last.is_edited
        if stands and place.first < place.last and has_changed is not False:
            stands = self._range_stands(place, trace, first, last)
        return PlaceToday(
            place,
            first.file,
            first.number,
            last.number,
            "same" if stands else "edited",
            has_changed,
        )

    def _has_context_changed(self, place: Place) -> bool | None:
        anchors = [anchor for anchor in self._anchors.definitions if overlaps(anchor, place)]
        states = {self._matches[anchor].state for anchor in anchors}
        if states & {"changed", "removed"}:
            return True
        return False if states == {"unchanged"} else None

    def _line(self, place: Place, number: int, end: End | None) -> Line | None:
        host = host_of(self._anchors, place.file, number)
        match = self._matches[host] if host else Match("unsure")
        blob = self._anchors.blobs.get(place.file, "")
        cited = Cited(place.file, blob, number, end or End(), host)
        line = self._lines.by_trace(cited, match) or self._lines.by_old_blob(cited, match)
        if line or not host or not match.today or match.has_twin:
            return line
        # The edge of a definition is still its edge, whatever has been written there.
        edges = {host.last: match.today.last, host.first: match.today.first}
        return Line(match.today.file, edges[number], is_edited=True) if number in edges else None

    def _range_stands(self, place: Place, trace: Trace, first: Line, last: Line) -> bool:
        host = host_of(self._anchors, place.file, place.first)
        definition = self._matches[host].definition if host else None
        if definition is None:
            return False
        return range_checksum(definition, first.number, last.number) == trace.whole
