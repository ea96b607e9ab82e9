"""What the git hooks do, one module a stage."""

from pathlib import Path

from scout_lifecycle.project import SETTINGS_AND_REGISTRY, find_root
from scout_lifecycle.vcs.checkouts import NESTED_PROJECTS
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import CHANGES_OF_HEAD, RECENT_COMMITS
from scout_lifecycle.vcs.snapshot import STAGED_CHANGES, Snapshot

STEPS = ("validate", "archive", "doctor")  # of the pre-commit stage


def start_git() -> Git:
    """Start the git commands that every commit needs, to run while Python loads the hook."""
    git = Git.around(Path.cwd())
    Snapshot(git, find_root()).start_reading(SETTINGS_AND_REGISTRY)
    git.start_early(NESTED_PROJECTS, STAGED_CHANGES, CHANGES_OF_HEAD, RECENT_COMMITS)
    return git
