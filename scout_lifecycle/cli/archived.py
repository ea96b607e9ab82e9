"""How to print what was archived or shared. The commit hook uses this, so it needs no argparse."""

from collections import Counter, defaultdict
from posixpath import dirname

from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.archiving import AddedScout, Archival
from scout_lifecycle.helpers.wording import count

_VERBS = {"report": "Archived", "survey": "Shared", "bullet": "Added"}
_VERBS_OF_A_DRY_RUN = {"report": "Would archive", "survey": "Would share", "bullet": "Would add"}


def archived_result(archived: Archival, *, dry_run: bool = False) -> Result:
    scouts = archived.scouts
    data = {
        "archived": [scout.id for scout in scouts],
        "restored_bullets": [scout_id for _, scout_id in archived.restored_bullets],
        "withheld": [{"id": s.id, "fields": s.withheld} for s in scouts if s.withheld],
        "retired": [scout.retires for scout in scouts if scout.retires],
        "staged": archived.staged,
    }
    verbs = _VERBS_OF_A_DRY_RUN if dry_run else _VERBS
    by_folder = defaultdict(list)
    for scout in scouts:
        by_folder[dirname(scout.name)].append(scout)
    lines = []
    for folder, group in sorted(by_folder.items()):
        lines.append(f"{verbs[group[0].kind]} {count(len(group), 'scout')} in {folder}:")
        lines += [added_line(scout, scout.id) for scout in group]
    for dossier, number in Counter(name for name, _ in archived.restored_bullets).items():
        lines.append(f"{verbs['bullet']} {count(number, 'missing bullet')} to {dossier}")
    return Result(data, lines, archived.problems)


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
