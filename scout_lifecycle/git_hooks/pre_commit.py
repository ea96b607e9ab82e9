"""Before a commit: validate, archive, advise."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from scout_lifecycle.checks import closes, doctor
from scout_lifecycle.checks.staged import check_commit
from scout_lifecycle.cli.output.result import Result, combined
from scout_lifecycle.features.survey import Survey, settings_problems, surveys
from scout_lifecycle.git_hooks.archive_step import archive_into_commit
from scout_lifecycle.helpers.parallel import in_background
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings, has_errors
from scout_lifecycle.project import require_good_settings
from scout_lifecycle.vcs.checkouts import is_committing
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import Commit
from scout_lifecycle.vcs.snapshot import staged_names

MOST_OF_A_KIND = 10  # advisories of one kind in a commit's output


def run(steps: Collection[str]) -> Result:
    git = Git.around(Path.cwd())
    # Git answers these while Python is still loading the schema engine.
    staged = in_background(partial(staged_names, git))
    commits = in_background(partial(closes.recent_commits, git))
    projects = surveys(as_staged=True)

    results = []
    if "validate" in steps:
        results.append(_validate(projects, staged()))
    blocked = not all(result.ok for result in results)
    if "archive" in steps and not blocked:
        results.append(_archive(projects, staged()))
    if "doctor" in steps and not (blocked and settings_problems(projects)):
        # The archive step has dealt with what is pending, or will once the commit is valid.
        results.append(_advise(projects, commits(), with_pending="archive" not in steps))
    return combined(results)


def _validate(projects: Sequence[Survey], staged: Sequence[str]) -> Result:
    problems = [problem for survey in projects for problem in check_commit(survey, staged)[1]]
    if "GIT_INDEX_FILE" not in projects[0].git.env:
        # Not a commit but a run by hand or in CI, as `--all-files` is. Nothing need be staged.
        from scout_lifecycle.checks.stored import check_paths

        problems += check_paths([str(projects[0].root)])[1]
        problems = list(dict.fromkeys(problems))
    if not has_errors(problems):
        return Result(problems=problems)

    from scout_lifecycle.checks.fixes import remedies

    return Result(lines=remedies(problems), problems=problems)


def _archive(projects: Sequence[Survey], staged: Sequence[str]) -> Result:
    require_good_settings(settings_problems(projects))
    if not is_committing(projects[0].git):
        return Result(problems=doctor.pending_archival(projects))
    return combined([archive_into_commit(survey, staged) for survey in projects])


def _advise(projects: Sequence[Survey], commits: Sequence[Commit], *, with_pending: bool) -> Result:
    """Never blocks, whatever it meets."""
    if faults := settings_problems(projects):
        return Result(problems=as_warnings(faults))
    try:
        found = doctor.everyday(projects, commits)
        found += doctor.pending_archival(projects) if with_pending else []
    except (Refusal, OSError) as fault:
        return Result(lines=[f"scout doctor could not finish: {fault}"])
    first = list(_first_of_each_kind(found))
    more = len(found) - len(first)
    lines = [f"{scout_command('doctor')} lists {more} more."] if more else []
    return Result(lines=lines, problems=first)


def _first_of_each_kind(problems: Sequence[Problem]) -> Iterator[Problem]:
    seen: Counter[str] = Counter()
    for problem in problems:
        seen[problem.code] += 1
        if seen[problem.code] <= MOST_OF_A_KIND:
            yield problem
