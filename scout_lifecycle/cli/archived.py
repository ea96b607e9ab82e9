"""How to print what was archived or shared. The commit hook uses this, so it needs no argparse."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from scout_lifecycle.features.archiving import AddedScout, Archived
from scout_lifecycle.helpers.wording import count

_VERBS = {"report": "Archived", "survey": "Shared", "bullet": "Added"}
_VERBS_OF_A_DRY_RUN = {"report": "Would archive", "survey": "Would share", "bullet": "Would add"}


def archived_data(archived: Archived) -> dict[str, list[Any]]:
    scouts = archived.scouts
    return {
        "archived": [scout.id for scout in scouts],
        "restored_bullets": [scout_id for _, scout_id in archived.restored_bullets],
        "withheld": [{"id": s.id, "fields": s.withheld} for s in scouts if s.withheld],
        "retired": [scout.retires for scout in scouts if scout.retires],
    }


def archived_lines(archived: Archived, *, dry_run: bool = False) -> Iterator[str]:
    verbs = _VERBS_OF_A_DRY_RUN if dry_run else _VERBS
    by_folder = attrgetter("folder")
    for folder, group in groupby(sorted(archived.scouts, key=by_folder), by_folder):
        scouts = list(group)
        yield f"{verbs[scouts[0].kind]} {count(len(scouts), 'scout')} in {folder}:"
        yield from (added_line(scout, scout.id) for scout in scouts)
    for dossier, number in Counter(name for name, _ in archived.restored_bullets).items():
        yield f"{verbs['bullet']} {count(number, 'missing bullet')} to {dossier}"


def added_line(scout: AddedScout, label: str) -> str:
    """A scout's line in a list of what was staged."""
    line = f"  {label}"
    if scout.withheld:
        line += f" (withheld from this copy: {', '.join(scout.withheld)})"
    if scout.retires:
        line += f" (retires {scout.retires})"
    if scout.was_private:
        line += " (private until now: read it before you commit)"
    return line
