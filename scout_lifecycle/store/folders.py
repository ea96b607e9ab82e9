"""The folders in which this machine has a project's reports, outside the archive.

Each work tree has a runtime folder. The common git folder has a safe copy of each, also of those
that are gone, and the shelf. The shelf takes reports that the archive has whole, so that no commit
reads them, and gives them back when the archive loses them, as after a reset.

Reading changes nothing. The commit hook, and each command that stores a report, update the copies.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import report_ids
from scout_lifecycle.store.drafts import draft_ids, prep_records_dir, remove_prep_records
from scout_lifecycle.store.journal import Journal
from scout_lifecycle.store.runtime import ReportFolder, RuntimeFolder
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git, literal
from scout_lifecycle.vcs.snapshot import Snapshot

_COPIES = "scout-copies"
_SHELF = "shelf"
_CLEAN_UP_SECONDS = 0.05


class Folders:
    def __init__(self, project: Project, git: Git | None) -> None:
        self._project = project
        self._git = git
        self._copies = self.shelf = None
        if git:
            self._copies = git.common_dir / _COPIES / git.prefix_of(project.root) / ".aioson"
            self.shelf = ReportFolder(project, self._copies / _SHELF)
        self.own = self._runtime_folder(project, git)

    @cached_property
    def other_projects(self) -> list[tuple[Project, Git]]:
        """The project as each other work tree has it."""
        if self._git is None:
            return []
        prefix = self._git.prefix_of(self._project.root)
        tops = checkouts.other_work_trees(self._git)
        return [(self._project._replace(root=top / prefix), Git(top, {})) for top in tops]

    @cached_property
    def of_work_trees(self) -> list[RuntimeFolder]:
        """The runtime folder of each work tree, this one's first."""
        folders = [self.own]
        for project, git in self.other_projects:
            with suppress(Refusal):  # That work tree's own commits report a link that leads out.
                if os.access(project.scout_dir, os.R_OK | os.X_OK):
                    folders.append(self._runtime_folder(project, git))
        return folders

    def safe_copies(self) -> list[ReportFolder]:
        """The copy of each runtime folder that there is or was."""
        if self._copies is None or not self._copies.is_dir():
            return []
        names = sorted(set(os.listdir(self._copies)) - {_SHELF})
        return [ReportFolder(self._project, self._copies / name) for name in names]

    def stored_ids(self) -> Iterator[tuple[ReportFolder, list[str]]]:
        """Each folder, with the reports that are read from it."""
        not_lost: dict[Path, set[str]] = {}  # by safe copy
        for runtime in self.of_work_trees:
            # The folder is listed first: a prep record is written before its draft, so no draft
            # can pass for a report.
            ids = runtime.ids()
            drafts = draft_ids(runtime.project) if ids else ()
            yield runtime, [scout_id for scout_id in ids if scout_id not in drafts]
            if runtime.safe_copy:
                not_lost[runtime.safe_copy.path] = runtime.copied_ids().union(ids)
        for copy in self.safe_copies():
            yield copy, sorted(set(copy.ids()).difference(not_lost.get(copy.path, ())))
        if self.shelf and (shelved := self.shelf.ids()):
            yield self.shelf, sorted(set(shelved) - self._ids_in_index())

    def watched_paths(self) -> Iterator[str | Path]:
        """The folders whose `stat` changes when a report is added or removed."""
        for folder in filter(None, [*self.of_work_trees, *self.safe_copies(), self.shelf]):
            yield folder.scout_dir
            yield prep_records_dir(folder.project)
        for project, _ in self.other_projects:
            yield project.root / project.settings.scout_dir
        if self._git and self._copies:
            yield from (self._copies, self._git.common_dir / "worktrees")

    def delete(self, runtime: RuntimeFolder, ids: set[str]) -> None:
        """Delete reports from a work tree, and each safe copy that no other work tree needs."""
        runtime.delete(ids)
        remove_prep_records(runtime.project, ids)
        needed = {f.safe_copy.path: f.ids() for f in self.of_work_trees if f.safe_copy}
        for copy in self.safe_copies():
            copy.delete(ids.difference(needed.get(copy.path, ())))

    def follow_deletions(self) -> None:
        """Erase what is left of the reports whose files someone has deleted."""
        for runtime in self.of_work_trees:
            if runtime.deleted_ids():
                time.sleep(_CLEAN_UP_SECONDS)  # Git may be halfway through taking the folder.
                with suppress(OSError):  # A sandbox may forbid this, and the next hook catches up.
                    self.delete(runtime, runtime.deleted_ids())

    def follow_move(self) -> None:
        """Bring the copies along if the project's folder was renamed, as its reports show."""
        if not self._git or not self._copies or self._copies.exists():
            return
        of_all_projects = self._git.common_dir / _COPIES
        for scouts in list(of_all_projects.glob("**/.aioson/*/scouts")):
            copies = scouts.parent.parent
            old_root = self._git.top / copies.parent.relative_to(of_all_projects)
            # If the old folder is still there, someone only copied or moved a report.
            is_gone = not (old_root / self._project.settings.scout_dir).exists()
            if is_gone and set(self.own.ids()).intersection(report_ids(scouts)):
                with suppress(OSError):  # A sandbox may forbid this, and the next hook catches up.
                    os.renames(copies, self._copies)

    def _ids_in_index(self) -> set[str]:
        """The ids of the archived reports, apart from those of a close that may be backed out."""
        assert self._git
        prefix = self._git.prefix_of(self._project.root)
        roots = [literal(prefix + before) for before, _ in self._project.archive_layouts()]
        names = set(self._git.names("ls-files", "-z", "--", *roots))
        names.difference_update(Journal(Snapshot(self._git, self._git.top)).entries())
        return {name.rpartition("/scouts/")[2].removesuffix(".json") for name in names}

    def _runtime_folder(self, project: Project, git: Git | None) -> RuntimeFolder:
        safe_path = self._copies / git.work_tree_name if self._copies and git else None
        return RuntimeFolder(project, safe_path)
