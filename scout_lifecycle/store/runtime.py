"""What only this machine has: the runtime folders, a safe copy of each, and the journal.

`git worktree remove` and `git clean` delete a runtime folder whole, and its scouts must live on, so
a copy is kept in the common git directory. A person deletes single files, and those must stay
deleted. A marker file in the folder tells the two apart: while it is there, the copy mirrors the
folder, and once it is gone, the copy is read in the folder's place.

Reading changes nothing. The commit hook, and each command that stores a report, update the copies.
"""

import os
import time
from binascii import crc32
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.files import read_record
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.reports.check import (
    CheckedReport,
    ScoutFolder,
    check_content,
    check_file,
    is_report_name,
    report_names,
)
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.surveys import State
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Snapshot

Kind = Literal["this work tree", "other work tree", "safe copy"]

MARKER = ".scout-folder-id"
_CLEAN_UP_SECONDS = 0.05
_NOTES = {
    "captured": bool,
    "private": bool,
    "replaces": (str, None),
    "declined": (bool, None),
    "state": (str, None),
}


class Notes(NamedTuple):
    """What this machine knows of a report, which has no keys for these facts.

    Only release 0.2.0 captured or declined reports, and found some of them private.
    """

    captured: bool = False  # its question is an agent's task, and nobody has read it
    private: bool = False  # it names an ignored or outside file
    replaces: str | None = None  # the scout to retire when this one is archived
    declined: bool = False  # a person took it out of its branch
    state: State = "new"

    @property
    def needs_id(self) -> bool:
        """Whether the report enters git only when a person names it."""
        return self.private or self.captured or self.declined

    @property
    def may_be_committed(self) -> bool:
        """Whether it needs no id, or a person has named it."""
        return not self.needs_id or self.state == "staged"


class RuntimeFolder:
    """A work tree's runtime folder, or a safe copy of one, which has the same layout."""

    def __init__(self, project: Project, kind: Kind, copy_dir: Path | None = None) -> None:
        self.project = project  # as the work tree that has this folder sees it
        self.kind = kind
        self.scout_dir = copy_dir / "scouts" if copy_dir else project.scout_dir
        self.runtime_dir = copy_dir or project.runtime_dir
        self.checksums_path = self.runtime_dir / "checksums.json"
        self.safe_copy: RuntimeFolder | None = None
        self._unchanged: set[str] = set()  # the ids of reports that matched their checksums

    def report_path(self, scout_id: str) -> str:
        return f"{self.scout_dir}{os.sep}{scout_id}.json"

    def record_path(self, scout_id: str) -> str:
        return os.path.join(self.runtime_dir, "scout-evidence", f"{scout_id}.json")

    def notes_path(self, scout_id: str) -> str:
        return os.path.join(self.runtime_dir, "scout-notes", f"{scout_id}.json")

    def paths(self, scout_id: str) -> tuple[str, str, str]:
        """All files of a scout. The report comes last, since writing it makes the scout exist."""
        return self.record_path(scout_id), self.notes_path(scout_id), self.report_path(scout_id)

    def ids(self) -> list[str]:
        """The ids of the files that are there now, drafts included."""
        return [name[: -len(".json")] for name in report_names(self.scout_dir)]

    def notes(self, scout_id: str) -> Notes:
        """Notes that cannot be read may have said that the report is private."""
        path = self.notes_path(scout_id)
        if stored := read_record(path, _NOTES):
            return Notes(**{key: stored[key] for key in Notes._fields if stored.get(key)})
        return Notes(private=os.path.lexists(path))

    def write_notes(self, scout_id: str, notes: Notes) -> None:
        if notes != self.notes(scout_id):
            files.write(self.notes_path(scout_id), files.json_bytes(notes._asdict()))

    def check(self, scout_id: str) -> CheckedReport:
        """Validate a report. One that matches its checksum is valid without the schema engine."""
        path = self.report_path(scout_id)
        if (known := (self.safe_copy or self).checksums.get(scout_id)) is not None:
            with suppress(OSError):  # `check_file` reports the error below.
                if crc32(content := files.read(path)) == known:
                    self._unchanged.add(scout_id)
                    return CheckedReport(path, *parse_json(content, path))
        return check_file(path, ScoutFolder(self.project))

    def uncopied(self, checked_ids: Iterable[str]) -> list[tuple[str, bytes]]:
        """The id and content of each of these valid reports that the safe copy lacks."""
        copied = self._unchanged.intersection(self.safe_copy.ids() if self.safe_copy else ())
        reports = []
        for scout_id in set(checked_ids) - copied:
            path = self.report_path(scout_id)
            content = files.read_if_present(path) or b""
            # The file may have changed since it was checked, and only a valid one is copied.
            if not check_content(content, path, ScoutFolder(self.project)).problems:
                reports.append((scout_id, content))
        return reports

    @cached_property
    def checksums(self) -> dict[str, int]:
        """In a safe copy, the checksum that each report had when it was found valid and copied."""
        stored = read_record(self.checksums_path, {str: int}) if self.kind == "safe copy" else None
        return stored or {}

    def delete(self, scout_id: str) -> None:
        rejected = os.path.join(self.scout_dir, f"{scout_id}.rejected.txt")
        for path in (*reversed(self.paths(scout_id)), rejected):
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(path)


class SafeCopies:
    """The safe copies of one project."""

    def __init__(self, project: Project, git: Git) -> None:
        self._project = project
        self._git = git
        self._of_all_projects = git.common_dir / "scout-copies"
        self.path = self._of_all_projects / git.prefix_of(project.root) / ".aioson"
        self._work_tree_of: dict[RuntimeFolder, str] = {}

    def link(self, folder: RuntimeFolder, work_tree: str) -> None:
        """Give a work tree's runtime folder its safe copy, if it has one yet."""
        self._work_tree_of[folder] = work_tree
        token = (files.read_if_present(folder.scout_dir / MARKER) or b"").strip()
        if token.isalnum():
            # Tools copy ignored files into a new work tree, so the marker alone is not unique.
            folder.safe_copy = self._open(f"{work_tree}-{token.decode()}")

    def follow_move(self, folder: RuntimeFolder) -> None:
        """Bring the copies along if the project's folder was renamed, as the marker shows."""
        if folder.safe_copy is None or self.path.exists():
            return
        name = folder.safe_copy.runtime_dir.name
        for found in list(self._of_all_projects.glob(f"**/.aioson/{name}")):
            old_root = self._git.top / found.parent.parent.relative_to(self._of_all_projects)
            # If the marker is still there too, the project was copied and not moved.
            if not (old_root / self._project.settings.scout_dir / MARKER).exists():
                with suppress(OSError):  # A sandbox may forbid this, and the next hook catches up.
                    os.renames(found.parent, self.path)

    def of_lost_folders(self) -> list[RuntimeFolder]:
        """The copies whose runtime folder is gone: no linked folder has their marker."""
        linked = {f.safe_copy.runtime_dir.name for f in self._work_tree_of if f.safe_copy}
        names = sorted(os.listdir(self.path)) if self.path.is_dir() else []
        return [self._open(name) for name in names if name not in linked]

    def save(self, folder: RuntimeFolder, valid: Iterable[tuple[str, bytes]]) -> None:
        """Copy these reports, by id and content, with their records and notes."""
        for scout_id, content in valid:
            copy = folder.safe_copy or self._create_copy(folder)
            if record := files.read_if_present(folder.record_path(scout_id)):
                files.write(copy.record_path(scout_id), record)
            copy.write_notes(scout_id, folder.notes(scout_id))
            files.write(copy.report_path(scout_id), content)
            copy.checksums[scout_id] = crc32(content)
        if saved := folder.safe_copy:
            files.write(saved.checksums_path, files.json_bytes(saved.checksums))

    def follow_deletions(self, folder: RuntimeFolder) -> None:
        """Erase the copies of the scouts that someone has deleted from a folder."""
        if folder.safe_copy is None:
            return
        # The copy is listed first, so a scout that is being stored cannot look deleted.
        if deleted := set(folder.safe_copy.ids()).difference(folder.ids()):
            time.sleep(_CLEAN_UP_SECONDS)  # Git may be halfway through deleting the whole folder.
            if (folder.scout_dir / MARKER).exists():
                with suppress(OSError):  # A sandbox may forbid this, and the next hook catches up.
                    self.erase(folder, deleted)
                    for scout_id in deleted:
                        folder.delete(scout_id)  # Its notes and its evidence record are left.

    def erase(self, folder: RuntimeFolder, ids: Iterable[str]) -> None:
        """Delete scouts from a folder's safe copy, and from the copies of lost folders."""
        places = [*self.of_lost_folders(), *filter(None, [folder.safe_copy])]
        for scout_id in ids:
            for place in places:
                place.delete(scout_id)

    def _create_copy(self, folder: RuntimeFolder) -> RuntimeFolder:
        self.path.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(folder.scout_dir / MARKER, "xb", buffering=0) as file:
            file.write(os.urandom(8).hex().encode())
        self.link(folder, self._work_tree_of[folder])
        if folder.safe_copy is None:  # The marker is damaged, so it is replaced.
            files.write(folder.scout_dir / MARKER, os.urandom(8).hex().encode())
            return self._create_copy(folder)
        return folder.safe_copy

    def _open(self, name: str) -> RuntimeFolder:
        return RuntimeFolder(self._project, "safe copy", self.path / name)


class Journal:
    """The scouts that we staged for a close or by a setting, and that no commit may have yet.

    No hook runs when a commit is aborted or a close is backed out. The journal lets the next
    commit tell our leftovers from what a person staged on purpose. One file serves all projects.
    """

    def __init__(self, index: Snapshot) -> None:
        self._index = index
        self._path = index.git.git_dir / "scout-staged.json"

    def entries(self) -> dict[str, str]:
        """The feature of each noted scout, by its file's name in the project."""
        known, prefix = self._read(), self._index.prefix
        return {name: known[prefix + name] for name in self._index.names_below_root(known)}

    def committed(self) -> list[str]:
        """The noted files that HEAD has."""
        return list(self._index.at("HEAD").oids(list(self.entries())))

    def add(self, slug_of: Mapping[str, str]) -> None:
        """Note files, by their names from the top of the work tree, each with its feature."""
        if slug_of:
            files.write(self._path, files.json_bytes({**self._read(), **slug_of}))

    def forget(self, names: Iterable[str]) -> None:
        """Drop these files, by their names in the project."""
        known = self._read()
        gone = {self._index.prefix + name for name in names}
        left = {name: slug for name, slug in known.items() if name not in gone}
        if not left:
            self._path.unlink(missing_ok=True)
        elif left != known:
            files.write(self._path, files.json_bytes(left))

    def _read(self) -> dict[str, str]:
        return read_record(self._path, {str: str}) or {}


def is_runtime_file(project: Project, name: str) -> bool:
    """Whether a file belongs to this machine alone, so that no commit may hold it."""
    folder, _, file_name = name.rpartition("/")
    if f"/{RUNTIME}/" in f"/{name}":
        return file_name != ".gitkeep"
    is_bookkeeping = file_name.startswith((".state.json", MARKER)) or name.endswith(".rejected.txt")
    if project.archive_slug(folder):
        return is_bookkeeping
    # The marker also shows a folder that was `scout_dir` before the setting changed.
    return (is_bookkeeping or is_report_name(file_name)) and (
        folder == project.settings.scout_dir or (project.root / folder / MARKER).exists()
    )
