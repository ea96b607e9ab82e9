"""A folder of reports that only this machine has, and the safe copy that a runtime folder keeps.

`git clean` and `git worktree remove` delete a runtime folder whole, and its reports must live on,
so each has a copy in the common git folder. A person deletes single files, and those must stay
deleted. So the folder lists the reports that it has had copied: one that is listed and missing was
deleted on purpose, and when git takes the folder, the list goes too.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.older import old_files
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.reports.check import (
    CheckedReport,
    ScoutFolder,
    check_content,
    check_file,
    is_report_name,
    report_ids,
)
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.model import SharingState

_COPIED = ".scout-copied"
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
    state: SharingState = "new"

    @property
    def needs_id(self) -> bool:
        """Whether the report enters git only when a person names it."""
        return self.private or self.captured or self.declined


class ReportFolder:
    """Reports, each with its evidence record and its notes."""

    def __init__(self, project: Project, path: Path, scout_dir: Path | None = None) -> None:
        self.project = project  # as the work tree that has this folder sees it
        self.path = path
        self.scout_dir = scout_dir or path / "scouts"

    def report_path(self, scout_id: str) -> str:
        return f"{self.scout_dir}{os.sep}{scout_id}.json"

    def record_path(self, scout_id: str) -> str:
        return os.path.join(self.path, "scout-evidence", f"{scout_id}.json")

    def notes_path(self, scout_id: str) -> str:
        return os.path.join(self.path, "scout-notes", f"{scout_id}.json")

    def ids(self) -> list[str]:
        """The ids of the files that are there now, drafts included."""
        return report_ids(self.scout_dir)

    def check(self, scout_id: str) -> CheckedReport:
        return check_file(self.report_path(scout_id), ScoutFolder(self.project))

    def notes(self, scout_id: str) -> Notes:
        """Notes that cannot be read may have said that the report is private."""
        path = self.notes_path(scout_id)
        stored = files.read_json_as(path, _NOTES)
        if stored is None:
            return Notes(private=os.path.lexists(path))
        return Notes(**{key: stored[key] for key in Notes._fields if stored.get(key)})

    def write_notes(self, scout_id: str, notes: Notes) -> None:
        if notes != self.notes(scout_id):
            files.write(self.notes_path(scout_id), files.json_bytes(notes._asdict()))

    def write(
        self, scout_id: str, content: bytes, record: bytes | None, notes: Notes | None
    ) -> None:
        """Store a valid report. A record or notes that are left out stay as they are."""
        if record:
            files.write(self.record_path(scout_id), record)
        if notes:
            self.write_notes(scout_id, notes)
        files.write(self.report_path(scout_id), content)  # This makes the scout exist.

    def copy_to(self, other: "ReportFolder", scout_id: str, content: bytes) -> None:
        record = files.read_if_present(self.record_path(scout_id))
        other.write(scout_id, content, record, self.notes(scout_id))

    def delete(self, ids: Iterable[str]) -> None:
        for scout_id in ids:
            report = self.report_path(scout_id)
            rejected = report.removesuffix(".json") + ".rejected.txt"
            for path in (report, rejected, self.record_path(scout_id), self.notes_path(scout_id)):
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.unlink(path)


class RuntimeFolder(ReportFolder):
    """The reports of one work tree. `safe_path` is where its safe copy goes, in a repository."""

    def __init__(self, project: Project, safe_path: Path | None) -> None:
        super().__init__(project, project.runtime_dir, project.scout_dir)
        self._older_suffix = old_files.safe_copy_suffix(self.scout_dir)
        self.safe_copy = None
        if safe_path:
            self.safe_copy = ReportFolder(project, Path(f"{safe_path}{self._older_suffix}"))
        self._uncopied: dict[str, bytes] = {}  # the valid reports that differ from their copies

    def check(self, scout_id: str) -> CheckedReport:
        """Only valid reports are copied, so one that equals its copy needs no schema engine."""
        path = self.report_path(scout_id)
        content = _read(path)
        if content and self.safe_copy and content == _read(self.safe_copy.report_path(scout_id)):
            return CheckedReport(path, *parse_json(content, path))
        if content is None or os.path.islink(path):
            checked = super().check(scout_id)
        else:
            checked = check_content(content, path, ScoutFolder(self.project))
        if content and not checked.problems:
            self._uncopied[scout_id] = content
        return checked

    def write_notes(self, scout_id: str, notes: Notes) -> None:
        super().write_notes(scout_id, notes)
        if self.safe_copy:
            with suppress(OSError):  # A sandboxed agent may not write in the git folder.
                self.safe_copy.write_notes(scout_id, notes)

    def write(
        self, scout_id: str, content: bytes, record: bytes | None, notes: Notes | None
    ) -> None:
        self.project.make_runtime_dir()
        super().write(scout_id, content, record, notes)
        self._uncopied[scout_id] = content
        self.back_up()

    def back_up(self) -> None:
        """Copy the valid reports that were found to be new or edited, and list them as copied."""
        if self.safe_copy is None or not self._uncopied:
            return
        # A sandboxed agent may not write in the git folder, and then the next hook catches up.
        with suppress(OSError):
            listed = self.copied_ids()
            for scout_id, content in self._uncopied.items():
                if scout_id not in listed:
                    _make_room(self.safe_copy, scout_id, content)
                self.copy_to(self.safe_copy, scout_id, content)
            # Appending loses no other writer's lines, and brings back no folder that git took.
            with open(self.scout_dir / _COPIED, "a", encoding="utf-8") as file:
                file.write("".join(f"{scout_id}\n" for scout_id in self._uncopied.keys() - listed))
        self._uncopied.clear()

    def copied_ids(self) -> set[str]:
        """The reports in the safe copy that came from this folder, not from an earlier one."""
        ids = set(self.safe_copy.ids() if self.safe_copy else ())
        if self._older_suffix:  # That release gave each folder a safe copy of its own.
            return ids
        listed = _read(os.path.join(self.scout_dir, _COPIED)) or b""
        return ids.intersection(listed.decode(errors="replace").split())

    def deleted_ids(self) -> set[str]:
        """The copies are listed first, so a report that is being stored cannot look deleted."""
        return self.copied_ids().difference(self.ids())


def _make_room(safe_copy: ReportFolder, scout_id: str, content: bytes) -> None:
    """An earlier folder may have had a different report with this id, which must live on too."""
    earlier = _read(safe_copy.report_path(scout_id))
    if earlier and earlier != content:
        aside = ReportFolder(safe_copy.project, Path(f"{safe_copy.path}-{os.urandom(4).hex()}"))
        safe_copy.copy_to(aside, scout_id, earlier)
        safe_copy.delete([scout_id])


def is_runtime_file(project: Project, name: str) -> bool:
    """Whether a file belongs to this machine alone, so that no commit may hold it."""
    folder, _, file_name = name.rpartition("/")
    if f"/{RUNTIME}/" in f"/{name}":
        return file_name != ".gitkeep"
    own_names = (_COPIED, old_files.FOLDER_ID)
    is_state = file_name.startswith((".state.json", *own_names)) or name.endswith(".rejected.txt")
    if project.archive_slug(folder):
        return is_state
    if not is_state and not is_report_name(file_name):
        return False
    # Our own files also show a folder that was `scout_dir` before the setting changed.
    was_scout_dir = any((project.root / folder / own).exists() for own in own_names)
    return folder == project.settings.scout_dir or was_scout_dir


def _read(path: str) -> bytes | None:
    try:
        return files.read(path)
    except OSError:
        return None
