"""What a scout saw: record it when the scout is stored, archive it, and work it out again."""

import json
import re
import time
from binascii import crc32
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from scout_lifecycle.evidence.findings import Claim, Judgement, Row, claims_of, found_at
from scout_lifecycle.evidence.quotes import FileText, Match, Unreadable
from scout_lifecycle.evidence.sources import NO_LINES, Sources
from scout_lifecycle.evidence.traces import (
    ABSENT,
    RECORD,
    UNTRACED,
    Trace,
    entries_in,
    is_trace,
    key_of,
)
from scout_lifecycle.helpers.files import parse_record
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report, completed_seconds
from scout_lifecycle.reports.fields import MARKER
from scout_lifecycle.store.scouts import StoredReport
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git

# What the scout saw of one finding: a record's entry, or the quote's place in today's file where
# that file is the best evidence of it.
Sighting = str | Match

WITHHELD = "the quote is withheld"
_VERSION_1 = {"version": 1, "sightings": {str: list}}


def draft_rows(project: Project, report: Report) -> list[Row]:
    """Check a valid report while the files are as the scout saw them, and give a row for each
    finding, as `scout evidence --json` does. This starts no git."""
    return _rows(judgement for judgement, _, _ in _judge_today(project, report))


def check_draft(project: Project, report: Report) -> tuple[list[Row], bytes]:
    """As `draft_rows`, with the record to keep beside the scout."""
    judgements, entries = [], [""] * len(report["findings"])
    for judgement, text, match in _judge_today(project, report):
        judgements.append(judgement)
        if match and isinstance(text, FileText):
            entries[judgement.claim.number] = text.trace(match)
        elif judgement.state == "unfounded":
            entries[judgement.claim.number] = ABSENT
    return _rows(judgements), _record(report, entries)


def records_to_archive(
    project: Project, git: Git, pairs: Sequence[tuple[StoredReport, Report]]
) -> list[bytes | None]:
    """For each unredacted scout and its redacted copy, the record that goes into git with the copy.

    It has no checksum of a line that is not in git. A scout with no findings needs none.
    """
    if not pairs:
        return []
    sources, scouts = Sources(project.root, git), [scout for scout, _ in pairs]
    times = {scout.id: completed_seconds(scout.report) for scout in scouts}
    entries, parse = _entries(scouts, sources), cache(Trace)
    traces = {claim: parse(entry) for claim, entry in entries.items() if is_trace(entry)}
    quoted = {(c.id, c.number) for _, copy in pairs for c in claims_of(copy) if c.quote != MARKER}
    in_git = _lines_in_git(traces, times, sources, quoted)
    traced = {claim: trace for claim, trace in traces.items() if claim in in_git}
    places = sources.other_places(traced, dict.fromkeys(traced, NO_LINES))
    copies = sources.earlier_copies(places, traces, times)
    entries |= dict.fromkeys(traces, UNTRACED)
    entries |= {c: trace.archived(in_git[c], copies.get(c, ())) for c, trace in traced.items()}
    return [
        _record(copy, [entries.get(claim, "") for claim in claims_of(scout.report)])
        if copy["findings"]
        else None
        for scout, copy in pairs
    ]


def traces_of(project: Project, scouts: Sequence[StoredReport]) -> list[list[str | None]]:
    """As `traces.traces_in` for each scout, with history standing in where there is no record."""
    entries = _entries(scouts, Sources(project.root))
    return [
        [entry if is_trace(entry := entries.get(c, "")) else None for c in claims_of(scout.report)]
        for scout in scouts
    ]


def is_record(content: bytes) -> bool:
    """Whether this is a record as we write it, which has no room for free text."""
    return re.fullmatch(RECORD, content) is not None


def unfounded_warnings(report_path: str, record: bytes) -> list[Problem]:
    """A warning that names the findings whose quotes were not in their files, if there are any."""
    entries = json.loads(record)["findings"] if is_record(record) else []
    indexes = [index for index, entry in enumerate(entries) if entry.endswith(ABSENT)]
    if not indexes:
        return []
    fields = ", ".join(f"findings[{index}]" for index in indexes)
    what = f"has {count(len(indexes), 'unfounded finding')} ({fields})"
    remedy = "the quoted code was not there, so read the file before you rely on this scout"
    return [Problem("evidence_unfounded", report_path, what, remedy, "warning")]


def sightings(scouts: Sequence[StoredReport], sources: Sources) -> dict[Claim, Sighting]:
    """What each scout saw, from its record or else from a version of the file with the quote."""
    seen: dict[Claim, Sighting] = {}
    unrecorded: dict[Claim, StoredReport] = {}
    for scout in scouts:
        if findings := scout.report["findings"]:
            entries = entries_in(scout.evidence_record, findings)
            for claim, entry in zip(claims_of(scout.report), entries, strict=True):
                if entry:
                    seen[claim] = entry
                elif not claim.is_withheld and sources.name(claim.file):
                    unrecorded[claim] = scout
    return seen | _Reconstruction(unrecorded, sources).sightings()


def _judge_today(
    project: Project, report: Report
) -> Iterator[tuple[Judgement, FileText | Unreadable, Match | None]]:
    """Judge each finding by today's files alone, file by file."""
    sources = Sources(project.root)
    for claim in sorted(claims_of(report), key=lambda claim: claim.file):
        file, text = sources.label(claim.file), sources.read(claim.file)
        if isinstance(text, Unreadable) or claim.is_withheld:
            reason = text.reason if isinstance(text, Unreadable) else WITHHELD
            yield Judgement(claim, "unverified", file, reason=reason), text, None
        elif match := text.find(claim.quote, claim.line):
            yield found_at(claim, file, match.line), text, match
        elif why := text.why_inconclusive(claim.quote):
            yield Judgement(claim, "unverified", file, reason=why), text, None
        else:
            yield Judgement(claim, "unfounded", file), text, None


def _rows(judgements: Iterable[Judgement]) -> list[Row]:
    return [judgement.row() for judgement in sorted(judgements, key=lambda j: j.claim.number)]


def _entries(scouts: Sequence[StoredReport], sources: Sources) -> dict[Claim, str]:
    entries = {}
    for claim, seen in sorted(sightings(scouts, sources).items(), key=lambda pair: pair[0].file):
        if isinstance(seen, str):
            entries[claim] = seen
        elif isinstance(text := sources.read(claim.file), FileText):
            entries[claim] = text.trace(seen)
    return entries


def _lines_in_git(
    traces: Mapping[Claim, Trace],
    times: Mapping[str, float],
    sources: Sources,
    quoted: Container[tuple[str, int]],
) -> dict[Claim, set[int]]:
    """For each claim whose lines are in git, the checksums of its neighbours that are too.

    All of history is searched only for the `quoted` findings, whose quotes are known to be in git.
    """
    assert sources.git
    in_git: set[Claim] = set()
    neighbours: dict[Claim, set[int]] = defaultdict(set)

    def look_in(versions: Iterable[tuple[str, str, Claim]]) -> None:
        for text, claims in sources.versions(versions):
            sums = set(text.hashed.sums)
            for claim in claims:
                near = [*traces[claim].enclosing, *(crc for _, crc, _ in traces[claim].neighbours)]
                neighbours[claim] |= sums.intersection(near)
                if claim not in in_git and text.hashed.has_anywhere(traces[claim]):
                    in_git.add(claim)

    names = {claim: name for claim in traces if (name := sources.name(claim.file))}
    commits = sources.commits_at(times)
    look_in((name, at, c) for c, name in names.items() for at in {":0", commits.get(c.id, ":0")})
    rest = {c: name for c, name in names.items() if c not in in_git and (c.id, c.number) in quoted}
    changes = history.commits_that_changed(sources.git, sources.folder, set(rest.values()))
    look_in((name, at, c) for c, name in rest.items() for at in changes.get(name, ()))
    return {claim: neighbours[claim] for claim in in_git}


def _record(report: Report, entries: Sequence[str]) -> bytes:
    findings = zip(claims_of(report), report["findings"], strict=True)
    keys = ("" if claim.is_withheld else key_of(finding) for claim, finding in findings)
    keyed = [entry and f"{key}:{entry}" for key, entry in zip(keys, entries, strict=True)]
    return json.dumps({"version": 2, "findings": keyed}).encode() + b"\n"


# Scouts that have no record, or an old one


class _OldSighting(NamedTuple):
    """What a record of version 1 says. It knew a line only if that stood once in its file."""

    line: int | None  # None if the quote was not there
    checksum: int | None  # of the line without its indentation


class _Reconstruction:
    """Work out what scouts saw where they have no record of version 2."""

    def __init__(self, claims: Mapping[Claim, StoredReport], sources: Sources) -> None:
        self._claims = sorted(claims, key=lambda claim: claim.file)
        self._sources = sources
        scouts = set(claims.values())
        self._times = {scout.id: completed_seconds(scout.report) for scout in scouts}
        self._ran_here = {s.id for s in scouts if s.ran_here and self._times[s.id] <= time.time()}
        self._old = {claim: old for scout in scouts for claim, old in _old_sightings(scout)}

    def sightings(self) -> dict[Claim, Sighting]:
        seen: dict[Claim, Sighting] = {}
        for look_in in (self._unchanged_files, self._history, self._todays_files):
            seen.update(look_in([claim for claim in self._claims if claim not in seen]))
        return seen

    def _unchanged_files(self, claims: list[Claim]) -> Iterator[tuple[Claim, Sighting]]:
        """Look in today's file where we know that it still has what the scout saw."""
        for claim in claims:
            old, is_untouched = self._old.get(claim), self._is_untouched(claim)
            text = self._sources.read(claim.file) if old or is_untouched else None
            if isinstance(text, FileText):
                known = text.line_with(old.checksum) if old and old.checksum else None
                match = text.find(claim.quote, known or claim.line)
                if match and (is_untouched or match.line == known):
                    yield claim, match

    def _history(self, claims: list[Claim]) -> Iterator[tuple[Claim, Sighting]]:
        """Look in the last commit before the scout. A miss proves nothing, since the scout may
        have seen an uncommitted edit."""
        sources = self._sources
        commits = sources.commits_at({claim.id: self._times[claim.id] for claim in claims})
        wanted = ((sources.label(c.file), commits[c.id], c) for c in claims if c.id in commits)
        for text, in_file in sources.versions(wanted):
            today = sources.read(in_file[0].file)
            for claim in in_file:
                if match := text.find(claim.quote, claim.line):
                    yield claim, _same_match_today(match, text, today) or text.trace(match)

    def _todays_files(self, claims: list[Claim]) -> Iterator[tuple[Claim, Sighting]]:
        for claim in claims:
            old, text = self._old.get(claim), self._sources.read(claim.file)
            if isinstance(text, Unreadable):
                continue
            if (old.line is None) if old else self._is_untouched(claim):
                if not text.why_inconclusive(claim.quote):
                    yield claim, ABSENT
            elif not (old and old.checksum) and (match := text.find(claim.quote, claim.line)):
                yield claim, match
            elif old:
                yield claim, UNTRACED

    def _is_untouched(self, claim: Claim) -> bool:
        """A scout that ran in this work tree saw each file that has not been touched since."""
        seconds = self._times[claim.id]
        return claim.id in self._ran_here and self._sources.is_untouched_since(claim.file, seconds)


def _same_match_today(match: Match, old: FileText, today: FileText | Unreadable) -> Match | None:
    """The same match in today's file, if it can be found without the cost of a trace."""
    if today is old:
        return match
    if isinstance(today, Unreadable) or match.line != match.last_line:
        return None
    line = today.hashed.follow_quickly(old.hashed, match.line)
    return Match(line, line) if line else None


def _old_sightings(scout: StoredReport) -> Iterator[tuple[Claim, _OldSighting]]:
    record = parse_record(scout.evidence_record, _VERSION_1) if scout.evidence_record else None
    if record is None:
        return
    for claim in claims_of(scout.report):
        key = f"{claim.line}:{crc32(json.dumps([claim.file, claim.quote]).encode())}"
        match record["sightings"].get(key):
            case [int(line), _, [[int(checksum), 0], *_]]:
                yield claim, _OldSighting(line, checksum)
            case [int() | None as line, _, _]:
                yield claim, _OldSighting(line, None)
