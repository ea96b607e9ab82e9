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
from scout_lifecycle.store.scouts import StoredReport


def ci_arguments(parser: Parser) -> None:
    parser.add_option(
        "--base", "REV", "also check the change since this commit (default: the CI service's base)"
    )
    parser.add_format("markdown")


def ci_command(args: Namespace) -> Result:
    audited = audit(base=args.base)
    data = {
        "checked": audited.checked,
        "base": audited.base.commit,
        "base_reason": audited.base.reason or None,
        "added": [scout.id for scout, _ in audited.added],
    }
    return Result(data, list(_lines(audited)), audited.problems, review=partial(_review, audited))


def _lines(audited: Audit) -> Iterator[str]:
    base, since = audited.base, ""
    if base.commit:
        since = f" against {base.commit[:7]} ({base.reason})"
    elif base.reason:
        yield f"There is no base, since {base.reason}. The checks of a change did not run."
    if audited.is_shallow:
        yield "This clone is shallow, so closes in the messages of older commits were not checked."
    errors = sum(problem.level == "error" for problem in audited.problems)
    yield f"Checked {count(audited.checked, 'archived scout')}{since}: {count(errors, 'error')}."


def _review(audited: Audit) -> Iterator[str]:
    """Blocks of Markdown: the scouts that the change adds, then the findings that it breaks."""
    if audited.added:
        yield f"### This change adds {count(len(audited.added), 'scout')}"
    for scout, findings in audited.added:
        yield _section(scout, [_item(scout, judgement, judgement.line) for judgement in findings])
    if audited.broken:
        yield f"### This change breaks {count(len(audited.broken), 'earlier finding')}"
    by_scout: dict[StoredReport, list[str]] = {}
    for scout, (judgement, line_at_base) in audited.broken:
        item = _item(scout, judgement, line_at_base, commit=audited.base.commit)
        by_scout.setdefault(scout, []).append(item)
    for scout, items in by_scout.items():
        yield _section(scout, items)


def _section(scout: StoredReport, items: list[str]) -> str:
    report = scout.report
    head = (
        f"#### {place_link(scout.id, scout.path)}\n\n"
        f"**Question:** {markdown(report['question'])}\n\n"
        f"**Advice** ({report['confidence']} confidence): {markdown(report['recommendation'])}"
    )
    return "\n".join([head, "", *items]) if items else head


def _item(
    scout: StoredReport, judgement: Judgement, line: int | None, commit: str | None = None
) -> str:
    """A finding, with a link if `line` says where its code stands, today or in `commit`."""
    label = f"{judgement.file}:{line or judgement.claim.line}"
    path = str(scout.project.root / judgement.file)
    place = place_link(label, path, line, commit) if line else markdown(label)
    explanation = scout.report["findings"][judgement.claim.number]["explanation"]
    return f"- **{judgement.state}** {place}: {markdown(explanation)}"
