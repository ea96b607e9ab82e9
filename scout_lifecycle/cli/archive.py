"""`scout archive`"""

from argparse import Namespace

from scout_lifecycle.checks.validate import remedies
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.cli.views.archived import as_data, as_lines
from scout_lifecycle.features.closing import archive
from scout_lifecycle.project import open_project


def configure(parser: Parser) -> None:
    parser.add_argument(
        "slug",
        nargs="?",
        metavar="SLUG",
        help="any feature (default: every closed one, and this branch's)",
    )
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    archived = archive(open_project(), args.slug, dry_run=args.dry_run)
    lines = [*as_lines(archived, dry_run=args.dry_run), *remedies(archived.problems)]
    data = {**as_data(archived), "staged": archived.staged}
    return Result(data, lines or ["Nothing to archive."], archived.problems)
