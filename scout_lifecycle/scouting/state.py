"""Read and save the cap state, a file that we share with AIOSON."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scout_lifecycle.documents.check import load
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.drafts import state_file
from scout_lifecycle.scouting.caps import Caps
from scout_lifecycle.scouting.state_lock import state_lock

_TABLES = ("retries_by_id", "committed_ids", "open_ids")


@contextmanager
def locked_caps(project: Project) -> Iterator[Caps]:
    """Read, change and save the state under its lock. After an exception nothing is saved."""
    path = state_file(project)
    with state_lock(project):
        content = files.read_if_present(path)
        state, notices = _parse(content, path)
        caps = Caps(state, project.settings, time.time())
        caps.notices = notices
        try:
            yield caps
        except Refusal as refusal:
            refusal.problems = [*refusal.problems, *notices]
            raise
        if (changed := files.json_bytes(state)) != content:
            files.write(path, changed)


def _parse(content: bytes | None, path: Path) -> tuple[dict[str, Any], list[Problem]]:
    empty = {"schema_version": 1, "sessions": {}}
    if content is None:
        return empty, []
    state, faults = load(content, str(path))
    if not faults and _has_shape(state):
        return state, []
    kept = path.replace(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
    what = f"was damaged, and is set aside as {display_path(kept)}"
    remedy = "sessions count from zero again, and drafts are untouched"
    return empty, [Problem("state_damaged", str(path), what, remedy, "warning")]


def _has_shape(state: Any) -> bool:
    def maps_to(value: Any, kind: type) -> bool:
        return isinstance(value, dict) and all(isinstance(v, kind) for v in value.values())

    return (
        isinstance(state, dict)
        and maps_to(state.get("sessions"), dict)
        and maps_to(state.get("sub_scouts", {}), str)
        and all(
            type(count := session.get("scouts_in_session", 0)) is int
            and count >= 0
            and all(maps_to(session.get(key, {}), int) for key in _TABLES)
            for session in state["sessions"].values()
        )
    )
