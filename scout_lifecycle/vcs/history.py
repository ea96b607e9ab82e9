"""Questions about past commits.

Only git's plumbing is used, since settings such as `log.follow` and `log.date` change `git log`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git, literal

_CHANGED_NAMES = ("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z")
_WITH_MESSAGES = ("--encoding=UTF-8", "--format=%B%x00")
_RECENT = "--max-count=200"
RECENT_COMMITS = ("rev-list", *_WITH_MESSAGES, _RECENT, "HEAD", "--")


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
    listed = _rev_list(git, *_WITH_MESSAGES, *options, "HEAD", "--")
    records = (record.lstrip().partition("\n") for record in listed.split("\0")[:-1])
    return [Commit(header.removeprefix("commit "), message) for header, _, message in records]


def recent_commits(git: Git) -> list[Commit]:
    """As far back as a hook looks. `scout doctor` and `scout ci` read the whole history."""
    return commits(git, _RECENT)


def changed_since(git: Git, commit: str, name: str) -> list[str]:
    """The commits after `commit` that changed a file, on any line of history, oldest first."""
    options = ("--full-history", "--ancestry-path", "--reverse", f"{commit}..HEAD")
    return git.text("rev-list", *options, "--", literal(name)).split()


def files_of(git: Git, commit: str) -> list[str]:
    """The files that a commit changed."""
    return git.names(*_CHANGED_NAMES, commit)


def names_ever(git: Git, pathspec: str, tips: Sequence[str] = ("HEAD",)) -> set[str]:
    """The files that match, and that any commit which leads to one of the tips has touched."""
    touching = _rev_list(git, "--full-history", *tips, "--", pathspec)
    stdin = f"{touching}\n".encode()
    return set(git.names(*_CHANGED_NAMES, "-m", "--stdin", "--", pathspec, stdin=stdin))


def refs_named(git: Git, branches: Iterable[str]) -> list[str]:
    """The refs of these branches, local ones and each remote's, and each remote's default."""
    patterns = [f"refs/{place}/{name}" for name in branches for place in ("heads", "remotes/*")]
    return git.text("for-each-ref", "--format=%(refname)", "refs/remotes/*/HEAD", *patterns).split()


def _rev_list(git: Git, *arguments: str) -> str:
    """Run `rev-list`. It may fail only because the branch has no commit yet."""
    try:
        return git.text("rev-list", *arguments)
    except Refusal:
        is_on_branch = git.succeeds("symbolic-ref", "--quiet", "HEAD")
        if is_on_branch and not git.succeeds("rev-parse", "--quiet", "--verify", "HEAD"):
            return ""
        raise
