"""Git work that no commit waits for, through GitPython.

Only `Repo.git` is used: `Repo.index` and `Repo.head` fail on newer repository formats.
"""

import re
from pathlib import Path

from git import GitError, Repo

from scout_lifecycle.helpers.wording import command
from scout_lifecycle.problems import Refusal


def fork_point(top: Path, base: str) -> str:
    """Where HEAD left `base`. What the base has gained since then, HEAD has not removed."""
    with Repo(top) as repo:
        try:
            return str(repo.git.merge_base("--end-of-options", base, "HEAD"))
        except GitError:
            is_shallow = repo.git.rev_parse("--is-shallow-repository") == "true"
    # A CI checkout often fetches one branch alone, so the refspec names them all.
    fetch = ("git", "fetch", *(["--unshallow"] if is_shallow else []), "origin", _EVERY_BRANCH)
    if is_shallow:
        cause = f'this clone is shallow, and its history does not reach "{base}"'
        remedy = f"run {command(*fetch)}, or check out with full depth (fetch-depth: 0)"
    else:
        cause = f'"{base}" is not a commit that shares history with HEAD'
        remedy = f"check the name, or run {command(*fetch)}"
    raise Refusal("base_not_found", f"{cause}; {remedy}")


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


_EVERY_BRANCH = "+refs/heads/*:refs/remotes/origin/*"
