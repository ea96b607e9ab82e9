"""`scout ci`"""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from scout_lifecycle.checks.ci import Audit, audit
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.ci_formats import place_link
from scout_lifecycle.cli.output import Result
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.store.scouts import Scout


def ci_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--base",
        metavar="REV",
        help="also check the change since this commit (default: the CI service's base)",
    )
    parser.add_format("markdown")


def ci_command(args: Namespace) -> Result:
    found = audit(base=args.base)
    data = {
        "checked": found.checked,
        "base": found.base.commit,
        "base_reason": found.base.reason or None,
        "added": [scout.id for scout, _ in found.added],
    }
    return Result(data, list(_lines(found)), found.problems, review=partial(_review, found))


def _lines(found: Audit) -> Iterator[str]:
    base, since = found.base, ""
    if base.commit:
        since = f" against {base.commit[:7]} ({base.reason})"
    elif base.reason:
        yield f"There is no base, since {base.reason}. The checks of a change did not run."
    if found.is_shallow:
        yield "This clone is shallow, so closes in the messages of older commits were not checked."
    errors = sum(problem.level == "error" for problem in found.problems)
    yield f"Checked {count(found.checked, 'archived scout')}{since}: {count(errors, 'error')}."


def _review(found: Audit) -> Iterator[str]:
    """Blocks of Markdown: the scouts that the change adds, then the findings that it breaks."""
    if found.added:
        yield f"### This change adds {count(len(found.added), 'scout')}"
    for scout, findings in found.added:
        items = [_item(scout, each, each.line) for each in findings]
        yield "\n\n".join([_introduction(scout), *(["\n".join(items)] if items else [])])
    if found.broken:
        yield f"### This change breaks {count(len(found.broken), 'earlier finding')}"
    by_scout: dict[Scout, list[str]] = {}
    for scout, (judgement, line_at_base) in found.broken:
        item = _item(scout, judgement, line_at_base, commit=found.base.commit)
        by_scout.setdefault(scout, []).append(item)
    for scout, items in by_scout.items():
        yield "\n\n".join([_introduction(scout), "\n".join(items)])


def _introduction(scout: Scout) -> str:
    report = scout.report
    return (
        f"#### {place_link(scout.id, scout.path)}\n\n"
        f"**Question:** {markdown(report['question'])}\n\n"
        f"**Advice** ({report['confidence']} confidence): {markdown(report['recommendation'])}"
    )


def _item(scout: Scout, judgement: Judgement, line: int | None, commit: str | None = None) -> str:
    """A finding, with a link if `line` says where its code stands, today or in `commit`."""
    label = f"{judgement.file}:{line or judgement.claim.line}"
    path = str(scout.project.root / judgement.file)
    place = place_link(label, path, line, commit) if line else markdown(label)
    explanation = scout.report["findings"][judgement.claim.number]["explanation"]
    return f"- **{judgement.state}** {place}: {markdown(explanation)}"
