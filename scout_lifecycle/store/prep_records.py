"""Prep records keep what a scout was sent to do, and so decide whose report a draft is.

A record lies in `open/` while its scout is a draft, and then moves to `committed/`.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.helpers.records import read_record
from scout_lifecycle.project import Project
from scout_lifecycle.store.runtime import draft_ids, prep_records_dir

_RECORD_SHAPE = {
    "prepared_at": str,
    "identity": {"parent_session_id": str, "question": str},
    "replaces": (None, str),
}


class PrepRecord(NamedTuple):
    identity: dict[str, Any]  # The keys of the report that the request decides.
    prepared_at: float
    replaces: str | None = None


def find_record(project: Project, scout_id: object) -> PrepRecord | None:
    """A scout's prep record, whether or not the scout is committed."""
    if not schemas.allows("id", scout_id):
        return None
    for committed in (False, True):
        if record := read_record(_record_path(project, str(scout_id), committed), _RECORD_SHAPE):
            prepared_at = clock.seconds(record["prepared_at"]) or 0
            identity = {**record["identity"], "id": scout_id}
            return PrepRecord(identity, prepared_at, record.get("replaces"))
    return None


def set_record_feature(project: Project, scout_id: str, slug: str) -> None:
    """Follow `scout attach`. Otherwise a repeated `scout commit` would restore the old feature."""
    if record := find_record(project, scout_id):
        identity = {**record.identity, "feature_slug": slug}
        write_record(project, record._replace(identity=identity), committed=True)


def is_record_committed(project: Project, scout_id: str) -> bool:
    """The cap state forgets a commit when its session expires, but the record does not."""
    return _record_path(project, scout_id, committed=True).exists()


def mark_record_committed(project: Project, scout_id: str) -> None:
    committed = _record_path(project, scout_id, committed=True)
    committed.parent.mkdir(parents=True, exist_ok=True)
    try:
        files.replace(_record_path(project, scout_id, committed=False), committed)
    except FileNotFoundError:
        committed.touch()  # We did not prepare this scout, so an empty record stands for it.


def remove_record(project: Project, scout_id: str) -> None:
    for committed in (False, True):
        _record_path(project, scout_id, committed).unlink(missing_ok=True)


def write_record(project: Project, record: PrepRecord, *, committed: bool = False) -> None:
    value = {"schema_version": 1, **record._asdict(), "prepared_at": clock.iso(record.prepared_at)}
    files.write(_record_path(project, record.identity["id"], committed), files.json_bytes(value))


def tidy_records(project: Project) -> None:
    """Close the records of scouts that AIOSON has committed, and drop old ones with no draft."""
    drafts, a_day_ago = draft_ids(project), time.time() - clock.DAY
    for path in prep_records_dir(project).glob("*.json"):
        with suppress(FileNotFoundError):  # A commit may be moving it.
            if path.stem not in drafts:
                mark_record_committed(project, path.stem)
            elif path.stat().st_mtime < a_day_ago and not project.runtime_scout(path.stem).exists():
                path.unlink()


def mark_still_drafts(project: Project, scout_ids: Iterable[str]) -> None:
    """Note that nobody committed these scouts, before the session that knows it is forgotten.

    A record that is newer than its draft is what tells `draft_ids` so.
    """
    for scout_id in scout_ids:
        if schemas.allows("id", scout_id) and project.runtime_scout(scout_id).exists():
            prep_records_dir(project).mkdir(parents=True, exist_ok=True)
            _record_path(project, scout_id, committed=False).touch()


def _record_path(project: Project, scout_id: str, committed: bool) -> Path:
    return prep_records_dir(project, committed=committed) / f"{scout_id}.json"
