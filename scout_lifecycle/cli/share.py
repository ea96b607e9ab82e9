"""`scout share`"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from scout_lifecycle.cli.archived import added_line
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result, Table, one_line, say, show
from scout_lifecycle.features.archiving import ArchiveResult
from scout_lifecycle.features.sharing import share, unshared
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.wording import count, display_path, scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, open_project, work_tree_top
from scout_lifecycle.store.model import Scout

_LONGEST_TITLE = 100


def share_arguments(parser: Parser) -> None:
    meaning = "a local scout, by its whole id (default: list them, and at a terminal ask)"
    parser.add_argument("ids", nargs="*", metavar="ID", help=meaning)
    parser.add_flag("--all", "every unshared scout, apart from those that need their id")
    parser.add_dry_run()


def share_command(args: Namespace) -> Result:
    project, ids, everything = open_project(), args.ids, args.all
    if not ids and not everything:
        scouts = unshared(project)
        is_at_terminal = sys.stdin.isatty() and sys.stdout.isatty() and not args.json
        if not scouts or not is_at_terminal:
            return Result({"shared": [], "unshared": list(map(_row, scouts))}, _listing(scouts))
        ids, everything = _choose(scouts)
    staged = share(project, ids, everything=everything, dry_run=args.dry_run)
    data = {"shared": _shared_rows(project, staged), "staged": staged.staged}
    return Result(data, _outcome(staged, ids, args.dry_run), staged.problems)


def _choose(scouts: Sequence[Scout]) -> tuple[list[str], bool]:
    """The ids that the person picks, and whether they asked for all."""
    rows = [[str(number), *_cells(scout)] for number, scout in enumerate(scouts, 1)]
    show([Table(["", "Id", "Date", "Title"], rows)])
    say(f"To read one first, run {scout_command('show', 'ID')}.")
    say('Share which? Type numbers such as "1 3", or "all", or nothing to leave.')
    words = sys.stdin.readline().replace(",", " ").lower().split()
    id_of = {str(number): scout.id for number, scout in enumerate(scouts, 1)}
    for word in words:
        if word != "all" and word not in id_of:
            message = f'"{word}" is not in the list; type numbers from 1 to {len(scouts)}'
            raise Refusal("input_invalid", message)
    return [id_of[word] for word in words if word != "all"], "all" in words


def _listing(scouts: Sequence[Scout]) -> list[str]:
    if not scouts:
        return ["There is nothing to share."]
    how = f"{scout_command('show', 'ID')} prints one, and {scout_command('share', 'ID')} stages it"
    summary = f"Only this machine has {count(len(scouts), 'scout')}. {how}."
    return [*("  ".join(_cells(scout)) for scout in scouts), summary]


def _cells(scout: Scout) -> list[str]:
    title = one_line(scout.title)
    if len(title) > _LONGEST_TITLE:
        title = title[: _LONGEST_TITLE - 1] + "…"
    if scout.needs_id:
        title += " (private)" if scout.private else " (needs its id)"
    return [scout.id, clock.iso(scout.seconds)[:10], title]


def _row(scout: Scout) -> dict[str, Any]:
    return {
        "id": scout.id,
        "kind": scout.kind,
        "title": scout.title,
        "path": display_path(scout.path),
        "private": scout.private,
        "needs_id": scout.needs_id,
    }


def _shared_rows(project: Project, staged: ArchiveResult) -> list[dict[str, Any]]:
    top = work_tree_top(project.root) or project.root
    return [
        {"id": s.id, "kind": s.kind, "path": display_path(top / s.name), "withheld": s.withheld}
        for s in staged.scouts
    ]


def _outcome(staged: ArchiveResult, asked_for: Sequence[str], dry_run: bool) -> Iterator[str]:
    added = {scout.id for scout in staged.scouts}
    for scout_id in dict.fromkeys(asked_for):
        if scout_id not in added:
            yield f"{scout_id} is shared already."
    if not added:
        yield "Nothing was staged."
        return
    yield f"{'Would stage' if dry_run else 'Staged'} {count(len(added), 'scout')}:"
    for scout in staged.scouts:
        yield added_line(scout, scout.name)
    if not dry_run:
        yield "`git diff --cached` shows what the team will get; commit to finish."
