"""What a repository's work trees hold, and what git is doing in them."""

import os
import re
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from scout_lifecycle.helpers import files, roots
from scout_lifecycle.vcs.git import Git, nul_joined

# The temporary folder that holds a spike's worktrees.
SPIKE_PREFIX = "scout-spike-"
SPIKE_FOLDER = SPIKE_PREFIX + "[0-9a-f]{16}"

NESTED_PROJECTS = ("ls-files", "-z", "--", "*/.aioson/*")

_REPLAY_MARKS = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer")


def nested_roots(git: Git, root: Path, revision: str = "") -> list[Path]:
    """The folders below `root` with an `.aioson/` of their own, in the index or in a commit."""
    if revision:
        names = git.names("ls-tree", "-r", "-d", "-z", "--name-only", revision)
    else:
        names = git.names(*NESTED_PROJECTS)
    folders = {name.partition("/.aioson/")[0] for name in names if "/.aioson/" in name}
    nested = []
    for folder in sorted(folders):
        is_inside_ours = ".aioson" in folder.split("/")
        if not is_inside_ours and root in (git.top / folder).parents:
            nested.append(git.top / folder)
    return nested


def other_work_trees(git: Git) -> list[Path]:
    """The repository's other work trees, apart from a spike's throwaway ones.

    A folder counts only while it still points back here: another repository may have its path now.
    """
    tops = [git.common_dir.parent]
    if git.common_dir.name != ".git" and git.git_dir != git.common_dir:
        # A submodule's git folder lies outside its main work tree, which its config names.
        main = git.text("config", f"--file={git.common_dir}/config", "core.worktree", ok=(0, 1))
        tops = [(git.common_dir / main).resolve()]
    for pointer in sorted((git.common_dir / "worktrees").glob("*/gitdir")):
        with suppress(FileNotFoundError):  # Git may be removing this worktree.
            tops.append(Path(roots.read_pointer(pointer)).parent)
    others = []
    for top in tops:
        if top != git.top and not re.fullmatch(SPIKE_FOLDER, top.parent.name):
            with suppress(OSError):
                if Git(top, {}).common_dir == git.common_dir:
                    others.append(top)
    return others


def is_amend() -> bool:
    """Whether the `git commit` that started this hook amends."""
    return any(word.startswith("--am") and "--amend".startswith(word) for word in _commit_line())


def would_refuse_empty_commit(git: Git) -> bool:
    """Whether the `git commit` that started this hook will fail if nothing is staged."""
    words = _commit_line()
    return bool(words) and not ("--allow-empty" in words or is_amend() or is_merging(git))


@cache
def _commit_line() -> list[str]:
    """The command line of the `git commit` that started this hook. Nothing else shows its flags."""
    import psutil

    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            words = process.cmdline()
            if "commit" in words:
                return words
    return []


def is_merging(git: Git) -> bool:
    return (git.git_dir / "MERGE_HEAD").exists()


def is_commit_of_paths(git: Git) -> bool:
    """Whether this hook runs for `git commit PATH`, which builds an index of its own."""
    return os.path.basename(git.env.get("GIT_INDEX_FILE", "")).startswith("next-index-")


def has_temporary_index(git: Git) -> bool:
    """Whether git drops what this hook stages if the commit is aborted, as with `commit -a`."""
    return git.env.get("GIT_INDEX_FILE", "").endswith(".lock")


def current_branch(git: Git) -> str | None:
    """The name of the branch that is checked out. A detached HEAD has none."""
    head = os.fsdecode(files.read(git.git_dir / "HEAD")).strip().removeprefix("ref: ")
    if head == "refs/heads/.invalid":  # With reftable, the file is only a placeholder.
        head = git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    return head.removeprefix("refs/heads/") if head.startswith("refs/heads/") else None


def branches(git: Git) -> set[str]:
    """The names of the local branches and of the remotes' branches."""
    refs = git.text("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()
    return {re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) for ref in refs}


def may_be_sparse(git: Git) -> bool:
    return (git.git_dir / "info/sparse-checkout").exists()


def is_committing(git: Git) -> bool:
    """Whether `git commit` started us for a commit of the user's own making.

    A manual or CI run sets no index. A rebase, cherry-pick or revert replays other commits.
    """
    is_replaying = any((git.git_dir / mark).exists() for mark in _REPLAY_MARKS)
    if is_replaying or "GIT_INDEX_FILE" not in git.env:
        return False
    if (git.common_dir / "reftable").exists():  # There these two marks are no files.
        return not git.commit_id("CHERRY_PICK_HEAD") and not git.commit_id("REVERT_HEAD")
    return True


@lru_cache(maxsize=1)  # Several steps of one command ask, and none of them fetches.
def default_branch(git: Git) -> str | None:
    """The ref of the remote's default branch, as last fetched."""
    wanted = [f"refs/remotes/*/{branch}" for branch in ("HEAD", "main", "master")]
    # Git sorts them by name, which within a remote is also the order of preference.
    listed = git.text("for-each-ref", "--format=%(refname) %(symref)", *wanted).splitlines()
    listed.sort(key=lambda line: not line.startswith("refs/remotes/origin/"))
    return listed[0].split()[-1] if listed else None


def default_or_main_branch(git: Git) -> str | None:
    """The ref of the remote's default branch, or in a repository with no remote that of its own."""
    own = ("refs/heads/main", "refs/heads/master")
    return default_branch(git) or next(filter(git.commit_id, own), None)


def default_branch_name(git: Git) -> str | None:
    ref = default_branch(git)
    return ref and ref.split("/", 3)[3]


def is_ignored_for_all(git: Git, path: Path) -> bool:
    """Whether a `.gitignore` covers the path. One person's own excludes protect no teammate."""
    asked = nul_joined([f"./{git.name_of(path)}"])
    rule = git.names("check-ignore", "--no-index", "-vz", "--stdin", stdin=asked, ok=(0, 1))
    source, _, pattern, _ = rule or ("", "", "", "")
    is_shared = source.endswith(".gitignore") and not os.path.isabs(source)
    # The `.gitignore` that we put inside a runtime folder is never committed.
    ignores_itself = (git.top / source).parent == path.parent
    return is_shared and not ignores_itself and not pattern.startswith("!")
