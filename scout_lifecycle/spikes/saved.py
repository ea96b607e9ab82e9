"""Keep a spike's patches and notes in the runtime folder, and read the last one's back."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import did_you_mean, display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.spikes.runner import Check, Outcome
from scout_lifecycle.spikes.upkeep import RUN_NAME, SAVED
from scout_lifecycle.vcs.patches import read_patch

_LAST = f"{SAVED}/last.json"


class Saved(NamedTuple):
    outcome: Outcome
    patch_file: Path


def prepare(project: Project) -> None:
    """Fail before an agent is paid, if its work could not be kept."""
    project.path(SAVED).mkdir(parents=True, exist_ok=True)


def save(project: Project, base: str, outcomes: Sequence[Outcome]) -> Path:
    name = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + os.urandom(3).hex()
    folder = project.path(f"{SAVED}/{name}")
    rows = []
    for position, outcome in enumerate(outcomes, 1):
        patch_file, notes_file = _files(folder, position, outcome.name)
        files.write(patch_file, outcome.patch)
        files.write(notes_file, outcome.final_text.encode(errors="replace"))
        rows.append({k: v for k, v in outcome.as_json().items() if k not in ("diff", "final_text")})
    run = {"schema_version": 1, "base": base, "results": rows}
    files.write(folder / "run.json", files.json_bytes(run))
    files.write(project.path(_LAST), files.json_bytes({"schema_version": 1, "run": name}))
    return folder


def forget_last(project: Project) -> None:
    """So that a name from a spike that was not saved never finds an older spike's patch."""
    project.path(_LAST).unlink(missing_ok=True)


def load(project: Project, name: str) -> Saved:
    try:
        run = _read(project.path(_LAST))["run"]
        if not re.fullmatch(RUN_NAME, run):
            raise ValueError(run)
        folder = project.path(f"{SAVED}/{run}")
        rows = _read(folder / "run.json")["results"]
        names = [row["name"] for row in rows]
        if name not in names:
            message = f'the last spike has no approach "{name}"{did_you_mean(name, names)}'
            raise Refusal("spike_not_found", f"{message}; use one of {', '.join(names)}")
        position = names.index(name)
        return _saved(rows[position], *_files(folder, position + 1, name))
    except FileNotFoundError:
        message = "the last spike was not saved, or there has been none; run one without --no-save"
        raise Refusal("spike_not_found", message) from None
    except files.UNUSABLE:
        what = "the last spike's record is damaged, or from a newer release"
        remedy = f"its patches are in {display_path(project.root / SAVED)}, for `git apply`"
        raise Refusal("spike_damaged", f"{what}; {remedy}") from None


def _saved(row: dict[str, Any], patch_file: Path, notes_file: Path) -> Saved:
    notes = files.read(notes_file).decode(errors="replace")
    check = row["check"] and Check(row["check"]["status"], str(row["check"]["output"]))
    fields = {**row, "check": check, "final_text": notes, "patch": read_patch(patch_file)}
    return Saved(Outcome(**fields), patch_file)


def _read(path: Path) -> Any:
    value = files.read_record(path)
    if value["schema_version"] != 1:
        raise ValueError(value["schema_version"])
    return value


def _files(folder: Path, position: int, name: str) -> tuple[Path, Path]:
    # The position keeps names apart on any file system, and clear of those that Windows reserves.
    stem = f"{position}-" + re.sub(r"[^\w.-]", "_", name)
    return folder / f"{stem}.patch", folder / f"{stem}.txt"
