"""`scout run`"""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence

from scout_lifecycle.agents.deadline import Deadline, signals_cancel
from scout_lifecycle.agents.scout_round import ScoutRound
from scout_lifecycle.cli.agent_flags import add_agent_flags, chosen_agent
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.draft import describe
from scout_lifecycle.cli.output.console import say
from scout_lifecycle.cli.output.result import Result, Styled
from scout_lifecycle.cli.prep import add_request, request_from
from scout_lifecycle.cli.views.findings import STYLES
from scout_lifecycle.evidence import at_source
from scout_lifecycle.evidence.at_source import Row
from scout_lifecycle.helpers import cost
from scout_lifecycle.project import open_project
from scout_lifecycle.reports.check import Report
from scout_lifecycle.vcs.git import Git


def configure(parser: Parser) -> None:
    add_request(parser)
    add_agent_flags(parser, deadline=600)
    # A person at a terminal has no parent agent to name.
    parser.set_defaults(
        parent_agent="user",
        parent_session_id="scout-run",
        parent_session_excerpt="Sent from the command line, with no context beyond the question.",
    )


def run(args: Namespace) -> Result:
    deadline = Deadline(args.deadline)
    project, agent = open_project(args.project), chosen_agent(args)
    git = Git.find(project.root)
    env = git.standalone().env if git else os.environ
    tell = (lambda _: None) if args.json else say
    scout = ScoutRound(project, agent, deadline, env, args.max_cost, tell)
    with signals_cancel(deadline):
        submission, done, costs, notices = scout.run(request_from(args))
    report = submission.report
    evidence = at_source.remember(project, report)
    described = describe(submission, evidence)
    path = done.path.relative_to(project.root).as_posix()
    data = {
        "committed": done.committed,
        "path": path,
        "cap_remaining": done.cap_remaining,
        **described.data,
        "report": report,
        "agent": agent.name,
        "attempts": len(costs),
        "cost_usd": cost.total(costs),
    }
    ending = ["", *described.lines, f"Committed {path}; cost {cost.in_words(costs)}"]
    page = [*_report(report, evidence), *ending]
    return Result(data, page, notices)


def _report(report: Report, evidence: Sequence[Row]) -> Iterator[Styled]:
    yield Styled(report["question"], "bold")
    yield from map(Styled, report["recommendation"].splitlines())
    yield Styled(f"({report['status']}, {report['confidence']} confidence)", "dim")
    for finding, row in zip(report["findings"], evidence, strict=True):
        yield Styled("")
        yield Styled(f"{finding['file']}:{finding['line']}  {row['state']}", STYLES[row["state"]])
        yield Styled(f"    {finding['explanation']}")
        yield Styled(f"    Quote: {finding['evidence']}", "dim")
