"""`scout commit`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.evidence.findings import warning_lines
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.source import draft_source
from scout_lifecycle.scouting.submit import Committed, Validated, commit_draft


def commit_arguments(parser: Parser) -> None:
    parser.add_project()
    parser.add_option("--input", "FILE", "the draft, or - for stdin", required=True)


def commit_command(args: Namespace) -> Result:
    project = open_project(args.project)
    scout = commit_draft(project, draft_source(project, args.input))
    path = scout.path.relative_to(project.root).as_posix()
    data = {"committed": scout.committed, "path": path, "cap_remaining": scout.cap_remaining}
    if scout.committed:
        outcome = f"Committed {path}"
    else:
        data["reason"] = "already_committed"
        outcome = f"{path} was already committed"
    result = describe(scout)
    return Result({**data, **result.data}, [*result.lines, outcome], scout.notices)


def describe(draft: Validated | Committed) -> Result:
    """A draft's repairs and whether each finding holds, for the agent that will act on it."""
    repairs = [repair._asdict() for repair in draft.repairs]
    lines = [f"Repaired {repair}" for repair in draft.repairs]
    data = {"id": draft.id, "repairs": repairs, "evidence": draft.evidence}
    return Result(data, [*lines, *warning_lines(draft.evidence)])
