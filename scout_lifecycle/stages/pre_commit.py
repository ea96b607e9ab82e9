"""Before a commit: validate, archive, advise."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from scout_lifecycle.checks import closes, doctor
from scout_lifecycle.checks.staged import check_commit
from scout_lifecycle.features.survey import Survey, surveys
from scout_lifecycle.output.result import Result, combined
from scout_lifecycle.parallel import in_background
from scout_lifecycle.problems import Problem, Refusal, as_warnings, has_errors
from scout_lifecycle.project import require_good_settings
from scout_lifecycle.stages.archive_step import archive_into_commit
from scout_lifecycle.vcs.checkouts import is_committing
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import Commit
from scout_lifecycle.vcs.snapshot import staged_names
from scout_lifecycle.wording import scout_command

MOST_OF_A_KIND = 10  # advisories of one kind in a commit's output


def run(steps: Collection[str]) -> Result:
    git = Git.around(Path.cwd())
    # Git answers these while Python is still loading the schema engine.
    ask_staged = in_background(partial(staged_names, git))
    ask_commits = in_background(partial(closes.recent_commits, git)) if "doctor" in steps else list
    projects = surveys(as_staged=True)
    staged = ask_staged()
    results = [_validate(projects, staged)] if "validate" in steps else []
    valid = all(result.ok for result in results)
    archives = "archive" in steps and valid and is_committing(git)
    if archives:
        require_good_settings([p for survey in projects for p in survey.settings_problems])
        results += [archive_into_commit(survey, staged) for survey in projects]
    if "doctor" in steps:
        results.append(
            _advise(projects, ask_commits(), pending=valid and not archives, settings=valid)
        )
    elif "archive" in steps and not archives:
        results.append(Result(problems=[p for s in projects for p in doctor.pending_archival(s)]))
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


def _advise(
    projects: Sequence[Survey], commits: Sequence[Commit], *, pending: bool, settings: bool
) -> Result:
    """Never blocks, whatever it meets."""
    if faults := [problem for survey in projects for problem in survey.settings_problems]:
        return Result(problems=as_warnings(faults) if settings else [])
    try:
        found = doctor.everyday(projects, commits)
        found += [p for survey in projects if pending for p in doctor.pending_archival(survey)]
    except (Refusal, OSError) as fault:
        return Result(lines=[f"scout doctor could not finish: {fault}"])
    shown = list(_first_of_each_kind(found))
    more = len(found) - len(shown)
    return Result(
        lines=[f"{scout_command('doctor')} lists {more} more."] if more else [], problems=shown
    )


def _first_of_each_kind(problems: Sequence[Problem]) -> Iterator[Problem]:
    seen: Counter[str] = Counter()
    for problem in problems:
        seen[problem.code] += 1
        if seen[problem.code] <= MOST_OF_A_KIND:
            yield problem
