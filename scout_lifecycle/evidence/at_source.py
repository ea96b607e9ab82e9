"""Check a draft's findings while the files are still as the scout saw them. Starts no git."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from scout_lifecycle.evidence import sightings
from scout_lifecycle.evidence.claims import Claim, claims_of
from scout_lifecycle.evidence.file_text import FileText
from scout_lifecycle.evidence.judge import judge, located
from scout_lifecycle.evidence.sightings import Sighting
from scout_lifecycle.evidence.work_tree import WorkTree
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project

Row = dict[str, Any]


def check_draft(project: Project, report: Mapping[str, Any]) -> list[Row]:
    """A row for each finding of a valid report, as `scout evidence --json` gives them."""
    return _look(project, report)[0]


def remember(project: Project, report: Mapping[str, Any]) -> list[Row]:
    """`check_draft`, and keep what it saw. Without that record, git's history stands in."""
    rows, seen = _look(project, report)
    with suppress(OSError, Refusal):
        sightings.save(project, report, seen)
    return rows


def forget(project: Project, scout_id: str) -> None:
    with suppress(OSError, Refusal):
        sightings.record_path(project, scout_id).unlink()


def warning_lines(rows: Sequence[Row]) -> list[str]:
    """What the parent agent should know before it acts on the findings."""
    lines = []
    for row in rows:
        subject = f"{row['cited_file']}:{row['cited_line']}: findings[{row['index']}]"
        if row["state"] == "unfounded":
            advice = "read the code yourself before you act on it"
            lines.append(f"{subject} is unfounded: its quote is not in that file; {advice}")
        elif row["state"] == "moved":
            lines.append(f"{subject} is on the wrong line: its quote is on line {row['line']}")
    return lines


def _look(project: Project, report: Mapping[str, Any]) -> tuple[list[Row], dict[Claim, Sighting]]:
    tree = WorkTree(project.root)
    claims = claims_of(report)
    seen, judgements = {}, {}
    for claim in sorted(claims, key=lambda claim: claim.file):
        file, source = tree.label(claim.file), tree.read(claim.file)
        if isinstance(source, FileText) and not claim.is_withheld:
            seen[claim] = sightings.sight(claim, source)
        then = seen.get(claim)
        line = then and then.line
        judgements[claim] = located(claim, file, line) if line else judge(claim, then, file, source)
    return [judgements[claim].row() for claim in claims], seen
