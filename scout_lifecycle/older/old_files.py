"""The files that older releases left on a machine."""

from contextlib import suppress
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, Project

# A runtime folder had this file, with a random word that ended the name of its safe copy.
FOLDER_ID = ".scout-folder-id"
_INDEXES = ("scout-search-1.sqlite", "scout-index-1.sqlite")


def safe_copy_suffix(scout_dir: Path) -> str:
    word = (files.read_if_present(scout_dir / FOLDER_ID) or b"").strip()
    return f"-{word.decode()}" if word.isalnum() else ""


def was_captured(project: Project, scout_id: str) -> bool:
    """Whether a report with no prep record was stored by a capture, which left only this sign."""
    return (project.runtime_dir / "scout-evidence" / f"{scout_id}.json").exists()


def erase_tasks(git_folder: Path) -> None:
    """Erase the tasks that sub-agents were given."""
    import shutil

    shutil.rmtree(git_folder / "scout-sessions", ignore_errors=True)


def delete_indexes(project: Project) -> None:
    """Nothing would ever erase a deleted scout from these."""
    for name in _INDEXES:
        for suffix in ("", "-journal"):
            with suppress(OSError, Refusal):
                project.path(f"{RUNTIME}/{name}{suffix}").unlink()
