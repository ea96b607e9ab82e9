"""What archiving came to, for `scout close`, `scout archive` and the git hooks."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from scout_lifecycle.features.archiving import Archived
from scout_lifecycle.helpers.wording import count


def as_data(archived: Archived) -> dict[str, list[Any]]:
    scouts = archived.scouts
    return {
        "archived": [scout.id for scout in scouts],
        "restored_bullets": [scout_id for _, scout_id in archived.restored_bullets],
        "withheld": [{"id": s.id, "fields": s.withheld} for s in scouts if s.withheld],
        "retired": [scout.retires for scout in scouts if scout.retires],
    }


def as_lines(archived: Archived, *, dry_run: bool = False) -> Iterator[str]:
    archive, add = ("Would archive", "Would add") if dry_run else ("Archived", "Added")
    by_folder = attrgetter("folder")
    for folder, group in groupby(sorted(archived.scouts, key=by_folder), by_folder):
        scouts = list(group)
        yield f"{archive} {count(len(scouts), 'scout')} in {folder}:"
        for scout in scouts:
            fields = ", ".join(scout.withheld)
            withheld = f" (withheld from this copy: {fields})" if fields else ""
            retires = f" (retires {scout.retires})" if scout.retires else ""
            yield f"  {scout.id}{withheld}{retires}"
    for dossier, number in Counter(name for name, _ in archived.restored_bullets).items():
        yield f"{add} {count(number, 'missing bullet')} to {dossier}"
