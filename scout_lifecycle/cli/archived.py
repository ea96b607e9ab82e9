"""How to print what was archived or shared. The commit hook uses this, so it needs no argparse."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import dirname

from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.archiving import AddedScout, ArchiveResult
from scout_lifecycle.helpers.wording import count

_VERBS = {"report": "Archived", "survey": "Shared", "bullet": "Added"}
_VERBS_OF_A_DRY_RUN = {"report": "Would archive", "survey": "Would share", "bullet": "Would add"}


def archived_result(archived: ArchiveResult, *, dry_run: bool = False) -> Result:
    scouts = archived.scouts
    data = {
        "archived": [scout.id for scout in scouts],
        "restored_bullets": [scout_id for _, scout_id in archived.restored_bullets],
        "withheld": [{"id": s.id, "fields": s.withheld} for s in scouts if s.withheld],
        "retired": [scout.retires for scout in scouts if scout.retires],
        "staged": archived.staged,
    }
    lines = list(_lines(archived, _VERBS_OF_A_DRY_RUN if dry_run else _VERBS))
    return Result(data, lines, archived.problems)


def _lines(archived: ArchiveResult, verbs: dict[str, str]) -> Iterator[str]:
    by_folder = defaultdict(list)
    for scout in archived.scouts:
        by_folder[dirname(scout.name)].append(scout)
    for folder, scouts in sorted(by_folder.items()):
        yield f"{verbs[scouts[0].kind]} {count(len(scouts), 'scout')} in {folder}:"
        for scout in scouts:
            yield added_line(scout, scout.id)
    restored = Counter(dossier for dossier, _ in archived.restored_bullets)
    for dossier, number in restored.items():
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
