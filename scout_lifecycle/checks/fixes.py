"""How invalid stored reports can be put right."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command, count, display_path, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project, find_root, inspect_project
from scout_lifecycle.reports.check import Place, check_file, place_on_disk
from scout_lifecycle.reports.repair import Draft

MOST_NAMED = 10
_OF_A_REPORT = ("schema_invalid", "text_around", "json_invalid", "too_large", "misnamed")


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
    problems = [problem for problem in problems if problem.level == "error"]
    repaired = list(repairable(problems))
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
