"""`scout run`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from scout_lifecycle.agents.deadline import Deadline, signals_cancel
from scout_lifecycle.agents.processes import leaving_no_children
from scout_lifecycle.agents.run import run_scout
from scout_lifecycle.cli.agent_flags import add_agent_flags, chosen_agent
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.commit import describe
from scout_lifecycle.cli.evidence import STYLES
from scout_lifecycle.cli.output import Result, Styled, say
from scout_lifecycle.cli.prep import add_request, request_from
from scout_lifecycle.evidence.findings import FindingRow
from scout_lifecycle.helpers.wording import cost_in_words, total_cost
from scout_lifecycle.project import open_project
from scout_lifecycle.reports.check import Report


def run_arguments(parser: Parser) -> None:
    add_request(parser)
    add_agent_flags(parser, deadline=600)


def run_command(args: Namespace) -> Result:
    deadline = Deadline(args.deadline)
    project, agent = open_project(args.project), chosen_agent(args)
    request = request_from(args)
    progress = (lambda _: None) if args.json else say
    with signals_cancel(deadline), leaving_no_children():
        scout, costs, notices = run_scout(
            project, request, agent, deadline, max_cost=args.max_cost, on_progress=progress
        )
    described = describe(scout)
    path = scout.path.relative_to(project.root).as_posix()
    data = {
        "committed": scout.committed,
        "path": path,
        "cap_remaining": scout.cap_remaining,
        **described.data,
        "report": scout.report,
        "agent": agent.name,
        "attempts": len(costs),
        "cost_usd": total_cost(costs),
    }
    ending = ["", *described.lines, f"Committed {path}; cost {cost_in_words(costs)}"]
    return Result(data, [*_report_lines(scout.report, scout.evidence), *ending], notices)


def _report_lines(report: Report, evidence: Sequence[FindingRow]) -> Iterator[Styled]:
    yield Styled(report["question"], "bold")
    yield from map(Styled, report["recommendation"].splitlines())
    yield Styled(f"({report['status']}, {report['confidence']} confidence)", "dim")
    for finding, row in zip(report["findings"], evidence, strict=True):
        yield Styled("")
        yield Styled(f"{finding['file']}:{finding['line']}  {row['state']}", STYLES[row["state"]])
        yield Styled(f"    {finding['explanation']}")
        yield Styled(f"    Quote: {finding['evidence']}", "dim")
