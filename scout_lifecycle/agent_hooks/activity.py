"""The agent hook may never show an error, so `scout doctor` tells what it last did."""

import os
import time
import traceback
from contextlib import suppress
from pathlib import Path

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.agent_hooks.session import state_folder_of
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.problems import Problem, Refusal

_FAILURE = "failure.json"
_REPORTED_FOR_DAYS = 7


def last_activity(root: Path) -> dict[str, tuple[float, float | None]]:
    """For each agent whose hook has run in this repository: when it last ran, and last kept."""
    found = {}
    for agent in ADAPTERS:
        if ran := _time_of(root, f"{agent}-ran"):
            found[agent] = ran, _time_of(root, f"{agent}-kept")
    return found


def note_failure(folder: str, event_name: str, error: Exception) -> None:
    """Keep the error in the repository around the folder. Outside git nothing is written."""
    cause = error.message if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    failure = {
        "event": event_name[:100],
        "cause": cause[:1000],
        "traceback": traceback.format_tb(error.__traceback__),
    }
    with suppress(OSError):  # There is nowhere left to report this.
        if path := _path(folder, _FAILURE):
            files.write(path, files.json_bytes(failure))


def last_failure(root: Path) -> Problem | None:
    """The hook's last failure in this repository, unless it is more than a week old."""
    path, seconds = _path(root, _FAILURE), _time_of(root, _FAILURE)
    failure = files.read_json_as(path, {"event": str, "cause": str})
    if not failure or not seconds or time.time() - seconds > _REPORTED_FOR_DAYS * clock.DAY:
        return None
    when = clock.iso(seconds)
    what = f"the agent hook failed on {failure['event']} at {when} ({failure['cause']})"
    remedy = "put the cause right, then delete this file"
    return Problem("agent_hook_failed", path, what, remedy, "warning")


def _time_of(root: Path, name: str) -> float | None:
    path = _path(root, name)
    return os.path.getmtime(path) if os.path.exists(path) else None


def _path(folder: str | Path, name: str) -> str:
    """One of the hook's files for the repository around a folder, or "" outside git."""
    state_folder = state_folder_of(os.path.realpath(folder))
    return os.path.join(state_folder, name) if state_folder else ""
