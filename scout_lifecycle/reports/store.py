"""Find the reports that a project's work tree holds."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Place, Report, check_file
from scout_lifecycle.reports.drafts import draft_ids


class StoredFile(NamedTuple):
    path: str
    place: Place

    @property
    def id(self) -> str:
        return self.path.rpartition(os.sep)[2].removesuffix(".json")


class Scout(NamedTuple):
    """A valid, committed report."""

    report: Report
    path: str
    archived: bool


def is_report_name(name: str) -> bool:
    return name[-5:] == ".json" and name[0] != "."


def report_names(folder: str | Path) -> list[str]:
    try:
        return list(filter(is_report_name, os.listdir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return []


def reports_in(folder: str | Path) -> list[str]:
    prefix = os.path.join(folder, "")
    return [prefix + name for name in sorted(report_names(folder))]


def runtime_files(project: Project) -> tuple[list[StoredFile], list[StoredFile]]:
    """The runtime folder's stored reports, and apart from them its drafts."""
    place = Place(project)
    # Listed first: a prep record is written before its draft, so no draft passes for a report.
    found = [StoredFile(path, place) for path in reports_in(project.scout_dir)]
    drafts = draft_ids(project) if found else set()
    if not drafts:
        return found, []
    return [f for f in found if f.id not in drafts], [f for f in found if f.id in drafts]


def archive_folders(project: Project) -> Iterator[tuple[str, str]]:
    """Each feature's slug, with a folder that may hold its archived scouts."""
    for before, after in project.archive_layouts():
        parent, below = str(project.root / before), after.replace("/", os.sep)
        for slug in sorted(os.listdir(parent)) if os.path.isdir(parent) else ():
            yield slug, f"{parent}{os.sep}{slug}{below}"


def archived_files(project: Project) -> list[StoredFile]:
    places = ((Place(project, slug), folder) for slug, folder in archive_folders(project))
    return [StoredFile(path, place) for place, folder in places for path in reports_in(folder)]


def files_by_id(project: Project) -> dict[str, StoredFile]:
    """One file a scout. Of two copies the runtime one wins, since nothing is withheld from it."""
    return {file.id: file for file in (*archived_files(project), *runtime_files(project)[0])}


def scouts(project: Project, ids: Collection[str] | None = None) -> Iterator[Scout]:
    """The valid scouts, each once: all of them, or those with these ids."""
    archived = {file.id: file for file in archived_files(project)}
    runtime = {file.id: file for file in runtime_files(project)[0]}
    for scout_id in {**archived, **runtime} if ids is None else ids:
        for file in filter(None, (runtime.get(scout_id), archived.get(scout_id))):
            checked = check_file(*file)
            if not checked.problems:
                yield Scout(checked.value, file.path, scout_id in archived)
                break


def slug_in(scout_id: str) -> str | None:
    """The feature in an id that prep made, for a file that cannot say so itself."""
    match = re.fullmatch(r"scout-(.+)-\d{4}-\d\d-\d\d-[0-9a-f]{6}", scout_id)
    return match[1] if match else None


def require_id(given: str, ids: Collection[str]) -> None:
    if given not in ids:
        message = f'there is no such scout as "{given}"{did_you_mean(given, ids)}'
        raise Refusal("scout_not_found", f"{message}; check the id")


def complete_id(start: str, ids: Collection[str]) -> str:
    """The one id that starts so. Only a command that changes nothing may be so lenient."""
    matches = [start] if start in ids else sorted(known for known in ids if known.startswith(start))
    if len(matches) > 1:
        message = f'"{start}" starts {len(matches)} ids, such as {", ".join(matches[:3])}'
        raise Refusal("id_ambiguous", f"{message}; type more of it", details=matches)
    scout_id = matches[0] if matches else start
    require_id(scout_id, ids)
    return scout_id


def completed(report: Report) -> float:
    """When a valid report was finished, in seconds since the epoch."""
    seconds = clock.seconds(report["completed_at"])
    assert seconds is not None  # the schema allows only real times
    return seconds
