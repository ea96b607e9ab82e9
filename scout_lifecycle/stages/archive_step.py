"""Archive during `git commit`. It goes by state, so it also catches up on what hooks missed."""

from collections.abc import Sequence

from scout_lifecycle.features.registry import Registry
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.features.unsettled import unsettled
from scout_lifecycle.output.result import Result
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.wording import scout_command


def archive_into_commit(survey: Survey, staged: Sequence[str]) -> Result:
    closed = survey.staged_registry.closed
    if not closed:
        return Result()
    slugs = unsettled(survey, closed)
    slugs |= closed & _touched(survey, survey.index.own(staged))
    if not slugs:
        return Result()

    from scout_lifecycle.features.closing import stage_archival

    try:
        done = stage_archival(survey, slugs, closed)
    except Refusal as refusal:
        if refusal.code != "unstaged_edits":
            raise
        # Outside the hook nothing is hidden, and the bullets can be staged on their own.
        remedy = f"stage or stash the dossier, or run {scout_command('archive')} and commit again"
        raise Refusal(refusal.code, f"{refusal.message}; {remedy}") from None
    return Result(done.archival.data(), done.archival.lines(), done.problems)


def _touched(survey: Survey, staged: list[str]) -> set[str | None]:
    """The features that this commit closes or changes, whose bullets must then be whole."""
    project = survey.project
    slugs = {project.archive_slug(folder) for folder in {n.rpartition("/")[0] for n in staged}}
    slugs.update(map(project.dossier_slug, staged))
    if REGISTRY in staged:
        try:
            before = Registry(survey.index.at("HEAD").read([REGISTRY]).get(REGISTRY))
        except Refusal:  # this commit may be the one that makes it readable
            before = Registry(None)
        slugs |= survey.staged_registry.closed - before.closed
    return slugs
