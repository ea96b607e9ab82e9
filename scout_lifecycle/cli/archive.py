"""`scout archive`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from scout_lifecycle.checks.validate import remedies
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.closing import Archived, archive
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.project import open_project


def configure(parser: Parser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="SLUG|ID",
        help="any feature, or one scout (default: every closed feature, and this branch's)",
    )
    parser.add_argument(
        "--keep-private", action="store_true", help="leave out the scouts that name a private file"
    )
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    project = open_project()
    archived = archive(project, args.name, keep_private=args.keep_private, dry_run=args.dry_run)
    lines = [*as_lines(archived, dry_run=args.dry_run), *remedies(archived.problems)]
    data = {**as_data(archived), "staged": archived.staged}
    return Result(data, lines or ["Nothing to archive."], archived.problems)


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
            private = " (private until now: read it before you commit)" if scout.was_private else ""
            yield f"  {scout.id}{withheld}{retires}{private}"
    for dossier, number in Counter(name for name, _ in archived.restored_bullets).items():
        yield f"{add} {count(number, 'missing bullet')} to {dossier}"
