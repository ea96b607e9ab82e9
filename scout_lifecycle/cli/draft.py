"""What `validate --input`, `commit` and `run` share: finding a draft, and describing it."""

import os
from pathlib import Path

from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.evidence.findings import warning_lines
from scout_lifecycle.helpers import files
from scout_lifecycle.project import Project
from scout_lifecycle.scouting.submit import Committed, Validated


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
