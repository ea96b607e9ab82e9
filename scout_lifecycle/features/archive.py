"""The archive as the index or a commit holds it."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from scout_lifecycle.project import FEATURE_LAYOUTS, FEATURES, RETRACTED, Project
from scout_lifecycle.reports.check import Checked
from scout_lifecycle.reports.store import is_report_name
from scout_lifecycle.reports.tracked import check_entries
from scout_lifecycle.vcs.snapshot import Entry, Snapshot


class ArchivedFile(NamedTuple):
    name: str
    id: str
    slug: str


class Archive:
    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        self.project = project
        self.snapshot = snapshot
        roots = {before.rstrip("/") for before, _ in project.archive_layouts()}
        self._entries = snapshot.entries([*roots, RETRACTED])
        self._folders: dict[str, list[str]] = defaultdict(list)
        for name in self._entries:
            folder, _, file_name = name.rpartition("/")
            self._folders[folder].append(file_name)
        self.retracted = {name.removesuffix(".md") for name in self._folders.get(RETRACTED, ())}
        self.files = [
            ArchivedFile(f"{folder}/{name}", name.removesuffix(".json"), slug)
            for folder, names in self._folders.items()
            if (slug := project.archive_slug(folder))
            for name in names
            if is_report_name(name)
        ]
        self._feature_folders: dict[str, str] = {}
        self._by_slug: dict[str, list[ArchivedFile]] = defaultdict(list)
        for file in self.files:
            self._by_slug[file.slug].append(file)

    @cached_property
    def dossiers(self) -> dict[str, Entry]:
        return {
            name: entry for name, entry in self._entries.items() if self.project.dossier_slug(name)
        }

    def dossiers_of(self, file: ArchivedFile) -> list[str]:
        """The feature's dossier, then the one beside the file: a merge can leave two folders."""
        folders = (self.feature_folder(file.slug), file.name.rsplit("/", 2)[0])
        return [f"{folder}/dossier.md" for folder in dict.fromkeys(folders)]

    def ids_of(self, slug: str) -> list[str]:
        return [file.id for file in self._by_slug.get(slug, ())]

    def select(self, slugs: Collection[str], ids: Collection[str]) -> list[ArchivedFile]:
        return [file for file in self.files if file.slug in slugs or file.id in ids]

    def entry(self, file: ArchivedFile) -> Entry:
        return self._entries[file.name]

    def path(self, name: str) -> str:
        return os.path.normpath(self.project.root / name)

    def feature_folder(self, slug: str) -> str:
        if slug not in self._feature_folders:
            self._feature_folders[slug] = self._find_feature_folder(slug)
        return self._feature_folders[slug]

    def unstaged_move(self, slug: str) -> str | None:
        """The folder that git still has, if the feature has left it on disk alone."""
        usual = f"{FEATURES}/{slug}"
        is_moved = self._tracks(usual) and not self._tracks(self.feature_folder(slug))
        return usual if is_moved else None

    def _tracks(self, folder: str) -> bool:
        return folder in self._folders or f"{folder}/scouts" in self._folders

    def _find_feature_folder(self, slug: str) -> str:
        *moved, usual = (before + slug + after for before, after in FEATURE_LAYOUTS)
        for folder in moved:
            if self._tracks(folder) or os.path.isdir(self.project.root / folder):
                return folder
        return usual

    def check(self, files: Sequence[ArchivedFile]) -> Iterator[tuple[ArchivedFile, Checked]]:
        """Check files as git holds them."""
        entries = {file.name: self.entry(file) for file in files}
        return zip(files, check_entries(self.project, self.snapshot, entries), strict=True)
