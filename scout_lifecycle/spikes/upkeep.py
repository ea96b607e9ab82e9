"""Keep to one spike at a time, and remove what killed spikes and old ones have left."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir
from typing import NamedTuple

from scout_lifecycle.agents.processes import ProcessTree
from scout_lifecycle.helpers import clock, files, locks
from scout_lifecycle.helpers.records import read_record
from scout_lifecycle.helpers.wording import count, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.vcs.checkouts import SPIKE_FOLDER, SPIKE_PREFIX
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.worktrees import remove_folder

SAVED = f"{RUNTIME}/spikes"
RUN_NAME = r"\d{8}T\d{6}Z-[0-9a-f]{6}"

# Both lie in the git folder. The record exists while a spike runs, and after one was killed.
_LOCK = "scout-spike.lock"
_RECORD = "scout-spike.json"
_LOCK_WAIT_SECONDS = 0.5  # The doctor holds the lock for a moment when it looks.


class Pruned(NamedTuple):
    killed: bool  # whether a killed spike had left something
    saved: list[Path]  # the folders of old spikes


@contextmanager
def only_spike(git: Git) -> Iterator[None]:
    """Keep every other spike out of this repository for as long as the block runs."""
    with locks.if_free(git.common_dir / _LOCK, _LOCK_WAIT_SECONDS) as is_ours:
        if not is_ours:
            message = "another spike is running in this repository; let it finish, or stop it"
            raise Refusal("spike_running", message)
        yield


def new_folder(git: Git) -> Path:
    """A private temporary folder for the worktrees. `clear` removes it, even after a kill."""
    folder = Path(gettempdir()).resolve() / f"{SPIKE_PREFIX}{os.urandom(8).hex()}"
    # The record comes first, so that the folder never exists without one.
    record = {"schema_version": 1, "folder": str(folder)}
    files.write(git.common_dir / _RECORD, files.json_bytes(record))
    folder.mkdir(mode=0o700)
    return folder


def processes_of(folder: Path) -> ProcessTree:
    return ProcessTree(folder.name.removeprefix(SPIKE_PREFIX), folder / "processes")


def clear(git: Git) -> bool:
    """Remove the recorded spike's processes, worktrees and folder, and say if there was one.

    The caller must hold the lock, or this would end a spike that is running.
    """
    path = git.common_dir / _RECORD
    if not path.exists():
        return False
    record = read_record(path, {"folder": str})
    folder = Path(record["folder"] if record else "")
    # A damaged record must not lead us to a folder that we did not make.
    if folder.is_absolute() and re.fullmatch(SPIKE_FOLDER, folder.name):
        processes_of(folder).stop_orphans()
        remove_folder(git, folder)
    path.unlink()
    return True


def advisories(project: Project) -> list[Problem]:
    """Warnings about what `prune` would remove."""
    killed, saved = prune(project, dry_run=True)
    found = []
    if killed:
        record = Git.around(project.root).common_dir / _RECORD
        what = "a spike was killed, and may have left worktrees and processes"
        found.append(_advisory("spike_leftovers", record, what))
    if saved:
        days = project.settings.prune_unattached_after_days
        what = f"holds {count(len(saved), 'saved spike')} older than {days} days"
        found.append(_advisory("spike_old", project.root / SAVED, what))
    return found


def prune(project: Project, *, dry_run: bool) -> Pruned:
    """Remove what a killed spike left, and old saved spikes. A running one is left alone."""
    killed = False
    git = Git.find(project.root)
    if git and (record := git.common_dir / _RECORD).exists():
        with locks.if_free(git.common_dir / _LOCK) as is_ours:
            killed = is_ours and (record.exists() if dry_run else clear(git))
    old = _old_runs(project)
    if not dry_run:
        for folder in old:
            rmtree(folder)
    return Pruned(killed, old)


def _old_runs(project: Project) -> list[Path]:
    cutoff = time.time() - project.settings.prune_unattached_after_days * clock.DAY
    runs = (run for run in project.path(SAVED).glob("*") if re.fullmatch(RUN_NAME, run.name))
    folders = (run for run in runs if run.is_dir() and not files.is_link(run))
    return sorted(folder for folder in folders if folder.stat().st_mtime < cutoff)


def _advisory(code: str, path: Path, what: str) -> Problem:
    return Problem(code, str(path), what, f"run {scout_command('doctor', '--fix')}", "warning")
