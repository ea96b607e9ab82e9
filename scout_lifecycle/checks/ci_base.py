"""Choose the commit with which `scout ci` compares: the one given, or the CI service's."""

import os
from typing import Any, NamedTuple

from scout_lifecycle.helpers.files import read_json_as
from scout_lifecycle.helpers.wording import command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.git import Git

_TEXT = (str, None)
_GITHUB_EVENT = {
    "pull_request": (None, {"base": {"sha": str}, "head": (None, {"sha": _TEXT})}),
    "merge_group": (None, {"base_sha": str}),
    "repository": (None, {"default_branch": _TEXT}),
    "ref": _TEXT,
    "before": _TEXT,
}
# A CI checkout often fetches one branch alone, so the remedy names them all.
_EVERY_BRANCH = "+refs/heads/*:refs/remotes/origin/*"


class Base(NamedTuple):
    commit: str | None  # the fork point, so that later additions to the base do not look removed
    reason: str  # which base this is, or why there is none; empty if none was asked for


class _Build(NamedTuple):
    """What a CI service says about the run. A fact that it does not give is empty."""

    default_branch: str
    ref: str
    old_tip: str  # where `ref` stood before the push
    is_forced: bool = False
    target: str = ""  # the commit that a pull request or a merge group would be merged into
    target_name: str = ""


def find_base(git: Git, given: str | None) -> Base:
    """The base. One that exists, but that this clone cannot reach, is refused."""
    build = _github_build(git) or _gitlab_build()
    given = _revision(given)
    # A CI job may pass the old tip of a push as the base, and a force-push may have erased it.
    if given and not (build and given == build.old_tip and git.commit_id(given) is None):
        return Base(_fork_point(git, given), f"where HEAD left {given}")
    if build is None:
        return Base(None, "")
    return _base_of_build(git, build)


def _base_of_build(git: Git, build: _Build) -> Base:
    if build.target:
        return Base(_fork_point(git, build.target), f"the base of the {build.target_name}")
    branch = build.default_branch
    if not branch:
        return Base(None, "the CI service names no default branch")
    if build.ref != f"refs/heads/{branch}":
        revision = f"origin/{branch}"
        if git.commit_id(revision) and _is_unrelated(git, revision):
            return Base(None, f"HEAD shares no history with {branch}")
        return Base(_fork_point(git, revision), f"where HEAD left {branch}, the default branch")
    if not build.old_tip:
        return Base(None, f"this run has no earlier tip of {branch}")
    is_lost = build.is_forced and git.commit_id(build.old_tip) is None
    if is_lost or _is_unrelated(git, build.old_tip):
        return Base(None, f"a force-push has replaced the old tip of {branch}")
    return Base(_fork_point(git, build.old_tip), f"the tip of {branch} before this push")


def _is_unrelated(git: Git, revision: str) -> bool:
    """Whether HEAD shares no history with a revision. False in a shallow clone."""
    return not history.is_shallow(git) and history.fork_point(git, revision) is None


def _fork_point(git: Git, revision: str) -> str:
    if commit := history.fork_point(git, revision):
        return commit
    if history.is_shallow(git):
        cause = f'this clone is shallow, and its history does not reach "{revision}"'
        fetch = command("git", "fetch", "--unshallow", "origin", _EVERY_BRANCH)
        remedy = f"run {fetch}, or check out with full depth (fetch-depth: 0, or GIT_DEPTH: 0)"
    else:
        cause = f'"{revision}" is not a commit that shares history with HEAD'
        fetch = command("git", "fetch", "origin", _EVERY_BRANCH)
        remedy = f"name another with --base, or run {fetch}"
    raise Refusal("base_not_found", f"{cause}; {remedy}")


def _github_build(git: Git) -> _Build | None:
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    event = read_json_as(path, _GITHUB_EVENT)
    if event is None:
        cause = f"GITHUB_EVENT_PATH names {path}, which cannot be read as GitHub's event"
        raise Refusal("base_not_found", f"{cause}; unset it, and name the base with --base")
    # A scheduled run's event may not name the default branch.
    named = (event.get("repository") or {}).get("default_branch")
    build = _Build(
        default_branch=named or checkouts.default_branch_name(git) or "",
        ref=os.environ.get("GITHUB_REF") or event.get("ref") or "",
        old_tip=_revision(event.get("before")),
        is_forced=event.get("forced") is True,
    )
    if group := event.get("merge_group"):
        return build._replace(target=group["base_sha"], target_name="merge group")
    if request := event.get("pull_request"):
        return build._replace(target=_base_of_request(git, request), target_name="pull request")
    return build


def _base_of_request(git: Git, request: dict[str, Any]) -> str:
    """GitHub checks out a trial merge, whose base may be newer than the one in the event."""
    head = (request.get("head") or {}).get("sha")
    is_trial_merge = head and git.commit_id("HEAD^2") == head
    return "HEAD^1" if is_trial_merge else str(request["base"]["sha"])


def _gitlab_build() -> _Build | None:
    # This variable is set only if the pipeline runs on a trial merge.
    trial_merge_base = os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    target = trial_merge_base or os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", "")
    default_branch = os.environ.get("CI_DEFAULT_BRANCH", "")
    if not (target or default_branch):
        return None
    branch = os.environ.get("CI_COMMIT_BRANCH") or os.environ.get("CI_COMMIT_REF_NAME")
    return _Build(
        default_branch,
        ref=f"refs/heads/{branch}",
        old_tip=_revision(os.environ.get("CI_COMMIT_BEFORE_SHA")),
        target=target,
        target_name="merge request",
    )


def _revision(given: str | None) -> str:
    """CI services give a row of zeros where there is no commit, as before a first push."""
    given = (given or "").strip()
    return "" if len(given) >= 40 and not given.strip("0") else given
