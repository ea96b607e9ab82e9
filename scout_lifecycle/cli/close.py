"""`scout close` and `scout archive`"""

from argparse import Namespace
from pathlib import Path

from scout_lifecycle.checks.validate import remedies
from scout_lifecycle.cli.archived import archived_result
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.archiving import ArchiveResult
from scout_lifecycle.features.closing import Closed, archive, close
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Refusal, has_errors
from scout_lifecycle.project import Project, open_project, work_tree_top
from scout_lifecycle.store.registry import STATUS_AFTER, PassOrFail

_AIOSON_SPELLING = "feature:close"
# These flags concern steps that only AIOSON's close has.
_AIOSON_TEXTS = ("--notes", "--residual")
_AIOSON_FLAGS = (*_AIOSON_TEXTS, "--force", "--no-archive", "--no-distill", "--no-trim")


def close_arguments(parser: Parser) -> None:
    parser.add_argument("words", nargs="*", metavar="[PROJECT] SLUG", help="the feature to close")
    parser.add_argument("--feature", "--slug", metavar="SLUG", help="the slug, as AIOSON takes it")
    parser.add_argument(
        "--verdict",
        type=str.upper,
        metavar="{PASS,FAIL}",
        help="PASS, the default, writes done and archives; FAIL writes qa_failed",
    )
    parser.add_dry_run("--preflight", "--explain")
    meaning = "accepted for AIOSON, and has no effect"
    for flag in _AIOSON_FLAGS:
        if flag in _AIOSON_TEXTS:
            parser.add_argument(flag, dest=flag, metavar="TEXT", help=meaning)
        else:
            parser.add_argument(flag, dest=flag, action="store_const", const=True, help=meaning)


def close_command(args: Namespace) -> Result:
    folder, slug = _folder_and_slug(args)
    project = open_project(folder)
    closed = close(project, slug, _verdict(args), dry_run=args.dry_run)
    archived = closed.archived
    result = archived_result(archived, dry_run=args.dry_run)
    ignored = [flag for flag in _AIOSON_FLAGS if vars(args)[flag] is not None]
    data = {
        "feature": slug,
        "verdict": closed.verdict,
        **result.data,
        "scoutArchive": _as_aioson_lists(archived, project),
        "ignored_flags": ignored,
    }
    notes = [f"{flag} has no effect: it concerns a step that only AIOSON has." for flag in ignored]
    lines = [*notes, *result.lines, _outcome(closed, args.dry_run), *remedies(archived.problems)]
    return Result(data, lines, archived.problems)


def _folder_and_slug(args: Namespace) -> tuple[str, str]:
    if args.command == _AIOSON_SPELLING and not args.feature:  # There a bare word is the folder.
        message = "no feature is named; add --feature=SLUG, or run `scout close SLUG`"
        raise Refusal("missing_feature", message)
    words = [*args.words, args.feature] if args.feature else args.words
    if len(words) not in (1, 2):
        raise Refusal("input_invalid", "name one feature, as in `scout close checkout`")
    return words[0] if len(words) == 2 else ".", words[-1]


def _verdict(args: Namespace) -> PassOrFail:
    is_aiosons = args.command == _AIOSON_SPELLING
    has_default = args.dry_run or not is_aiosons
    if args.verdict == "PASS" or (args.verdict is None and has_default):
        return "PASS"
    if args.verdict == "FAIL":
        return "FAIL"
    cause = "no verdict is given" if args.verdict is None else f'"{args.verdict}" is no verdict'
    code = "invalid_verdict" if is_aiosons else "input_invalid"
    raise Refusal(code, f"{cause}; use --verdict=PASS or --verdict=FAIL")


def _as_aioson_lists(archived: ArchiveResult, project: Project) -> dict[str, list[dict[str, str]]]:
    """The scouts that were archived, and each runtime one that was not, with a problem's code."""
    top = work_tree_top(project.root) or project.root
    added = {s.id: relative_name(project.root, str(top / s.name)) for s in archived.scouts}
    skipped: dict[str, str] = {}
    for problem in archived.problems:
        if Path(problem.path).stem not in added:
            skipped.setdefault(Path(problem.path).stem, problem.code)
    return {
        "archived": [{"id": scout_id, "archive_rel": name} for scout_id, name in added.items()],
        "skipped": [{"id": scout_id, "reason": code} for scout_id, code in skipped.items()],
    }


def _outcome(closed: Closed, dry_run: bool) -> str:
    slug, status, archived = closed.feature, STATUS_AFTER[closed.verdict], closed.archived
    if not archived.staged:
        outcome = f"{slug} is already {status}; nothing changed."
    elif not closed.changed_registry:
        outcome = f"{slug} is already {status}."
    elif dry_run:
        outcome = f"Would mark {slug} as {status}."
    else:
        outcome = f"Marked {slug} as {status}. It is staged; commit to finish."
    if has_errors(archived.problems):
        return f"{outcome} Invalid scouts are left out until they are put right."
    if closed.changed_registry and closed.verdict == "PASS" and not archived.scouts:
        return f"{outcome} There were no scouts to archive."
    return outcome


def archive_arguments(parser: Parser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="SLUG|ID",
        help="any feature, or one scout (default: every closed feature, and this branch's)",
    )
    parser.add_flag("--keep-private", "leave out a private scout, even if its id is given")
    parser.add_dry_run()


def archive_command(args: Namespace) -> Result:
    project = open_project()
    archived = archive(project, args.name, keep_private=args.keep_private, dry_run=args.dry_run)
    result = archived_result(archived, dry_run=args.dry_run)
    lines = [*result.lines, *remedies(archived.problems)]
    return result._replace(lines=lines or ["Nothing to archive."])
