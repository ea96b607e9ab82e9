"""The agent hook may never show an error, so it keeps its last one for `scout doctor`."""

import os
import time
import traceback
from contextlib import suppress
from pathlib import Path

from scout_lifecycle.agent_hooks.session import state_folder_of
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.problems import Problem, Refusal

_REPORTED_FOR_DAYS = 7


def record_failure(folder: str, event_name: str, error: Exception) -> None:
    """Keep the error in the repository around the folder. Outside git nothing is written."""
    cause = error.message if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    failure = {
        "seconds": time.time(),
        "event": event_name[:100],
        "cause": cause[:1000],
        "traceback": traceback.format_tb(error.__traceback__),
    }
    with suppress(OSError):  # There is nowhere left to report this.
        if path := _failure_file(folder):
            files.write(path, files.json_bytes(failure))


def last_failure(root: Path) -> Problem | None:
    """The hook's last failure in this repository, unless it is more than a week old."""
    path = _failure_file(root)
    if path is None:
        return None
    failure = files.read_record(path, {"seconds": float, "event": str, "cause": str})
    if failure is None or time.time() - failure["seconds"] > _REPORTED_FOR_DAYS * clock.DAY:
        return None
    when = clock.iso(failure["seconds"])
    what = f"the agent hook failed on {failure['event']} at {when} ({failure['cause']})"
    remedy = "put the cause right, then delete this file"
    return Problem("agent_hook_failed", path, what, remedy, "warning")


def _failure_file(folder: str | Path) -> str | None:
    state_folder = state_folder_of(os.path.realpath(folder))
    return os.path.join(state_folder, "failure.json") if state_folder else None
