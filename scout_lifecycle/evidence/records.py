"""What a report's scout saw: record it when the report is stored, and archive it later."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from scout_lifecycle.anchors.model import Anchors, Place
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.findings import (
    ABSENT,
    UNTRACED,
    WITHHELD,
    Claim,
    Judgement,
    Row,
    claims_of,
    found_at,
)
from scout_lifecycle.evidence.layouts import all_spans, exact_spans
from scout_lifecycle.evidence.quotes import FileText, Match, Unreadable
from scout_lifecycle.evidence.record_file import EvidenceRecord
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, has_marker
from scout_lifecycle.store.scouts import StoredReport
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git

_LONGEST_NEEDLE = 80  # characters of a line, to search other files for

# Recording


def draft_rows(project: Project, report: Report) -> list[Row]:
    """Check a valid report while the files are as the scout saw them, and give a row for each
    finding, as `scout evidence --json` does. This starts no git."""
    sources = Sources(project.root)
    return [_judge_today(claim, sources)[0].row() for claim in claims_of(report)]


def check_draft(
    project: Project, report: Report, last_lines: Mapping[int, int] | None = None
) -> tuple[list[Row], bytes]:
    """As `draft_rows`, with the record to keep beside the report.

    `last_lines` has the end of each range that the scout cited, by the finding's number.
    """
    from scout_lifecycle.anchors.code import WorkTree
    from scout_lifecycle.anchors.make import make_anchors

    sources, claims = Sources(project.root), claims_of(report)
    rows, places, traces = [], [], {}
    entries = [""] * len(claims)
    for claim in claims:
        judgement, match = _judge_today(claim, sources)
        rows.append(judgement.row())
        if judgement.state == "unfounded":
            entries[claim.number] = ABSENT
        elif match and isinstance(text := sources.read(claim.file), FileText):
            traces[claim] = text.trace(match)
            last_cited = (last_lines or {}).get(claim.number, claim.line)
            last = max(match.last_line, match.line + last_cited - claim.line)
            places.append(Place(text.name, match.line, min(last, len(text.lines)), claim.label))
    git = sources.git
    try:
        traces = _with_copies(traces, sources)
    except Refusal:  # A report is stored even where git will not run, as in some sandboxes.
        git = None
    for claim, trace in traces.items():
        entries[claim.number] = str(trace)
    files = sorted({place.file for place in places})
    anchors = make_anchors(WorkTree(project.root, git), places, [], files)
    return rows, record_file.render(EvidenceRecord(entries, anchors), claims)


def _with_copies(traces: Mapping[Claim, Trace], sources: Sources) -> dict[Claim, Trace]:
    """Note the other files that have the same code today, so that it is not followed to them."""
    first_lines = set()
    for claim, trace in traces.items():
        if isinstance(text := sources.read(claim.file), FileText):
            first_lines.add(text.lines[trace.line - 1].strip()[:_LONGEST_NEEDLE])
    copies = sources.other_places(traces, needles=first_lines)
    return {claim: trace.with_copies(copies.get(claim, ())) for claim, trace in traces.items()}


def _judge_today(claim: Claim, sources: Sources) -> tuple[Judgement, Match | None]:
    file, text = sources.label(claim.file), sources.read(claim.file)
    if isinstance(text, Unreadable):
        return Judgement(claim, "unverified", file, reason=text.reason), None
    if claim.is_withheld:
        return Judgement(claim, "unverified", file, reason=WITHHELD), None
    if match := text.find(claim.quote, claim.line):
        return found_at(claim, file, match.line)._replace(context_changed=False), match
    if why := text.why_inconclusive(claim.quote):
        return Judgement(claim, "unverified", file, reason=why), None
    return Judgement(claim, "unfounded", file), None


# Reading


def is_record(content: bytes) -> bool:
    """Whether this is a record as we write it, which has no room for free text."""
    return record_file.parse(content) is not None


def unfounded_warnings(report_path: str, record: bytes) -> list[Problem]:
    """A warning that names the findings whose quotes were not in their files, if there are any."""
    stored = record_file.parse(record) if f':{ABSENT}"'.encode() in record else None
    if stored is None:
        return []
    numbers = [number for number, entry in enumerate(stored.entries) if entry.endswith(ABSENT)]
    fields = ", ".join(f"findings[{number}]" for number in numbers)
    what = f"has {count(len(numbers), 'unfounded finding')} ({fields})"
    remedy = "the quoted code was not there, so read the file before you rely on this scout"
    return [Problem("evidence_unfounded", report_path, what, remedy, "warning")]


# Archiving


def records_to_archive(
    project: Project, git: Git, pairs: Sequence[tuple[StoredReport, Report]]
) -> list[bytes | None]:
    """For each unredacted scout and its redacted copy, the record that goes into git with the copy.

    It has no checksum of text that is not in git. A scout with no findings needs none.
    """
    if not pairs:
        return []
    sources = Sources(project.root, git)
    seen = Seen([scout for scout, _ in pairs], sources)
    anchors = _shareable_anchors(seen, git, project.root)
    copies = {scout.id: claims_of(copy) for scout, copy in pairs}
    # Where git has the very blob that the scout saw, all of its lines are safe.
    doubtful = []
    for scout_id, claims in seen.claims.items():
        blobs = anchors[scout_id].blobs if scout_id in anchors else {}
        for claim, entry in zip(claims, seen.records[scout_id].entries, strict=True):
            if not entry or not blobs.get(sources.label(claim.file)):
                doubtful.append(claim)
    quoted = {claim for claim in doubtful if copies[claim.id][claim.number].quote != MARKER}
    safe = _safe_traces(seen.traces(doubtful), quoted, seen.times, sources)

    def archived(scout_id: str) -> bytes:
        entries, files = [], set()
        for claim, copy in zip(seen.claims[scout_id], copies[scout_id], strict=True):
            recorded = seen.records[scout_id].entries[claim.number]
            entry = safe.get(claim) or recorded or str(seen.sighting(claim) or "")
            entries.append(entry)
            if entry not in ("", ABSENT, UNTRACED) and not has_marker(copy.file):
                files.add(sources.label(claim.file))
        kept = _only_in(anchors[scout_id], files) if scout_id in anchors else None
        return record_file.render(EvidenceRecord(entries, kept), copies[scout_id])

    return [archived(scout.id) if copy["findings"] else None for scout, copy in pairs]


def _shareable_anchors(seen: Seen, git: Git, root: Path) -> dict[str, Anchors]:
    recorded = {key: record.anchors for key, record in seen.records.items() if record.anchors}
    if not recorded:
        return {}

    from scout_lifecycle.anchors.make import all_shareable

    return dict(zip(recorded, all_shareable(list(recorded.values()), git, root), strict=True))


def _only_in(anchors: Anchors, files: set[str]) -> Anchors:
    """Without the other files, since even the names in them may be secret."""
    return Anchors(
        [anchor for anchor in anchors.definitions if anchor.file in files],
        [place for place in anchors.places if place.file in files],
        {file: blob for file, blob in anchors.blobs.items() if file in files},
    )


def _safe_traces(
    traces: Mapping[Claim, Trace], quoted: set[Claim], times: Mapping[str, float], sources: Sources
) -> dict[Claim, str]:
    """The entry to archive for each trace: `UNTRACED`, or the part of it that git's lines give."""
    in_git = dict(_lines_in_git(traces, quoted, times, sources))
    kept = {claim: traces[claim].with_only(line_sums) for claim, line_sums in in_git.items()}
    unsearched = {claim: trace for claim, trace in kept.items() if trace.copies is None}
    copies = sources.earlier_copies(sources.other_places(unsearched), traces, times)
    for claim, trace in unsearched.items():
        kept[claim] = trace.with_copies(copies.get(claim, ()))
    return {claim: str(kept.get(claim, UNTRACED)) for claim in traces}


def _lines_in_git(
    traces: Mapping[Claim, Trace], quoted: set[Claim], times: Mapping[str, float], sources: Sources
) -> Iterator[tuple[Claim, set[int]]]:
    """Each claim whose lines are in git, with the checksums of its neighbours that are too.

    All of history is searched only for the `quoted` claims, whose quotes are known to be in git.
    """
    assert sources.git
    found: set[Claim] = set()
    neighbours: dict[Claim, set[int]] = defaultdict(set)

    def look_in(versions: list[tuple[str, str, Claim]]) -> None:
        for text, claims in sources.versions(versions):
            lines = text.hashed
            for claim in dict.fromkeys(claims):
                trace = traces[claim]
                near = [*trace.enclosing, *(neighbour.sum for neighbour in trace.neighbours)]
                neighbours[claim] |= lines.positions.keys() & near
                if claim not in found and (exact_spans(lines, trace) or all_spans(lines, trace)):
                    found.add(claim)

    names = {claim: name for claim in traces if (name := sources.name(claim.file))}
    commits = sources.commits_at({claim.id: times[claim.id] for claim in names})
    staged = [(name, ":0", claim) for claim, name in names.items()]
    look_in(staged + [(name, commits[c.id], c) for name, _, c in staged if c.id in commits])
    rest = {claim: names[claim] for claim in quoted.intersection(names) - found}
    changes = history.commits_that_changed(sources.git, sources.folder, set(rest.values()))
    look_in([(name, at, claim) for claim, name in rest.items() for at in changes.get(name, ())])
    return ((claim, neighbours[claim]) for claim in found)
