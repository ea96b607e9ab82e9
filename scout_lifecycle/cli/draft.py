"""What `validate --input` and `commit` share: finding a draft, and telling the agent about it."""

import os
from pathlib import Path

from scout_lifecycle.output.result import Result
from scout_lifecycle.project import Project
from scout_lifecycle.scouting import submit
from scout_lifecycle.scouting.submit import Submission


def read_input(project: Project, given: str) -> Submission:
    # prep's `output_path` starts at the project root, wherever the caller stands.
    from_root = project.root / given
    return submit.read(project, from_root if os.path.exists(from_root) else Path(given))


def describe(project: Project, submission: Submission) -> Result:
    data = {"id": submission.id, "repairs": [repair._asdict() for repair in submission.repairs]}
    return Result(data, [f"Repaired {repair}" for repair in submission.repairs])
