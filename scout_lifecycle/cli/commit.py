"""`scout commit`"""

from argparse import Namespace

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.draft import describe, draft_source
from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.project import open_project
from scout_lifecycle.scouting.submit import commit_draft


def configure(parser: Parser) -> None:
    parser.add_project()
    parser.add_argument("--input", metavar="FILE", required=True, help="the draft, or - for stdin")


def run(args: Namespace) -> Result:
    project = open_project(args.project)
    done = commit_draft(project, draft_source(project, args.input))
    path = done.path.relative_to(project.root).as_posix()
    data = {"committed": done.committed, "path": path, "cap_remaining": done.cap_remaining}
    if done.committed:
        outcome = f"Committed {path}"
    else:
        data["reason"] = "already_committed"
        outcome = f"{path} was already committed"
    result = describe(done)
    return Result({**data, **result.data}, [*result.lines, outcome], done.notices)
