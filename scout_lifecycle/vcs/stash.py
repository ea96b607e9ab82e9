"""Guard the unstaged edits that a hook runner has hidden in a patch.

The runner applies the patch after the hooks. If our change keeps it from applying, the runner
crashes, and every unstaged edit in the repository vanishes from the work tree.
"""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Change

# pre-commit writes `patch<time>-<pid>`, and prek `<ms>-<pid>.patch`.
_PATCH_NAME = r"(?:patch)?\d+-(\d+)(?:\.patch)?"


def require_no_clash(git: Git, changes: Sequence[Change]) -> None:
    """Refuse unless the hidden edits to these files fit the work tree as it is now.

    The message names the cause. The remedy depends on the hook, which adds it.
    """
    names = [change.name for change in changes]
    patches = _patches()
    if patches is None:
        message = f"the hook runner may be hiding edits to {names[0]}, and we cannot look"
        raise Refusal("unstaged_edits", message)
    clashing = [name for patch in patches for name in names if not _applies(git, patch, name)]
    clashing += [change.name for change in changes if _shifts_lefthook_edit(git, change)]
    if clashing:
        raise Refusal("unstaged_edits", f"{clashing[0]} has unstaged edits next to our change")


def hidden_patches(git: Git) -> list[Path]:
    """The patches in which a runner is hiding unstaged edits now, as far as we can tell."""
    return [*(_patches() or ()), *filter(None, [_lefthook_patch(git)])]


def _lefthook_patch(git: Git) -> Path | None:
    patch = git.common_dir / "info/lefthook-unstaged.patch"
    return patch if "GIT_INDEX_FILE" in git.env and patch.exists() else None


def _shifts_lefthook_edit(git: Git, change: Change) -> bool:
    """lefthook's patch has no context, so an edit below our change would land on a wrong line."""
    patch = _lefthook_patch(git)
    if patch is None or change.entry is None:
        return False
    pairs = zip(
        (change.before or b"").split(b"\n")[:-1], (change.after or b"").split(b"\n"), strict=False
    )
    untouched = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    for section in patch.read_bytes().split(b"\ndiff --git "):
        blob = re.search(rb"(?m)^index ([0-9a-f]+)\.\.", section)
        if blob and change.entry.oid.startswith(blob[1].decode()):
            hunks = re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))?", section)
            if any(int(start) + max(int(size or 1) - 1, 0) > untouched for start, size in hunks):
                return True
    return False


def _applies(git: Git, patch: Path, name: str) -> bool:
    only = "--include=" + re.sub(r"[\\*?\[]", r"\\\g<0>", name)
    return git.succeeds("apply", "--check", "--whitespace=nowarn", only, str(patch))


def _patches() -> list[Path] | None:
    """The patches of the runners above this process, or None if we cannot tell."""
    if "PRE_COMMIT" not in os.environ:
        return []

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
