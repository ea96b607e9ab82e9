"""The agent hook may never show an error, so it keeps its last one for `scout doctor`."""

import os
import time
import traceback
from contextlib import suppress
from pathlib import Path

from scout_lifecycle.helpers import clock, files, roots, text
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import inspect_project

_FAILURE_FILE = f"{roots.RUNTIME}/scout-hook-failure.json"
_REPORTED_FOR_DAYS = 7


def record_failure(folder: str, event_name: str, error: Exception) -> None:
    """Keep the error in the project around the folder. Outside any project nothing is written."""
    root = Path(roots.nearest_root(os.path.realpath(folder)))
    cause = error.message if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    failure = {
        "seconds": time.time(),
        "event": event_name[:100],
        "cause": cause[:1000],
        "traceback": traceback.format_tb(error.__traceback__),
    }
    if roots.is_project(str(root)) and files.is_inside(root / _FAILURE_FILE, root):
        with suppress(OSError):  # There is nowhere left to report this.
            inspect_project(root)[0].make_runtime_dir()
            files.write(root / _FAILURE_FILE, files.json_bytes(failure))


def last_failure(root: Path) -> Problem | None:
    """The hook's last failure in this project, unless it is more than a week old."""
    path = root / _FAILURE_FILE
    failure = files.read_record(path, {"seconds": float, "event": str, "cause": str})
    if failure is None:
        return None
    return _warning(path, failure["seconds"], failure["event"], failure["cause"])


def last_start_failure(path: Path) -> Problem | None:
    """As `last_failure`, from the file that the hook's shell command writes if we cannot start."""
    cause = text.read(path).strip()
    return _warning(path, path.stat().st_mtime, "starting", cause) if cause else None


def _warning(path: Path, seconds: float, event: str, cause: str) -> Problem | None:
    if time.time() - seconds > _REPORTED_FOR_DAYS * clock.DAY:
        return None
    what = f"the agent hook failed on {event} at {clock.iso(seconds)} ({cause})"
    remedy = "put the cause right, then delete this file"
    return Problem("agent_hook_failed", str(path), what, remedy, "warning")
