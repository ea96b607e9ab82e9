"""Bring the index up to date for the agent hook, without holding the agent up.

A few changed scouts are read on the spot. Many are left to a process of their own, which runs this
module, and the hook says nothing until that process has read them.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from scout_lifecycle.agent_hooks.failures import record_failure
from scout_lifecycle.helpers import roots
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.index import Index, use_file
from scout_lifecycle.reading.indexing import Indexer

BUSY_FILE = f"{roots.RUNTIME}/scout-index.busy"
MOST_ON_THE_SPOT = 30
_BUSY_SECONDS = 300  # After so long, the process that left the file has failed or was killed.
_LOCK_SECONDS = 30


def catch_up(index: Index, deadline: float) -> bool:
    """Whether the index now has exactly the store's scouts. The deadline is in monotonic time."""
    project = open_project(index.root)
    busy = project.path(BUSY_FILE)
    with suppress(FileNotFoundError):
        if abs(time.time() - busy.stat().st_mtime) < _BUSY_SECONDS:
            return index.is_current("recent")
    if time.monotonic() > deadline:
        return False
    indexer = Indexer(index, project)
    if indexer.backlog() <= MOST_ON_THE_SPOT:
        indexer.prepare_hook()
        return True
    busy.touch()
    worker = subprocess.Popen(
        [sys.executable, "-m", __name__, index.root],
        # `-m` imports from the current folder first, which must not be the user's project.
        cwd=Path(__file__).parents[2],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return worker.wait(deadline - time.monotonic()) == 0
    except subprocess.TimeoutExpired:
        return False


def _index_in_background(root: str) -> None:
    def prepare(index: Index) -> None:
        Indexer(index, open_project(root)).prepare_hook()

    try:
        use_file(root, prepare, _LOCK_SECONDS)
    except Exception as error:
        # The runtime folder goes when a sub-agent's worktree is removed, which is no failure.
        if Path(root, BUSY_FILE).exists():
            record_failure(root, "indexing", error)
        raise
    Path(root, BUSY_FILE).unlink(missing_ok=True)


if __name__ == "__main__":
    _index_in_background(sys.argv[1])
