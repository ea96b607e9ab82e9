"""Put edits into the next commit and into the work tree, and nothing of the user's with them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from scout_lifecycle.helpers import files, locks
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs import stash
from scout_lifecycle.vcs.edits import Change, Changes, Edit, work_out
from scout_lifecycle.vcs.git import Git, nul_joined


def staging_lock(git: Git) -> AbstractContextManager[None]:
    """Held from reading the index to writing it, so that two closes cannot undo each other."""
    return locks.exclusive(git.git_dir / "scout-lifecycle.lock")


def stage(git: Git, edits: Sequence[Edit], *, dry_run: bool = False) -> list[str]:
    """Make the edits and return the names of the files that changed. On a refusal, none did."""
    indexes = [git]
    index = git.top / git.env.get("GIT_INDEX_FILE", "")
    if index.name.startswith("next-index-"):
        # `git commit PATH` commits a temporary index, and afterwards installs this one.
        indexes.append(git.with_index(index.with_name("index.lock")))
    changes = work_out(indexes, edits)
    if not dry_run:
        with changed_work_tree(git, changes):
            for each, its_changes in zip(indexes, changes.indexes, strict=True):
                write_index(each, its_changes)
    every = (change for layer in (changes.work_tree, *changes.indexes) for change in layer)
    return list(dict.fromkeys(change.name for change in every))


@contextmanager
def changed_work_tree(git: Git, changes: Changes) -> Iterator[None]:
    """Write the working copies, and put them back unless the block succeeds.

    They go first: after a kill, the next run finds its own files and stages them.
    """
    written = []
    try:
        for change in changes.work_tree:
            written.append(change)
            _put(git.top / change.name, change.after)
        if to_tracked_files := [change for change in changes.indexes[0] if change.entry]:
            stash.require_no_clash(git, to_tracked_files)
        yield
    except (Refusal, OSError):
        for change in reversed(written):
            with suppress(OSError):
                _put(git.top / change.name, change.before)
        raise


def write_index(git: Git, changes: Sequence[Change]) -> None:
    """Change one index in one step. New files must be in the work tree already."""
    options: list[str] = []
    for change in changes:
        if change.before and change.after is not None and change.entry:
            # The blob came from the index, so line ends and filters are already applied.
            oid = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=change.after)
            options += ["--cacheinfo", f"{change.entry.mode},{oid},{change.name}"]
    if removed := [f"./{change.name}" for change in changes if change.after is None]:
        options += ["--force-remove", *removed, "--no-force-remove"]
    new = [change.name for change in changes if not change.before and change.after is not None]
    if changes:
        update = ("-c", "core.safecrlf=false", "update-index", "--add", *options, "-z", "--stdin")
        git.run(*update, stdin=nul_joined(new))
    # A new entry has lost its flag, and git would take the absent file for a deleted one.
    if sparse := [c.name for c in changes if c.entry and c.entry.sparse and c.after is not None]:
        git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_joined(sparse))


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        files.write(path, content, sole_writer=True)
