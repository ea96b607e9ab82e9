"""What the scouts of some reports saw, from their evidence records or else from history."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.findings import (
    ABSENT,
    UNTRACED,
    Claim,
    claims_of,
)
from scout_lifecycle.evidence.older import History, Sighting, best_record
from scout_lifecycle.evidence.quotes import FileText, Match
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.store.scouts import StoredReport


class Seen:
    def __init__(self, scouts: Sequence[StoredReport], sources: Sources) -> None:
        # These three go by scout id.
        self.claims = {scout.id: claims_of(scout.report) for scout in scouts}
        self.records = {
            scout.id: record_file.read(best_record(scout), self.claims[scout.id])
            for scout in scouts
        }
        self.times = {scout.id: scout.seconds for scout in scouts}
        self._sources = sources
        self._history = History(scouts, sources)
        self._parse = cache(Trace.parse)  # Many scouts cite the same lines.

    def sighting(self, claim: Claim) -> Sighting | None:
        entry = self.records[claim.id].entries[claim.number]
        if not entry:
            return self._from_history.get(claim)
        return entry if entry in (ABSENT, UNTRACED) else self._parse(entry)

    def trace(self, claim: Claim) -> Trace | None:
        sighting = self.sighting(claim)
        if isinstance(sighting, Match):
            text = self._sources.read(claim.file)
            return text.trace(sighting) if isinstance(text, FileText) else None
        return sighting if isinstance(sighting, Trace) else None

    def traces(self, claims: Iterable[Claim]) -> dict[Claim, Trace]:
        by_file = sorted(claims, key=lambda claim: claim.file)
        return {claim: trace for claim in by_file if (trace := self.trace(claim))}

    def assume(self, texts: Mapping[str, FileText], claims: Iterable[Claim]) -> None:
        """Where nothing else shows what a scout saw, assume that it saw these versions."""
        for claim in claims:
            text = texts.get(self._sources.label(claim.file))
            is_unknown = claim.id in self.records and not (
                claim.is_withheld or self.sighting(claim)
            )
            if text and is_unknown and (match := text.find(claim.quote, claim.line)):
                self._from_history[claim] = text.trace(match)

    @cached_property
    def _from_history(self) -> dict[Claim, Sighting]:
        """The sightings of the claims that have no entry."""
        unrecorded = set()
        for scout_id, claims in self.claims.items():
            for claim, entry in zip(claims, self.records[scout_id].entries, strict=True):
                if not entry and not claim.is_withheld and self._sources.name(claim.file):
                    unrecorded.add(claim)
        return self._history.sightings(unrecorded)

    def anchors(self, *, with_intact_definitions: bool) -> dict[str, Anchors]:
        """By scout id. A scout is left out if neither its record nor history gives any."""
        recorded, seen = {}, {}
        for scout_id, record in self.records.items():
            if record.anchors:
                recorded[scout_id] = record.anchors
                continue
            for claim in self.claims[scout_id]:
                if isinstance(sighting := self.sighting(claim), Trace | Match):
                    seen[claim] = sighting
        made = self._history.anchors(seen, with_intact_definitions=with_intact_definitions)
        return recorded | made
