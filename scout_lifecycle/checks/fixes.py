"""How invalid stored reports can be put right."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from scout_lifecycle import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import Place, place_on_disk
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
        if archived := [shown(path) for path in repaired if (place := _place(path)) and place.slug]:
            lines.append(f"Then stage the repair with {command('git', 'add', *archived)}")
    stuck = dict.fromkeys(p.path for p in problems if p.level == "error" and p.path not in repaired)
    runtime = (Path(path) for path in stuck if (place := _place(path)) and not place.slug)
    for path in islice(runtime, MOST_NAMED):
        drop = scout_command("discard", path.stem)
        lines.append(f"Correct {path.name} by hand, or delete it with {drop}")
    return lines


def _place(path: str) -> Place | None:
    return place_on_disk(os.path.dirname(path)) if os.path.lexists(path) else None
