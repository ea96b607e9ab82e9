"""What a repository's work trees hold, and what git is doing in them."""

import os
import re
from pathlib import Path

from scout_lifecycle.vcs.git import Git, literal, nul_joined

# The temporary folder that holds a spike's worktrees.
SPIKE_PREFIX = "scout-spike-"
SPIKE_FOLDER = SPIKE_PREFIX + "[0-9a-f]{16}"

_OPERATIONS = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer")


def nested_roots(git: Git, root: Path, revision: str = "") -> list[Path]:
    """The folders below `root` with an `.aioson/` of their own, in the index or in a commit."""
    if revision:
        names = git.names("ls-tree", "-r", "-d", "-z", "--name-only", revision)
    else:
        names = git.names("ls-files", "-z", "--", "*/.aioson/*")
    folders = sorted({name.partition("/.aioson/")[0] for name in names if "/.aioson/" in name})
    roots = (git.top / folder for folder in folders if ".aioson" not in folder.split("/"))
    return [nested for nested in roots if root in nested.parents]


def visible_files(git: Git, folder: Path) -> list[str]:
    """The paths of the files in a folder that git tracks, or would offer to add."""
    pathspec = literal(git.name_of(folder))
    names = git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", pathspec)
    return [os.path.normpath(f"{git.top}/{name}") for name in names]


def other_work_trees(git: Git) -> list[Path]:
    """The repository's other work trees, apart from a spike's throwaway ones."""
    if not (git.common_dir / "worktrees").is_dir():
        return []
    lines = git.text("worktree", "list", "--porcelain").splitlines()
    tops = [Path(line.partition(" ")[2]).resolve() for line in lines if line.startswith("worktree")]
    return [
        top for top in tops if top != git.top and not re.fullmatch(SPIKE_FOLDER, top.parent.name)
    ]


def may_be_sparse(git: Git) -> bool:
    return (git.git_dir / "info/sparse-checkout").exists()


def is_committing(git: Git) -> bool:
    """Whether `git commit` started us for a commit of the user's own making.

    A manual or CI run sets no index. A rebase, cherry-pick or revert replays other commits.
    """
    if "GIT_INDEX_FILE" not in git.env or any((git.git_dir / o).exists() for o in _OPERATIONS):
        return False
    # With reftable, a cherry-pick or a revert is marked by a ref that is no file.
    return not (git.common_dir / "reftable").exists() or not (
        git.commit_id("CHERRY_PICK_HEAD") or git.commit_id("REVERT_HEAD")
    )


def default_branch(git: Git) -> str | None:
    """The remote's default branch as last fetched."""
    for remote in ("origin", "*"):
        wanted = [f"refs/remotes/{remote}/{branch}" for branch in ("HEAD", "main", "master")]
        # Sorted by name, which is also the order of preference.
        if found := git.text("for-each-ref", "--count=1", "--format=%(refname)", *wanted):
            return found
    return None


def is_ignored_for_all(git: Git, path: Path) -> bool:
    """Whether a `.gitignore` covers the path. One person's own excludes protect no teammate."""
    asked = nul_joined([f"./{git.name_of(path)}"])
    rule = git.names("check-ignore", "--no-index", "-vz", "--stdin", stdin=asked, ok=(0, 1))
    source, _, pattern, _ = rule or ("", "", "", "")
    is_shared = source.endswith(".gitignore") and not os.path.isabs(source)
    ignores_itself = (git.top / source).parent == path.parent  # as a runtime folder that we made
    return is_shared and not ignores_itself and not pattern.startswith("!")
