"""A lock between processes. The operating system frees it when its holder dies."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal

WAIT_SECONDS = 35.0  # a little longer than AIOSON lets a lock live


@contextmanager
def exclusive(path: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Hold the lock at `path`. The file stays: removing it would let two holders in."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        wait_for(lambda: _try_lock(file.fileno()), path, wait)
        yield


def wait_for(acquire: Callable[[], bool], path: Path, wait: float = WAIT_SECONDS) -> None:
    deadline = time.monotonic() + wait
    while not acquire():
        if time.monotonic() >= deadline:
            raise Refusal(
                "lock_timeout",
                f"another process holds {display_path(path)}; let it finish, then try again",
            )
        time.sleep(0.005)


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
