"""Archive during `git commit`. It goes by state, so it also catches up on what hooks missed."""

from collections.abc import Sequence

from scout_lifecycle.cli.output.result import Result, combined
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.features.unsettled import unsettled
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY


def archive_into_commit(survey: Survey, staged: Sequence[str]) -> Result:
    names = survey.index.own(staged)
    folders = {name.rpartition("/")[0] for name in names}
    with_staged_scouts = {slug for f in folders if (slug := survey.project.archive_slug(f))}
    closed = survey.staged_registry.closed
    # Where this commit closes or changes a feature, its bullets must be whole as well.
    slugs = unsettled(survey, closed)
    slugs |= closed & {*with_staged_scouts, *map(survey.project.dossier_slug, names)}
    slugs |= survey.newly_closed() if REGISTRY in names else set()
    if not slugs and not with_staged_scouts:
        return Result()

    from scout_lifecycle.features.closing import stage_archival
    from scout_lifecycle.features.uncommitted import withhold_from_foreign_copies

    try:
        withheld = withhold_from_foreign_copies(survey) if with_staged_scouts else Result()
        done = stage_archival(survey, slugs, closed)
    except Refusal as refusal:
        if refusal.code != "unstaged_edits":
            raise
        # Outside the hook nothing is hidden, and the bullets can be staged on their own.
        remedy = f"stage or stash the dossier, or run {scout_command('archive')} and commit again"
        raise Refusal(refusal.code, f"{refusal.message}; {remedy}") from None
    data, lines = done.archival.data(), done.archival.lines()
    removed = {name.rpartition("/")[2].removesuffix(".json") for name in names}
    for scout_id in sorted(removed.intersection(data["archived"])):
        lines.append(f"To take it out for good, run {scout_command('retract', scout_id)}")
    return combined([withheld, Result(data, lines, done.problems)])
