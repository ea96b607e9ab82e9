"""One spike at a time in a repository, with a record that lets the next clear up after a kill."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import gettempdir

from scout_lifecycle.agents.processes import ProcessTree
from scout_lifecycle.helpers import files, locks
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.checkouts import SPIKE_FOLDER, SPIKE_PREFIX
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.worktrees import remove_folder

_PATIENCE_SECONDS = 0.5  # doctor holds the lock for a moment when it looks


def record_path(git: Git) -> Path:
    """It exists while a spike runs, and after one was killed."""
    return git.common_dir / "scout-spike.json"


@contextmanager
def exclusive(git: Git, wait: float = _PATIENCE_SECONDS) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.exclusive(git.common_dir / "scout-spike.lock", wait))
        except Refusal:
            message = "another spike is running in this repository; let it finish, or stop it"
            raise Refusal("spike_running", message) from None
        yield


def new_folder(git: Git) -> tuple[Path, Git]:
    """A private temporary folder, and a git whose environment marks processes as this spike's."""
    token = os.urandom(8).hex()
    folder = Path(gettempdir()).resolve() / f"{SPIKE_PREFIX}{token}"
    # The record comes first, so that nothing of ours ever exists without one.
    files.write(record_path(git), files.json_bytes({"schema_version": 1, "folder": str(folder)}))
    folder.mkdir(mode=0o700)
    return folder, Git(git.top, ProcessTree(token).marked(git.env))


def recorded_folder(git: Git) -> Path | None:
    """None unless the record names a folder that we could have made."""
    try:
        folder = Path(files.read_record(record_path(git))["folder"])
    except files.UNUSABLE:
        return None
    ours = folder.is_absolute() and re.fullmatch(SPIKE_FOLDER, folder.name)
    return folder if ours else None


def clear(git: Git) -> None:
    """Remove the recorded spike's processes, worktrees and folder. Hold `exclusive` for this."""
    if folder := recorded_folder(git):
        ProcessTree(folder.name.removeprefix(SPIKE_PREFIX)).stop()
        remove_folder(git, folder)
    record_path(git).unlink(missing_ok=True)
