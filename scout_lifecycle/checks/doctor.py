"""Every advisory, in two depths: what a commit can afford, and all."""

from collections.abc import Iterator, Sequence

from scout_lifecycle.checks import advisories
from scout_lifecycle.checks.closes import closing_commits, unrecorded_closes
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.features.unsettled import unsettled
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.reports.drafts import draft_notices
from scout_lifecycle.setup.status import ignored_registry, missing_hooks
from scout_lifecycle.vcs.history import Commit


def everyday(surveys: Sequence[Survey], commits: Sequence[Commit]) -> list[Problem]:
    found = []
    for survey in surveys:
        found += [*advisories.old_orphans(survey), *advisories.unknown_features(survey)]
        found += advisories.unknown_statuses(survey)
    if surveys[0].has_git:
        found += unrecorded_closes(surveys, commits)
        found += missing_hooks(surveys[0].git)
    return as_warnings(found)


def pending_archival(surveys: Sequence[Survey]) -> list[Problem]:
    found = []
    for survey in surveys:
        closed = survey.registry.closed
        if survey.has_git and (slugs := unsettled(survey, closed)):
            from scout_lifecycle.features import gather

            for plan in gather.plans(survey, survey.index, slugs, closed):
                found += as_warnings(plan.conflicts)
                if plan.new:
                    found.append(
                        advisories.left_to_archive(survey, plan.feature.slug, len(plan.new))
                    )
    return found


def thorough(surveys: Sequence[Survey]) -> list[Problem]:
    from scout_lifecycle.spikes import upkeep

    found = everyday(surveys, closing_commits(surveys[0].git) if surveys[0].has_git else ())
    found += pending_archival(surveys)
    for survey in surveys:
        found += [problem for scout in survey.runtime for problem in scout.problems]
        found += draft_notices(draft.path for draft in survey.drafts)
        found += survey.problems_of(survey.registry.slugs)
        found += [*_set_up(survey), *advisories.runtime_not_ignored(survey)]
        found += upkeep.advisories(survey.project)
    return list(dict.fromkeys(as_warnings(found)))


def _set_up(survey: Survey) -> Iterator[Problem]:
    from scout_lifecycle import telemetry

    if fault := telemetry.fault(survey.project):
        what = f"takes no telemetry ({fault})"
        remedy = "stop the program that holds it, or move the file away to start a new one"
        yield Problem("telemetry_unavailable", str(survey.root / telemetry.DATABASE), what, remedy)
    if survey.has_git:
        yield from ignored_registry(survey.git, survey.root)
