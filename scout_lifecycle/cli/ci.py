"""`scout ci`"""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from scout_lifecycle.checks.ci import Audit, audit
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.ci_review import review
from scout_lifecycle.cli.output import Result
from scout_lifecycle.helpers.wording import count


def ci_arguments(parser: Parser) -> None:
    parser.add_option(
        "--base", "REV", "also check the change since this commit (default: the CI service's base)"
    )
    parser.add_format("markdown")


def ci_command(args: Namespace) -> Result:
    audited = audit(base=args.base)
    added = [*audited.added_surveys, *(report for report, _ in audited.added)]
    data = {
        "checked": audited.checked,
        "base": audited.base.commit,
        "base_reason": audited.base.reason or None,
        "added": [scout.id for scout in added],
        "stale": [scout.id for scout in audited.stale],
    }
    return Result(data, list(_lines(audited)), audited.problems, review=partial(review, audited))


def _lines(audited: Audit) -> Iterator[str]:
    base, since = audited.base, ""
    if base.commit:
        since = f" against {base.commit[:7]} ({base.reason})"
    elif base.reason:
        yield f"There is no base, since {base.reason}. The checks of a change did not run."
    if audited.is_shallow:
        yield "This clone is shallow, so closes in the messages of older commits were not checked."
    errors = sum(problem.level == "error" for problem in audited.problems)
    yield f"Checked {count(audited.checked, 'shared scout')}{since}: {count(errors, 'error')}."
