"""`scout hook`"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scout_lifecycle.cli.output import Result, combined
from scout_lifecycle.git_hooks import STEPS, start_git
from scout_lifecycle.helpers.wording import count, scout_command, some_of
from scout_lifecycle.problems import Problem

if TYPE_CHECKING:
    from argparse import Namespace

    from scout_lifecycle.cli.arguments import Parser


def hook_arguments(parser: "Parser") -> None:
    parser.add_argument(
        "stage",
        choices=("pre-commit", *STEPS, "post-commit", "agent"),
        help="a git stage, one step of pre-commit, or an agent's hook with its event on stdin",
    )


def hook_command(args: "Namespace") -> Result:
    if args.stage == "agent":
        from scout_lifecycle.agent_hooks.entry import main

        main()
    return run_stage(args.stage)


def run_stage(stage: str) -> Result:
    if stage == "post-commit":
        return _after_commit()
    git = start_git()  # Git works while the import below loads.

    from scout_lifecycle.git_hooks.pre_commit import BeforeCommit

    hook = BeforeCommit(git, STEPS if stage == "pre-commit" else [stage])
    problems = hook.run()
    errors = [problem for problem in problems if problem.level == "error"]
    others = [problem for problem in problems if problem.level != "error"]
    results = []
    if errors:
        from scout_lifecycle.checks.validate import remedies

        results.append(Result(lines=remedies(errors)))
    for archived in hook.archived:
        from scout_lifecycle.cli.archived import archived_result

        results.append(archived_result(archived))
    if hook.unshared:
        results.append(Result({"unshared": hook.unshared}, [_reminder(hook.unshared)]))
    return combined(results)._replace(problems=[*errors, *_one_of_each_kind(others)])


def _reminder(ids: Sequence[str]) -> str:
    """Agents read a commit's output too, so this gives no order, and quotes no model's text."""
    return (
        f"Only this machine has {count(len(ids), 'scout')} about the files in this commit "
        f"({some_of(ids)}). Sharing is a person's choice, through {scout_command('share')}."
    )


def _after_commit() -> Result:
    from scout_lifecycle.cli.archived import archived_result
    from scout_lifecycle.git_hooks.post_commit import after_commit

    closes, problems = after_commit()
    results = [Result(problems=problems)]
    for feature, verdict, archived, _, commit in closes:
        if commit:
            lines = [f"Recorded {verdict} for {feature} in a follow-up commit, {commit[:7]}."]
            if verdict == "PASS" and not archived.scouts:
                lines.append("It had no scouts to archive.")
            results.append(Result(lines=lines))
        results.append(archived_result(archived))
    return combined(results)


def _one_of_each_kind(advisories: Sequence[Problem]) -> Iterator[Problem]:
    """Keep a commit's output short: show the first advisory of each kind, with a count."""
    by_kind = defaultdict(list)
    for problem in advisories:
        # Warnings of withheld text are never merged, since no other command repeats them.
        by_kind[problem if problem.code == "text_withheld" else problem.code].append(problem)
    for first, *rest in by_kind.values():
        if not rest:
            yield first
            continue
        paths = (Path(problem.path) for problem in (first, *rest))
        ids = list(dict.fromkeys(path.stem for path in paths if path.suffix == ".json"))
        if len(ids) > 1:
            which = f"{count(len(ids), 'scout')}: {some_of(ids)}"
        else:
            which = f"{len(rest) + 1} of this kind, which {scout_command('doctor')} lists"
        yield first._replace(what=f"{first.what} ({which})")
