"""Validate stored scouts and settings files, repair them, and say how to put the rest right."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command, count, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import (
    SETTINGS_SCHEMAS,
    SURVEYS,
    Project,
    check_settings_file,
    find_root,
    inspect_project,
    project_root,
    require_good_settings,
)
from scout_lifecycle.reports.check import (
    ScoutFolder,
    check_file,
    report_names,
    scout_folder_on_disk,
)
from scout_lifecycle.schemas.check import unreadable
from scout_lifecycle.store.drafts import draft_ids, draft_notices

if TYPE_CHECKING:
    from scout_lifecycle.reports.repair import Draft

_Job = tuple[str, ScoutFolder | None]  # A file to check, and the folder of ours that it lies in.

FILES_PER_PROCESS = 1000  # For fewer files, starting a process costs more than it saves.
_MOST_NAMED = 10
_REPAIRABLE = ("schema_invalid", "text_around")
_REPORT_FAULTS = (*_REPAIRABLE, "json_invalid", "too_large", "misnamed")
_SETTINGS_BY_NAME = {os.path.basename(name): name for name in SETTINGS_SCHEMAS}


class Validation(NamedTuple):
    checked: int  # the number of scouts
    problems: list[Problem]
    fixed: dict[str, list[str]]  # the repairs that were made to each file


def validate(paths: Sequence[str] = (), *, staged: bool = False, fix: bool = False) -> Validation:
    """Check these paths, or the whole project. Bad settings are refused.

    `staged` checks what the commit hook would check, as it is staged. `fix` repairs the files
    that the repairs make valid, and then checks again.
    """
    check = _check_staged if staged else check_paths
    checked, problems = check(paths)
    require_good_settings(problems)
    if not fix:
        return Validation(checked, problems, {})
    fixed = {}
    for path, draft in _repairable(problems).items():
        files.write(Path(path).resolve(), files.json_bytes(draft.value))
        fixed[path] = [str(repair) for repair in draft.repairs]
    if fixed:
        checked, problems = check(paths)
    return Validation(checked, problems, fixed)


def _check_staged(paths: Sequence[str]) -> tuple[int, list[Problem]]:
    from scout_lifecycle.checks.commit import check_commit
    from scout_lifecycle.store.scouts import open_stores
    from scout_lifecycle.vcs.snapshot import staged_changes

    stores = open_stores(as_staged=True)
    staged = staged_changes(stores[0].git, *map(os.path.abspath, paths))
    checked, problems = 0, []
    for store in stores:
        number, its_problems = check_commit(store, staged)
        checked += number
        problems += its_problems
    return checked, problems


def check_paths(paths: Sequence[str]) -> tuple[int, list[Problem]]:
    """How many scouts these paths of the work tree hold, and the problems.

    A path may be a scout, a settings file, a folder of scouts, or a whole project.
    """
    selection = _Selection()
    here = os.path.join(os.getcwd(), "")
    for path in dict.fromkeys(paths or [str(project_root())]):
        selection.add(os.path.normpath(path if os.path.isabs(path) else here + path))
    jobs = list(selection.jobs.items())
    problems = [*dict.fromkeys(selection.problems), *_check_on_all_cores(jobs)]
    for folder, surveys in sorted(selection.surveys.items()):
        from scout_lifecycle.checks.surveys import check_on_disk

        problems += check_on_disk(folder, surveys)
    return len(jobs) + sum(map(len, selection.surveys.values())), problems


def remedies(problems: Sequence[Problem]) -> list[str]:
    """Lines for a person, with the commands that get past these problems."""
    problems = [problem for problem in problems if problem.level == "error"]
    repaired = list(_repairable(problems))
    lines = []
    if repaired:
        named = map(display_path, repaired) if len(repaired) <= _MOST_NAMED else ()
        fix = scout_command("validate", "--fix", *named)
        lines.append(f"To repair {count(len(repaired), 'file')}, run {fix}")
    to_stage, to_correct = _left_to_do(problems, repaired)
    if to_stage:
        add = command("git", "add", *map(display_path, to_stage))
        lines.append(f"Stage what is corrected with {add}")
    for file in map(Path, to_correct[:_MOST_NAMED]):
        drop = scout_command("discard", file.stem)
        lines.append(f"Correct {file.name} by hand, or delete it with {drop}")
    return lines


def _left_to_do(problems: Sequence[Problem], repaired: list[str]) -> tuple[list[str], list[str]]:
    """After the repairs: the archived reports to stage, and the runtime ones to correct."""
    faulty = dict.fromkeys(problem.path for problem in problems if problem.code in _REPORT_FAULTS)
    to_stage, to_correct, selection = [], [], _Selection()
    for path in filter(os.path.lexists, faulty):
        place, _ = selection.folder(os.path.dirname(path))
        if place is None:
            continue
        # If an archived file is valid on disk, the fault is in its staged copy.
        if place.slug and (path in repaired or not check_file(path, place).problems):
            to_stage.append(path)
        elif not place.slug and path not in repaired:
            to_correct.append(path)
    return to_stage, to_correct


class _Selection:
    """The scouts that some paths name, and the problems of their projects' settings."""

    def __init__(self) -> None:
        self.jobs: dict[str, ScoutFolder | None] = {}
        self.surveys: dict[str, set[str]] = {}  # by folder
        self.problems: list[Problem] = []
        self._project = cache(self._open_project)
        self.folder = cache(self._inspect_folder)

    def add(self, path: str) -> None:
        folder, _, name = path.rpartition(os.sep)
        if name in _SETTINGS_BY_NAME:
            self._add_settings(Path(path))
        elif name.endswith(".md") and not os.path.isdir(path):
            self.surveys.setdefault(folder, set()).add(path)
        elif name.endswith(".json") or not os.path.isdir(path):
            place, drafts = self.folder(folder)
            if name in drafts:
                self.problems += draft_notices([path])
            elif not (place and name.startswith(".")):  # The cap state is no report.
                self.jobs[path] = place
        else:
            for scout in self._scouts_below(Path(path).resolve()):
                self.add(scout)

    def _scouts_below(self, folder: Path) -> list[str]:
        # Checking named files needs none of these, and starts 5 ms sooner without them.
        from scout_lifecycle.checks.surveys import survey_paths
        from scout_lifecycle.store.scouts import archive_folders
        from scout_lifecycle.vcs.checkouts import nested_roots
        from scout_lifecycle.vcs.git import Git

        root = find_root(folder)
        is_project = folder == root and ((root / ".aioson").is_dir() or (root / ".git").exists())
        if not is_project and (loose := _reports_in(folder)):
            return loose
        paths, git = [], Git.find(root)
        below = nested_roots(git, root) if git else []
        for project in map(self._project, [root, *below]):
            paths += _reports_in(project.scout_dir)
            paths += survey_paths(str(project.path(SURVEYS)))
            for _, archive in archive_folders(project):
                paths += _reports_in(project.path(archive))
        inside = os.path.join(folder, "")
        return [path for path in paths if path.startswith(inside)]

    def _add_settings(self, path: Path) -> None:
        try:
            content = files.read(path)
        except OSError as error:
            self.problems.append(unreadable(str(path), error))
            return
        name = _SETTINGS_BY_NAME[path.name]
        _, problems = check_settings_file(find_root(path.parent), name, content)
        self.problems += [problem._replace(path=str(path)) for problem in problems]

    def _open_project(self, root: Path) -> Project:
        project, problems = inspect_project(root)
        self.problems += problems
        return project

    def _inspect_folder(self, folder: str) -> tuple[ScoutFolder | None, set[str]]:
        """A folder's place in its project, and the names of the drafts in it."""
        if not os.path.isdir(folder):
            return None, set()
        project = self._project(find_root(folder))
        place = scout_folder_on_disk(project, folder)
        if place is None or place.slug:  # Only the runtime folder has drafts.
            return place, set()
        return place, {f"{draft_id}.json" for draft_id in draft_ids(project)}


def _reports_in(folder: Path) -> list[str]:
    prefix = os.path.join(folder, "")
    return [prefix + name for name in report_names(folder)]


def _check(jobs: Sequence[_Job]) -> list[Problem]:
    return [problem for job in jobs for problem in check_file(*job).problems]


def _check_on_all_cores(jobs: Sequence[_Job]) -> list[Problem]:
    cores = 1
    if sys.platform == "linux":  # A process starts quickly only by forking, which is safe here.
        cores = len(os.sched_getaffinity(0))
    processes = min(cores, len(jobs) // FILES_PER_PROCESS)
    if processes <= 1:
        return _check(jobs)

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    try:
        pool = ProcessPoolExecutor(processes - 1, get_context("fork"))
    except (OSError, NotImplementedError):  # Some sandboxes forbid the semaphores of a pool.
        return _check(jobs)
    size = len(jobs) // processes + 1
    shares = [jobs[start : start + size] for start in range(size, len(jobs), size)]
    problems = _check(jobs[:1])  # This loads the schema engine once, for all the processes.
    try:
        with pool:
            others = pool.map(_check, shares)
            return [*problems, *_check(jobs[1:size]), *chain.from_iterable(others)]
    except BrokenProcessPool:
        message = "a process that was checking reports was killed; free some memory, then try again"
        raise Refusal("io_error", message) from None


def _repairable(problems: Iterable[Problem]) -> dict[str, "Draft"]:
    """The files with these problems that the repairs would make valid."""
    drafts = {}
    for path in dict.fromkeys(problem.path for problem in problems if problem.code in _REPAIRABLE):
        if os.path.isfile(path):
            from scout_lifecycle.reports.repair import Draft

            draft = Draft(files.read(path), path)
            if draft.repairs and not draft.problems():
                drafts[path] = draft
    return drafts
