"""Is a stored report valid, and where it should be?"""

import os
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.schemas.check import at_field, check, unreadable

Report = dict[str, Any]


class ScoutFolder(NamedTuple):
    """One of a project's folders of scouts: a feature's archive, or the runtime one (no slug)."""

    project: Project
    slug: str | None = None


class CheckedReport(NamedTuple):
    path: str
    value: Any  # a `Report` if there are no problems; else whatever could be parsed
    problems: list[Problem]


def completed_seconds(report: Report) -> float:
    """When a valid report was finished, in seconds since the epoch."""
    seconds = clock.seconds(report["completed_at"])
    assert seconds is not None  # The schema allows only real times.
    return seconds


def scout_folder(project: Project, folder: str) -> ScoutFolder | None:
    """What a folder is to the project, by its name from the root. None if it is not ours."""
    slug = project.archive_slug(folder)
    return ScoutFolder(project, slug) if slug or folder == project.settings.scout_dir else None


def scout_folder_on_disk(project: Project, folder: str) -> ScoutFolder | None:
    """As `scout_folder`, for the path of a folder in the project."""
    return scout_folder(project, Path(folder).resolve().relative_to(project.root).as_posix())


def check_file(path: str, folder: ScoutFolder | None) -> CheckedReport:
    try:
        if folder and os.path.islink(path) and not files.is_inside(path, folder.project.root):
            what = "is a link that leads out of the project"
            problem = Problem("path_outside_root", path, what, "put the report itself there")
            return CheckedReport(path, None, [problem])
        return check_content(files.read(path), path, folder)
    except OSError as error:
        return CheckedReport(path, None, [unreadable(path, error)])


def check_content(content: bytes, path: str, folder: ScoutFolder | None) -> CheckedReport:
    """Check a report. One that lies in no folder of ours may have any name."""
    value, problems = check(content, path, schemas.REPORT)
    if folder and isinstance(value, dict):
        for misplaced in _misplaced(value, path, folder):
            if all(problem.field != misplaced.field for problem in problems):
                problems.append(at_field(misplaced, content))
    return CheckedReport(path, value, problems)


def is_report_name(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".")


def report_names(folder: str | Path) -> list[str]:
    """The names of the reports in a folder, sorted."""
    try:
        return sorted(filter(is_report_name, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return []


def report_ids(folder: str | Path) -> list[str]:
    return [name.removesuffix(".json") for name in report_names(folder)]


def _misplaced(report: Report, path: str, folder: ScoutFolder) -> list[Problem]:
    problems = []
    name = f"{report.get('id')}.json"
    if "id" in report and not path.endswith(os.sep + name):
        what = "differs from the file's name"
        problems.append(Problem("misnamed", path, what, f"name the file {name}", field="id"))
    slug = report.get("feature_slug")
    if folder.slug is not None and slug != folder.slug:
        stated = f'"{slug}"' if slug else "none"
        what = f'found {stated}, but the file is in the folder of "{folder.slug}"'
        remedy = "move the file to its own feature's folder, or correct the slug"
        problems.append(Problem("misplaced", path, what, remedy, field="feature_slug"))
    return problems
