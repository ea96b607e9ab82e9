"""The scouts that a reading command was asked about."""

from collections.abc import Iterable, Sequence

from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reports import store
from scout_lifecycle.reports.check import check_file
from scout_lifecycle.reports.store import Scout


def named(project: Project, given: Sequence[str]) -> list[Scout]:
    """Those with these ids, or unique starts of ids."""
    stored = store.files_by_id(project)
    ids = dict.fromkeys(store.complete_id(word, stored) for word in given)
    scouts = list(store.scouts(project, ids))
    if invalid := sorted(ids.keys() - {scout.report["id"] for scout in scouts}):
        message = f"{invalid[0]} is not a valid report; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=check_file(*stored[invalid[0]]).problems)
    return scouts


def every(project: Project) -> tuple[list[Scout], list[Problem]]:
    """All valid scouts by id, and a warning for each report that is left out."""
    stored = store.files_by_id(project)
    scouts = list(store.scouts(project, sorted(stored)))
    invalid = stored.keys() - {scout.report["id"] for scout in scouts}
    return scouts, left_out(stored[scout_id].path for scout_id in invalid)


def left_out(paths: Iterable[str]) -> list[Problem]:
    paths = sorted(paths)
    remedy = f"{scout_command('validate')} says why" if paths else ""
    what = "is left out, since it is not a valid report"
    return [Problem("scout_skipped", path, what, remedy, "warning") for path in paths]
