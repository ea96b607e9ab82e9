"""What the git hooks do, one module a stage."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, SETTINGS_AND_REGISTRY, find_root
from scout_lifecycle.vcs.checkouts import NESTED_PROJECTS
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import CHANGES_OF_HEAD, RECENT_COMMITS
from scout_lifecycle.vcs.snapshot import STAGED_CHANGES, Snapshot

STEPS = ("validate", "archive", "doctor")  # of the pre-commit stage


@contextmanager
def starting_git() -> Iterator[Git]:
    """Start the git commands that every commit needs, while the caller loads the hook.

    Starting a process holds a thread up for a millisecond or two, so another thread does it.
    """
    git = Git.around(Path.cwd())
    starter = Thread(target=_start_commands, args=(git, find_root()))
    starter.start()
    yield git
    starter.join()


def _start_commands(git: Git, root: Path) -> None:
    with suppress(Refusal, OSError):  # The hook meets the same fault, and reports it.
        Snapshot(git, root).start_reading(SETTINGS_AND_REGISTRY)
        git.start_early(NESTED_PROJECTS, STAGED_CHANGES, CHANGES_OF_HEAD, RECENT_COMMITS)
        if (root / RUNTIME / "scouts").is_dir():  # Local reports will be looked for in the archive.
            git.start_oids_early()
