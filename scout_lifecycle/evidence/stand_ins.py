"""Work out what a report's scout saw, where its evidence record does not say.

AIOSON writes no such record. Version 1 has no traces, and version 2 has no anchors. One version of
each file stands in for what is missing: today's if nothing has touched it since the scout ran here,
and otherwise that of the last commit before the scout.
"""

import math
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from scout_lifecycle.anchors.code import Texts
from scout_lifecycle.anchors.model import Anchors, Place, overlaps
from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, Claim, claims_of
from scout_lifecycle.evidence.following import last_line_if_in_place
from scout_lifecycle.evidence.past import Past
from scout_lifecycle.evidence.quotes import FileText, Match
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.older import old_records
from scout_lifecycle.store.reports import StoredReport

# What a scout saw of one finding. A match is in today's file, which spares the cost of a trace.
Sighting = Trace | Match | str


def best_evidence(scout: StoredReport) -> bytes | None:
    """A copy's own evidence record, or the archived one where that knows more."""
    own = scout.evidence_record
    if own and not old_records.is_version_1(own):
        return own
    archived = scout.archived_copy.evidence_record if scout.archived_copy else None
    return archived or own


class StandIns:
    def __init__(self, scouts: Sequence[StoredReport], past: Past) -> None:
        self._scouts = scouts
        self._past = past
        self._today = past.today
        self._ran_here = {s.id for s in scouts if s.ran_here and past.times[s.id] <= time.time()}
        self._touched_at = cache(self._last_touch)

    def sightings(self, claims: Collection[Claim]) -> dict[Claim, Sighting]:
        """A miss in a commit proves nothing, since the scout may have seen an uncommitted edit."""
        seen: dict[Claim, Sighting] = {}
        for text, in_file in self._versions(claims):
            is_todays = text is self._today.read(text.name)
            for claim in in_file:
                if match := text.find(claim.quote, claim.line):
                    seen[claim] = match if is_todays else text.trace(match)
                elif self._is_untouched(claim) and not text.why_inconclusive(claim.quote):
                    seen[claim] = ABSENT
        for claim, sighting in self._of_version_1():
            if sighting == ABSENT or claim not in seen:
                seen[claim] = sighting
        return seen

    def anchors(
        self, seen: Mapping[Claim, Trace | Match], *, with_intact_definitions: bool
    ) -> dict[str, Anchors]:
        """By scout id, anchors for the lines that stand in their version as the scout saw them."""
        by_id: dict[str, Anchors] = defaultdict(lambda: Anchors([], [], {}))
        for text, in_file in self._versions(seen):
            is_todays = text is self._today.read(text.name)
            places = {}
            for claim in in_file:
                if place := _place_in(text, seen[claim], is_todays=is_todays):
                    places[claim] = place
            is_parsed = with_intact_definitions or not is_todays
            made = self._anchors_in(text, sorted(set(places.values())), is_parsed=is_parsed)
            _share_out(made, places, by_id)
        return dict(by_id)

    def _anchors_in(self, text: FileText, places: list[Place], *, is_parsed: bool) -> Anchors:
        code = Texts(self._today.code.root, self._today.code.git, {text.name: text.content})
        if not is_parsed:
            return Anchors([], places, {text.name: code.blob_id(text.name)})

        from scout_lifecycle.anchors.make import make_anchors

        return make_anchors(code, places, files=[text.name], with_windows=False)

    def _versions(self, claims: Iterable[Claim]) -> Iterator[tuple[FileText, list[Claim]]]:
        """Each version that stands in, with the claims that are about it."""
        untouched, touched = defaultdict(list), []
        for claim in claims:
            if self._is_untouched(claim):
                untouched[claim.file].append(claim)
            else:
                touched.append((self._today.label(claim.file), claim))
        for cited, in_file in untouched.items():
            yield self._today.read(cited), in_file
        yield from self._past.versions(touched)

    def _is_untouched(self, claim: Claim) -> bool:
        ran_here = claim.id in self._ran_here
        return ran_here and self._touched_at(claim.file) < self._past.times[claim.id]

    def _last_touch(self, cited: str) -> float:
        with suppress(OSError):
            if not self._today.why_unreadable(cited):
                status = os.stat(self._today.code.root / self._today.label(cited))
                return max(status.st_mtime, status.st_ctime)
        return math.inf

    def _of_version_1(self) -> Iterator[tuple[Claim, Sighting]]:
        for scout in self._scouts:
            entries = old_records.parse(best_evidence(scout) or b"")
            for claim in claims_of(scout.report) if entries else ():
                if old := old_records.sighting_in(entries, claim.file, claim.line, claim.quote):
                    yield claim, self._still_there(claim, old) if old.was_there else ABSENT

    def _still_there(self, claim: Claim, old: old_records.OldSighting) -> Sighting:
        text = self._today.read(claim.file)
        match = text.find(claim.quote, claim.line)
        return match if match and old.fits(text.lines[match.line - 1]) else UNTRACED


def _place_in(text: FileText, sighting: Trace | Match, *, is_todays: bool) -> Place | None:
    if isinstance(sighting, Match):
        last = sighting.last_line if is_todays else None
    else:
        last = last_line_if_in_place(text.hashed, sighting)
    return Place(text.name, sighting.line, last) if last else None


def _share_out(made: Anchors, places: Mapping[Claim, Place], by_id: dict[str, Anchors]) -> None:
    """A file is parsed once for all scouts. Each then gets the part that its places rest on."""
    parts = {}
    for place in made.places:
        around = [anchor for anchor in made.definitions if overlaps(anchor, place)]
        parts[place.first, place.last] = place, around
    for claim, cited in places.items():
        own, (place, around) = by_id[claim.id], parts[cited.first, cited.last]
        own.blobs.update(made.blobs)
        own.places.append(place._replace(label=claim.label))
        own.definitions.extend(anchor for anchor in around if anchor not in own.definitions)
