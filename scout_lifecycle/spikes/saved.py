"""Save a spike's patches and notes, and read back or apply an approach of the last one."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle.helpers import clock, files
from scout_lifecycle.helpers.wording import did_you_mean, display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.spikes.runner import Check, Outcome
from scout_lifecycle.vcs import patches
from scout_lifecycle.vcs.git import Git

_RESULT_SHAPE = {
    "name": str,
    "task": str,
    "status": ("finished", "timeout", "error"),
    "error": (str, None),
    "started": bool,
    "tool_calls": (int, None),
    "cost_usd": (float, int, None),
    "duration_ms": int,
    "check": ({"status": ("passed", "failed", "timeout"), "output": str}, None),
}

SAVED = f"{RUNTIME}/spikes"
_RUN_NAME = r"\d{8}T\d{6}Z-[0-9a-f]{6}"
_LAST = f"{SAVED}/last.json"


class SavedApproach(NamedTuple):
    outcome: Outcome
    patch_file: Path


class Applied(NamedTuple):
    outcome: Outcome
    files: list[str]  # from the top of the work tree


def save(project: Project, base: str, outcomes: Sequence[Outcome]) -> Path:
    name = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + os.urandom(3).hex()
    folder = project.path(f"{SAVED}/{name}")
    rows = []
    for position, outcome in enumerate(outcomes, 1):
        patch_file, notes_file = _patch_and_notes(folder, position, outcome.name)
        files.write(patch_file, outcome.patch)
        files.write(notes_file, outcome.final_text.encode(errors="replace"))
        row = outcome.as_json()
        rows.append({key: row[key] for key in _RESULT_SHAPE})
    run = {"schema_version": 1, "base": base, "results": rows}
    files.write(folder / "run.json", files.json_bytes(run))
    files.write(project.path(_LAST), files.json_bytes({"schema_version": 1, "run": name}))
    return folder


def forget_last(project: Project) -> None:
    """Forget the last spike, so that a name from an unsaved one cannot find an older patch."""
    project.path(_LAST).unlink(missing_ok=True)


def load_approach(project: Project, name: str) -> SavedApproach:
    """What became of one approach of the last spike."""
    run = _read_saved(project, _LAST, {"run": str})["run"]
    if not re.fullmatch(_RUN_NAME, run):
        raise _damaged(project)
    rows = _read_saved(project, f"{SAVED}/{run}/run.json", {"results": [_RESULT_SHAPE]})["results"]
    names = [row["name"] for row in rows]
    if name not in names:
        message = f'the last spike has no approach "{name}"{did_you_mean(name, names)}'
        raise Refusal("spike_not_found", f"{message}; use one of {', '.join(names)}")
    index = names.index(name)
    patch_file, notes_file = _patch_and_notes(project.path(f"{SAVED}/{run}"), index + 1, name)
    row = {key: rows[index].get(key) for key in _RESULT_SHAPE}
    row["check"] = row["check"] and Check(row["check"]["status"], row["check"]["output"])
    notes = files.read(notes_file).decode(errors="replace")
    outcome = Outcome(**row, final_text=notes, patch=patches.read_patch(patch_file))
    return SavedApproach(outcome, patch_file)


def apply_approach(project: Project, name: str, *, dry_run: bool = False) -> Applied:
    """Apply an approach of the last spike to the user's files, whole or not at all."""
    outcome, patch_file = load_approach(project, name)
    if not outcome.patch:
        raise Refusal("patch_empty", f"{name} has no changes to apply; pick another approach")
    git = Git.around(project.root).standalone()
    try:
        return Applied(outcome, patches.apply(git, outcome.patch, dry_run=dry_run))
    except Refusal as refusal:
        message = f"{name} does not fit your files, and nothing was changed: {refusal.message}"
        where = f"The patch is {display_path(patch_file)}"
        raise Refusal("patch_conflict", f"{message}. {where}") from None


def old_runs(project: Project) -> list[Path]:
    """The folders of the saved spikes that are old enough to prune."""
    cutoff = time.time() - project.settings.prune_unattached_after_days * clock.DAY
    old = []
    for folder in sorted(project.path(SAVED).glob("*")):
        is_ours = re.fullmatch(_RUN_NAME, folder.name) and not files.is_link(folder)
        if is_ours and folder.is_dir() and folder.stat().st_mtime < cutoff:
            old.append(folder)
    return old


def _read_saved(project: Project, name: str, shape: dict[str, Any]) -> Any:
    content = files.read_if_present(project.path(name))
    if content is None:
        message = "the last spike was not saved, or there has been none; run one without --no-save"
        raise Refusal("spike_not_found", message)
    record = files.parse_json_as(content, {"schema_version": 1, **shape})
    if record is None:
        raise _damaged(project)
    return record


def _damaged(project: Project) -> Refusal:
    what = "the last spike's record is damaged, or from a newer release"
    remedy = f"its patches are in {display_path(project.root / SAVED)}, for `git apply`"
    return Refusal("spike_damaged", f"{what}; {remedy}")


def _patch_and_notes(folder: Path, position: int, name: str) -> tuple[Path, Path]:
    # The position keeps names apart on any file system, and clear of those that Windows reserves.
    stem = f"{position}-" + re.sub(r"[^\w.-]", "_", name)
    return folder / f"{stem}.patch", folder / f"{stem}.txt"
