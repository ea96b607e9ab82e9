"""Questions about past commits.

Only git's plumbing is used, since settings such as `log.follow` and `log.date` change `git log`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git, literal

_CHANGED_NAMES = ("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z")


class Commit(NamedTuple):
    oid: str
    message: str


def head_commit(git: Git) -> str:
    commit = git.commit_id("HEAD")
    if commit is None:
        raise Refusal("no_commit", "the repository has no commit to start from; make one first")
    return commit


def commits(git: Git, *options: str) -> list[Commit]:
    """The commits that lead to HEAD and match these `rev-list` options, newest first."""
    listed = _list_from_head(git, "--encoding=UTF-8", "--format=%B%x00", *options, "HEAD", "--")
    records = (record.lstrip().partition("\n") for record in listed.split("\0")[:-1])
    return [Commit(header.removeprefix("commit "), message) for header, _, message in records]


def versions_since(git: Git, commit: str, name: str) -> Iterator[bytes]:
    """A file as `commit` has it, then as each later commit changed it. No file reads as empty."""
    options = ("--full-history", "--ancestry-path", f"{commit}..HEAD")
    commits = [commit, *git.text("rev-list", *options, "--", literal(name)).split()]
    for each, content in zip(commits, git.blobs([f"{c}:{name}" for c in commits]), strict=True):
        # Git gives one answer for a file that is absent and for one whose object is lost.
        if content is None and git.run("ls-tree", each, "--", literal(name)):
            content = git.run("cat-file", "blob", f"{each}:{name}")
        yield content or b""


def files_of(git: Git, commit: str) -> list[str]:
    """The files that a commit changed."""
    return git.names(*_CHANGED_NAMES, commit)


def names_ever(git: Git, pathspec: str) -> set[str]:
    """The files that match, and that any commit which leads to HEAD has touched."""
    touching = _list_from_head(git, "--full-history", "HEAD", "--", pathspec)
    stdin = f"{touching}\n".encode()
    return set(git.names(*_CHANGED_NAMES, "-m", "--stdin", "--", pathspec, stdin=stdin))


def _list_from_head(git: Git, *arguments: str) -> str:
    """Run `rev-list`. It may fail only because the branch has no commit yet."""
    try:
        return git.text("rev-list", *arguments)
    except Refusal:
        is_on_branch = git.succeeds("symbolic-ref", "--quiet", "HEAD")
        if is_on_branch and not git.succeeds("rev-parse", "--quiet", "--verify", "HEAD"):
            return ""
        raise
