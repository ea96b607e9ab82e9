"""Validate reports and settings as the work tree holds them."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from scout_lifecycle import settings
from scout_lifecycle.documents.check import unreadable
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project, find_root, inspect_project, work_tree_top
from scout_lifecycle.reports import store
from scout_lifecycle.reports.bulk import problems_in
from scout_lifecycle.reports.check import Place, place_on_disk
from scout_lifecycle.reports.drafts import draft_ids, draft_notices

_SETTINGS_BY_NAME = {os.path.basename(name): name for name in settings.SCHEMA_OF}


def check_paths(paths: Sequence[str]) -> tuple[int, list[Problem]]:
    """How many reports there are, and the problems.

    A path may be a report, a settings file, a folder of reports, or a whole project.
    """
    selection = _Selection()
    here = os.getcwd()
    for path in dict.fromkeys(paths):
        selection.add(os.path.normpath(os.path.join(here, path)))
    jobs = list(selection.jobs.items())
    return len(jobs), [*dict.fromkeys(selection.problems), *problems_in(jobs)]


class _Selection:
    def __init__(self) -> None:
        self.jobs: dict[str, Place | None] = {}
        self.problems: list[Problem] = []
        self._project = cache(self._open)
        self._folder = cache(self._look_at)

    def add(self, path: str) -> None:
        folder, _, name = path.rpartition(os.sep)
        if name in _SETTINGS_BY_NAME:
            self._add_settings(Path(path))
        elif name.endswith(".json") or not os.path.isdir(path):
            place, drafts = self._folder(folder)
            if name in drafts:
                self.problems += draft_notices([path])
            elif not (place and name.startswith(".")):  # the cap state is no report
                self.jobs[path] = place
        else:
            for report in self._reports_below(Path(path).resolve()):
                self.add(report)

    def _reports_below(self, folder: Path) -> list[str]:
        root = find_root(folder)
        is_project = folder == root and ((root / ".aioson").is_dir() or (root / ".git").exists())
        if not is_project and (loose := store.reports_in(folder)):
            return loose
        paths = []
        for project in map(self._project, [root, *_nested_roots(root)]):
            paths += store.reports_in(project.scout_dir)
            for _, archive in store.archive_folders(project):
                paths += store.reports_in(project.path(archive))
        return [path for path in paths if path.startswith(os.path.join(folder, ""))]

    def _add_settings(self, path: Path) -> None:
        try:
            content = files.read(path)
        except OSError as error:
            self.problems.append(unreadable(str(path), error))
            return
        _, problems = settings.check_file(
            find_root(path.parent), _SETTINGS_BY_NAME[path.name], content
        )
        self.problems += [problem._replace(path=str(path)) for problem in problems]

    def _open(self, root: Path) -> Project:
        project, problems = inspect_project(root)
        self.problems += problems
        return project

    def _look_at(self, folder: str) -> tuple[Place | None, set[str]]:
        """A folder's place in its project, and the names of the drafts in it."""
        if not os.path.isdir(folder):
            return None, set()
        project = self._project(find_root(folder))
        place = place_on_disk(project, folder)
        is_runtime = place and place.slug is None
        return place, {f"{i}.json" for i in draft_ids(project)} if is_runtime else set()


def _nested_roots(root: Path) -> list[Path]:
    top = work_tree_top(root)
    if top is None:
        return []

    from scout_lifecycle.vcs.checkouts import nested_roots
    from scout_lifecycle.vcs.git import Git

    return nested_roots(Git(top), root)
