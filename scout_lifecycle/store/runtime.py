"""A folder of runtime scouts, with the evidence records and notes that belong to them."""

import os
from binascii import crc32
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.documents.check import load
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.records import read_record
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.reports.check import Checked, Place, check_content, check_file

Kind = Literal["own", "other work tree", "safe copy"]

MARKER = ".scout-folder-id"  # see `safe_copies`

_SESSION = dict.fromkeys(("open_ids", "retries_by_id", "committed_ids"), (dict, None))


class Notes(NamedTuple):
    """What this machine knows of a scout. A report is closed, so these facts lie beside it."""

    captured: bool = False  # it was made from an answer in prose, which nobody has read
    private: bool = False  # it names an ignored or outside file, so only a person may archive it
    replaces: str | None = None  # the scout to retire when this one is archived
    declined: bool | None = None  # it was removed from its branch; None leaves that to history


_NOTES = {"captured": bool, "private": bool, "replaces": (str, None), "declined": (bool, None)}


class RuntimeFolder:
    """A work tree's runtime folder, or a safe copy of one, which has the same layout."""

    def __init__(self, project: Project, kind: Kind, scout_dir: Path, runtime_dir: Path) -> None:
        self.project = project  # as the work tree that has this folder sees it
        self.kind = kind
        self.scout_dir = scout_dir
        self.runtime_dir = runtime_dir
        self.safe_copy: RuntimeFolder | None = None
        self._unchanged: set[str] = set()  # the reports that were found as they had been copied

    @classmethod
    def of(cls, project: Project, kind: Kind) -> "RuntimeFolder":
        return cls(project, kind, project.scout_dir, project.runtime_dir)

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
        found = read_record(self.notes_path(scout_id), _NOTES)
        return Notes(*map(found.get, Notes._fields)) if found else Notes()

    def check(self, scout_id: str) -> Checked:
        """Validate a report. One that is known to be valid spares the hook the schema engine."""
        path = self.report_path(scout_id)
        if (known := (self.safe_copy or self).checksums.get(scout_id)) is not None:
            with suppress(OSError):  # `check_file` says what is wrong
                if crc32(content := files.read(path)) == known:
                    self._unchanged.add(scout_id)
                    return Checked(path, *load(content, path))
        return check_file(path, Place(self.project))

    def uncopied(self, checked_ids: Iterable[str]) -> list[tuple[str, bytes]]:
        """The id and content of each of these valid reports that the safe copy lacks."""
        copied = self._unchanged.intersection(self.safe_copy.ids() if self.safe_copy else ())
        found = []
        for scout_id in set(checked_ids) - copied:
            path = self.report_path(scout_id)
            content = files.read_if_present(path) or b""
            # The file may have changed since it was checked, and only a valid one is copied.
            if not check_content(content, path, Place(self.project)).problems:
                found.append((scout_id, content))
        return found

    @cached_property
    def checksums(self) -> dict[str, int]:
        """In a safe copy, the checksum that each report had when it was found valid and copied."""
        found = read_record(self.checksums_path, {str: int}) if self.kind == "safe copy" else None
        return found or {}

    @property
    def checksums_path(self) -> Path:
        return self.runtime_dir / "checksums.json"

    def delete(self, scout_id: str) -> None:
        rejected = os.path.join(self.scout_dir, f"{scout_id}.rejected.txt")
        for path in (*reversed(self.paths(scout_id)), rejected):
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(path)


def is_report_name(name: str) -> bool:
    return name[-5:] == ".json" and name[0] != "."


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


def report_names(folder: str | Path) -> list[str]:
    """The names of the reports in a folder, sorted."""
    try:
        return sorted(filter(is_report_name, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return []


def state_file(project: Project) -> Path:
    """The cap state, which AIOSON shares."""
    return project.scout_dir / ".state.json"


def prep_records_dir(project: Project, *, committed: bool = False) -> Path:
    """Prep records are files of their own, so that drafts outlive a damaged cap state."""
    return project.runtime_dir / "scout-records" / ("committed" if committed else "open")


def draft_ids(project: Project) -> set[str]:
    """The scouts that we or AIOSON prepared, and that neither has committed."""
    prepared = {name.removesuffix(".json") for name in report_names(prep_records_dir(project))}
    still_listed: set[str] = set()
    committed: set[str] = set()
    # A damaged state counts as none here. The next verb sets it aside, with a message.
    state = read_record(state_file(project), {"sessions": {str: _SESSION}})
    for session in state["sessions"].values() if state else ():
        prepared.update(session.get("retries_by_id") or ())
        still_listed.update(session.get("retries_by_id") or (), session.get("open_ids") or ())
        committed.update(session.get("committed_ids") or ())
    return {
        i for i in prepared - committed if i in still_listed or not _looks_committed(project, i)
    }


def _looks_committed(project: Project, scout_id: str) -> bool:
    """Whether AIOSON may have committed our draft, in a session that it has since dropped.

    When we drop a session ourselves, we touch its drafts' records, which makes those the newer.
    """
    path = project.runtime_scout(scout_id)
    try:
        prepared_at = (prep_records_dir(project) / path.name).stat().st_mtime_ns
        is_newer = path.stat().st_mtime_ns > prepared_at
    except FileNotFoundError:
        return False
    return is_newer and not check_file(str(path), Place(project)).problems
