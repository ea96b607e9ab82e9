"""Questions about past commits: their messages and times, and the files that they changed.

Git's plumbing is preferred, since settings such as `log.follow` and `log.date` change `git log`.
A `folder` is relative to the top of the work tree and ends in `/`, or is empty. Only files in it
count, and their names are relative to it.
"""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git, line_joined, literal

_CHANGED_NAMES = ("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z")
_WITH_MESSAGES = ("--encoding=UTF-8", "--format=%B%x00")
_RECENT = "--max-count=200"
RECENT_COMMITS = ("rev-list", *_WITH_MESSAGES, _RECENT, "HEAD", "--")
# Unlike `diff-tree`, `log` does not load the index. The flags undo the settings that bear on it.
_PLAIN_LOG = ("--root", "--no-renames", "--no-relative", "--no-show-signature", "--format=")
CHANGES_OF_HEAD = ("log", "-1", *_PLAIN_LOG, "--name-only", "-z", "HEAD", "--")
_RENAMES = ("-z", "--name-status", "--find-renames", "--diff-filter=R")


class Commit(NamedTuple):
    oid: str
    message: str


class Rename(NamedTuple):
    old: str
    new: str
    seconds: float  # the commit's time; infinite if the rename is not from a single commit


def head_commit(git: Git) -> str:
    commit = git.commit_id("HEAD")
    if commit is None:
        raise Refusal("no_commit", "the repository has no commit to start from; make one first")
    return commit


def commits(git: Git, *options: str) -> list[Commit]:
    """The commits that lead to HEAD and match these `rev-list` options, newest first."""
    listed = _rev_list(git, *_WITH_MESSAGES, *options, "HEAD", "--")
    found = []
    for record in listed.split("\0")[:-1]:
        header, _, message = record.lstrip().partition("\n")
        found.append(Commit(header.removeprefix("commit "), message))
    return found


def recent_commits(git: Git) -> list[Commit]:
    """The commits that a hook reads. `scout doctor` and `scout ci` read the whole history."""
    return commits(git, _RECENT)


def commits_at(git: Git, times: Sequence[float]) -> list[str | None]:
    """For each time, the last commit at or before it that leads to HEAD."""
    from bisect import bisect_right

    if not times:
        return []
    earliest = max(math.floor(min(times)), 0)  # Git would read a negative time as a huge one.
    time_of = _commit_times(git, f"--max-age={earliest}")
    time_of |= _commit_times(git, f"--min-age={earliest}", "-1")
    # The sort is stable, so reversing first puts a child after a parent from the same second.
    oids = sorted([*reversed(time_of)], key=time_of.__getitem__)
    positions = (bisect_right(oids, time, key=time_of.__getitem__) for time in times)
    return [oids[position - 1] if position else None for position in positions]


def parent_commits(git: Git) -> list[str]:
    """HEAD, and the commits that are being merged, squashed or replayed into the next one."""
    names = ["HEAD^", "HEAD^2"] if git.is_amending else ["HEAD"]
    names += ["CHERRY_PICK_HEAD", "REBASE_HEAD"]
    names += os.fsdecode(files.read_if_present(git.git_dir / "MERGE_HEAD") or b"").split()
    squashed = files.read_if_present(git.git_dir / "SQUASH_MSG") or b""
    names += re.findall(r"(?m)^commit ([0-9a-f]{40,64})", squashed.decode(errors="replace"))[:1]
    return list(dict.fromkeys(filter(None, git.oids(names))))


def fork_point(git: Git, revision: str) -> str | None:
    """Where HEAD left a revision. None if this clone has no history that they share."""
    head, other = git.oids(["HEAD", f"{revision}^{{commit}}"])
    if not head or not other:
        return None
    return git.look_up("merge-base", head, other) or None


def is_shallow(git: Git) -> bool:
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def branch_tips(git: Git) -> set[str]:
    return set(git.text("for-each-ref", "--format=%(objectname)", "refs/heads").split())


def files_changed_by(git: Git, commit: str) -> list[str]:
    """The files that a commit changed."""
    return git.names(*_CHANGED_NAMES, commit)


def files_changed_by_head(git: Git) -> list[str]:
    """As `files_changed_by`, and nothing on a branch that has no commit yet."""
    return git.names(*CHANGES_OF_HEAD, ok=(0, 128))


def later_changes_to(git: Git, commit: str, name: str) -> list[str]:
    """The commits after `commit` that changed a file, on any line of history, oldest first."""
    options = ("--full-history", "--ancestry-path", "--reverse", f"{commit}..HEAD")
    return git.text("rev-list", *options, "--", literal(name)).split()


def changed_files(git: Git, folder: str, commit: str) -> set[str]:
    """The files of a commit that may be different in the work tree, or missing from it."""
    options = ("-z", "--name-only", "--diff-filter=a", f"--relative={folder}")
    return set(git.names("diff-index", *options, commit, "--"))


def names_ever(git: Git, pathspec: str, tips: Sequence[str] = ("HEAD",)) -> set[str]:
    """The files that match, and that any commit which leads to one of the tips has touched."""
    touching = _rev_list(git, "--full-history", *tips, "--", pathspec)
    stdin = f"{touching}\n".encode()
    return set(git.names(*_CHANGED_NAMES, "-m", "--stdin", "--", pathspec, stdin=stdin))


def committed_renames(git: Git, folder: str, after: str | None) -> list[Rename]:
    """Each commit's renames. Over many commits, a file may change too much to be recognised."""
    times = _commit_times(git, *([f"^{after}"] if after else []))
    options = ("--stdin", "-r", *_RENAMES, f"--relative={folder}")
    return _parse_renames(git.names("diff-tree", *options, stdin=line_joined(times)), times)


def renames_since(git: Git, folder: str, commit: str) -> list[Rename]:
    """The renames from a commit to the work tree, including those to untracked names."""
    arguments = ("diff-index", *_RENAMES, f"--relative={folder}", commit, "--")
    if not git.names("ls-files", "-z", "--deleted"):
        return _parse_renames(git.names(*arguments), {})

    from shutil import copy2  # Every commit loads this module, and these two take 5 ms.
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        with suppress(FileNotFoundError):
            copy2(git.git_dir / "index", index)
        private = git.with_index(index)
        # If git cannot add some file, a rename to it is missed, and its findings count as gone.
        private.succeeds("-c", "core.splitIndex=false", "add", "--intent-to-add", ".")
        return _parse_renames(private.names(*arguments), {})


def _rev_list(git: Git, *arguments: str) -> str:
    """Run `rev-list`. It may fail only because the branch has no commit yet."""
    try:
        return git.text("rev-list", *arguments)
    except Refusal:
        is_on_branch = git.succeeds("symbolic-ref", "--quiet", "HEAD")
        if is_on_branch and not git.succeeds("rev-parse", "--quiet", "--verify", "HEAD"):
            return ""
        raise


def _commit_times(git: Git, *options: str) -> dict[str, int]:
    """The time of each commit that leads to HEAD, newest first. There may be no commit yet."""
    lines = git.text("rev-list", "--timestamp", *options, "--ignore-missing", "HEAD", "--")
    return {oid: int(seconds) for seconds, oid in map(str.split, lines.splitlines())}


def _parse_renames(records: list[str], times: dict[str, int]) -> list[Rename]:
    renames, seconds, remaining = [], math.inf, iter(records)
    for record in remaining:
        if record in times:
            seconds = times[record]
        else:
            renames.append(Rename(next(remaining), next(remaining), seconds))
    return renames
