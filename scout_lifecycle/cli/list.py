"""`scout list`"""

from argparse import Namespace

from scout_lifecycle import schemas
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.views import listing
from scout_lifecycle.project import open_project
from scout_lifecycle.reading.search import list_scouts


def configure(parser: Parser) -> None:
    statuses = schemas.load(schemas.REPORT)["properties"]["status"]["enum"]
    parser.add_argument("--feature", metavar="SLUG", help="only this feature's scouts")
    parser.add_argument("--status", choices=statuses, help="only scouts with this status")
    parser.add_argument(
        "--file", metavar="PATH", help="only scouts that looked at this file, or into this folder"
    )


def run(args: Namespace) -> Result:
    scouts, problems = list_scouts(
        open_project(), feature=args.feature, status=args.status, file=args.file
    )
    is_filtered = args.feature or args.status or args.file
    nothing = "No scout passes those filters." if is_filtered else "There are no scouts yet."
    return listing.result({"scouts": scouts}, problems, footer="" if scouts else nothing)
