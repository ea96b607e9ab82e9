"""Ask another clone where it came from. No hook does that, so GitPython's slow import is fine.

Only `Repo.git` is used: `Repo.index` and `Repo.head` fail on newer repository formats.
"""

import re
from pathlib import Path

from git import GitError, Repo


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
    """The URL without its user and token, which must not reach a tracked file."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
