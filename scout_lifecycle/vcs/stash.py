"""Guard the unstaged edits that a hook runner has hidden in a patch.

The runner applies the patch after the hooks. If our change keeps it from applying, the runner
crashes, and every unstaged edit in the repository vanishes from the work tree.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git

# pre-commit writes `patch<time>-<pid>`, and prek `<ms>-<pid>.patch`.
_PATCH_NAME = r"(?:patch)?\d+-(\d+)(?:\.patch)?"


def require_no_clash(git: Git, names: Sequence[str]) -> None:
    """Refuse unless the hidden edits to these files apply to the work tree as it is now.

    The message names the cause. The remedy depends on the hook, which adds it.
    """
    patches = _patches() if "PRE_COMMIT" in os.environ else []
    if patches is None:
        message = f"the hook runner may be hiding edits to {names[0]}, and we cannot look"
        raise Refusal("unstaged_edits", message)
    for patch in patches:
        if not _applies(git, patch, names):
            name = next((name for name in names if not _applies(git, patch, [name])), names[0])
            raise Refusal("unstaged_edits", f"{name} has unstaged edits next to our change")


def _applies(git: Git, patch: Path, names: Sequence[str]) -> bool:
    only = ["--include=" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) for name in names]
    return git.succeeds("apply", "--check", "--whitespace=nowarn", *only, str(patch))


def _patches() -> list[Path] | None:
    """The patches of the runners above this process, or None if we cannot tell."""
    import psutil

    pre_commit, prek = _homes()
    try:
        # The pid is an ancestor's, and not always the parent's. Pids are reused, hence the time.
        started = {
            str(process.pid): process.create_time() for process in psutil.Process().parents()
        }
        patches = [
            folder / name
            for folder in (pre_commit, prek / "patches")
            if folder.is_dir()
            for name in os.listdir(folder)
            if (match := re.fullmatch(_PATCH_NAME, name)) and match[1] in started
            if (folder / name).stat().st_mtime >= started[match[1]] - 60
        ]
    except (OSError, psutil.Error):
        return None
    return patches if started and (pre_commit.is_dir() or prek.is_dir()) else None


def _homes() -> tuple[Path, Path]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    local = Path(os.environ.get("LOCALAPPDATA") or cache) if os.name == "nt" else cache
    return (
        Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit"),
        Path(os.environ.get("PREK_HOME") or local / "prek").expanduser(),
    )
