"""Scouts that are prepared and not yet committed, and the caps on them.

"Committed" here means stored by `scout commit`, and has nothing to do with git.

A prep record keeps what a scout was sent to do, and so decides whose report a draft is. It lies in
`open/` while its scout is a draft, and then moves to `committed/`. The slots, retries and
sub-scouts that a session has used are counted in a state file, which AIOSON shares with its lock.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock, files, locks
from scout_lifecycle.helpers.files import has_shape, parse_record, read_record
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, Settings, find_root
from scout_lifecycle.reports.check import ScoutFolder, check_file, report_names
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store import older

Session = dict[str, Any]

_STALE_LOCK_SECONDS = 30
# AIOSON creates its lock and then fills it, so an empty lock may be only a moment old.
_UNWRITTEN_LOCK_SECONDS = 1

_RECORD_SHAPE = {
    "prepared_at": str,
    "identity": {"parent_session_id": str, "question": str},
    "replaces": (None, str),
}
_DRAFT_TABLES = ("open_ids", "retries_by_id")  # the keys of a session that list its drafts
_ID_TABLES = (*_DRAFT_TABLES, "committed_ids")
_SESSION_SHAPE = {"scouts_in_session": int, **{key: {str: (int, bool)} for key in _ID_TABLES}}
_UNUSED_SESSION = {"scouts_in_session": 0, **{key: {} for key in _ID_TABLES}}
_LOOSE_SESSION_SHAPE = dict.fromkeys(_ID_TABLES, (dict, None))

_CAP_REMEDY = "record the question in the plan and take it to the planner"


class PrepRecord(NamedTuple):
    identity: dict[str, Any]  # The keys of the report that the request decides.
    prepared_at: float
    replaces: str | None = None


class Caps:
    """The parsed cap state. It is changed in place, so that keys which we do not know survive.

    We add two keys: `open_ids` in a session, for the scouts that we prepared and that hold a
    slot, and `sub_scouts` at the top, which maps a parent scout to its child.
    """

    def __init__(self, state: dict[str, Any], settings: Settings, notices: list[Problem]) -> None:
        self.state = state
        self.notices = notices
        self._settings = settings
        self._now = time.time()
        self._sessions: dict[str, Session] = state["sessions"]

    def remaining(self, session_id: str) -> int:
        session = self._sessions.get(session_id, {})
        if self._is_idle(session):
            return self._settings.max_scouts_per_session
        used: int = session.get("scouts_in_session", 0)
        if self._settings.count_committed_scouts:
            used += len(session.get("committed_ids", ()))
        return max(0, self._settings.max_scouts_per_session - used)

    def end_idle_sessions(self) -> set[str]:
        """Forget the sessions that are idle, and return the scouts that they left uncommitted."""
        idle = {name: s for name, s in self._sessions.items() if self._is_idle(s)}
        started = {i for s in idle.values() for key in _DRAFT_TABLES for i in s.get(key, ())}
        uncommitted = {scout_id for scout_id in started if not self.is_committed(scout_id)}
        for name in idle:
            del self._sessions[name]
        return uncommitted

    def admit(self, session_id: str, scout_id: str, parent_scout: str | None) -> None:
        if parent_scout:
            self._check_depth(parent_scout)
        if not self.remaining(session_id):
            limit = self._settings.max_scouts_per_session
            message = f"this session has used its {limit} scouts (max_scouts_per_session)"
            raise Refusal("cap_exceeded", f"{message}; {_CAP_REMEDY}")
        session = self._session(session_id)
        session["scouts_in_session"] += 1
        session["last_prep_at"] = clock.iso(self._now)
        session.setdefault("open_ids", {})[scout_id] = True
        if parent_scout:
            self.state["sub_scouts"] = {**self._child_of, parent_scout: scout_id}

    def count_failure(self, session_id: str, scout_id: str) -> int:
        """Count a failed validation, and return the tries that are left."""
        failures = self._session(session_id)["retries_by_id"]
        failures[scout_id] = failures.get(scout_id, 0) + 1
        return max(0, self._settings.max_retries_on_malformed_json + 1 - int(failures[scout_id]))

    def commit(self, session_id: str, scout_id: str, *, prepared_by_us: bool) -> None:
        session = self._session(session_id)
        self._free_slot(session, scout_id, prepared_by_us)
        session["committed_ids"][scout_id] = True

    def drop(self, scout_id: str, *, prepared_by_us: bool) -> None:
        """Forget a scout, and free its slot if it holds one."""
        session_id = self.session_of(scout_id)
        if session_id is not None and not self.is_committed(scout_id):
            session = self._session(session_id)
            self._free_slot(session, scout_id, prepared_by_us)
            session["retries_by_id"].pop(scout_id, None)
        if self._child_of:
            self.state["sub_scouts"] = {p: c for p, c in self._child_of.items() if c != scout_id}

    def is_committed(self, scout_id: str) -> bool:
        return any(scout_id in s.get("committed_ids", ()) for s in self._sessions.values())

    def session_of(self, scout_id: str) -> str | None:
        for name, session in self._sessions.items():
            if any(scout_id in session.get(key, ()) for key in _DRAFT_TABLES):
                return name
        return None

    def _is_idle(self, session: Session) -> bool:
        last_active = clock.seconds(session.get("last_prep_at") or session.get("started_at"))
        return last_active is not None and self._now - last_active > clock.DAY

    @property
    def _child_of(self) -> dict[str, str]:
        return self.state.get("sub_scouts") or {}

    def _session(self, session_id: str) -> Session:
        now = clock.iso(self._now)
        session = self._sessions.setdefault(session_id, {})
        fresh = {"scouts_in_session": 0, "started_at": now, "last_prep_at": now}
        for key, value in {**fresh, "retries_by_id": {}, "committed_ids": {}}.items():
            session.setdefault(key, value)
        return session

    def _free_slot(self, session: Session, scout_id: str, prepared_by_us: bool) -> None:
        """Free a scout's own slot. It has none if its session expired or nobody prepared it."""
        open_ids = session.get("open_ids", {})
        if open_ids.pop(scout_id, False) or not prepared_by_us:
            held_by_others = len(open_ids.keys() - session["committed_ids"].keys())
            count = session["scouts_in_session"]
            if count > held_by_others:  # Any lower count would free another scout's slot.
                session["scouts_in_session"] = count - 1

    def _check_depth(self, parent_scout: str) -> None:
        child_of = self._child_of
        parent_of: dict[str | None, str] = {child: parent for parent, child in child_of.items()}
        limit = self._settings.max_depth
        ancestor: str | None = parent_scout
        for _ in range(limit - 1):
            ancestor = parent_of.get(ancestor)
        if ancestor is not None:
            message = f"a sub-scout of {parent_scout} would be past max_depth, which is {limit}"
            raise Refusal("depth_exceeded", f"{message}; {_CAP_REMEDY}")
        if parent_scout in child_of:
            message = f"{parent_scout} has had its one sub-scout, {child_of[parent_scout]}"
            raise Refusal("cap_exceeded", f"{message}; {_CAP_REMEDY}")


# Prep records


def reserve(project: Project, record: PrepRecord, parent_scout: str | None) -> Caps:
    """Give a new scout a slot in its session and write its record, or refuse at a cap."""
    with locked_caps(project) as caps:
        _tidy_records(project)
        _mark_still_drafts(project, caps.end_idle_sessions())
        caps.admit(record.identity["parent_session_id"], record.identity["id"], parent_scout)
        _write_record(project, record)
    return caps


def draft_ids(project: Project) -> set[str]:
    """The scouts that we or AIOSON prepared, and that neither has committed."""
    with_record = {name.removesuffix(".json") for name in report_names(prep_records_dir(project))}
    retried: set[str] = set()
    still_listed: set[str] = set()
    committed: set[str] = set()
    # A damaged state counts as none here. The next `locked_caps` sets it aside, with a warning.
    state = read_record(_state_file(project), {"sessions": {str: _LOOSE_SESSION_SHAPE}})
    for session in state["sessions"].values() if state else ():
        retried.update(session.get("retries_by_id") or ())
        still_listed.update(session.get("retries_by_id") or (), session.get("open_ids") or ())
        committed.update(session.get("committed_ids") or ())
    uncommitted = (with_record | retried) - committed
    # AIOSON notes a retry for any report that its own rules reject, even one that we have stored.
    uncommitted -= {i for i in retried - committed if _was_stored_by_us(project, i)}
    return {i for i in uncommitted if i in still_listed or not _looks_committed(project, i)}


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
    """Note a new feature, so that a repeated `scout commit` does not restore the old one."""
    if record := find_record(project, scout_id):
        identity = {**record.identity, "feature_slug": slug}
        _write_record(project, record._replace(identity=identity), committed=True)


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


def prep_records_dir(project: Project, *, committed: bool = False) -> Path:
    """Prep records are files of their own, so that drafts outlive a damaged cap state."""
    return project.runtime_dir / "scout-records" / ("committed" if committed else "open")


def _record_path(project: Project, scout_id: str, committed: bool) -> Path:
    return prep_records_dir(project, committed=committed) / f"{scout_id}.json"


def _write_record(project: Project, record: PrepRecord, *, committed: bool = False) -> None:
    value = {"schema_version": 1, **record._asdict(), "prepared_at": clock.iso(record.prepared_at)}
    files.write(_record_path(project, record.identity["id"], committed), files.json_bytes(value))


def _tidy_records(project: Project) -> None:
    """Mark the records of scouts that AIOSON has committed, and drop old ones with no draft."""
    drafts, a_day_ago = draft_ids(project), time.time() - clock.DAY
    for path in prep_records_dir(project).glob("*.json"):
        with suppress(FileNotFoundError):  # A commit may be moving it.
            if path.stem not in drafts:
                mark_record_committed(project, path.stem)
            elif path.stat().st_mtime < a_day_ago and not project.runtime_scout(path.stem).exists():
                path.unlink()


def _mark_still_drafts(project: Project, scout_ids: Iterable[str]) -> None:
    """Note that nobody committed these scouts, before the session that knows it is forgotten.

    A record that is newer than its draft is what tells `draft_ids` so.
    """
    for scout_id in scout_ids:
        has_file = schemas.allows("id", scout_id) and project.runtime_scout(scout_id).exists()
        if has_file and not _was_stored_by_us(project, scout_id):
            prep_records_dir(project).mkdir(parents=True, exist_ok=True)
            _record_path(project, scout_id, committed=False).touch()


def _was_stored_by_us(project: Project, scout_id: str) -> bool:
    if not schemas.allows("id", scout_id):
        return False
    if is_record_committed(project, scout_id):
        return True
    if _record_path(project, scout_id, committed=False).exists():
        return False
    return older.was_captured(project, scout_id)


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
    return is_newer and not check_file(str(path), ScoutFolder(project)).problems


# The cap state and its lock


@contextmanager
def locked_caps(project: Project) -> Iterator[Caps]:
    """Read, change and save the state under its lock. After an exception nothing is saved."""
    path = _state_file(project)
    with state_lock(project):
        content = files.read_if_present(path)
        state, notices = _parse_state(content, path)
        try:
            yield Caps(state, project.settings, notices)
        except Refusal as refusal:
            refusal.problems = [*refusal.problems, *notices]
            raise
        if (changed := files.json_bytes(state)) != content:
            files.write(path, changed)


@contextmanager
def state_lock(project: Project) -> Iterator[None]:
    """Hold the lock that AIOSON also takes and respects."""
    lock = project.scout_dir / ".state.json.lock"
    # Our own processes queue first, so that no two of them break a stale lock at once.
    with locks.exclusive(project.make_runtime_dir() / ".scout-state.lock"):
        locks.wait_for(lambda: _take_lock(lock), lock)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _state_file(project: Project) -> Path:
    return project.scout_dir / ".state.json"


def _parse_state(content: bytes | None, path: Path) -> tuple[dict[str, Any], list[Problem]]:
    empty = {"schema_version": 1, "sessions": {}}
    if content is None:
        return empty, []
    state, faults = parse_json(content, str(path))
    if not faults and _is_state(state):
        return state, []
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    files.replace(path, kept)
    what = f"was damaged, and is set aside as {display_path(kept)}"
    remedy = "sessions count from zero again, and drafts are untouched"
    return empty, [Problem("state_damaged", str(path), what, remedy, "warning")]


def _is_state(value: Any) -> bool:
    if not has_shape(value, {"sessions": {str: dict}, "sub_scouts": (None, {str: str})}):
        return False
    sessions = ({**_UNUSED_SESSION, **session} for session in value["sessions"].values())
    return all(has_shape(s, _SESSION_SHAPE) and s["scouts_in_session"] >= 0 for s in sessions)


def _take_lock(lock: Path) -> bool:
    with suppress(FileNotFoundError):
        if _is_abandoned(lock):
            lock.unlink()
    # AIOSON breaks a lock that does not parse, so ours is written first and then linked in.
    ready = lock.with_suffix(".next")
    files.write(ready, files.json_bytes({"pid": os.getpid(), "started_at": clock.iso(time.time())}))
    try:
        os.link(ready, lock)
    except FileExistsError:
        return False
    finally:
        ready.unlink()
    return True


def _is_abandoned(lock: Path) -> bool:
    written = lock.stat().st_mtime
    holder = parse_record(files.read(lock), {"pid": int})
    if holder is None:
        return abs(time.time() - written) > _UNWRITTEN_LOCK_SECONDS
    started = clock.seconds(holder.get("started_at")) or written
    return abs(time.time() - started) > _STALE_LOCK_SECONDS or not _is_running(holder["pid"])


def _is_running(pid: int) -> bool:
    import psutil

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        return False
    except psutil.AccessDenied:
        return True
