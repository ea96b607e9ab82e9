"""Find a report's quoted lines today: in their file, under its new names, or in other files."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, WITHHELD, Claim, Judgement, found_at
from scout_lifecycle.evidence.following import follow, follow_from, may_have_lost
from scout_lifecycle.evidence.quotes import FileText, Match, Unreadable
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.sources import Renames, Sources
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.reports.fields import has_marker, plain_path

_NEVER_SEEN = "the quote is not there, and no record or commit shows that it ever was"
_NOT_COMMITTED = "the quote is there, but the line that the scout saw was never committed"


class Locator:
    def __init__(self, seen: Seen, sources: Sources) -> None:
        self._seen = seen
        self._sources = sources

    def judge(self, claims: Iterable[Claim]) -> dict[Claim, Judgement]:
        """Where each claim's lines are. Their context is not looked at."""
        by_file = sorted(claims, key=lambda claim: claim.file)
        judgements = {claim: self._in_file(claim, self._file_meant(claim)) for claim in by_file}
        missing = [j for j in judgements.values() if j.state == "gone" or j.reason == _NEVER_SEEN]
        judgements |= self._under_new_names(missing)
        gone = [judgement for judgement in judgements.values() if judgement.state == "gone"]
        return judgements | self._in_other_files(gone)

    def line_in(self, texts: Mapping[str, FileText], claim: Claim) -> int | None:
        """The line at which a claim stood in an earlier version of these files."""
        trace = self._seen.trace(claim)
        if trace is None:
            return None
        cited = self._sources.label(claim.file)
        versions = [texts[name] for name in (cited, *self._renames.of(cited)) if name in texts]
        for text in versions:
            if line := text.follow(trace):
                return line
        origin = versions[0].hashed if versions else self._sources.hashed(cited)
        for name, text in texts.items():
            line = follow_from(text.hashed, trace, origin)
            # A copy that is still there is not what the change took away.
            if line and not follow(self._sources.hashed(name), trace):
                return line
        return None

    def _file_meant(self, claim: Claim) -> str:
        """The file that a claim means. If its path is outside the project but it has a trace, the
        path is that of another checkout, so its longest ending that exists here is taken."""
        if self._sources.name(claim.file) or not self._seen.trace(claim):
            return claim.file
        parts = plain_path(claim.file).split("/")
        endings = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next(filter(self._sources.has, endings), claim.file)

    def _in_file(self, claim: Claim, name: str) -> Judgement:
        file, sighting = self._sources.label(name), self._seen.sighting(claim)
        trace = sighting if isinstance(sighting, Trace) else None
        if isinstance(sighting, Match):
            return found_at(claim, file, sighting.line)
        if sighting == ABSENT:
            return Judgement(claim, "unfounded", file)
        if has_marker(claim.file) or (claim.is_withheld and not trace):
            return Judgement(claim, "unverified", file, reason=WITHHELD)
        text = self._sources.read(name)
        if isinstance(text, Unreadable):
            return Judgement(claim, "unverified", file, reason=text.reason)
        if trace:
            line = text.follow(trace)
            return found_at(claim, file, line) if line else Judgement(claim, "gone", file)

        # With no trace, there is only the quote to go by.
        match = text.find(claim.quote, claim.line)
        if sighting == UNTRACED and match:
            return Judgement(claim, "unverified", file, reason=_NOT_COMMITTED)
        if sighting == UNTRACED:
            return Judgement(claim, "gone", file)
        if match:
            return found_at(claim, file, match.line)
        reason = text.why_inconclusive(claim.quote) or _NEVER_SEEN
        return Judgement(claim, "unverified", file, reason=reason)

    def _under_new_names(self, missing: Sequence[Judgement]) -> dict[Claim, Judgement]:
        attempts = []
        for judgement in missing:
            # If the name still exists, a rename from before the scout was of some other file.
            is_in_use = self._sources.has(judgement.file)
            since = math.floor(self._seen.times[judgement.claim.id]) if is_in_use else -math.inf
            attempts += [(new, judgement.claim) for new in self._renames.of(judgement.file, since)]
        found: dict[Claim, Judgement] = {}
        not_found: dict[Claim, Judgement] = {}
        for name, claim in sorted(attempts):
            if claim in found or not self._sources.has(name):
                continue
            judgement = self._in_file(claim, name)
            if judgement.stands:
                found[claim] = judgement._replace(state="moved")
            elif not self._sources.has(claim.file):
                not_found[claim] = judgement
        return not_found | found

    def _in_other_files(self, gone: Sequence[Judgement]) -> dict[Claim, Judgement]:
        traces, origins = {}, {}
        for judgement in gone:
            trace, origin = self._seen.trace(judgement.claim), self._sources.hashed(judgement.file)
            if trace and may_have_lost(origin, trace):
                traces[judgement.claim] = trace
                origins[judgement.claim] = origin
        places = self._sources.other_places(traces, origins)
        copies = self._sources.earlier_copies(places, traces, self._seen.times)
        moved = {}
        for claim, lines in places.items():
            new_files = lines.keys() - copies[claim]
            if len(new_files) == 1:
                (name,) = new_files
                moved[claim] = Judgement(claim, "moved", name, lines[name])
        return moved

    @cached_property
    def _renames(self) -> Renames:
        return self._sources.renames(min(self._seen.times.values()))
