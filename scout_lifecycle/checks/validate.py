"""Validate stored reports and settings files, repair them, and say how to put the rest right."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle import settings
from scout_lifecycle.documents.check import unreadable
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command, count, display_path, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import (
    Project,
    find_root,
    inspect_project,
    project_root,
    require_good_settings,
    work_tree_top,
)
from scout_lifecycle.reports import store
from scout_lifecycle.reports.bulk import problems_in
from scout_lifecycle.reports.check import Place, check_file, place_on_disk
from scout_lifecycle.reports.drafts import draft_ids, draft_notices

if TYPE_CHECKING:
    from scout_lifecycle.reports.repair import Draft

MOST_NAMED = 10
_REPAIRABLE = ("schema_invalid", "text_around")
_OF_A_REPORT = (*_REPAIRABLE, "json_invalid", "too_large", "misnamed")
_SETTINGS_BY_NAME = {os.path.basename(name): name for name in settings.SCHEMA_OF}


class Validation(NamedTuple):
    checked: int  # The number of reports.
    problems: list[Problem]
    fixed: dict[str, list[str]]  # The repairs that were made to each file.


def validate(paths: Sequence[str] = (), *, staged: bool = False, fix: bool = False) -> Validation:
    """Check these paths, or the whole project. Bad settings are refused.

    `staged` checks what the commit hook would check, as it is staged. `fix` repairs the files
    that the repairs make valid, and then checks again.
    """

    def check() -> tuple[int, list[Problem]]:
        return _check_staged(paths) if staged else check_paths(paths or [str(project_root())])

    checked, problems = check()
    require_good_settings(problems)
    fixed = {}
    for path, draft in _repairable(problems if fix else ()).items():
        files.write(Path(path).resolve(), files.json_bytes(draft.value))
        fixed[path] = [str(repair) for repair in draft.repairs]
    if fixed:
        checked, problems = check()
    return Validation(checked, problems, fixed)


def _check_staged(paths: Sequence[str]) -> tuple[int, list[Problem]]:
    from scout_lifecycle.checks.staged import check_commit
    from scout_lifecycle.features.survey import surveys
    from scout_lifecycle.vcs.snapshot import staged_names

    projects = surveys(as_staged=True)
    staged = staged_names(projects[0].git, *map(os.path.abspath, paths))
    results = [check_commit(survey, staged) for survey in projects]
    return sum(checked for checked, _ in results), [p for _, found in results for p in found]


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


def _repairable(problems: Iterable[Problem]) -> dict[str, "Draft"]:
    """The files with these problems that the repairs would make valid."""
    found = {}
    for path in dict.fromkeys(problem.path for problem in problems if problem.code in _REPAIRABLE):
        if os.path.isfile(path):
            from scout_lifecycle.reports.repair import Draft

            draft = Draft(files.read(path), path)
            if draft.repairs and not draft.problems():
                found[path] = draft
    return found


def remedies(problems: Sequence[Problem]) -> list[str]:
    """The commands that get past these problems."""
    problems = [problem for problem in problems if problem.level == "error"]
    repaired = list(_repairable(problems))
    to_stage, to_correct = [], []
    for path in dict.fromkeys(problem.path for problem in problems if problem.code in _OF_A_REPORT):
        place = _place(path)
        # An archived file that is valid on disk was found at fault as it is staged.
        if place and place.slug and (path in repaired or not check_file(path, place).problems):
            to_stage.append(path)
        elif place and not place.slug and path not in repaired:
            to_correct.append(Path(path))
    lines = []
    if repaired:
        named = map(display_path, repaired) if len(repaired) <= MOST_NAMED else ()
        fix = scout_command("validate", "--fix", *named)
        lines.append(f"To repair {count(len(repaired), 'file')}, run {fix}")
    if to_stage:
        lines.append(
            f"Stage what is corrected with {command('git', 'add', *map(display_path, to_stage))}"
        )
    for file in to_correct[:MOST_NAMED]:
        drop = scout_command("discard", file.stem)
        lines.append(f"Correct {file.name} by hand, or delete it with {drop}")
    return lines


def _place(path: str) -> Place | None:
    """In whichever project the file lies, good settings or bad."""
    if not os.path.lexists(path):
        return None
    folder = os.path.dirname(path)
    return place_on_disk(_project(find_root(folder)), folder)


@cache
def _project(root: Path) -> Project:
    return inspect_project(root)[0]
