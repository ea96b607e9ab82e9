"""Tell drafts from stored reports. Both lie in the runtime folder; only their records differ."""

import os
from collections.abc import Iterable
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project, find_root


def state_file(project: Project) -> Path:
    return project.scout_dir / ".state.json"


def records_dir(project: Project, *, committed: bool = False) -> Path:
    """Prep records are files of their own, so that drafts outlive a damaged state file."""
    return project.runtime_dir / "scout-records" / ("committed" if committed else "open")


def draft_ids(project: Project) -> set[str]:
    """The scouts that we or AIOSON prepared, and that neither has committed."""
    try:
        names = os.listdir(records_dir(project))
    except FileNotFoundError:
        names = []
    prepared = {name.removesuffix(".json") for name in names if name.endswith(".json")}
    committed: set[str] = set()
    try:
        for session in files.read_record(state_file(project))["sessions"].values():
            prepared.update(session.get("retries_by_id", ()))
            committed.update(session.get("committed_ids", ()))
    except files.UNUSABLE:
        pass  # no state yet, or a damaged one, which the next verb sets aside with a message
    return prepared - committed


def draft_notices(paths: Iterable[str]) -> list[Problem]:
    notices = []
    for path in paths:
        root = find_root(os.path.dirname(path))
        project = [] if root == find_root() else [display_path(root)]
        finish = scout_command("commit", *project, "--input", display_path(path))
        drop = scout_command("discard", Path(path).stem)
        what = "is a draft that was never committed, so it is neither checked nor archived"
        remedy = f"finish it with {finish}, or drop it with {drop}"
        notices.append(Problem("draft_uncommitted", path, what, remedy, "notice"))
    return notices
