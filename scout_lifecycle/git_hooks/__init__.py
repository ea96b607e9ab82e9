"""What the git hooks do, one module a stage."""

from pathlib import Path

from scout_lifecycle.vcs.checkouts import NESTED_PROJECTS
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import STAGED_CHANGES

STEPS = ("validate", "archive", "doctor")  # of the pre-commit stage


def start_git() -> Git:
    """Git, already at work on what every commit asks, while Python loads the rest of the hook."""
    git = Git.around(Path.cwd())
    git.start_early(NESTED_PROJECTS, STAGED_CHANGES)
    return git
