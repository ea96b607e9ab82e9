"""Take a worktree's changes as a patch, and apply one whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git, nul_joined
from scout_lifecycle.vcs.worktrees import WITHOUT_HOOKS, Worktree

_MAX_PATCH_BYTES = 50 * 1024 * 1024

# The user's settings must neither reword a patch nor let it match loosely.
_APPLY = ("-c", "apply.ignoreWhitespace=no", "apply", "--whitespace=nowarn")


def changes(tree: Worktree, env: Mapping[str, str]) -> bytes:
    """All that differs from the starting commit, committed or not, except for ignored files."""
    if files.is_link(tree.path) or not (tree.path.is_dir() and tree.git_dir.is_dir()):
        raise Refusal("diff_failed", "the worktree was deleted")
    # We use an index of our own, since an agent that was killed may have left the real one locked.
    index, patch = tree.git_dir / "scout-index", tree.git_dir / "scout-patch"
    shutil.copy2(tree.git_dir / "index", index)  # Its time tells git which entries to distrust.
    git = tree.git(env).with_index(index)
    _index_new_files(git, tree.base)
    options = ("--patch", "--binary", "--full-index", "--ignore-submodules", f"--output={patch}")
    git.run(*WITHOUT_HOOKS, "diff-index", *options, tree.base, "--")
    return read_patch(patch)


def read_patch(path: Path) -> bytes:
    if path.stat().st_size > _MAX_PATCH_BYTES:
        what = f"the patch is larger than the limit of {_MAX_PATCH_BYTES >> 20} MB"
        raise Refusal("too_large", f"{what}; have git ignore what is generated")
    return path.read_bytes()


def apply(git: Git, patch: bytes, *, dry_run: bool) -> list[str]:
    """Change the work tree, and not the index. Returns the names of the files."""
    git.run(*_APPLY, "--check", stdin=patch)
    records = git.names(*_APPLY, "--numstat", "-z", stdin=patch)
    names = list(dict.fromkeys(record.split("\t", 2)[2] for record in records))
    if not dry_run:
        # Git deletes the old files first, and does not put them back if a write then fails.
        with _undone_on_failure([git.top / name for name in names]):
            git.run(*_APPLY, stdin=patch)
    return names


def _index_new_files(git: Git, any_id: str) -> None:
    """Enter new files in the index as out of date, so that the diff reads them from the disk.

    `git add` would store them in the user's repository, and would not enter a nested one.
    """
    while True:
        names = git.names(*WITHOUT_HOOKS, "ls-files", "--others", "--exclude-standard", "-z")
        # A nested repository is listed as "name/". With an entry inside, it is a plain folder.
        nested = {name for name in names if name.endswith("/")}
        paths = [f"{name}.scout" if name in nested else name for name in names]
        if paths:
            entries = nul_joined(f"100644 {any_id}\t{path}" for path in paths)
            git.run(*WITHOUT_HOOKS, "update-index", "-z", "--index-info", stdin=entries)
        if not nested:
            return


@contextmanager
def _undone_on_failure(paths: list[Path]) -> Iterator[None]:
    new_folders = {folder for path in paths for folder in path.parents if not folder.is_dir()}
    backup = Path(tempfile.mkdtemp(prefix="scout-apply-"))
    copies = {path: backup / str(n) for n, path in enumerate(paths) if _is_file(path)}
    for path, copy in copies.items():
        shutil.copy2(path, copy, follow_symlinks=False)
    try:
        yield
    except BaseException:
        _remove(paths, new_folders)
        for path, copy in copies.items():
            if not _is_file(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, path, follow_symlinks=False)
        shutil.rmtree(backup)  # If a file could not be put back, its backup stays.
        raise
    shutil.rmtree(backup)


def _remove(paths: list[Path], folders: set[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # What we cannot delete, git could not change.
            path.unlink()
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _is_file(path: Path) -> bool:
    return os.path.islink(path) or os.path.isfile(path)
