"""`scout validate`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import count, display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import open_project


def validate_arguments(parser: Parser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="scouts, settings files or folders (default: all); with --input, the project",
    )
    parser.add_option("--input", "FILE", "check a draft (- for stdin); a failure uses up a retry")
    parser.add_flag("--staged", "check what the hook checks, as it is staged")
    parser.add_flag("--fix", "repair stored reports, as drafts are")
    parser.add_format()


def validate_command(args: Namespace) -> Result:
    # The two uses share little code, so each imports its own and starts sooner.
    return _validate_stored(args) if args.input is None else _validate_draft(args)


def _validate_stored(args: Namespace) -> Result:
    from scout_lifecycle.checks.validate import remedies, validate

    checked, problems, fixed = validate(args.paths, staged=args.staged, fix=args.fix)
    invalid = {problem.path for problem in problems if problem.level == "error"}
    lines = []
    for path, repairs in fixed.items():
        lines += [f"Repaired {display_path(path)}: {repair}" for repair in repairs]
    lines += remedies(problems)
    lines.append(f"Checked {count(checked, 'scout')}: {len(invalid) or 'none'} invalid.")
    data = {"checked": checked, "invalid": len(invalid), "fixed": list(map(display_path, fixed))}
    return Result(data, lines, problems)


def _validate_draft(args: Namespace) -> Result:
    from scout_lifecycle.cli.commit import describe
    from scout_lifecycle.scouting.source import draft_source
    from scout_lifecycle.scouting.submit import validate_draft

    if args.staged or args.fix or len(args.paths) > 1:
        message = "--input takes one draft and the project's folder; drop the other arguments"
        raise Refusal("input_invalid", message)
    args.format = args.format or "text"  # An agent needs text, even on GitHub Actions.
    project = open_project(*args.paths)
    draft = validate_draft(project, draft_source(project, args.input))
    result = describe(draft)
    return result._replace(lines=[*result.lines, f"{draft.id} is valid."])
