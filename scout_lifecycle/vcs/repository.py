"""Git work that no commit waits for, through GitPython.

Only `Repo.git` is used: `Repo.index` and `Repo.head` fail on newer repository formats.
"""

import re
from pathlib import Path

from git import GitCommandError, GitError, Repo

from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git


def fork_point(git: Git, revision: str) -> str | None:
    """Where HEAD left a commit. None if this clone lacks it, or has no history that they share."""
    commit = git.commit_id(revision)
    if commit is None:
        return None
    with Repo(git.top) as repo:
        try:
            return str(repo.git.merge_base(commit, "HEAD"))
        except GitCommandError as error:
            if error.status == 1 and not error.stderr:
                return None
            cause = f"git merge-base failed ({' '.join(error.stderr.split())})"
            raise Refusal("git_failed", f"{cause}; put that right, then try again") from None


def is_shallow(git: Git) -> bool:
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def published_source(clone: Path) -> tuple[str, str] | None:
    """A URL and a commit from which others can get what this clone has checked out."""
    try:
        with Repo(clone) as repo:
            commit = repo.git.rev_parse("--verify", "HEAD")
            if not repo.git.for_each_ref("--contains", commit, "refs/remotes/origin"):
                return str(clone), commit
            return without_login(repo.git.remote("get-url", "origin")), commit
    except GitError:
        return None


def without_login(url: str) -> str:
    """A token in a remote's URL must not reach a tracked file."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
