"""The caps: a session's slots, a draft's retries, and the depth of sub-scouts."""

from typing import Any

from scout_lifecycle.helpers import clock
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.settings import Settings

Session = dict[str, Any]

_PLAN_INSTEAD = "record the question in the plan and take it to the planner"


class Caps:
    """The state, changed in place so that keys we do not know survive.

    Ours are `open_ids` in a session, and `sub_scouts` (parent to child) at the top.
    """

    def __init__(self, state: dict[str, Any], settings: Settings, now: float) -> None:
        self.state = state
        self.notices: list[Problem] = []
        self._settings = settings
        self._now = now
        self._sessions: dict[str, Session] = state["sessions"]
        for name, session in list(self._sessions.items()):
            active = clock.seconds(session.get("last_prep_at") or session.get("started_at"))
            if active is not None and now - active > clock.DAY:
                del self._sessions[name]

    def remaining(self, session_id: str) -> int:
        session = self._sessions.get(session_id, {})
        used: int = session.get("scouts_in_session", 0)
        if self._settings.count_committed_scouts:
            used += len(session.get("committed_ids", ()))
        return max(0, self._settings.max_scouts_per_session - used)

    def admit(self, session_id: str, scout_id: str, parent_scout: str | None) -> None:
        if parent_scout:
            self._check_depth(parent_scout)
        if not self.remaining(session_id):
            limit = self._settings.max_scouts_per_session
            message = f"this session has used its {limit} scouts (max_scouts_per_session)"
            raise Refusal("cap_exceeded", f"{message}; {_PLAN_INSTEAD}")
        session = self._session(session_id)
        session["scouts_in_session"] += 1
        session["last_prep_at"] = clock.iso(self._now)
        session.setdefault("open_ids", {})[scout_id] = True
        if parent_scout:
            self.state.setdefault("sub_scouts", {})[parent_scout] = scout_id

    def count_failure(self, session_id: str, scout_id: str) -> int:
        """Count a failed validation, and return the tries that are left."""
        failures = self._session(session_id)["retries_by_id"]
        failures[scout_id] = failures.get(scout_id, 0) + 1
        return max(0, self._settings.max_retries_on_malformed_json + 1 - int(failures[scout_id]))

    def commit(self, session_id: str, scout_id: str, *, ours: bool) -> None:
        session = self._session(session_id)
        self._free(session, scout_id, ours)
        session["committed_ids"][scout_id] = True

    def drop(self, scout_id: str, *, ours: bool) -> None:
        """Forget a scout, and free its slot if it holds one."""
        session_id = self.session_of(scout_id)
        if session_id is not None and not self.is_committed(scout_id):
            session = self._session(session_id)
            self._free(session, scout_id, ours)
            session["retries_by_id"].pop(scout_id, None)
        if lineage := self.state.get("sub_scouts"):
            self.state["sub_scouts"] = {p: c for p, c in lineage.items() if c != scout_id}

    def is_committed(self, scout_id: str) -> bool:
        return any(scout_id in s.get("committed_ids", ()) for s in self._sessions.values())

    def session_of(self, scout_id: str) -> str | None:
        for name, session in self._sessions.items():
            if any(scout_id in session.get(key, ()) for key in ("open_ids", "retries_by_id")):
                return name
        return None

    def _session(self, session_id: str) -> Session:
        now = clock.iso(self._now)
        session = self._sessions.setdefault(session_id, {})
        fresh = {"scouts_in_session": 0, "started_at": now, "last_prep_at": now}
        for key, value in {**fresh, "retries_by_id": {}, "committed_ids": {}}.items():
            session.setdefault(key, value)
        return session

    def _free(self, session: Session, scout_id: str, ours: bool) -> None:
        """Free a scout's own slot. It has none if its session expired or nobody prepared it."""
        open_ids = session.get("open_ids", {})
        if open_ids.pop(scout_id, False) or not ours:
            held_by_others = len(open_ids.keys() - session["committed_ids"].keys())
            count = session["scouts_in_session"]
            if count > held_by_others:  # or it would free the slot of another scout of ours
                session["scouts_in_session"] = count - 1

    def _check_depth(self, parent_scout: str) -> None:
        child_of = self.state.get("sub_scouts", {})
        parent_of = {child: parent for parent, child in child_of.items()}
        limit = self._settings.max_depth
        ancestor: str | None = parent_scout
        for _ in range(limit - 1):
            ancestor = parent_of.get(ancestor)
        if ancestor is not None:
            message = f"a sub-scout of {parent_scout} would be past max_depth, which is {limit}"
            raise Refusal("depth_exceeded", f"{message}; {_PLAN_INSTEAD}")
        if parent_scout in child_of:
            message = f"{parent_scout} has had its one sub-scout, {child_of[parent_scout]}"
            raise Refusal("cap_exceeded", f"{message}; {_PLAN_INSTEAD}")
