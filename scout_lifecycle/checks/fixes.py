"""How invalid stored reports can be put right."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from scout_lifecycle import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import find_root, inspect_project
from scout_lifecycle.reports.repair import Draft
from scout_lifecycle.wording import command, count, scout_command, shown

MOST_NAMED = 10


def repairable(problems: Iterable[Problem]) -> dict[str, Draft]:
    """The files with these problems that the repairs would make valid."""
    found = {}
    codes = ("schema_invalid", "text_around")
    for path in dict.fromkeys(problem.path for problem in problems if problem.code in codes):
        if os.path.isfile(path):
            draft = Draft(files.read(path), path)
            if draft.repairs and not draft.problems():
                found[path] = draft
    return found


def remedies(problems: Sequence[Problem]) -> list[str]:
    """The commands that get past these problems."""
    lines = []
    repaired = repairable(problems)
    if repaired:
        paths = [shown(path) for path in repaired]
        fix = scout_command("validate", "--fix", *(paths if len(paths) <= MOST_NAMED else ()))
        lines.append(f"To repair {count(len(paths), 'file')}, run {fix}")
        if tracked := [shown(path) for path in repaired if not _is_runtime(path)][:MOST_NAMED]:
            lines.append(f"Then stage the repair with {command('git', 'add', *tracked)}")
    stuck = dict.fromkeys(p.path for p in problems if p.level == "error" and p.path not in repaired)
    for path in [path for path in stuck if _is_runtime(path)][:MOST_NAMED]:
        drop = scout_command("discard", Path(path).stem)
        lines.append(f"Correct {Path(path).name} by hand, or delete it with {drop}")
    return lines


def _is_runtime(path: str) -> bool:
    folder = Path(path).parent
    if not folder.is_dir() or not os.path.lexists(path):
        return False
    project, _ = inspect_project(find_root(folder))
    return folder == project.root / project.settings.scout_dir
