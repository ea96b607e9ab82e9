"""The evidence record that goes into git. It has no checksum of text that git lacks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.copies import other_places, with_earlier_copies
from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, Claim, claims_of
from scout_lifecycle.evidence.layouts import all_spans, exact_spans
from scout_lifecycle.evidence.record_file import EvidenceRecord
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.stand_ins import best_evidence
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, has_marker
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.vcs.blobs import Blob, BlobsInGit
from scout_lifecycle.vcs.git import Git


def records_to_archive(
    project: Project, git: Git, pairs: Sequence[tuple[StoredReport, Report]]
) -> list[bytes | None]:
    """For each unredacted scout and its redacted copy, the record that goes with the copy. A scout
    with no findings needs none."""
    seen = Seen([scout for scout, _ in pairs], CitedFiles.on_disk(project.root, git))
    anchors = _shareable_anchors(seen, git)
    redacted = dict(seen.claims)
    redacted |= {scout.id: claims_of(copy) for scout, copy in pairs if copy is not scout.report}
    safe = _safe_entries(seen.traces(_doubtful(seen, anchors)), redacted, seen, git)

    records: list[bytes | None] = []
    for scout, _ in pairs:
        claims = redacted[scout.id]
        record = _record(scout.id, seen, safe, anchors.get(scout.id), claims)
        if not claims:
            records.append(None)
        elif record.anchors and (record, claims) == (seen.records[scout.id], seen.claims[scout.id]):
            # Nothing was taken out, so it need not be rendered.
            records.append(best_evidence(scout))
        else:
            records.append(record_file.render(record, claims))
    return records


def _shareable_anchors(seen: Seen, git: Git) -> dict[str, Anchors]:
    recorded = {key: record.anchors for key, record in seen.records.items() if record.anchors}
    if not recorded:
        return {}

    from scout_lifecycle.anchors.make import all_shareable

    shareable = all_shareable(list(recorded.values()), git, seen.today.code.root)
    return dict(zip(recorded, shareable, strict=True))


def _record(
    scout_id: str,
    seen: Seen,
    safe: Mapping[Claim, str],
    anchors: Anchors | None,
    redacted: Sequence[Claim],
) -> EvidenceRecord:
    entries, files = [], set()
    for claim, recorded in zip(seen.claims[scout_id], seen.records[scout_id].entries, strict=True):
        entry = safe.get(claim) or recorded or str(seen.sighting(claim) or "")
        entries.append(entry)
        if entry not in ("", ABSENT, UNTRACED) and not has_marker(redacted[claim.number].file):
            files.add(seen.today.label(claim.file))
    return EvidenceRecord(entries, anchors and _only_in(anchors, files))


def _only_in(anchors: Anchors, files: set[str]) -> Anchors:
    """Without the other files, since even the names in them may be secret."""
    return Anchors(
        [anchor for anchor in anchors.definitions if anchor.file in files],
        [place for place in anchors.places if place.file in files],
        {file: blob for file, blob in anchors.blobs.items() if file in files},
    )


def _doubtful(seen: Seen, anchors: Mapping[str, Anchors]) -> Iterator[Claim]:
    """Where git has the very blob that the scout saw, all that was recorded of it is safe."""
    for scout_id, record in seen.records.items():
        blobs = anchors[scout_id].blobs if scout_id in anchors else {}
        for claim, entry in zip(seen.claims[scout_id], record.entries, strict=True):
            if not entry or not blobs.get(seen.today.label(claim.file)):
                yield claim


def _safe_entries(
    traces: Mapping[Claim, Trace], redacted: Mapping[str, list[Claim]], seen: Seen, git: Git
) -> dict[Claim, str]:
    """The entry to archive for each trace: `UNTRACED`, or the part of it that git's lines give."""
    search = _SearchInGit(traces, seen.today, git)
    search.look_in_index()
    # All of history is searched only for the quotes that are known to be in git.
    quoted = [claim for claim in traces if redacted[claim.id][claim.number].quote != MARKER]
    search.look_in_history(quoted)
    kept = {claim: traces[claim].without(search.lacking[claim]) for claim in search.found}
    unsearched = {claim: trace for claim, trace in kept.items() if trace.copies is None}
    kept = with_earlier_copies(kept, other_places(seen.today, unsearched), seen.past)
    return {claim: str(kept.get(claim, UNTRACED)) for claim in traces}


class _SearchInGit:
    """Finds which claims' lines git has, and which of the lines around them it lacks."""

    def __init__(self, traces: Mapping[Claim, Trace], today: CitedFiles, git: Git) -> None:
        self.found: set[Claim] = set()
        self.lacking = {claim: trace.lines_around for claim, trace in traces.items()}
        self._traces = traces
        self._today = today
        self._blobs = BlobsInGit(git)

    def look_in_index(self) -> None:
        by_name = self._by_name(self._traces)
        self._look_in({name: self._blobs.staged([name]) for name in by_name}, by_name)

    def look_in_history(self, claims: Iterable[Claim]) -> None:
        by_name = self._by_name(filter(self._is_open, claims))
        self._look_in(self._blobs.versions(by_name), by_name)

    def _is_open(self, claim: Claim) -> bool:
        return claim not in self.found or bool(self.lacking[claim])

    def _by_name(self, claims: Iterable[Claim]) -> dict[str, list[Claim]]:
        by_name = defaultdict(list)
        for claim in claims:
            if name := self._today.name(claim.file):
                by_name[self._today.code.folder + name].append(claim)
        return by_name

    def _look_in(self, blobs: Mapping[str, list[Blob]], by_name: Mapping[str, list[Claim]]) -> None:
        wanted: dict[Blob, list[Claim]] = defaultdict(list)
        for name, claims in by_name.items():
            for blob in blobs[name]:
                wanted[blob] += claims
        for blob, content in self._blobs.read(wanted):
            text = self._today.version(blob.name.removeprefix(self._today.code.folder), content)
            for claim in filter(self._is_open, wanted[blob]):
                lines, trace = text.hashed, self._traces[claim]
                self.lacking[claim] -= lines.positions.keys() & self.lacking[claim]
                if claim in self.found or exact_spans(lines, trace) or all_spans(lines, trace):
                    self.found.add(claim)
