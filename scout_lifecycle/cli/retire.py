"""`scout retire`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.cli.retract import describe
from scout_lifecycle.features.removal import retire
from scout_lifecycle.project import open_project


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a scout, by its whole id")
    parser.add_argument("--by", metavar="ID", help="the scout that replaces it")
    parser.add_argument("--reason", metavar="TEXT", default="", help="kept in the record")
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    retired = retire(open_project(), args.id, by=args.by, reason=args.reason, dry_run=args.dry_run)
    return describe(retired, "retired", "`scout show` still has it.", dry_run=args.dry_run)
