"""Prep records: what a scout was sent to do. One moves to `committed/` with its report."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import clock, files, schemas
from scout_lifecycle.documents.check import load
from scout_lifecycle.project import Project
from scout_lifecycle.reports.drafts import records_dir


class Record(NamedTuple):
    identity: dict[str, Any]
    prepared_at: float


def create(project: Project, record: Record) -> None:
    prepared_at = clock.iso(record.prepared_at)
    value = {"schema_version": 1, "prepared_at": prepared_at, "identity": record.identity}
    files.write(_path(project, record.identity["id"]), files.json_bytes(value))


def find(project: Project, scout_id: object) -> Record | None:
    """A scout's record, whether or not it is committed."""
    if not schemas.allows("id", scout_id):
        return None
    for committed in (False, True):
        path = _path(project, str(scout_id), committed)
        if content := files.read_if_present(path):
            match load(content, str(path))[0]:
                case {"identity": {"parent_session_id": str()} as identity, "prepared_at": at}:
                    return Record({**identity, "id": scout_id}, clock.seconds(at) or 0)
    return None


def is_committed(project: Project, scout_id: str) -> bool:
    """The state forgets a commit with its session; this does not."""
    return _path(project, scout_id, committed=True).exists()


def mark_committed(project: Project, scout_id: str) -> None:
    committed = _path(project, scout_id, committed=True)
    committed.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.replace(_path(project, scout_id), committed)
    except FileNotFoundError:
        committed.touch()  # AIOSON prepared it, or nobody did


def remove(project: Project, scout_id: str) -> None:
    for committed in (False, True):
        _path(project, scout_id, committed).unlink(missing_ok=True)


def _path(project: Project, scout_id: str, committed: bool = False) -> Path:
    return records_dir(project, committed=committed) / f"{scout_id}.json"
