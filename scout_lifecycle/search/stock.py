"""Which reports are on disk, and have any changed? Most of a search's time goes on this."""

import os
from binascii import crc32
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from scout_lifecycle.helpers.parallel import in_shares
from scout_lifecycle.project import RETRACTED, Project
from scout_lifecycle.reports import store
from scout_lifecycle.reports.drafts import draft_ids

_FOLDERS_PER_WORKER = 100
_FILES_PER_WORKER = 2000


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
        folders = [folder for _, folder in store.archive_folders(project)]
        *archives, self._runtime = _scan([*folders, str(project.scout_dir)])
        retracted = (record.stem for record in (project.root / RETRACTED).glob("*.md"))
        for scout_id in (*draft_ids(project), *retracted):
            self._runtime.stamps.pop(f"{scout_id}.json", None)
        self._filled = [folder for folder in (*archives, self._runtime) if folder.stamps]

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


def _scan(folders: Sequence[str]) -> list[Folder]:
    """On every core, whether the reports lie in many folders or in one."""
    stamps = in_shares(_stamps_by_name, folders, len(folders) // _FOLDERS_PER_WORKER)
    return list(map(Folder, folders, stamps))


def _stamps_by_name(folders: Sequence[str]) -> list[dict[str, int]]:
    found = []
    for folder in folders:
        names = store.report_names(folder)
        stamps = in_shares(partial(_stamps, folder), names, len(names) // _FILES_PER_WORKER)
        found.append(dict(zip(names, stamps, strict=True)))
    return found


def _stamps(folder: str, names: Sequence[str]) -> list[int]:
    stamps = []
    # With the folder open, no file's whole path is walked again.
    opened = os.open(folder, os.O_RDONLY) if names and os.stat in os.supports_dir_fd else None
    for name in names:
        try:
            status = os.stat(name if opened else os.path.join(folder, name), dir_fd=opened)
            stamps.append(hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size)))
        except OSError:  # a broken link, or a file that has just been removed
            stamps.append(0)
    if opened:
        os.close(opened)
    return stamps


def _checksum(text: str) -> int:
    return crc32(os.fsencode(text))
