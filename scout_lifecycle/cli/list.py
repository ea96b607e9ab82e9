"""`scout list`"""

import os
from argparse import Namespace

from scout_lifecycle import schemas
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.projects import others_below
from scout_lifecycle.cli.views import listing
from scout_lifecycle.helpers.files import is_inside
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.search import cache, queries


def configure(parser: Parser) -> None:
    statuses = schemas.load(schemas.REPORT)["properties"]["status"]["enum"]
    parser.add_argument("--feature", metavar="SLUG", help="only this feature's scouts")
    parser.add_argument("--status", choices=statuses, help="only scouts with this status")
    parser.add_argument(
        "--file", metavar="PATH", help="only scouts that looked at this file, or into this folder"
    )


def run(args: Namespace) -> Result:
    project = open_project()
    names = _spellings(project, args.file) if args.file else []
    entries, invalid = cache.ask(
        project,
        lambda db: (queries.filtered(db, args.feature, args.status, names), queries.invalid(db)),
    )
    narrowed = args.feature or args.status or args.file
    nothing = "No scout passes those filters." if narrowed else "There are no scouts yet."
    return listing.result(entries, invalid, footer="" if entries else nothing + others_below())


def _spellings(project: Project, given: str) -> list[str]:
    """The path as typed in this folder, and as reports spell it: from the project's root."""
    paths = [os.path.realpath(os.path.join(start, given)) for start in (".", project.root)]
    inside = [os.path.relpath(p, project.root) for p in paths if is_inside(p, project.root)]
    if not inside:
        message = f"{given} is outside the project; name a file or folder in it"
        raise Refusal("path_outside_root", message)
    return [name.replace(os.sep, "/") for name in inside]
