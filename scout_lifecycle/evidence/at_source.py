"""Old names, kept only until their last importers have switched."""

from contextlib import suppress

from scout_lifecycle.evidence import records
from scout_lifecycle.evidence.findings import Row as Row
from scout_lifecycle.evidence.findings import warning_lines as warning_lines
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report


def check_draft(project: Project, report: Report) -> list[Row]:
    return records.check_draft(project, report)[0]


def remember(project: Project, report: Report) -> list[Row]:
    rows, record = records.check_draft(project, report)
    with suppress(OSError, Refusal):
        files.write(project.runtime_dir / f"scout-evidence/{report['id']}.json", record)
    return rows


def forget(project: Project, scout_id: str) -> None:
    with suppress(OSError, Refusal):
        (project.runtime_dir / f"scout-evidence/{scout_id}.json").unlink()
