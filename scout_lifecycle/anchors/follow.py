"""What has become of scouts' anchors and places. A file whose blob is the same is not parsed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.lines import Line, LineFinder
from scout_lifecycle.anchors.model import Anchor, Anchors, Place, anchors_under
from scout_lifecycle.anchors.traces import End, PlaceTrace, host_of
from scout_lifecycle.anchors.verdicts import AnchorState, Finder, Verdict

# A place is the "same" if its own lines stand, and "edited" if we know where they were changed.
PlaceState = Literal["same", "edited", "lost", "unsure"]


class PlaceToday(NamedTuple):
    place: Place
    file: str
    first: int | None
    last: int | None
    state: PlaceState
    context_changed: bool | None  # whether a definition that it rests on has changed


def follow(many: Sequence[Anchors], code: Code) -> list["Followed"]:
    """An anchor that several scouts share is looked for once."""
    intact = [_intact_files(anchors, code) for anchors in many]
    to_find: set[Anchor] = set()
    for anchors, files in zip(many, intact, strict=True):
        to_find.update(anchor for anchor in anchors.definitions if anchor.file not in files)
        code.load_old_blobs(blob for file, blob in anchors.blobs.items() if file not in files)
    code.expect({anchor.file for anchor in to_find})
    finder = Finder(code)
    found, lines = finder.find(to_find), LineFinder(code, finder.definitions)
    return [Followed(own, files, found, lines) for own, files in zip(many, intact, strict=True)]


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


class Followed:
    """One scout's anchors today. No line is looked for until it is asked for."""

    def __init__(
        self,
        anchors: Anchors,
        intact: Mapping[str, str],
        found: Mapping[Anchor, Verdict],
        lines: LineFinder,
    ) -> None:
        self.anchors = anchors
        self._intact = intact
        self._found = found
        self._lines = lines

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [self.verdict(anchor) for anchor in self.anchors.definitions]

    @cached_property
    def places(self) -> list[PlaceToday]:
        return [self.place(place) for place in self.anchors.places]

    @property
    def is_stale(self) -> bool:
        """Stale scouts get deleted, so a definition of which we are unsure never makes one."""
        states = list(map(self.state, self.anchors.definitions))
        return 3 * (states.count("unchanged") + states.count("unsure")) < len(states)

    def state(self, anchor: Anchor) -> AnchorState:
        return "unchanged" if anchor.file in self._intact else self._found[anchor].state

    def verdict(self, anchor: Anchor) -> Verdict:
        if file := self._intact.get(anchor.file):
            return Verdict(anchor, "unchanged", anchor._replace(file=file))
        verdict = self._found[anchor]
        if verdict.state == "changed" and verdict.today is None:
            return verdict._replace(today=self._lines.block_today(anchor, self._blob(anchor.file)))
        return verdict

    def has_context_changed(self, place: Place) -> bool | None:
        if place.file in self._intact:
            return False
        states = set(map(self.state, anchors_under(self.anchors.definitions, place)))
        if states & {"changed", "removed"}:
            return True
        return False if states == {"unchanged"} else None

    def place(self, place: Place) -> PlaceToday:
        if file := self._intact.get(place.file):
            return PlaceToday(place, file, place.first, place.last, "same", False)
        has_changed = self.has_context_changed(place)
        if found := self._find(place, has_changed):
            return found
        state: PlaceState = "lost" if has_changed else "unsure"
        return PlaceToday(place, place.file, None, None, state, has_changed)

    def _find(self, place: Place, has_changed: bool | None) -> PlaceToday | None:
        trace = PlaceTrace.parse(place.trace)
        top, bottom = trace.lines_with_text(place)
        first = last = self._line(place.file, top, trace.first, is_last=False)
        if place.first < place.last:
            last = self._line(place.file, bottom, trace.last, is_last=True)
        if not first or not last or not first.leads_to(last):
            return None

        stands = not (first.is_edited or last.is_edited)
        if stands and top < bottom and has_changed is not False:
            definition = self._lines.definitions.get(self._host(place.file, top).today)
            stands = trace.has_range(definition, first.number, last.number)
        first_line = max(first.number - (top - place.first), 1)
        last_line = max(last.number + (place.last - bottom), 1)
        state: PlaceState = "same" if stands else "edited"
        return PlaceToday(place, first.file, first_line, last_line, state, has_changed)

    def _line(self, file: str, number: int, end: End | None, *, is_last: bool) -> Line | None:
        host = self._host(file, number)
        found = self._lines.find(number, end or End(), host, self._blob(file))
        stands = found and not found.is_edited
        if stands or host.has_twin or host.today is None or not host.anchor.name:
            return found
        # The edge of a definition is still its edge, whatever has been written there.
        if number == host.anchor.first:
            return Line(host.today.file, host.today.first, is_edited=True)
        if number == host.anchor.last and is_last:
            return Line(host.today.file, host.today.last, is_edited=True)
        return found

    def _host(self, file: str, line: int) -> Verdict:
        host = host_of(self.anchors.definitions, file, line)
        return self.verdict(host) if host else Verdict(Anchor(file, "", line, line, ""), "unsure")

    def _blob(self, file: str) -> str:
        return self.anchors.blobs.get(file, "")
