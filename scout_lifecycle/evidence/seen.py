"""What some scouts saw, from what they have stored or else from history."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, Claim, claims_of
from scout_lifecycle.evidence.past import Past
from scout_lifecycle.evidence.quotes import Match
from scout_lifecycle.evidence.stand_ins import Sighting, StandIns, best_evidence
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.surveys import StoredSurvey


class Seen:
    """The anchors that history gives a report leave out the files that are the same today, since
    parsing is slow, unless `with_intact_definitions` asks for them."""

    def __init__(
        self, scouts: Sequence[Scout], today: CitedFiles, *, with_intact_definitions: bool = False
    ) -> None:
        reports = [scout for scout in scouts if isinstance(scout, StoredReport)]
        self.today = today
        self.past = Past(today, {report.id: report.seconds for report in reports})
        # These three go by scout id.
        self.claims = {scout.id: claims_in(scout) for scout in scouts}
        self.records = {
            s.id: record_file.read(best_evidence(s), self.claims[s.id]) for s in reports
        }
        self._of_surveys = {s.id: s.anchors for s in scouts if isinstance(s, StoredSurvey)}
        self._with_intact_definitions = with_intact_definitions
        self._stand_ins = StandIns(reports, self.past)
        self._parse = cache(Trace.parse)  # Many scouts cite the same lines.

    def all_claims(self) -> list[Claim]:
        return [claim for claims in self.claims.values() for claim in claims]

    def sighting(self, claim: Claim) -> Sighting | None:
        """For a report's finding."""
        entry = self.records[claim.id].entries[claim.number]
        if not entry:
            return self._from_history.get(claim)
        return entry if entry in (ABSENT, UNTRACED) else self._parse(entry)

    def trace(self, claim: Claim) -> Trace | None:
        sighting = self.sighting(claim)
        if isinstance(sighting, Match):
            return self.today.read(claim.file).trace(sighting)
        return sighting if isinstance(sighting, Trace) else None

    def traces(self, claims: Iterable[Claim]) -> dict[Claim, Trace]:
        traces = {}
        for claim in sorted(claims, key=lambda claim: claim.file):
            if trace := self.trace(claim):
                traces[claim] = trace
        return traces

    def assume(self, files: CitedFiles, claims: Iterable[Claim]) -> None:
        """Where nothing else shows what a scout saw, assume that it saw these files."""
        for claim in claims:
            if claim.id in self.records and not self.sighting(claim):
                _, match = files.look_up(claim, claim.file)
                if match:
                    self._from_history[claim] = files.read(claim.file).trace(match)

    @cached_property
    def anchors(self) -> dict[str, Anchors]:
        """By scout id. A report is left out if neither its record nor history gives any."""
        anchors, with_intact = dict(self._of_surveys), self._with_intact_definitions
        seen: dict[Claim, Trace | Match] = {}
        for scout_id, record in self.records.items():
            if record.anchors:
                anchors[scout_id] = record.anchors
                continue
            for claim in self.claims[scout_id]:
                sighting = self.sighting(claim)
                if isinstance(sighting, Trace) or (isinstance(sighting, Match) and with_intact):
                    seen[claim] = sighting
        return anchors | self._stand_ins.anchors(seen, with_intact_definitions=with_intact)

    @cached_property
    def _from_history(self) -> dict[Claim, Sighting]:
        """The sightings of the claims that have no entry."""
        unrecorded = set()
        for scout_id, record in self.records.items():
            for claim, entry in zip(self.claims[scout_id], record.entries, strict=True):
                if not entry and not claim.is_withheld and self.today.name(claim.file):
                    unrecorded.add(claim)
        return self._stand_ins.sightings(unrecorded)


def claims_in(scout: Scout) -> list[Claim]:
    if isinstance(scout, StoredSurvey):
        places = enumerate(scout.anchors.places)
        return [Claim(scout.id, number, place.file, place.first, "") for number, place in places]
    return claims_of(scout.report)
