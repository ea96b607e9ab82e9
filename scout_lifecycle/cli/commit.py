"""`scout commit`"""

import os
from argparse import Namespace
from pathlib import Path

from scout_lifecycle.cli.arguments import Parser
from scout_lifecycle.cli.output import Result
from scout_lifecycle.evidence.findings import warning_lines
from scout_lifecycle.helpers import files
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.scouting.submit import Committed, Validated, commit_draft


def commit_arguments(parser: Parser) -> None:
    parser.add_project()
    parser.add_argument("--input", metavar="FILE", required=True, help="the draft, or - for stdin")


def commit_command(args: Namespace) -> Result:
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


def draft_source(project: Project, given: str) -> Path | bytes:
    """What `--input` names: a file, or for `-` the content of standard input."""
    if given == "-":
        with open(0, "rb", closefd=False) as stdin:
            return stdin.read(files.MAX_BYTES + 1)
    # prep's `output_path` starts at the project root, wherever the caller stands.
    from_root = project.root / given
    return from_root if os.path.exists(from_root) else Path(given)


def describe(draft: Validated | Committed) -> Result:
    """The repairs, and how each finding holds against the code, before the agent acts on it."""
    repairs = [repair._asdict() for repair in draft.repairs]
    lines = [f"Repaired {repair}" for repair in draft.repairs]
    data = {"id": draft.id, "repairs": repairs, "evidence": draft.evidence}
    return Result(data, [*lines, *warning_lines(draft.evidence)])
