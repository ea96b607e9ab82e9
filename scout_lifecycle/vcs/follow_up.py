"""Add a commit of our own on top of the user's. An amend would recurse and drop a signature."""

from collections.abc import Sequence

from scout_lifecycle.vcs.edits import Edit, work_out
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.staging import changed_work_tree, write_index


def follow_up(git: Git, parent: str, edits: Sequence[Edit], message: str) -> str | None:
    """Commit the edits alone, whatever else is staged. None if they change nothing."""
    private_file = git.git_dir / "scout-index"  # the caller holds the staging lock
    private = git.with_index(private_file)
    try:
        private.run("-c", "core.splitIndex=false", "read-tree", parent)
        changes = work_out([private, git], edits)
        committed, staged = changes.indexes
        if not committed:
            return None
        with changed_work_tree(git, changes):
            write_index(private, committed)
            tree = private.text("write-tree")
            sign = ["-S"] if _signs(git, parent) else []
            commit = git.text("commit-tree", *sign, "-p", parent, tree, stdin=message.encode())
            write_index(git, staged)
    finally:
        private_file.unlink(missing_ok=True)
    # Last, so that a kill before it leaves the close staged for the next commit.
    git.run("update-ref", "-m", f"commit: {message.splitlines()[0]}", "HEAD", commit, parent)
    return commit


def _signs(git: Git, parent: str) -> bool:
    header = git.run("cat-file", "commit", parent).partition(b"\n\n")[0]
    return b"\ngpgsig" in header
