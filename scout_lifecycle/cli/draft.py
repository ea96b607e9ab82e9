"""What `validate --input` and `commit` share: finding a draft, and telling the agent about it."""

import os
from pathlib import Path

from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.evidence import at_source
from scout_lifecycle.project import Project
from scout_lifecycle.scouting.submission import Submission


def read_input(project: Project, given: str) -> Submission:
    # prep's `output_path` starts at the project root, wherever the caller stands.
    from_root = project.root / given
    return Submission(project, from_root if os.path.exists(from_root) else Path(given))


def describe(submission: Submission, rows: list[at_source.Row]) -> Result:
    """The repairs, and how each finding holds against the code, before the agent acts on it."""
    repairs = submission.draft.repairs
    data = {"id": submission.id, "repairs": [r._asdict() for r in repairs], "evidence": rows}
    return Result(data, [*(f"Repaired {r}" for r in repairs), *at_source.warning_lines(rows)])
