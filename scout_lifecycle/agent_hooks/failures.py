"""The agent hook may never show an error, so it keeps its last one for `scout doctor`."""

import os
import time
import traceback
from contextlib import suppress
from pathlib import Path

from scout_lifecycle.helpers import clock, files, roots
from scout_lifecycle.helpers.records import read_record
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import inspect_project

LAST_FAILURE = f"{roots.RUNTIME}/scout-hook-failure.json"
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
    if roots.is_project(str(root)) and files.is_inside(root / LAST_FAILURE, root):
        with suppress(OSError):  # There is nowhere left to report this.
            inspect_project(root)[0].make_runtime_dir()
            files.write(root / LAST_FAILURE, files.json_bytes(failure))


def last_failure(root: Path) -> Problem | None:
    """The hook's last failure in this project, unless it is more than a week old."""
    path = root / LAST_FAILURE
    failure = read_record(path, {"seconds": float, "event": str, "cause": str})
    if failure is None or time.time() - failure["seconds"] > _REPORTED_FOR_DAYS * clock.DAY:
        return None
    when = clock.iso(failure["seconds"])
    what = f"the agent hook failed on {failure['event']} at {when} ({failure['cause']})"
    remedy = "put the cause right, then delete this file"
    return Problem("agent_hook_failed", str(path), what, remedy, "warning")
