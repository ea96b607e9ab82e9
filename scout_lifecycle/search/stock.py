"""Which reports are on disk, and have any changed? Most of a search's time goes on this, so it
reads each folder in one pass and makes no object for a file."""

import os
from binascii import crc32
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from operator import attrgetter
from typing import NamedTuple

from scout_lifecycle.project import Project
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.reports.store import is_report_name

_TIMES_AND_SIZE = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size")


class Folder(NamedTuple):
    path: str
    stamps: dict[str, int]  # by file name; a stamp changes whenever its file does


class Item(NamedTuple):
    """All copies of one scout."""

    path: str  # the runtime copy's, if there is one
    stamp: int
    archived: bool


class Stock:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._archives = [_scan(folder) for folder in _archive_folders(project)]
        self._runtime = _scan(str(project.scout_dir))
        for draft in draft_ids(project):
            self._runtime.stamps.pop(f"{draft}.json", None)
        self._filled = [folder for folder in (*self._archives, self._runtime) if folder.stamps]

    def __bool__(self) -> bool:
        return bool(self._filled)

    def stamp(self) -> int:
        """One number for the whole. Python's hash of a string differs from run to run."""
        names = "\0".join("\0".join((path, *stamps)) for path, stamps in self._filled)
        return hash((_checksum(names), *(tuple(stamps.values()) for _, stamps in self._filled)))

    def by_id(self) -> dict[str, Item]:
        items: dict[str, Item] = {}
        for folder in self._filled:
            place, is_archive = _checksum(folder.path), folder is not self._runtime
            for name, stamp in folder.stamps.items():
                scout_id = name.removesuffix(".json")
                other = items.get(scout_id)
                both = hash((place, stamp, other.stamp if other else 0))
                items[scout_id] = Item(folder.path + os.sep + name, both, is_archive or bool(other))
        return items


def _archive_folders(project: Project) -> Iterator[str]:
    for template in project.archive_folders("\0"):
        parent, _, below = str(project.root / template).partition("\0")
        if os.path.isdir(parent):
            yield from (parent + slug + below for slug in sorted(os.listdir(parent)))


def _scan(folder: str) -> Folder:
    stamps = {}
    with suppress(FileNotFoundError, NotADirectoryError), ExitStack() as stack:
        opened: int | str = folder
        if os.scandir in os.supports_fd:  # then no file's whole path is walked again
            opened = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
            stack.callback(os.close, opened)
        for entry in os.scandir(opened):
            if is_report_name(name := entry.name):
                try:
                    stamps[name] = hash(_TIMES_AND_SIZE(entry.stat()))
                except OSError:  # a broken link, or a file that has just been removed
                    stamps[name] = 0
    return Folder(folder, stamps)


def _checksum(text: str) -> int:
    return crc32(os.fsencode(text))
