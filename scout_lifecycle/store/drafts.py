"""Scouts that are prepared and not yet committed.

"Committed" here means stored by `scout commit`, and has nothing to do with git.

A prep record keeps what a scout was sent to do, and so decides whose report a draft is. It lies in
`open/` while its scout is a draft, and then moves to `committed/`. AIOSON knows no prep records, so
what it has done shows only in the cap state.
"""

import os
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.older import old_files
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project, find_root
from scout_lifecycle.reports.check import ScoutFolder, check_file, report_ids

_STATES = ("open", "committed")
_RECORD = {
    "prepared_at": str,
    "identity": {"parent_session_id": str, "question": str},
    "replaces": (None, str),
}
_STATE = {"sessions": {str: dict}, "sub_scouts": (None, {str: str})}
_IDS = {str: (int, bool)}
_SESSION = {
    "scouts_in_session": int,
    "open_ids": _IDS,
    "retries_by_id": _IDS,
    "committed_ids": _IDS,
}


class PrepRecord(NamedTuple):
    identity: dict[str, Any]  # The keys of the report that the request decides.
    prepared_at: float
    replaces: str | None = None


def draft_ids(project: Project) -> set[str]:
    """The scouts that we or AIOSON prepared, and that neither has committed."""
    started: set[str] = set()
    committed: set[str] = set()
    state = read_state(project) or {"sessions": {}}
    for session in state["sessions"].values():
        started.update(session["open_ids"], session["retries_by_id"])
        committed.update(session["committed_ids"])
    with_record = set(report_ids(prep_records_dir(project)))
    drafts = set()
    for scout_id in (started | with_record) - committed:
        if not schemas.allows("id", scout_id):
            continue
        if scout_id not in with_record:
            # AIOSON notes a retry for any report that its rules reject, even one that we stored.
            is_stored = is_prep_committed(project, scout_id)
            if is_stored or old_files.was_captured(project, scout_id):
                continue
        if scout_id in started or not _looks_committed(project, scout_id):
            drafts.add(scout_id)
    return drafts


def _looks_committed(project: Project, scout_id: str) -> bool:
    """Whether AIOSON may have committed our draft, in a session that it has since dropped."""
    path = project.runtime_scout(scout_id)
    try:
        is_newer = path.stat().st_mtime_ns > _record_path(project, scout_id).stat().st_mtime_ns
    except FileNotFoundError:
        return False
    return is_newer and not check_file(str(path), ScoutFolder(project)).problems


def draft_notices(paths: Iterable[str]) -> list[Problem]:
    notices = []
    for path in paths:
        root = find_root(os.path.dirname(path))
        project = [] if root == find_root() else [display_path(root)]
        finish = scout_command("commit", *project, "--input", display_path(path))
        drop = scout_command("discard", Path(path).stem)
        what = "is a draft that was never committed, so it is neither checked nor archived"
        remedy = f"finish it with {finish}, or drop it with {drop}"
        notices.append(Problem("draft_uncommitted", path, what, remedy, "notice"))
    return notices


def slug_in_id(scout_id: str) -> str | None:
    """The feature in an id that `scout prep` made, for a draft or an invalid report."""
    match = re.fullmatch(r"scout-(.+)-\d{4}-\d\d-\d\d-[0-9a-f]{6}", scout_id)
    return match[1] if match else None


# Prep records


def find_prep_record(project: Project, scout_id: object) -> PrepRecord | None:
    """A scout's prep record, whether or not the scout is committed."""
    if not schemas.allows("id", scout_id):
        return None
    for state in _STATES:
        if record := files.read_json_as(_record_path(project, str(scout_id), state), _RECORD):
            prepared_at = clock.seconds(record["prepared_at"]) or 0
            identity = {**record["identity"], "id": scout_id}
            return PrepRecord(identity, prepared_at, record.get("replaces"))
    return None


def write_prep_record(project: Project, record: PrepRecord, state: str = "open") -> None:
    value = {"schema_version": 1, **record._asdict(), "prepared_at": clock.iso(record.prepared_at)}
    files.write(_record_path(project, record.identity["id"], state), files.json_bytes(value))


def set_prep_feature(project: Project, scout_id: str, slug: str) -> None:
    """Note a new feature, so that a repeated `scout commit` does not restore the old one."""
    if record := find_prep_record(project, scout_id):
        record.identity["feature_slug"] = slug
        mark_prep_committed(project, scout_id)  # AIOSON's commit leaves it open.
        write_prep_record(project, record, "committed")


def is_prep_committed(project: Project, scout_id: str) -> bool:
    return _record_path(project, scout_id, "committed").exists()


def mark_prep_committed(project: Project, scout_id: str) -> None:
    committed = _record_path(project, scout_id, "committed")
    committed.parent.mkdir(parents=True, exist_ok=True)
    try:
        files.replace(_record_path(project, scout_id), committed)
    except FileNotFoundError:
        committed.touch()  # We did not prepare this scout, so an empty record stands for it.


def remove_prep_records(project: Project, ids: Collection[str]) -> None:
    for state in _STATES:
        folder = prep_records_dir(project, state)
        for scout_id in ids:
            (folder / f"{scout_id}.json").unlink(missing_ok=True)


def tidy_prep_records(project: Project) -> None:
    """Let the records say what the cap state knows, before it forgets the idle sessions."""
    drafts, scout_dir, records = draft_ids(project), project.scout_dir, prep_records_dir(project)
    records.mkdir(parents=True, exist_ok=True)
    for scout_id in drafts.union(report_ids(records)):
        record = records / f"{scout_id}.json"
        with suppress(FileNotFoundError):  # A commit may be moving it.
            if scout_id not in drafts:
                mark_prep_committed(project, scout_id)
            elif (scout_dir / record.name).exists():
                record.touch()  # A record that is newer than its draft shows that it still is one.
            elif record.stat().st_mtime < time.time() - clock.DAY:
                record.unlink()


def prep_records_dir(project: Project, state: str = "open") -> Path:
    """Prep records are files of their own, so that drafts outlive a damaged cap state."""
    return project.runtime_dir / "scout-records" / state


def _record_path(project: Project, scout_id: str, state: str = "open") -> Path:
    return prep_records_dir(project, state) / f"{scout_id}.json"


# The cap state


def state_path(project: Project) -> Path:
    return project.scout_dir / ".state.json"


def read_state(project: Project) -> Any:
    """The cap state, with all its keys in each session. None if it is absent or damaged."""
    state = files.read_json_as(state_path(project), _STATE)
    if state is None:
        return None
    for session in state["sessions"].values():
        for key, value in unused_session().items():
            session.setdefault(key, value)
        if not files.has_shape(session, _SESSION) or session["scouts_in_session"] < 0:
            return None
    return state


def unused_session() -> dict[str, Any]:
    return {"scouts_in_session": 0, "retries_by_id": {}, "committed_ids": {}, "open_ids": {}}
