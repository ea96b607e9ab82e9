"""`scout close`"""

from argparse import Namespace

from scout_lifecycle.checks.fixes import remedies
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.features import closing
from scout_lifecycle.features.registry import STATUS_AFTER
from scout_lifecycle.features.survey import checked_surveys, one_of
from scout_lifecycle.problems import Refusal, has_errors
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.reports.drafts import draft_notices
from scout_lifecycle.reports.store import slug_in


def configure(parser: Parser) -> None:
    parser.add_argument("words", nargs="*", metavar="[PROJECT] SLUG", help="the feature to close")
    parser.add_argument("--feature", metavar="SLUG", help="the slug, as AIOSON takes it")
    parser.add_argument(
        "--verdict",
        type=str.upper,
        choices=("PASS", "FAIL"),
        default="PASS",
        help="PASS, the default, writes done and archives; FAIL writes qa_failed",
    )
    parser.add_dry_run()


def run(args: Namespace) -> Result:
    words = [*args.words, *([args.feature] if args.feature else [])]
    if len(words) not in (1, 2):
        raise Refusal("input_invalid", "name one feature, as in `scout close checkout`")
    *project, slug = words
    survey = one_of(checked_surveys(*project), lambda survey: slug in survey.registry.slugs)
    done = closing.close(survey, slug, args.verdict, dry_run=args.dry_run)
    status = STATUS_AFTER[args.verdict]
    if not done.changed:
        outcome = f"{slug} is already {status}; nothing changed."
    elif survey.index.prefix + REGISTRY not in done.changed:
        outcome = f"{slug} is already {status}."
    elif args.dry_run:
        outcome = f"Would mark {slug} as {status}."
    else:
        outcome = f"Marked {slug} as {status}. It is staged; commit to finish."
    if has_errors(done.problems):
        outcome += " Invalid scouts are left out until they are put right."
    data = {
        "feature": slug,
        "verdict": args.verdict,
        **done.archival.data(),
        "staged": done.changed,
    }
    drafts = draft_notices(d.path for d in survey.drafts if slug_in(d.id) == slug)
    lines = [*done.archival.lines(dry_run=args.dry_run), outcome, *remedies(done.problems)]
    return Result(data, lines, [*done.problems, *drafts])
