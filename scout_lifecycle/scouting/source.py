"""Where an answer is read from: a file, or standard input."""

import os
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project


def draft_source(project: Project, given: str) -> Path | bytes:
    """What `--input` names: a file, or for `-` the content of standard input."""
    if given == "-":
        with open(0, "rb", closefd=False) as stdin:
            return stdin.read(files.MAX_BYTES + 1)
    # Callers pass prep's `output_path`, which is relative to the project's root, from any folder.
    from_root = project.root / given
    return from_root if os.path.exists(from_root) else Path(given)


def read_source(source: Path | bytes) -> bytes:
    """The content of an answer that is given as a file or as its content."""
    if isinstance(source, bytes):
        return source
    try:
        return files.read(source)
    except OSError as error:
        what = f"{display_path(source)} cannot be read ({error.strerror})"
        remedy = "check the path, or save the answer there first"
        raise Refusal("input_not_readable", f"{what}; {remedy}") from None
