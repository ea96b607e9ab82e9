"""What the git hooks do, one module a stage."""

from pathlib import Path

from scout_lifecycle.project import RUNTIME, SETTINGS_AND_REGISTRY, find_root
from scout_lifecycle.vcs.checkouts import NESTED_PROJECTS
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import CHANGES_OF_HEAD, RECENT_COMMITS
from scout_lifecycle.vcs.snapshot import STAGED_CHANGES, Snapshot

STEPS = ("validate", "archive", "doctor")  # of the pre-commit stage


def start_git() -> Git:
    """Start the git commands that every commit needs, to run while the caller loads the hook."""
    git, root = Git.around(Path.cwd()), find_root()
    Snapshot(git, root).start_reading(SETTINGS_AND_REGISTRY)
    git.start_early(NESTED_PROJECTS, STAGED_CHANGES, CHANGES_OF_HEAD, RECENT_COMMITS)
    if (root / RUNTIME / "scouts").is_dir():  # Local reports will be looked for in the archive.
        git.start_oids_early()
    return git
