"""Keep a copy of each runtime folder in the common git directory, where no clean-up reaches.

`git worktree remove` and `git clean` delete a runtime folder whole, and its scouts must live on.
A person deletes single files, and those must stay deleted. A marker file in the folder tells the
two apart: while it is there, the copy follows the folder, and once it is gone, the copy stands in.
"""

import os
import time
from binascii import crc32
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.project import Project
from scout_lifecycle.store.runtime import MARKER, RuntimeFolder
from scout_lifecycle.vcs.git import Git

_CLEAN_UP_SECONDS = 0.05


class SafeCopies:
    """The safe copies of one project."""

    def __init__(self, project: Project, git: Git) -> None:
        self._project = project
        self._git = git
        self._of_all_projects = git.common_dir / "scout-copies"
        self.path = self._of_all_projects / git.prefix_of(project.root) / ".aioson"
        self._work_tree_of: dict[RuntimeFolder, str] = {}

    def link(self, folder: RuntimeFolder, work_tree: str) -> None:
        """Give a work tree's runtime folder its safe copy, if it has one yet."""
        self._work_tree_of[folder] = work_tree
        token = (files.read_if_present(folder.scout_dir / MARKER) or b"").strip()
        if token.isalnum():
            # Tools copy ignored files into a new work tree, so the marker alone is not unique.
            folder.safe_copy = self._open(f"{work_tree}-{token.decode()}")

    def follow_move(self, folder: RuntimeFolder) -> None:
        """Bring the copies along if the project's folder was renamed, as the marker shows."""
        if folder.safe_copy is None or self.path.exists():
            return
        name = folder.safe_copy.runtime_dir.name
        for old in [found.parent for found in self._of_all_projects.glob(f"**/.aioson/{name}")]:
            old_root = self._git.top / old.parent.relative_to(self._of_all_projects)
            # If the marker is still there too, the project was copied and not moved.
            if not (old_root / self._project.settings.scout_dir / MARKER).exists():
                with suppress(OSError):  # A sandbox may forbid this, and the next hook catches up.
                    os.renames(old, self.path)

    def of_lost_folders(self) -> list[RuntimeFolder]:
        """The copies that stand in for a folder, since no linked folder has their marker."""
        linked = {f.safe_copy.runtime_dir.name for f in self._work_tree_of if f.safe_copy}
        names = sorted(os.listdir(self.path)) if self.path.is_dir() else []
        return [self._open(name) for name in names if name not in linked]

    def save(self, folder: RuntimeFolder, valid: Iterable[tuple[str, bytes]]) -> None:
        """Copy these reports, by id and content, with their records and notes."""
        for scout_id, content in valid:
            copy = folder.safe_copy or self._start(folder)
            *sidecars, _ = zip(folder.paths(scout_id), copy.paths(scout_id), strict=True)
            for source, target in sidecars:
                if sidecar := files.read_if_present(source):
                    files.write(target, sidecar)
            files.write(copy.report_path(scout_id), content)
            copy.checksums[scout_id] = crc32(content)
        if folder.safe_copy:
            files.write(
                folder.safe_copy.checksums_path, files.json_bytes(folder.safe_copy.checksums)
            )

    def follow_deletions(self, folder: RuntimeFolder) -> None:
        """Erase the copies of the scouts that someone has deleted from a folder."""
        if folder.safe_copy is None:
            return
        # The copy is listed first, so a scout that is being stored cannot look deleted.
        if deleted := set(folder.safe_copy.ids()).difference(folder.ids()):
            time.sleep(_CLEAN_UP_SECONDS)  # git may be halfway through taking the whole folder
            if (folder.scout_dir / MARKER).exists():
                with suppress(OSError):  # a sandbox may forbid this, and the next hook catches up
                    self.erase(folder, deleted)

    def erase(self, folder: RuntimeFolder, ids: Iterable[str]) -> None:
        """Delete scouts from a folder, from its safe copy, and from the copies of lost folders."""
        places = [*self.of_lost_folders(), *filter(None, [folder.safe_copy]), folder]
        for scout_id in ids:
            for place in places:
                place.delete(scout_id)

    def _start(self, folder: RuntimeFolder) -> RuntimeFolder:
        self.path.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), open(folder.scout_dir / MARKER, "xb", buffering=0) as file:
            file.write(os.urandom(8).hex().encode())
        self.link(folder, self._work_tree_of[folder])
        if folder.safe_copy is None:  # the marker is damaged
            files.write(folder.scout_dir / MARKER, os.urandom(8).hex().encode())
            return self._start(folder)
        return folder.safe_copy

    def _open(self, name: str) -> RuntimeFolder:
        path: Path = self.path / name
        return RuntimeFolder(self._project, "safe copy", path / "scouts", path)
