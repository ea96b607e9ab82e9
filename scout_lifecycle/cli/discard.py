"""`scout discard`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.features.survey import checked_surveys, one_of
from scout_lifecycle.scouting import upkeep


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a runtime scout or a draft, by its whole id")
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    survey = one_of(checked_surveys(), lambda survey: args.id in upkeep.known_ids(survey.project))
    upkeep.discard(survey.project, args.id, dry_run=args.dry_run)
    return Result(
        {"id": args.id}, [f"{'Would discard' if args.dry_run else 'Discarded'} {args.id}"]
    )
