"""What `scout doctor` says and does about spikes."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from shutil import rmtree

from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import count, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.spikes import claim
from scout_lifecycle.vcs.git import Git

SAVED = f"{RUNTIME}/spikes"
RUN_NAME = r"\d{8}T\d{6}Z-[0-9a-f]{6}"


def advisories(project: Project) -> list[Problem]:
    found = []
    if git := _with_record(project):
        with suppress(Refusal, OSError), claim.exclusive(git, wait=0):
            if (record := claim.record_path(git)).exists():  # it may have just finished
                what = "a spike was killed, and may have left worktrees and processes"
                found.append(_advisory("spike_leftovers", record, what))
    if old := _old_runs(project):
        days = project.settings.prune_unattached_after_days
        what = f"holds {count(len(old), 'saved spike')} older than {days} days"
        found.append(_advisory("spike_old", project.root / SAVED, what))
    return found


def prune(project: Project, *, dry_run: bool) -> list[str]:
    """Clear what `advisories` names, and say what went."""
    verb = "Would remove" if dry_run else "Removed"
    lines = []
    if git := _with_record(project):
        # A refusal means that a spike is running, and it clears its own.
        with suppress(Refusal), claim.exclusive(git, wait=0):
            place = f" in {folder}" if (folder := claim.recorded_folder(git)) else ""
            if not dry_run:
                claim.clear(git)
            lines.append(f"{verb} what a killed spike left{place}")
    for run in _old_runs(project):
        if not dry_run:
            rmtree(run)
        lines.append(f"{verb} the saved spike {display_path(run)}")
    return lines


def _with_record(project: Project) -> Git | None:
    git = Git.find(project.root)
    with suppress(Refusal):
        if git and claim.record_path(git).exists():
            return git
    return None


def _old_runs(project: Project) -> list[Path]:
    cutoff = time.time() - project.settings.prune_unattached_after_days * clock.DAY
    with suppress(OSError, Refusal), os.scandir(project.path(SAVED)) as entries:
        runs = (e for e in entries if re.fullmatch(RUN_NAME, e.name))
        folders = (run for run in runs if run.is_dir(follow_symlinks=False))
        return sorted(Path(folder) for folder in folders if folder.stat().st_mtime < cutoff)
    return []


def _advisory(code: str, path: Path, what: str) -> Problem:
    return Problem(code, str(path), what, f"run {scout_command('doctor', '--fix')}", "warning")
