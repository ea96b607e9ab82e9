"""Which commit was current at a time, and which files have changed or been renamed since.

A `folder` is relative to the top of the work tree and ends in `/`, or is empty. Only files in it
count, and their names are relative to it.
"""

import math
import os
import shutil
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers.files import MAX_BYTES
from scout_lifecycle.vcs.git import Git, literal

_RENAMES = ("-z", "--name-status", "--find-renames", "--diff-filter=R")


class Dated(NamedTuple):
    seconds: int
    oid: str


class Rename(NamedTuple):
    old: str
    new: str
    seconds: float  # infinite where no one commit made it


def commits_at(git: Git, times: Sequence[float]) -> list[str | None]:
    """For each time, the last commit at or before it that leads to HEAD."""
    if not times:
        return []
    # Git takes such a number as unsigned.
    earliest = max(math.floor(min(times)), 0)
    commits = _dated(git, f"--max-age={earliest}") + _dated(git, f"--min-age={earliest}", "-1")
    commits.reverse()  # so that of two commits in one second the stable sort puts the child last
    commits.sort(key=lambda commit: commit.seconds)
    positions = (bisect_right(commits, time, key=lambda commit: commit.seconds) for time in times)
    return [commits[position - 1].oid if position else None for position in positions]


def committed_renames(git: Git, folder: str, after: str | None) -> list[Rename]:
    """Commit by commit, since a file may change too much for its two ends to look alike."""
    times = {oid: seconds for seconds, oid in _dated(git, *([f"^{after}"] if after else []))}
    options = ("--stdin", "-r", *_RENAMES, f"--relative={folder}")
    records = git.names("diff-tree", *options, stdin="".join(f"{oid}\n" for oid in times).encode())
    return _parse(records, times)


def renames_since(git: Git, folder: str, commit: str) -> list[Rename]:
    """From a commit to the work tree, also to new names that have not been added yet."""
    arguments = ("diff-index", *_RENAMES, f"--relative={folder}", commit, "--")
    if not git.names("ls-files", "-z", "--deleted"):
        return _parse(git.names(*arguments), {})

    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(git.git_dir / "index", index)
        private = git.with_index(index)
        # If git cannot add some file, a rename to it is missed, and its findings count as gone.
        private.succeeds("-c", "core.splitIndex=false", "add", "--intent-to-add", ".")
        return _parse(private.names(*arguments), {})


def changed_files(git: Git, folder: str, commit: str) -> set[str]:
    """The files of a commit that may be different in the work tree, or missing from it."""
    options = ("-z", "--name-only", "--diff-filter=a", f"--relative={folder}")
    return set(git.names("diff-index", *options, commit, "--"))


def commits_that_changed(git: Git, folder: str, names: Collection[str]) -> dict[str, list[str]]:
    """For each file, the commits of HEAD and the remote-tracking branches that changed it."""
    if not names:
        return {}
    paths = "".join(f"{literal(folder + name)}\n" for name in names if "\n" not in name)
    ancestry = ("--full-history", "--remotes", "--ignore-missing", "HEAD", "--stdin")
    oids = git.run("rev-list", *ancestry, stdin=os.fsencode(f"--\n{paths}"))
    options = ("--stdin", "--root", "-r", "-m", "-z", "--name-only", f"--relative={folder}")
    changes, commits, commit = defaultdict(list), set(oids.decode().split()), ""
    for record in git.names("diff-tree", *options, stdin=oids):
        if record in commits:
            commit = record
        elif record in names:
            changes[record].append(commit)
    return changes


def searchable_files(git: Git, folder: str, words: Collection[str] | None) -> list[str]:
    """The files that are neither ours nor ignored; given words, only those that have one."""
    # Our own reports quote the code, and there may be thousands of them.
    scope = ["-z", "--", literal(folder or "."), ":(exclude,glob)**/.aioson/**"]
    names = git.names("ls-files", "--cached", "--others", "--exclude-standard", *scope)
    if words:
        # `git grep` takes each file into memory whole, and we would not read these anyway.
        scope += [f":(exclude,literal){name}" for name in names if _is_too_large(git, name)]
        options = ["--untracked", "--no-recurse-submodules", "--no-color", "--fixed-strings", "-l"]
        names = git.names("grep", *options, *(f"-e{word}" for word in words), *scope, ok=(0, 1))
    return sorted({name.removeprefix(folder) for name in names})


def _is_too_large(git: Git, name: str) -> bool:
    try:
        return os.lstat(f"{git.top}/{name}").st_size > MAX_BYTES
    except OSError:  # A tracked file may be missing.
        return False


def _dated(git: Git, *options: str) -> list[Dated]:
    """Commits that lead to HEAD, newest first. A repository may have none yet."""
    lines = git.text("rev-list", "--timestamp", *options, "--ignore-missing", "HEAD", "--")
    return [Dated(int(seconds), oid) for seconds, oid in map(str.split, lines.splitlines())]


def _parse(records: list[str], times: dict[str, int]) -> list[Rename]:
    renames, seconds, remaining = [], math.inf, iter(records)
    for record in remaining:
        if record in times:
            seconds = times[record]
        else:
            renames.append(Rename(next(remaining), next(remaining), seconds))
    return renames
