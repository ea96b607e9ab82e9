"""A project's shared scouts as git has them: in the index, or in a commit."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from scout_lifecycle.problems import Problem
from scout_lifecycle.project import FEATURE_LAYOUTS, FEATURES, RETIRED, RETRACTED, SURVEYS, Project
from scout_lifecycle.reports.check import (
    CheckedReport,
    check_content,
    is_report_name,
    scout_folder,
)
from scout_lifecycle.store.model import marked_ids
from scout_lifecycle.store.reports import StoredReport, evidence_name
from scout_lifecycle.vcs.listing import LINK_MODE, Entry
from scout_lifecycle.vcs.snapshot import Snapshot

if TYPE_CHECKING:  # An ordinary commit reads no survey, so their format loads on demand.
    from scout_lifecycle.surveys.file import Survey


class Archive:
    """The archive in the index or a commit. Names are relative to the project root.

    Pass scouts to `load` before using their reports, or those come from the work tree.
    """

    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        self.project = project
        self.snapshot = snapshot
        self._root = os.path.join(project.root, "")
        roots = {before.rstrip("/") for before, _ in project.archive_layouts()}
        self.entries = snapshot.entries([*roots, RETRACTED, RETIRED])
        self._folders: dict[str, list[str]] = defaultdict(list)
        for name in self.entries:
            folder, _, file_name = name.rpartition("/")
            self._folders[folder].append(file_name)
        self.retracted = marked_ids(self._folders.get(RETRACTED, ()))
        self.retired = marked_ids(self._folders.get(RETIRED, ()))
        self._feature_folders: dict[str, str] = {}
        self._slug_of: dict[str, str] = {}  # by folder of reports
        for folder in self._folders:
            if slug := project.archive_slug(folder):
                self._slug_of[folder] = slug

    @cached_property
    def scouts(self) -> list[StoredReport]:
        return self.reports_of(set(self._slug_of.values()))

    def reports_of(self, slugs: Collection[str]) -> list[StoredReport]:
        reports = []
        for folder, slug in self._slug_of.items():
            if slug not in slugs:
                continue
            for name in filter(is_report_name, self._folders[folder]):
                reports.append(StoredReport(self, self.path(f"{folder}/{name}"), slug))
        return reports

    @cached_property
    def archived_ids(self) -> set[str]:
        ids: set[str] = set()
        for folder in self._slug_of:
            names = filter(is_report_name, self._folders[folder])
            ids.update(name.removesuffix(".json") for name in names)
        return ids

    def at(self, revision: str) -> "Archive":
        return Archive(self.project, self.snapshot.at(revision))

    def load(
        self, scouts: Sequence[StoredReport], *, with_records: bool = False
    ) -> Sequence[StoredReport]:
        """Read these scouts from git, all in one go, in place of their files in the work tree."""
        entries = {self.name(scout): self.entry(scout) for scout in scouts}
        reports = check_entries(self.project, self.snapshot, entries)
        for scout, checked in zip(scouts, reports, strict=True):
            scout.checked = checked
        if with_records:
            names = self.entries.keys() & map(evidence_name, entries)
            records = dict(self.snapshot.contents({name: self.entries[name] for name in names}))
            for scout, name in zip(scouts, entries, strict=True):
                scout.evidence_record = records.get(evidence_name(name))
        return scouts

    @cached_property
    def dossiers(self) -> dict[str, Entry]:
        return {name: e for name, e in self.entries.items() if self.project.dossier_slug(name)}

    @cached_property
    def survey_names(self) -> dict[str, str]:
        """The file of each shared survey, by id. None is parsed for this."""
        from scout_lifecycle.surveys import file

        names = {}
        for name, content in self._surveys.items():
            if scout_id := file.id_in(content):
                names[scout_id] = name
        return names

    def survey_at(self, name: str) -> "Survey | None":
        """The survey in a file, if that is there and valid."""
        from scout_lifecycle.surveys.file import check

        survey, _ = check(self._surveys.get(name, b""), self.path(name))
        return survey

    def surveys_of(self, slugs: Collection[str]) -> "list[Survey]":
        """The valid surveys of these features. Most have no feature, and are not parsed."""
        if not slugs:
            return []
        surveys = []
        for name, content in self._surveys.items():
            survey = self.survey_at(name) if b"\nfeature:" in content else None
            if survey and survey.feature in slugs:
                surveys.append(survey)
        return surveys

    @cached_property
    def _surveys(self) -> dict[str, bytes]:
        from scout_lifecycle.surveys.file import is_survey_name

        listed = self.snapshot.entries([SURVEYS])
        entries = {name: e for name, e in listed.items() if is_survey_name(name)}
        return dict(self.snapshot.contents(entries))

    def name(self, scout: StoredReport) -> str:
        return scout.path.removeprefix(self._root).replace(os.sep, "/")

    def path(self, name: str) -> str:
        return self._root + name.replace("/", os.sep)

    def entry(self, scout: StoredReport) -> Entry:
        return self.entries[self.name(scout)]

    def dossiers_of(self, report_name: str) -> list[str]:
        """The feature's dossier, then the one beside the report: a merge can leave two folders."""
        slug = self.project.archive_slug(dirname(report_name)) or ""
        folders = (self.feature_folder(slug), report_name.rsplit("/", 2)[0])
        return [f"{folder}/dossier.md" for folder in dict.fromkeys(folders)]

    def feature_folder(self, slug: str) -> str:
        """The folder that has, or will have, a feature's dossier."""
        if slug not in self._feature_folders:
            *moved, usual = (before + slug + after for before, after in FEATURE_LAYOUTS)
            self._feature_folders[slug] = next(filter(self._exists, moved), usual)
        return self._feature_folders[slug]

    def dossier_name(self, slug: str) -> str:
        return f"{self.feature_folder(slug)}/dossier.md"

    def scouts_folder(self, slug: str) -> str:
        return self.project.archive_folder(slug, self.feature_folder(slug))

    def unstaged_move(self, slug: str) -> str | None:
        """The feature's old folder, if it has moved in the work tree and git does not know."""
        usual = f"{FEATURES}/{slug}"
        is_moved = self._tracks(usual) and not self._tracks(self.feature_folder(slug))
        return usual if is_moved else None

    def _exists(self, folder: str) -> bool:
        return self._tracks(folder) or os.path.isdir(self.path(folder))

    def _tracks(self, folder: str) -> bool:
        return folder in self._folders or f"{folder}/scouts" in self._folders


def report_names_among(project: Project, names: Iterable[str]) -> list[str]:
    """Those of the names that are reports in a feature's archive."""
    reports = [name for name in names if is_report_name(basename(name))]
    return [name for name in reports if project.archive_slug(dirname(name))]


def check_entries(
    project: Project, snapshot: Snapshot, entries: dict[str, Entry]
) -> Iterator[CheckedReport]:
    """Validate reports as git holds them."""
    for name, content in snapshot.contents(entries):
        path = os.path.normpath(f"{project.root}/{name}")
        if entries[name].mode == LINK_MODE:
            link = Problem("path_outside_root", path, "is a link", "commit the report itself")
            yield CheckedReport(path, None, [link])
        else:
            yield check_content(content, path, scout_folder(project, dirname(name)))
