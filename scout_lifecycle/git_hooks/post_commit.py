"""After a commit: act on the closes that its message records."""

from collections.abc import Sequence

from scout_lifecycle.checks.closes import close_command, not_understood, unfinished
from scout_lifecycle.cli.output.result import Result, combined
from scout_lifecycle.features.closing import close_by_commit
from scout_lifecycle.features.message import Close
from scout_lifecycle.features.survey import Survey, surveys
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import REGISTRY, require_good_settings
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.checkouts import is_committing


def run(commit_id: str, closes: Sequence[Close]) -> Result:
    projects = surveys(as_staged=True)
    return combined([_act_on(projects, commit_id, close) for close in closes])


def _act_on(projects: Sequence[Survey], commit_id: str, close: Close) -> Result:
    owners = _owners(projects, commit_id, close.slug)
    if close.verdict is None or not owners:
        return Result(problems=[not_understood(projects, close, commit_id)])
    survey = owners[0]
    if len(owners) > 1 or not is_committing(survey.git):
        waiting = [
            owner for owner in owners if not owner.registry.records(close.slug, close.verdict)
        ]
        return Result(problems=as_warnings(unfinished(s, close, commit_id) for s in waiting))
    try:
        require_good_settings(survey.settings_problems)
        done, commit = close_by_commit(survey, close.slug, close.verdict)
    except (Refusal, OSError) as fault:
        what = f'the commit stands, but "{close.slug}" is not closed yet: {fault}'
        remedy = f"finish with {close_command(survey, close)}, then commit"
        problem = Problem("close_unrecorded", str(survey.root / REGISTRY), what, remedy)
        return Result(problems=[*getattr(fault, "problems", ()), problem])
    made = (
        [f"Recorded {close.verdict} for {close.slug} in a follow-up commit, {commit[:7]}."]
        if commit
        else []
    )
    return Result(done.archival.data(), [*made, *done.archival.lines()], done.problems)


def _owners(projects: Sequence[Survey], commit_id: str, slug: str) -> list[Survey]:
    """The projects that have the feature. Of several, those that the commit changed."""
    owners = [survey for survey in projects if slug in survey.registry.slugs]
    if len(owners) < 2:
        return owners
    innermost_first = sorted(projects, key=lambda survey: -len(survey.index.prefix))
    changed = {
        next((survey for survey in innermost_first if name.startswith(survey.index.prefix)), None)
        for name in history.files_of(projects[0].git, commit_id)
    }
    return [survey for survey in owners if survey in changed] or owners
