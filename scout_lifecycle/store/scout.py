"""The one record type for a stored scout, wherever its file lies."""

import os
import re
from collections.abc import Collection
from functools import cached_property
from typing import Protocol

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Checked, Place, Report, check_file
from scout_lifecycle.store.runtime import Notes, RuntimeFolder

# AIOSON reads every `scouts/*.json` as a report, so an evidence record must end otherwise.
RECORD_SUFFIX = ".evidence"


class Source(Protocol):
    """What a scout was found in: a work tree's `Store`, or an `Archive` that git holds."""

    project: Project

    @property
    def archived_ids(self) -> Collection[str]: ...

    @property
    def retracted(self) -> Collection[str]: ...

    @property
    def retired(self) -> Collection[str]: ...


class Scout:
    """One copy of a scout. Its file is read when `report` or `problems` is first used."""

    def __init__(
        self, source: Source, path: str, slug: str | None, folder: RuntimeFolder | None = None
    ) -> None:
        self.id = path[path.rfind(os.sep) + 1 : -len(".json")]
        self.path = path
        self.archive_slug = slug  # the feature in whose archive this copy lies, if it does
        self.folder = folder  # the runtime folder or safe copy that holds it otherwise
        self._source = source

    @cached_property
    def checked(self) -> Checked:
        if self.folder:
            return self.folder.check(self.id)
        return check_file(self.path, Place(self.project, self.archive_slug))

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
        """The feature that a valid report names."""
        return None if self.problems else self.report.get("feature_slug")

    @property
    def project(self) -> Project:
        """The project in this work tree, also for a scout that ran in another."""
        return self._source.project

    @property
    def ran_here(self) -> bool:
        """Whether this copy lies in this work tree's own runtime folder."""
        return self.folder is not None and self.folder.kind == "own"

    @property
    def archived(self) -> bool:
        """Whether the archive has the scout, in this copy or another."""
        return self.id in self._source.archived_ids

    @property
    def retracted(self) -> bool:
        return self.id in self._source.retracted

    @property
    def retired(self) -> bool:
        return self.id in self._source.retired

    @cached_property
    def notes(self) -> Notes:
        return self.folder.notes(self.id) if self.folder else Notes()

    @cached_property
    def evidence_record(self) -> bytes | None:
        """The record that lies with this copy."""
        if self.folder:
            return files.read_if_present(self.folder.record_path(self.id))
        return files.read_if_present(record_name(self.path))


def record_name(report_name: str) -> str:
    """Where the evidence record of an archived report lies."""
    return report_name.removesuffix(".json") + RECORD_SUFFIX


def slug_in(scout_id: str) -> str | None:
    """The feature in an id that prep made, for a file that cannot say so itself."""
    match = re.fullmatch(r"scout-(.+)-\d{4}-\d\d-\d\d-[0-9a-f]{6}", scout_id)
    return match[1] if match else None
