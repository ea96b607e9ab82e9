"""`scout discard`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.upkeep import discard


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a runtime scout or a draft, by its whole id")
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    discard(open_project(), args.id, dry_run=args.dry_run)
    return Result(
        {"id": args.id}, [f"{'Would discard' if args.dry_run else 'Discarded'} {args.id}"]
    )
