"""Work out what a report's scout saw, where its evidence record does not say.

AIOSON writes no such record. Version 1 has no traces, and version 2 has no anchors. One version of
each file stands in for what is missing: today's if nothing has touched it since the scout ran here,
and otherwise that of the last commit before the scout.
"""

import json
import time
from binascii import crc32
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from scout_lifecycle.anchors.model import Anchors, Place, overlaps
from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, Claim, claims_of
from scout_lifecycle.evidence.quotes import FileText, Match
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.helpers.files import parse_record
from scout_lifecycle.store.scouts import StoredReport

# What a scout saw of one finding. A match is in today's file, which spares the cost of a trace.
Sighting = Trace | Match | str

_VERSION_1 = {"version": 1, "sightings": {str: list}}
_START_OF_VERSION_1 = b'{"version": 1,'


class _Version1Entry(NamedTuple):
    was_there: bool
    checksum: int | None  # of the line without its indentation, if it stood once in its file


class History:
    """The versions of files that some reports' scouts saw."""

    def __init__(self, scouts: Sequence[StoredReport], sources: Sources) -> None:
        self._scouts = scouts
        self._sources = sources
        self._times = {scout.id: scout.seconds for scout in scouts}
        self._ran_here = {s.id for s in scouts if s.ran_here and self._times[s.id] <= time.time()}

    def sightings(self, claims: Collection[Claim]) -> dict[Claim, Sighting]:
        """A miss in a commit proves nothing, since the scout may have seen an uncommitted edit."""
        seen: dict[Claim, Sighting] = {}
        for text, in_file in self._versions(claims):
            for claim in in_file:
                if match := text.find(claim.quote, claim.line):
                    seen[claim] = match if self._is_todays(text) else text.trace(match)
                elif self._is_untouched(claim) and not text.why_inconclusive(claim.quote):
                    seen[claim] = ABSENT
        for scout in self._scouts:
            for claim, entry in _version_1_entries(scout):
                if not entry.was_there:
                    seen[claim] = ABSENT
                elif claim in claims and claim not in seen:
                    seen[claim] = self._still_there(claim, entry.checksum)
        return seen

    def anchors(
        self, seen: Mapping[Claim, Sighting], *, with_intact_definitions: bool
    ) -> dict[str, Anchors]:
        """By scout id, anchors for the lines that stand in their version as the scout saw them.

        Parsing is slow, so a file that is the same today may be left without definitions.
        """
        from scout_lifecycle.anchors.code import Texts

        by_id: dict[str, Anchors] = defaultdict(lambda: Anchors([], [], {}))
        for text, in_file in self._versions(seen):
            places = {c: place for c in in_file if (place := self._place(text, seen[c]))}
            code = Texts(self._sources.root, self._sources.git, {text.name: text.content})
            made = Anchors([], sorted(set(places.values())), {text.name: code.blob_id(text.name)})
            if with_intact_definitions or not self._is_todays(text):
                from scout_lifecycle.anchors.make import make_anchors

                made = make_anchors(code, made.places, [], [text.name])
            by_lines = {(place.first, place.last): place for place in made.places}
            for claim, place in places.items():
                own = by_id[claim.id]
                own.blobs.update(made.blobs)
                own.places.append(by_lines[place.first, place.last]._replace(label=claim.label))
                around = [anchor for anchor in made.definitions if overlaps(anchor, place)]
                own.definitions.extend(anchor for anchor in around if anchor not in own.definitions)
        return dict(by_id)

    def _place(self, text: FileText, sighting: Sighting) -> Place | None:
        if isinstance(sighting, Match) and self._is_todays(text):
            return Place(text.name, sighting.line, sighting.last_line)
        if isinstance(sighting, Trace) and (last := text.last_line_as_traced(sighting)):
            return Place(text.name, sighting.line, last)
        return None

    def _is_todays(self, text: FileText) -> bool:
        today = self._sources.read(text.name)
        return isinstance(today, FileText) and today.content == text.content

    def _versions(self, claims: Collection[Claim]) -> Iterator[tuple[FileText, list[Claim]]]:
        """Each version that stands in, with the claims that are about it."""
        sources = self._sources
        untouched, touched = defaultdict(list), []
        for claim in claims:
            if self._is_untouched(claim):
                untouched[claim.file].append(claim)
            else:
                touched.append(claim)
        for name, in_file in untouched.items():
            if isinstance(text := sources.read(name), FileText):
                yield text, in_file
        commits = sources.commits_at({claim.id: self._times[claim.id] for claim in touched})
        in_commits = [claim for claim in touched if claim.id in commits]
        yield from sources.versions((sources.label(c.file), commits[c.id], c) for c in in_commits)

    def _is_untouched(self, claim: Claim) -> bool:
        seconds = self._times[claim.id]
        return claim.id in self._ran_here and self._sources.is_untouched_since(claim.file, seconds)

    def _still_there(self, claim: Claim, checksum: int | None) -> Sighting:
        """A line that no commit has, if today's file has the very one that the scout saw."""
        text = self._sources.read(claim.file)
        if isinstance(text, FileText) and (match := text.find(claim.quote, claim.line)):
            line = text.lines[match.line - 1].strip()
            if checksum in (None, crc32(line.encode())):
                return match
        return UNTRACED


def best_record(scout: StoredReport) -> bytes | None:
    """A copy's own evidence record, or the archived one where that knows more."""
    own = scout.evidence_record
    if own and not own.startswith(_START_OF_VERSION_1):
        return own
    archived = scout.archived_copy.evidence_record if scout.archived_copy else None
    return archived or own


def _version_1_entries(scout: StoredReport) -> Iterator[tuple[Claim, _Version1Entry]]:
    content = best_record(scout)
    record = content and parse_record(content, _VERSION_1)
    if not record:
        return
    for claim in claims_of(scout.report):
        key = f"{claim.line}:{crc32(json.dumps([claim.file, claim.quote]).encode())}"
        match record["sightings"].get(key):
            case [int(), _, [[int(checksum), 0], *_]]:
                yield claim, _Version1Entry(was_there=True, checksum=checksum)
            case [line, _, _]:
                yield claim, _Version1Entry(was_there=line is not None, checksum=None)
