"""What a report's scout saw: record it when the report is stored."""

from collections.abc import Mapping

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.anchors.model import Place
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import ABSENT, Claim, FindingRow, Judgement, claims_of
from scout_lifecycle.evidence.quotes import Match
from scout_lifecycle.evidence.record_file import EvidenceRecord
from scout_lifecycle.evidence.traces import Trace
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report

_LONGEST_NEEDLE = 80  # characters of a line, to search other files for


def draft_rows(project: Project, report: Report) -> list[FindingRow]:
    """Check a valid report while the files are as the scout saw them, and give a row for each
    finding, as `scout evidence --json` does. This starts no git."""
    files = CitedFiles.on_disk(project.root)
    return [_row(*files.look_up(claim, claim.file)) for claim in claims_of(report)]


def check_draft(
    project: Project, report: Report, last_lines: Mapping[int, int] | None = None
) -> tuple[list[FindingRow], bytes]:
    """As `draft_rows`, with the record to keep beside the report.

    `last_lines` has the end of each range that the scout cited, by the finding's number.
    """
    from scout_lifecycle.anchors.make import make_anchors

    files, claims = CitedFiles.on_disk(project.root), claims_of(report)
    rows, entries, places, traces = [], [], [], {}
    for claim in claims:
        judgement, match = files.look_up(claim, claim.file)
        rows.append(_row(judgement, match))
        entries.append(ABSENT if judgement.state == "unfounded" else "")
        if match:
            text = files.read(claim.file)
            traces[claim] = text.trace(match)
            last_cited = (last_lines or {}).get(claim.number, claim.line)
            last = max(match.last_line, match.line + last_cited - claim.line)
            places.append(Place(text.name, match.line, min(last, len(text.lines)), claim.label))
    code = files.code
    try:
        traces = _with_copies(traces, files)
    except Refusal:  # A report is stored even where git will not run, as in some sandboxes.
        code = WorkTree(project.root, None)
    for claim, trace in traces.items():
        entries[claim.number] = str(trace)
    anchors = make_anchors(code, places, with_windows=False)
    return rows, record_file.render(EvidenceRecord(entries, anchors), claims)


def _row(judgement: Judgement, match: Match | None) -> FindingRow:
    return judgement._replace(context_changed=False if match else None).row()


def _with_copies(traces: Mapping[Claim, Trace], files: CitedFiles) -> dict[Claim, Trace]:
    """Note the other files that have the same code today, so that it is not followed to them."""
    from scout_lifecycle.evidence.copies import other_places

    first_lines = set()
    for claim, trace in traces.items():
        first_lines.add(files.read(claim.file).lines[trace.line - 1].strip()[:_LONGEST_NEEDLE])
    copies = other_places(files, traces, needles=first_lines)
    return {claim: trace.with_copies(copies.get(claim, ())) for claim, trace in traces.items()}


def is_evidence_record(content: bytes) -> bool:
    """Whether this is a record as we write it, which has no room for free text."""
    return record_file.parse(content) is not None


def unfounded_warnings(report_path: str, record: bytes) -> list[Problem]:
    """A warning that names the findings whose quotes were not in their files, if there are any."""
    has_any = f':{ABSENT}"'.encode() in record
    stored = record_file.parse(record) if has_any else None
    if stored is None:
        return []
    numbers = [number for number, entry in enumerate(stored.entries) if entry.endswith(ABSENT)]
    fields = ", ".join(f"findings[{number}]" for number in numbers)
    what = f"has {count(len(numbers), 'unfounded finding')} ({fields})"
    remedy = "the quoted code was not there, so read the file before you rely on this scout"
    return [Problem("evidence_unfounded", report_path, what, remedy, "warning")]
