"""Bring the index up to date for the agent hook, without holding the agent up.

The hook itself reads a few changed scouts, so one that was just kept is offered at once. Many
scouts, and all verdicts, are left to the background indexer, which is a process that runs this
module. The hook waits a moment for it, and then goes on with the last verdicts.
"""

import subprocess
import sys
import time
from pathlib import Path

from scout_lifecycle.helpers import locks
from scout_lifecycle.reading.index import IS_IN_USE, Index, index_path, use_file

MOST_ON_THE_SPOT = 30
_LOCK_SECONDS = 30


def catch_up(index: Index, deadline: float) -> bool:
    """Whether the index now has exactly the stores' scouts. The deadline is in monotonic time."""
    is_running = is_indexer_running(index.root)
    if is_running and not index.rows("SELECT 1 FROM watches WHERE name = 'scouts'"):
        return False  # It is making the index, and holds the lock on it until it has.
    has_scouts = index.is_current("recent")
    if not has_scouts:
        from scout_lifecycle.reading.indexing import update

        has_scouts = update(index, MOST_ON_THE_SPOT)
    if is_running or (has_scouts and index.is_current("verdicts")):
        return has_scouts
    # It may have read the scouts by the deadline, and still be judging them.
    return _run_indexer(index.root, deadline) or has_scouts or index.is_current("recent")


def is_indexer_running(root: str) -> bool:
    with locks.if_free(_lock_path(root)) as is_free:
        return not is_free


def _lock_path(root: str) -> Path:
    """The background indexer holds this lock, which is freed if it is killed."""
    return Path(index_path(root)).with_suffix(".lock")


def _run_indexer(root: str, deadline: float) -> bool:
    """Start the background indexer, and say whether it was done by the deadline."""
    indexer = subprocess.Popen(
        [sys.executable, "-m", __name__, root],
        # `-m` imports from the current folder first, which must not be the user's project.
        cwd=Path(__file__).parents[2],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        _, errors = indexer.communicate(timeout=max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        return False
    if indexer.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(f"the background indexer failed: {cause}")
    return True


def _index_everything(index: Index) -> None:
    from scout_lifecycle.reading import indexing, verdicts

    indexing.update(index)
    in_use = f"SELECT scout FROM states WHERE {IS_IN_USE}"
    verdicts.refresh(index, index.column(in_use), in_background=True)
    with index.writing():
        # A scout that the hook has added meanwhile is left for the next run.
        if not index.rows(f"{in_use} AND findings_holding IS NULL"):
            index.watch("verdicts", indexing.git_paths(index))


def _run_in_background(root: str) -> None:
    from scout_lifecycle.project import open_project
    from scout_lifecycle.store.scouts import usable_stores

    with locks.exclusive(_lock_path(root), _LOCK_SECONDS):
        use_file(root, _index_everything, _LOCK_SECONDS)
        for store in usable_stores(open_project(root)):
            store.back_up()  # No command of ours has seen a report by AIOSON.


if __name__ == "__main__":
    _run_in_background(sys.argv[1])
