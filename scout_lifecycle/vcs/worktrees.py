"""Throwaway worktrees. They create no ref, fire no hook, and can always be removed."""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import files, locks
from scout_lifecycle.project import RUNTIME
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import head_commit

_DELETING_THREADS = 16

# The user's hooks and file monitor must not run in a throwaway worktree.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "hook.post-index-change.enabled=false",  # Hooks in the config do not heed hooksPath.
    "hook.reference-transaction.enabled=false",
    "core.fsmonitor=",
    "core.ignoreStat=false",  # Otherwise a diff would not look at the files.
)
WITHOUT_HOOKS = tuple(word for setting in _SETTINGS for word in ("-c", setting))


class Worktree(NamedTuple):
    path: Path
    base: str  # the commit that it started from
    git_dir: Path

    def git(self, env: Mapping[str, str]) -> Git:
        """Git in this worktree, even if its `.git` file was changed or deleted."""
        places = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.path)}
        return Git(self.path, {**env, **places})


@contextmanager
def worktree(git: Git, parent: Path, base: str | None = None) -> Iterator[Worktree]:
    """A detached checkout of the commit `base`, or of HEAD, in a new folder in `parent`."""
    git = git.standalone()
    base = base or head_commit(git)
    path = parent.resolve() / f"scout-{os.urandom(6).hex()}"
    tree = Worktree(path, base, git.common_dir / "worktrees" / path.name)
    path.mkdir(parents=True)
    try:
        with _worktrees_lock(git):  # A checkout by `add` itself would fire post-checkout.
            git.run(*WITHOUT_HOOKS, "worktree", "add", "--no-checkout", "--detach", str(path), base)
        # git-crypt looks for its keys in each work tree's own git folder.
        if (keys := git.git_dir / "git-crypt").is_dir():
            shutil.copytree(keys, tree.git_dir / "git-crypt")
        checkout = ("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
        tree.git(git.env).run(*WITHOUT_HOOKS, *checkout)
        yield tree
    finally:
        remove_folder(git, path)


def remove_folder(git: Git, folder: Path) -> None:
    """Delete a folder, and make git forget each worktree in it and no other.

    `git worktree remove` gives up on a damaged one, and `prune` would take the user's too.
    """
    with _worktrees_lock(git):
        for entry in (git.common_dir / "worktrees").glob("*"):
            if _lies_in(entry, folder):
                _delete(entry)
        with suppress(OSError):
            (git.common_dir / "worktrees").rmdir()
    _delete(folder)


def has_uncommitted_work(git: Git) -> bool:
    # Without the first flag, `status` rewrites the user's index.
    arguments = ("--no-optional-locks", "status", "--porcelain", "--untracked-files=normal")
    return bool(git.run(*arguments, "--", f":(exclude,glob)**/{RUNTIME}/**"))


def shared_refs(git: Git) -> set[str]:
    """The branches, tags and stashes, in words. A worktree shares these with its repository."""
    branches = git.text("for-each-ref", "--format=branch %(refname:lstrip=2)", "refs/heads")
    tags = git.text("for-each-ref", "--format=tag %(refname:lstrip=2)", "refs/tags")
    stashes = git.text("stash", "list", "--no-show-signature", "--abbrev=12", "--format=stash %h")
    return {*branches.splitlines(), *tags.splitlines(), *stashes.splitlines()}


def _lies_in(entry: Path, folder: Path) -> bool:
    """Whether the worktree of an entry in `.git/worktrees` is the folder, or is inside it."""
    if pointer := files.read_if_present(entry / "gitdir"):
        dot_git = entry.resolve() / os.fsdecode(pointer).strip()  # The pointer may be relative.
        return Path(os.path.normpath(dot_git)).is_relative_to(folder)
    # An `add` was killed before it wrote the pointer. The entry has its worktree's name.
    return entry.name == folder.name or (folder / entry.name).exists()


def _worktrees_lock(git: Git) -> AbstractContextManager[None]:
    """Git reads every worktree's entry as it adds one, and fails on one that is half there."""
    return locks.exclusive(git.common_dir / "scout-worktrees.lock")


def _delete(path: Path) -> None:
    """Delete whatever is there, read-only parts too, and follow no link."""
    if files.is_link(path) or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # Once a checkout has reached the disk, each unlink waits for it. Threads share the wait.
    with ThreadPoolExecutor(_DELETING_THREADS) as pool:
        _make_writable(path)
        for folder, folders, names in os.walk(path):
            # `os.walk` would follow a junction out of the worktree.
            folders[:] = [name for name in folders if not files.is_link(Path(folder, name))]
            for name in folders:
                _make_writable(Path(folder, name))
            pool.submit(_unlink_all, folder, names)
    shutil.rmtree(path)  # This takes the folders and links, and raises for a file that stayed.


def _unlink_all(folder: str, names: list[str]) -> None:
    for name in names:
        if os.name == "nt":  # Only there does a file's own mode protect it.
            _make_writable(Path(folder, name))
        os.unlink(os.path.join(folder, name))


def _make_writable(path: Path) -> None:
    if not files.is_link(path):
        with suppress(OSError):
            path.chmod(stat.S_IRWXU)
