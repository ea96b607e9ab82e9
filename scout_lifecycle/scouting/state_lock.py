"""The lock on the cap state, in the form that AIOSON also takes and respects."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scout_lifecycle.helpers import clock, files, locks
from scout_lifecycle.project import Project

STALE_SECONDS = 30
# AIOSON creates its lock and then fills it, so an empty one may be a moment old.
UNWRITTEN_SECONDS = 1


@contextmanager
def state_lock(project: Project) -> Iterator[None]:
    lock = project.scout_dir / ".state.json.lock"
    # Our own processes queue first, so that no two of them break a stale lock at once.
    with locks.exclusive(project.make_runtime_dir() / ".scout-state.lock"):
        locks.wait_for(lambda: _take(lock), lock)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _take(lock: Path) -> bool:
    if _is_abandoned(lock):
        lock.unlink(missing_ok=True)
    # AIOSON breaks a lock that does not parse. A hard link makes ours appear whole.
    whole = lock.with_suffix(".next")
    files.write(whole, files.json_bytes({"pid": os.getpid(), "started_at": clock.iso(time.time())}))
    try:
        os.link(whole, lock)
    except FileExistsError:
        return False
    finally:
        whole.unlink()
    return True


def _is_abandoned(lock: Path) -> bool:
    try:
        written, content = lock.stat().st_mtime, files.read(lock)
    except FileNotFoundError:
        return False
    try:
        holder = json.loads(content)
        pid, started = int(holder["pid"]), clock.seconds(holder["started_at"]) or written
    except files.UNUSABLE:
        return abs(time.time() - written) > UNWRITTEN_SECONDS
    return abs(time.time() - started) > STALE_SECONDS or not _is_running(pid)


def _is_running(pid: int) -> bool:
    import psutil

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        return False
    except psutil.AccessDenied:
        return True
