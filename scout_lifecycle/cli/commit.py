"""`scout commit`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.draft import describe, read_input
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.evidence import at_source
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.commit import commit


def configure(parser: Parser) -> None:
    parser.add_project()
    parser.add_argument("--input", metavar="FILE", required=True, help="the draft")


def run(args: Namespace) -> Result:
    project = open_project(args.project)
    submission = read_input(project, args.input)
    done = commit(submission)
    path = done.path.relative_to(project.root).as_posix()
    data = {"committed": done.committed, "path": path, "cap_remaining": done.cap_remaining}
    if done.committed:
        outcome = f"Committed {path}"
    else:
        data["reason"] = "already_committed"
        outcome = f"{path} was already committed"
    look = at_source.remember if done.committed else at_source.check_draft
    result = describe(submission, look(project, submission.report))
    return Result({**data, **result.data}, [*result.lines, outcome], done.notices)
