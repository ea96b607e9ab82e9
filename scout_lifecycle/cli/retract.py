"""`scout retract`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.features.retract import has_archived, retract
from scout_lifecycle.features.survey import checked_surveys, one_of


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="an archived scout, by its whole id")
    parser.add_argument("--reason", metavar="TEXT", default="", help="kept in the record")
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    survey = one_of(checked_surveys(), lambda survey: has_archived(survey, args.id))
    changed = retract(survey, args.id, args.reason, dry_run=args.dry_run)
    if not changed:
        lines = [f"{args.id} is already retracted."]
    elif args.dry_run:
        lines = [f"Would change {name}" for name in changed]
    else:
        lines = [
            f"Retracted {args.id}. It is staged; commit to finish. Git's history still has it."
        ]
    return Result({"id": args.id, "staged": changed}, lines)
