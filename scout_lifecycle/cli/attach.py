"""`scout attach`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.features.survey import checked_surveys, one_of
from scout_lifecycle.scouting import upkeep


def configure(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a runtime scout")
    parser.add_argument("slug", metavar="SLUG", help="a feature in the registry")


def run(args: Namespace) -> Result:
    survey = one_of(checked_surveys(), lambda survey: args.id in upkeep.known_ids(survey.project))
    survey.registry.require(args.slug)
    upkeep.attach(survey.project, args.id, args.slug)
    when = "the next commit" if args.slug in survey.registry.closed else "its close"
    line = f"Attached {args.id} to {args.slug}; {when} archives it."
    return Result({"id": args.id, "feature_slug": args.slug}, [line])
