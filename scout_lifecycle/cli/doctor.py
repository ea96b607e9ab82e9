"""`scout doctor`"""

from argparse import Namespace
from functools import partial

from scout_lifecycle.checks import advisories, doctor
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result, combined
from scout_lifecycle.features.survey import Survey, checked_surveys
from scout_lifecycle.helpers.wording import count


def configure(parser: Parser) -> None:
    parser.add_project()
    parser.add_argument(
        "--fix", action="store_true", help="prune old scouts that have no feature, and old spikes"
    )
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    fixed = Result({"pruned": []})
    if args.fix:
        fixed = combined([_prune(survey, args.dry_run) for survey in checked_surveys(args.project)])
    found = doctor.thorough(checked_surveys(args.project))
    verdict = f"{count(len(found), 'point')} to look at." if found else "All is well."
    return Result(fixed.data, [*fixed.lines, verdict], found)


def _prune(survey: Survey, dry_run: bool) -> Result:
    from scout_lifecycle.scouting import upkeep
    from scout_lifecycle.spikes.upkeep import prune as prune_spikes

    is_due = partial(advisories.is_old_orphan, survey.project)
    due = [scout for scout in survey.runtime if is_due(scout)]
    ids = [scout.value["id"] for scout in due]
    if not dry_run:
        ids = upkeep.prune(survey.project, [scout.path for scout in due], is_due)
    lines = [f"{'Would prune' if dry_run else 'Pruned'} {scout_id}" for scout_id in ids]
    return Result({"pruned": ids}, [*lines, *prune_spikes(survey.project, dry_run=dry_run)])
