"""`scout close`"""

from argparse import Namespace

from scout_lifecycle.checks.validate import remedies
from scout_lifecycle.cli.archive import as_data, as_lines
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.features.closing import Closed, close
from scout_lifecycle.problems import Refusal, has_errors
from scout_lifecycle.project import open_project
from scout_lifecycle.store.registry import STATUS_AFTER

# AIOSON's flags for steps that only its own close has, each with the name of its value.
_AIOSON_STEPS = {
    "--notes": ("TEXT", "recording a QA sign-off"),
    "--residual": ("TEXT", "recording a QA sign-off"),
    "--force": (None, "checking the feature's gates"),
    "--no-archive": (None, "moving the feature's folder"),
    "--no-distill": (None, "distilling learnings"),
    "--no-trim": (None, "trimming the state log"),
}


def configure(parser: Parser) -> None:
    parser.add_argument("words", nargs="*", metavar="[PROJECT] SLUG", help="the feature to close")
    parser.add_argument("--feature", "--slug", metavar="SLUG", help="the slug, as AIOSON takes it")
    parser.add_argument(
        "--verdict",
        type=str.upper,
        choices=("PASS", "FAIL"),
        default="PASS",
        help="PASS, the default, writes done and archives; FAIL writes qa_failed",
    )
    parser.add_dry_run("--preflight", "--explain")
    for flag, (value, step) in _AIOSON_STEPS.items():
        meaning = f"accepted for AIOSON, where it concerns {step}"
        if value:
            parser.add_argument(flag, dest=flag, metavar=value, help=meaning)
        else:
            parser.add_argument(flag, dest=flag, action="store_const", const=True, help=meaning)


def run(args: Namespace) -> Result:
    words = [*args.words, *([args.feature] if args.feature else [])]
    if len(words) not in (1, 2):
        raise Refusal("input_invalid", "name one feature, as in `scout close checkout`")
    project, slug = [".", *words][-2:]
    closed = close(open_project(project), slug, args.verdict, dry_run=args.dry_run)
    archived = closed.archived
    ignored = [flag for flag in _AIOSON_STEPS if vars(args)[flag] is not None]
    data = {
        "feature": slug,
        "verdict": args.verdict,
        **as_data(archived),
        "staged": archived.staged,
        "scoutArchive": {"archived": [scout.id for scout in archived.scouts]},
        "ignored_flags": ignored,
    }
    lines = [
        *(
            f"{f} has no effect: it concerns {_AIOSON_STEPS[f][1]}, which only AIOSON does."
            for f in ignored
        ),
        *as_lines(archived, dry_run=args.dry_run),
        _outcome(closed, args.dry_run),
        *remedies(archived.problems),
    ]
    return Result(data, lines, archived.problems)


def _outcome(closed: Closed, dry_run: bool) -> str:
    slug, status, archived = closed.feature, STATUS_AFTER[closed.verdict], closed.archived
    if not archived.staged:
        outcome = f"{slug} is already {status}; nothing changed."
    elif not closed.is_new:
        outcome = f"{slug} is already {status}."
    elif dry_run:
        outcome = f"Would mark {slug} as {status}."
    else:
        outcome = f"Marked {slug} as {status}. It is staged; commit to finish."
    if has_errors(archived.problems):
        return f"{outcome} Invalid scouts are left out until they are put right."
    if closed.is_new and closed.verdict == "PASS" and not archived.scouts:
        return f"{outcome} There were no scouts to archive."
    return outcome
