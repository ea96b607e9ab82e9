"""`scout archive`"""

from argparse import Namespace

from scout_lifecycle.checks.fixes import remedies
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result, combined
from scout_lifecycle.features.closing import stage_archival
from scout_lifecycle.features.survey import Survey, checked_surveys, one_of


def configure(parser: Parser) -> None:
    parser.add_argument(
        "slug", nargs="?", metavar="SLUG", help="a feature, open or closed (default: all closed)"
    )
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    projects = checked_surveys()
    if args.slug is not None:
        projects = [one_of(projects, lambda survey: args.slug in survey.registry.slugs)]
        projects[0].registry.require(args.slug)
    result = combined([_archive(survey, args.slug, args.dry_run) for survey in projects])
    return result._replace(lines=result.lines or ["Nothing to archive."])


def _archive(survey: Survey, slug: str | None, dry_run: bool) -> Result:
    closed = survey.registry.closed | survey.staged_registry.closed
    done = stage_archival(survey, [slug] if slug else closed, closed, dry_run=dry_run)
    data = {**done.archival.data(), "staged": done.changed}
    return Result(
        data, [*done.archival.lines(dry_run=dry_run), *remedies(done.problems)], done.problems
    )
