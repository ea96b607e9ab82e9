"""Questions about past commits."""

from typing import NamedTuple

from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git, literal

# The user's settings must not add to, or recode, what we parse.
_LOG = ("log", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%B", "-z")


class Commit(NamedTuple):
    oid: str
    message: str


def head_commit(git: Git) -> str:
    commit = git.commit_id("HEAD")
    if commit is None:
        raise Refusal("no_commit", "the repository has no commit to start from; make one first")
    return commit


def commits(git: Git, *options: str) -> list[Commit]:
    """Those that lead to HEAD, newest first. A repository may have none yet."""
    records = git.names(*_LOG, *options, "--ignore-missing", "HEAD", "--", ok=(0, 128))
    return [Commit(oid, message) for oid, _, message in (r.partition("\n") for r in records)]


def changed_since(git: Git, commit: str, name: str) -> list[str]:
    """The commits after `commit` that changed a file, on any line of history that leads to HEAD."""
    options = ("--full-history", "--ancestry-path", f"{commit}..HEAD")
    return git.text("rev-list", *options, "--", literal(name)).split()


def files_of(git: Git, commit: str) -> list[str]:
    """The files that a commit changed."""
    return git.names("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z", commit)


def names_ever(git: Git, pathspec: str) -> set[str]:
    """The files that match, and that any commit which leads to HEAD has touched."""
    options = ("--no-show-signature", "--format=", "--name-only", "--no-renames", "-z")
    return set(git.names("log", *options, "HEAD", "--", pathspec, ok=(0, 128))) - {""}
