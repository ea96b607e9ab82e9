"""`scout ci`"""

from argparse import Namespace

from scout_lifecycle.checks.audit import Audit
from scout_lifecycle.checks.closes import closing_commits, unrecorded_closes
from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.features.survey import surveys
from scout_lifecycle.helpers.wording import count
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.vcs.git import Git


def configure(parser: Parser) -> None:
    parser.add_argument(
        "--base",
        metavar="REV",
        help="also check that nothing archived was changed or removed since",
    )
    parser.add_format()


def run(args: Namespace) -> Result:
    projects = surveys(as_staged=True)
    base = _base_commit(projects[0].git, args.base)
    audits = [Audit(survey) for survey in projects]
    problems = [problem for audit in audits for problem in audit.problems()]
    if base:
        from scout_lifecycle.checks.losses import losses
        from scout_lifecycle.evidence.lost import lost_since

        problems += losses(audits, base)
        for survey, audit in zip(projects, audits, strict=True):
            problems += lost_since(survey.project, survey.git, base, audit.scouts())
    try:
        problems += unrecorded_closes(projects, closing_commits(projects[0].git))
    except Refusal as refusal:
        problems.append(refusal.as_problem(str(projects[0].root / REGISTRY)))
    checked = sum(len(audit.checked) for audit in audits)
    errors = sum(problem.level == "error" for problem in problems)
    since = f" against {base[:7]}" if base else ""
    line = f"Checked {count(checked, 'archived scout')}{since}: {count(errors, 'error')}."
    return Result({"checked": checked, "base": base}, [line], problems)


def _base_commit(git: Git, given: str | None) -> str | None:
    # CI services give a row of zeros for a branch's first push, which has no base.
    if given is None or (len(given) >= 40 and not given.strip("0")):
        return None

    from scout_lifecycle.vcs.repository import fork_point

    return fork_point(git.top, given)
