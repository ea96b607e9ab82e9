"""A report as a project has it: on this machine, or in the archive."""

import os
from functools import cached_property

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import (
    CheckedReport,
    Report,
    ScoutFolder,
    check_file,
    completed_seconds,
)
from scout_lifecycle.reports.fields import is_copy_of, plain_path
from scout_lifecycle.store.model import Origin, Scout, SharingState
from scout_lifecycle.store.runtime import Notes, ReportFolder, RuntimeFolder

# AIOSON reads every `scouts/*.json` as a report, so an evidence record needs another suffix.
EVIDENCE_SUFFIX = ".evidence"


class StoredReport(Scout):
    """One copy of a report."""

    kind = "report"
    archived_copy: "StoredReport | None" = None  # set on the copy that wins

    def __init__(
        self,
        source: Origin,
        path: str,
        slug: str | None,
        folder: ReportFolder | None = None,
    ) -> None:
        self.id = path.rpartition(os.sep)[2].removesuffix(".json")
        self.path = path
        self.archive_slug = slug  # the feature in whose archive this copy lies, if it does
        self.folder = folder  # the folder that holds it otherwise
        self._source = source

    @cached_property
    def checked(self) -> CheckedReport:
        if self.folder:
            return self.folder.check(self.id)
        return check_file(self.path, ScoutFolder(self.project, self.archive_slug))

    def unload(self) -> None:
        """Free the report's memory, for a caller that goes through all scouts once."""
        del self.checked

    @property
    def problems(self) -> list[Problem]:
        return self.checked.problems

    @property
    def report(self) -> Report:
        """The report. Where there are problems, this is whatever could be parsed."""
        report: Report = self.checked.value
        return report

    @property
    def feature_slug(self) -> str | None:
        return None if self.problems else self.report.get("feature_slug")

    @property
    def title(self) -> str:
        return " ".join(self.report["question"].split())

    @property
    def text(self) -> str:
        lines = [self.report["recommendation"], ""]
        for finding in self.report["findings"]:
            explanation = " ".join(finding["explanation"].split())
            lines.append(f"- `{plain_path(finding['file'])}:{int(finding['line'])}`: {explanation}")
        return "\n".join(lines).strip()

    @property
    def task(self) -> str:
        return str(self.report["question"])

    @property
    def seconds(self) -> float:
        return completed_seconds(self.report)

    @property
    def shared(self) -> bool:
        return self.archived

    @property
    def private(self) -> bool:
        return self.notes.private and not self.archived

    @property
    def needs_id(self) -> bool:
        return self.notes.needs_id

    @property
    def replaces(self) -> str | None:
        return self.notes.replaces

    @property
    def state(self) -> SharingState:
        return self.notes.state

    def with_feature(self, slug: str) -> Report:
        from scout_lifecycle.reports.repair import in_schema_order

        return in_schema_order({**self.report, "feature_slug": slug})

    @property
    def ran_here(self) -> bool:
        """Whether this copy lies in this work tree's own runtime folder."""
        return isinstance(self.folder, RuntimeFolder) and self.folder.project == self.project

    @property
    def archived(self) -> bool:
        """Whether the archive has the scout, in this copy or another."""
        return self.id in self._source.archived_ids

    @cached_property
    def notes(self) -> Notes:
        return self.folder.notes(self.id) if self.folder else Notes()

    @cached_property
    def evidence_record(self) -> bytes | None:
        """The record that lies with this copy."""
        path = self.folder.record_path(self.id) if self.folder else evidence_name(self.path)
        return files.read_if_present(path)


def winning_copy(copies: list[StoredReport]) -> StoredReport:
    """Of a report's copies, with the runtime ones first, the one that counts."""
    if len(copies) == 1:
        return copies[0]
    valid = [copy for copy in copies if not copy.problems]
    archived = [copy for copy in valid if copy.folder is None]
    if not archived:
        return (valid or copies)[0]
    winner = next(copy for copy in valid if is_copy_of(archived[0].report, copy.report))
    winner.archived_copy = archived[0]
    return winner


def evidence_name(report_name: str) -> str:
    """Where the evidence record of an archived report lies."""
    return report_name.removesuffix(".json") + EVIDENCE_SUFFIX
