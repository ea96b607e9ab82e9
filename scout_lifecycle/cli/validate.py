"""`scout validate`"""

import os
from argparse import Namespace
from pathlib import Path

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import open_project, project_root, require_good_settings


def configure(parser: Parser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="reports, settings files or folders (default: all); with --input, the project",
    )
    parser.add_argument("--input", metavar="FILE", help="check a draft; a failure uses up a retry")
    parser.add_argument(
        "--staged", action="store_true", help="check what the hook checks, as it is staged"
    )
    parser.add_argument("--fix", action="store_true", help="repair stored reports, as drafts are")
    parser.add_format()


def run(args: Namespace) -> Result:
    if args.input is not None:
        return _validate_draft(args)
    checked, problems = _check(args)
    require_good_settings(problems)
    fixed = _fix(problems) if args.fix else {}
    if fixed:
        checked, problems = _check(args)
    lines = [f"Repaired {path}: {repair}" for path, repairs in fixed.items() for repair in repairs]
    invalid = {problem.path for problem in problems if problem.level == "error"}
    if invalid:
        from scout_lifecycle.checks.fixes import remedies

        lines += remedies(problems)
    lines.append(f"Checked {count(checked, 'report')}: {len(invalid) or 'none'} invalid.")
    data = {"checked": checked, "invalid": len(invalid), "fixed": list(fixed)}
    return Result(data, lines, problems)


def _check(args: Namespace) -> tuple[int, list[Problem]]:
    if not args.staged:
        from scout_lifecycle.checks.stored import check_paths

        return check_paths(args.paths or [str(project_root())])

    from scout_lifecycle.checks.staged import check_commit
    from scout_lifecycle.features.survey import surveys
    from scout_lifecycle.vcs.snapshot import staged_names

    projects = surveys(as_staged=True)
    staged = staged_names(projects[0].git, *map(os.path.abspath, args.paths))
    results = [check_commit(survey, staged) for survey in projects]
    return sum(checked for checked, _ in results), [p for _, found in results for p in found]


def _fix(problems: list[Problem]) -> dict[str, list[str]]:
    from scout_lifecycle.checks.fixes import repairable

    fixed = {}
    for path, draft in repairable(problems).items():
        files.write(Path(path).resolve(), files.json_bytes(draft.value))
        fixed[display_path(path)] = [str(repair) for repair in draft.repairs]
    return fixed


def _validate_draft(args: Namespace) -> Result:
    from scout_lifecycle.cli.draft import describe, read_input
    from scout_lifecycle.evidence import at_source
    from scout_lifecycle.scouting.validate import validate

    if args.staged or args.fix or len(args.paths) > 1:
        message = "--input takes one draft and the project's folder; drop the other arguments"
        raise Refusal("input_invalid", message)
    args.format = args.format or "text"  # an agent that works in CI still wants plain words
    project = open_project(*args.paths)
    submission = read_input(project, args.input)
    validate(submission)
    result = describe(submission, at_source.check_draft(project, submission.report))
    return result._replace(lines=[*result.lines, f"{submission.id} is valid."])
