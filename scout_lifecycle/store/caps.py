"""The slots, retries and sub-scouts that each session has used.

They are counted in a state file, which AIOSON shares with its lock.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scout_lifecycle.helpers import clock, files, locks
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.store import drafts

_STALE_LOCK_SECONDS = 30
# AIOSON creates its lock and then fills it, so an empty lock may be only a moment old.
_UNWRITTEN_LOCK_SECONDS = 1
_CAP_REMEDY = "record the question in the plan and take it to the planner"


class Caps:
    """The cap state. It is changed in place, so that keys which we do not know survive.

    We add two keys: `open_ids` in a session, for the scouts that we prepared and that hold a
    slot, and `sub_scouts` at the top, which maps a parent scout to its child.
    """

    def __init__(self, project: Project) -> None:
        self.notices: list[Problem] = []
        self._project = project
        self._settings = project.settings
        self.state = drafts.read_state(project) or self._start_again()
        self._sessions: dict[str, dict[str, Any]] = self.state["sessions"]
        self._child_of: dict[str, str] = self.state.get("sub_scouts") or {}

    def remaining(self, session_id: str) -> int:
        session = self._sessions.get(session_id)
        if session is None or _is_idle(session):
            return self._settings.max_scouts_per_session
        used: int = session["scouts_in_session"]
        if self._settings.count_committed_scouts:
            used += len(session["committed_ids"])
        return max(0, self._settings.max_scouts_per_session - used)

    def admit(self, record: drafts.PrepRecord, parent_scout: str | None) -> None:
        """Give a new scout a slot in its session and write its prep record, or refuse at a cap."""
        scout_id, session_id = record.identity["id"], record.identity["parent_session_id"]
        drafts.tidy_prep_records(self._project)
        for name in list(self._sessions):
            if _is_idle(self._sessions[name]):
                del self._sessions[name]
        if parent_scout:
            self._check_depth(parent_scout)
            self.state["sub_scouts"] = {**self._child_of, parent_scout: scout_id}
        if not self.remaining(session_id):
            limit = self._settings.max_scouts_per_session
            message = f"this session has used its {limit} scouts (max_scouts_per_session)"
            raise Refusal("cap_exceeded", f"{message}; {_CAP_REMEDY}")
        session = self._session(session_id)
        session["scouts_in_session"] += 1
        session["last_prep_at"] = clock.iso(time.time())
        session["open_ids"][scout_id] = True
        drafts.write_prep_record(self._project, record)

    def count_failure(self, session_id: str, scout_id: str) -> int:
        """Count a failed validation, and return the tries that are left."""
        failures = self._session(session_id)["retries_by_id"]
        failures[scout_id] = failures.get(scout_id, 0) + 1
        return max(0, self._settings.max_retries_on_malformed_json + 1 - int(failures[scout_id]))

    def commit(self, session_id: str, scout_id: str) -> None:
        session = self._session(session_id)
        self._free_slot(session, scout_id)
        session["committed_ids"][scout_id] = True

    def drop(self, scout_id: str) -> None:
        """Forget a scout, and free its slot if it holds one."""
        session_id = self.session_of(scout_id)
        if session_id is not None and not self.is_committed(scout_id):
            self._free_slot(self._sessions[session_id], scout_id)
            self._sessions[session_id]["retries_by_id"].pop(scout_id, None)
        for parent, child in list(self._child_of.items()):
            if child == scout_id:
                del self._child_of[parent]

    def is_committed(self, scout_id: str) -> bool:
        """The state forgets a commit when its session expires, but the prep record does not."""
        is_listed = any(scout_id in session["committed_ids"] for session in self._sessions.values())
        return is_listed or drafts.is_prep_committed(self._project, scout_id)

    def session_of(self, scout_id: str) -> str | None:
        for name, session in self._sessions.items():
            if scout_id in session["open_ids"] or scout_id in session["retries_by_id"]:
                return name
        return None

    def _start_again(self) -> dict[str, Any]:
        path = drafts.state_path(self._project)
        if path.exists():
            kept = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
            files.replace(path, kept)
            what = f"was damaged, and is set aside as {display_path(kept)}"
            remedy = "sessions count from zero again, and drafts are untouched"
            self.notices.append(Problem("state_damaged", str(path), what, remedy, "warning"))
        return {"schema_version": 1, "sessions": {}}

    def _session(self, session_id: str) -> dict[str, Any]:
        session = self._sessions.setdefault(session_id, drafts.unused_session())
        for key in ("started_at", "last_prep_at"):
            session.setdefault(key, clock.iso(time.time()))
        return session

    def _free_slot(self, session: dict[str, Any], scout_id: str) -> None:
        """A scout whose session has expired has no slot. One of AIOSON's has one, unlisted."""
        is_listed = session["open_ids"].pop(scout_id, False)
        if is_listed or drafts.find_prep_record(self._project, scout_id) is None:
            held_by_others = len(session["open_ids"].keys() - session["committed_ids"].keys())
            if session["scouts_in_session"] > held_by_others:
                session["scouts_in_session"] -= 1

    def _check_depth(self, parent_scout: str) -> None:
        parent_of: dict[str | None, str] = {
            child: parent for parent, child in self._child_of.items()
        }
        limit = self._settings.max_depth
        ancestor: str | None = parent_scout
        for _ in range(limit - 1):
            ancestor = parent_of.get(ancestor)
        if ancestor is not None:
            message = f"a sub-scout of {parent_scout} would be past max_depth, which is {limit}"
            raise Refusal("depth_exceeded", f"{message}; {_CAP_REMEDY}")
        if parent_scout in self._child_of:
            message = f"{parent_scout} has had its one sub-scout, {self._child_of[parent_scout]}"
            raise Refusal("cap_exceeded", f"{message}; {_CAP_REMEDY}")


def _is_idle(session: dict[str, Any]) -> bool:
    last_active = clock.seconds(session.get("last_prep_at") or session.get("started_at"))
    return last_active is not None and time.time() - last_active > clock.DAY


@contextmanager
def locked_caps(project: Project) -> Iterator[Caps]:
    """Read, change and save the state under its lock. After an exception nothing is saved."""
    with state_lock(project):
        caps = Caps(project)
        try:
            yield caps
        except Refusal as refusal:
            refusal.problems = [*refusal.problems, *caps.notices]
            raise
        files.write(drafts.state_path(project), files.json_bytes(caps.state))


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
    holder = files.parse_json_as(files.read(lock), {"pid": int})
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
