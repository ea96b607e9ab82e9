"""Prep records: what a scout was sent to do. One moves to `committed/` with its report."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.project import Project
from scout_lifecycle.reports.drafts import records_dir


class Record(NamedTuple):
    identity: dict[str, Any]
    prepared_at: float


def create(project: Project, record: Record) -> None:
    _write(project, record, committed=False)


def _write(project: Project, record: Record, committed: bool) -> None:
    prepared_at = clock.iso(record.prepared_at)
    value = {"schema_version": 1, "prepared_at": prepared_at, "identity": record.identity}
    files.write(_path(project, record.identity["id"], committed), files.json_bytes(value))


def find(project: Project, scout_id: object) -> Record | None:
    """A scout's record, whether or not it is committed."""
    if not schemas.allows("id", scout_id):
        return None
    for committed in (False, True):
        with suppress(*files.UNUSABLE):
            record = files.read_record(_path(project, str(scout_id), committed))
            identity = {**record["identity"], "id": scout_id}
            return Record(identity, clock.seconds(record["prepared_at"]) or 0)
    return None


def set_feature(project: Project, scout_id: str, slug: str) -> None:
    """After an attach, or a repeated commit would undo it."""
    if record := find(project, scout_id):
        _write(
            project,
            record._replace(identity={**record.identity, "feature_slug": slug}),
            committed=True,
        )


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


def sweep(project: Project, is_committed_elsewhere: Callable[[str], bool]) -> None:
    """Close the records of scouts that AIOSON has committed, and drop old ones with no draft."""
    a_day_ago = time.time() - clock.DAY
    for path in records_dir(project).glob("*.json"):
        with suppress(FileNotFoundError):  # a commit may be moving it
            if is_committed_elsewhere(path.stem):
                mark_committed(project, path.stem)
            elif path.stat().st_mtime < a_day_ago and not project.runtime_scout(path.stem).exists():
                path.unlink()


def remove(project: Project, scout_id: str) -> None:
    for committed in (False, True):
        _path(project, scout_id, committed).unlink(missing_ok=True)


def _path(project: Project, scout_id: str, committed: bool = False) -> Path:
    return records_dir(project, committed=committed) / f"{scout_id}.json"
