"""The archive as the index or a commit holds it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from scout_lifecycle.problems import Problem
from scout_lifecycle.project import FEATURE_LAYOUTS, FEATURES, RETIRED, RETRACTED, Project
from scout_lifecycle.reports.check import Checked, check_content, place_of
from scout_lifecycle.store.runtime import is_report_name
from scout_lifecycle.store.scout import Scout, record_name
from scout_lifecycle.vcs.snapshot import LINK_MODE, Entry, Snapshot


class Archive:
    """Names are relative to the project root. `load` scouts before using their reports."""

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
        self.retracted = {name.removesuffix(".md") for name in self._folders.get(RETRACTED, ())}
        self.retired = {name.removesuffix(".md") for name in self._folders.get(RETIRED, ())}
        self.scouts = [
            Scout(self, self.path(f"{folder}/{name}"), slug)
            for folder, names in self._folders.items()
            if (slug := project.archive_slug(folder))
            for name in names
            if is_report_name(name)
        ]
        self._feature_folders: dict[str, str] = {}

    def at(self, revision: str) -> "Archive":
        return Archive(self.project, self.snapshot.at(revision))

    def load(self, scouts: Sequence[Scout], *, with_records: bool = False) -> Sequence[Scout]:
        """Read these scouts from git, all in one go, in place of their files in the work tree."""
        entries = {self.name(scout): self.entry(scout) for scout in scouts}
        reports = check_entries(self.project, self.snapshot, entries)
        for scout, checked in zip(scouts, reports, strict=True):
            scout.checked = checked
        if with_records:
            names = self.entries.keys() & map(record_name, entries)
            records = dict(self.snapshot.contents({name: self.entries[name] for name in names}))
            for scout, name in zip(scouts, entries, strict=True):
                scout.evidence_record = records.get(record_name(name))
        return scouts

    @cached_property
    def archived_ids(self) -> set[str]:
        return {scout.id for scout in self.scouts}

    @cached_property
    def dossiers(self) -> dict[str, Entry]:
        return {name: e for name, e in self.entries.items() if self.project.dossier_slug(name)}

    def name(self, scout: Scout) -> str:
        return scout.path.removeprefix(self._root).replace(os.sep, "/")

    def path(self, name: str) -> str:
        return self._root + name.replace("/", os.sep)

    def entry(self, scout: Scout) -> Entry:
        return self.entries[self.name(scout)]

    def dossiers_of(self, report_name: str) -> list[str]:
        """The feature's dossier, then the one beside the report: a merge can leave two folders."""
        slug = self.project.archive_slug(report_name.rpartition("/")[0]) or ""
        folders = (self.feature_folder(slug), report_name.rsplit("/", 2)[0])
        return [f"{folder}/dossier.md" for folder in dict.fromkeys(folders)]

    def feature_folder(self, slug: str) -> str:
        """The folder that has, or will have, a feature's dossier."""
        if slug not in self._feature_folders:
            *moved, usual = (before + slug + after for before, after in FEATURE_LAYOUTS)
            found = (f for f in moved if self._tracks(f) or os.path.isdir(self.path(f)))
            self._feature_folders[slug] = next(found, usual)
        return self._feature_folders[slug]

    def scouts_folder(self, slug: str) -> str:
        return self.project.archive_folder(slug, self.feature_folder(slug))

    def unstaged_move(self, slug: str) -> str | None:
        """The folder that git still has, if the feature has left it in the work tree alone."""
        usual = f"{FEATURES}/{slug}"
        is_moved = self._tracks(usual) and not self._tracks(self.feature_folder(slug))
        return usual if is_moved else None

    def _tracks(self, folder: str) -> bool:
        return folder in self._folders or f"{folder}/scouts" in self._folders


def report_names_among(project: Project, names: Iterable[str]) -> list[str]:
    """Those of the names that are reports in a feature's archive."""
    parts = ((name, *name.rpartition("/")) for name in names)
    return [
        n for n, folder, _, file in parts if is_report_name(file) and project.archive_slug(folder)
    ]


def check_entries(
    project: Project, snapshot: Snapshot, entries: dict[str, Entry]
) -> Iterator[Checked]:
    """Validate reports as git holds them."""
    for name, content in snapshot.contents(entries):
        path = os.path.normpath(f"{project.root}/{name}")
        if entries[name].mode == LINK_MODE:
            link = Problem("path_outside_root", path, "is a link", "commit the report itself")
            yield Checked(path, None, [link])
        else:
            yield check_content(content, path, place_of(project, name.rpartition("/")[0]))
