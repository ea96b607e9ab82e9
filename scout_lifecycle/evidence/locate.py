"""Find a report's quoted lines today: in their file, under its new names, or in other files."""

import math
from collections.abc import Iterable, Mapping, Sequence

from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.copies import other_places, with_earlier_copies
from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, WITHHELD, Claim, Judgement, found_at
from scout_lifecycle.evidence.following import may_have_lost
from scout_lifecycle.evidence.quotes import Match
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.reports.fields import has_marker, plain_path

_NEVER_SEEN = "the quote is not there, and no record or commit shows that it ever was"
_NOT_COMMITTED = "the quote is there, but the line that the scout saw was never committed"


class Locator:
    def __init__(self, seen: Seen, files: CitedFiles) -> None:
        self._seen = seen
        self._files = files

    def judge(self, claims: Iterable[Claim]) -> dict[Claim, Judgement]:
        """Where each claim's lines are. No definition is looked at."""
        by_file = sorted(claims, key=lambda claim: claim.file)
        self._files.code.expect(self._files.label(claim.file) for claim in by_file)
        judgements = {claim: self._in_file(claim, self._file_meant(claim)) for claim in by_file}
        missing = [j for j in judgements.values() if j.state == "gone" or j.reason == _NEVER_SEEN]
        judgements |= self._under_new_names(missing)
        gone = [judgement for judgement in judgements.values() if judgement.state == "gone"]
        return judgements | self._in_other_files(gone)

    def _file_meant(self, claim: Claim) -> str:
        """If a claim's path is outside the project but it has a trace, the path is that of another
        checkout, so its longest ending that exists here is taken."""
        if self._files.name(claim.file) or not self._seen.trace(claim):
            return self._files.label(claim.file)
        parts = plain_path(claim.file).split("/")
        endings = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return self._files.label(next(filter(self._files.has, endings), claim.file))

    def _in_file(self, claim: Claim, file: str) -> Judgement:
        sighting = self._seen.sighting(claim)
        if isinstance(sighting, Match) and self._files is self._seen.today:
            return found_at(claim, file, sighting.line, context_changed=False)
        if sighting == ABSENT:
            return Judgement(claim, "unfounded", file)
        if has_marker(claim.file):
            return Judgement(claim, "unverified", file, reason=WITHHELD)
        if reason := self._files.why_unreadable(file):
            return Judgement(claim, "unverified", file, reason=reason)
        trace = self._seen.trace(claim)
        if trace is None:
            return self._by_quote(claim, file, was_there=sighting == UNTRACED)
        line = self._files.read(file).follow(trace)
        return found_at(claim, file, line) if line else Judgement(claim, "gone", file)

    def _by_quote(self, claim: Claim, file: str, *, was_there: bool) -> Judgement:
        judgement, match = self._files.look_up(claim, file)
        if was_there and match:
            return Judgement(claim, "unverified", file, reason=_NOT_COMMITTED)
        if judgement.state != "unfounded":
            return judgement
        if was_there:
            return Judgement(claim, "gone", file)
        return Judgement(claim, "unverified", file, reason=_NEVER_SEEN)

    def _under_new_names(self, missing: Sequence[Judgement]) -> dict[Claim, Judgement]:
        past, attempts = self._seen.past, []
        for judgement in missing:
            claim, file = judgement.claim, judgement.file
            # If the name still exists, a rename from before the scout was of some other file.
            since = math.floor(past.times[claim.id]) if self._files.has(file) else -math.inf
            attempts += [(name, claim) for name in past.later_names(file, since)]
        found: dict[Claim, Judgement] = {}
        not_found: dict[Claim, Judgement] = {}
        for name, claim in sorted(attempts):
            if claim in found or not self._files.has(name):
                continue
            judgement = self._in_file(claim, name)
            if judgement.stands:
                found[claim] = judgement._replace(state="moved")
            elif not self._files.has(claim.file):
                not_found[claim] = judgement
        return not_found | found

    def _in_other_files(self, gone: Sequence[Judgement]) -> dict[Claim, Judgement]:
        traces, origins = {}, {}
        for judgement in gone:
            claim, origin = judgement.claim, self._files.read(judgement.file).hashed
            trace = self._seen.trace(claim)
            if trace and may_have_lost(origin, trace):
                traces[claim], origins[claim] = trace, origin
        places = other_places(self._files, traces, origins)
        traces = with_earlier_copies(traces, places, self._seen.past)
        moved = {}
        for claim, arrivals in places.items():
            found = self._arrived(claim, traces[claim], arrivals)
            if len(found) == 1:
                moved[claim] = found[0]
        return moved

    def _arrived(
        self, claim: Claim, trace: Trace, arrivals: Mapping[str, list[int]]
    ) -> list[Judgement]:
        """A judgement for each file that has gained the traced lines."""
        found = []
        for name, lines in arrivals.items():
            line = None if trace.may_have_stood_in(name) else self._files.read(name).follow(trace)
            if line in lines:
                found.append(Judgement(claim, "moved", name, line))
        return found
