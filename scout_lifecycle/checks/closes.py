"""Find the closes that a commit message records and the registry does not."""

from collections.abc import Sequence

from scout_lifecycle.features import message
from scout_lifecycle.features.message import Close
from scout_lifecycle.features.registry import Registry, Verdict
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers.wording import did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import Commit

# How far back a hook looks. `scout doctor` and `scout ci` read the whole history.
RECENT_COMMITS = 200


def recent_commits(git: Git) -> list[Commit]:
    return history.commits(git, f"--max-count={RECENT_COMMITS}")


def closing_commits(git: Git) -> list[Commit]:
    return history.commits(git, "--date-order", "-i", "-E", f"--grep={message.GREP}")


def unrecorded_closes(surveys: Sequence[Survey], commits: Sequence[Commit]) -> list[Problem]:
    """The commits come newest first, and a feature's latest close is the one that counts."""
    latest: dict[str, tuple[str, Close]] = {}
    for commit in commits:
        for close in message.closes_in(commit.message):
            latest.setdefault(close.slug, (commit.oid, close))
    problems = []
    for commit_id, close in latest.values():
        owners = [survey for survey in surveys if close.slug in survey.registry.slugs]
        if close.verdict is None:
            if not any(close.slug in survey.registry.closed for survey in owners):
                problems.append(not_understood(surveys, close, commit_id))
        elif not any(_reached(s, close.slug, close.verdict, commit_id) for s in owners or surveys):
            problems += [unfinished(survey, close, commit_id) for survey in owners]
            problems += [] if owners else [not_understood(surveys, close, commit_id)]
    return problems


def close_command(survey: Survey, close: Close) -> str:
    verdict = ("--verdict", "FAIL") if close.verdict == "FAIL" else ()
    folder = (display_path(survey.root),) if survey.index.prefix else ()
    return scout_command("close", *folder, close.slug, *verdict)


def unfinished(survey: Survey, close: Close, commit_id: str) -> Problem:
    what = f'commit {commit_id[:7]} says "{close.line}", and the registry does not show it'
    remedy = f"run {close_command(survey, close)}, then commit"
    line = next(row.line + 1 for row in survey.registry.rows if row.slug == close.slug)
    return Problem("close_unrecorded", str(survey.root / REGISTRY), what, remedy, line=line)


def not_understood(surveys: Sequence[Survey], close: Close, commit_id: str) -> Problem:
    """Only a warning: a pushed message cannot be corrected."""
    if close.verdict is None:
        code, fault = "close_unreadable", "which is not a slug followed by PASS or FAIL"
    else:
        hint = did_you_mean(close.slug, (s for survey in surveys for s in survey.registry.slugs))
        code, fault = "feature_not_found", f"and the registry has no such feature{hint}"
    what = f'commit {commit_id[:7]} says "{close.line}", {fault}'
    remedy = f"if a feature was meant, close it with {scout_command('close', 'SLUG')}"
    return Problem(code, str(surveys[0].root / REGISTRY), what, remedy, "warning")


def _reached(survey: Survey, slug: str, verdict: Verdict, commit_id: str) -> bool:
    """Whether the registry has shown the verdict since. The feature may have moved on."""
    if survey.registry.records(slug, verdict):
        return True
    name = survey.index.prefix + REGISTRY
    commits = [commit_id, *history.changed_since(survey.git, commit_id, name)]
    then, *later = (
        Registry(content if content and slug.encode() in content.lower() else None)
        for content in survey.git.blobs([f"{commit}:{name}" for commit in commits])
    )
    passed_since = slug in survey.registry.closed and slug not in then.closed
    return passed_since or any(registry.records(slug, verdict) for registry in (then, *later))
