"""A lock between processes. The operating system frees it when its holder dies."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal

_WAIT_SECONDS = 35.0  # This outlasts the age at which AIOSON takes a lock for stale.


@contextmanager
def exclusive(path: Path, wait: float = _WAIT_SECONDS) -> Iterator[None]:
    """Hold the lock at `path`, or refuse if it does not come free in time."""
    with if_free(path, wait) as is_ours:
        if not is_ours:
            raise _timeout(path)
        yield


@contextmanager
def if_free(path: Path, wait: float = 0) -> Iterator[bool]:
    """Try for the lock, and yield whether we hold it."""
    # The file is never deleted, since two processes could then lock different files of one name.
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        yield _succeeds_within(wait, lambda: _try_lock(file.fileno()))


def wait_for(acquire: Callable[[], bool], path: Path) -> None:
    """Take a lock of another kind by calling `acquire` until it succeeds, or refuse."""
    if not _succeeds_within(_WAIT_SECONDS, acquire):
        raise _timeout(path)


def _succeeds_within(seconds: float, attempt: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not attempt():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def _timeout(path: Path) -> Refusal:
    message = f"another process holds {display_path(path)}; let it finish, then try again"
    return Refusal("lock_timeout", message)


if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
