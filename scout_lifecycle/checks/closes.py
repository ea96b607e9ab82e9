"""Find the closes that a commit message records and the registry does not."""

from collections.abc import Sequence
from posixpath import normpath

from scout_lifecycle.features import message
from scout_lifecycle.features.message import Close
from scout_lifecycle.helpers.wording import did_you_mean, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.store.registry import Registry, Verdict
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import Commit


def closing_commits(git: Git) -> list[Commit]:
    return history.commits(git, "--date-order", "-i", "-E", f"--grep={message.GREP}")


def unrecorded_closes(stores: Sequence[Store], commits: Sequence[Commit]) -> list[Problem]:
    """The commits come newest first, and a feature's latest close is the one that counts."""
    problems = []
    seen: set[tuple[Store, str]] = set()
    for commit in commits:
        for close in message.closes_in(commit.message):
            candidates = owners(stores, close)
            if close.verdict is None or any((s, close.slug) in seen for s in candidates):
                continue
            seen.update((store, close.slug) for store in candidates)
            if not any(_reached(s, close.slug, close.verdict, commit.oid) for s in candidates):
                problems += [unfinished(store, close, commit.oid) for store in candidates]
    return problems


def owners(stores: Sequence[Store], close: Close) -> list[Store]:
    """The projects that have a row for the feature, or of those the one that the close names."""
    having = [store for store in stores if close.slug in store.registry.slugs]
    named = f"{normpath(close.folder)}/".lower()
    return [store for store in having if store.index.prefix.lower() == named] or having


def ignored_close(stores: Sequence[Store], close: Close, commit_id: str) -> list[Problem]:
    """A warning about a line that recorded nothing, if its author probably meant a close.

    Only the post-commit hook gives it, because a message cannot be corrected once it is pushed.
    """
    slugs = {slug for store in stores for slug in store.registry.slugs}
    if close.verdict is None and close.slug in slugs:
        code, fault = "close_unreadable", "which is not just a slug with PASS or FAIL"
    elif close.verdict and (hint := did_you_mean(close.slug, slugs)):
        code, fault = "feature_not_found", f"and the registry has no such feature{hint}"
    else:
        return []
    what = f'commit {commit_id[:7]} says "{close.line}", {fault}'
    remedy = f"it records nothing, so if you meant a close, run {scout_command('close', 'SLUG')}"
    return [Problem(code, str(stores[0].root / REGISTRY), what, remedy, "warning")]


def close_command(store: Store, close: Close) -> str:
    verdict = ("--verdict", "FAIL") if close.verdict == "FAIL" else ()
    folder = (display_path(store.root),) if store.index.prefix else ()
    return scout_command("close", *folder, close.slug, *verdict)


def unfinished(store: Store, close: Close, commit_id: str) -> Problem:
    what = f'commit {commit_id[:7]} says "{close.line}", and the registry does not show it'
    remedy = f"run {close_command(store, close)}, then commit"
    line = next(row.line + 1 for row in store.registry.rows if row.slug == close.slug)
    return Problem("close_unrecorded", str(store.root / REGISTRY), what, remedy, line=line)


def _reached(store: Store, slug: str, verdict: Verdict, commit_id: str) -> bool:
    """Whether the registry has shown the verdict since. The feature may have moved on."""
    if store.registry.records(slug, verdict):
        return True
    then = _registry_at(store, commit_id, slug)
    # A feature that had no row then was closed by its merge, and the row is for later work.
    if slug not in then.slugs or (slug in store.registry.closed and slug not in then.closed):
        return True
    return then.records(slug, verdict) or any(
        _registry_at(store, commit, slug).records(slug, verdict)
        for commit in history.changed_since(store.git, commit_id, store.index.prefix + REGISTRY)
    )


def _registry_at(store: Store, commit: str, slug: str) -> Registry:
    """The registry as a commit has it. One that does not name the feature is not parsed."""
    snapshot = store.index.at(commit)
    content = snapshot.read([REGISTRY]).get(REGISTRY)
    # Git gives one answer for a file that is absent and for one whose object is lost.
    if content is None and snapshot.entries([REGISTRY]):
        cause = f"git cannot read {REGISTRY} as commit {commit[:7]} has it"
        raise Refusal("git_failed", f"{cause}; `git fsck` says why")
    return Registry(content if content and slug.encode() in content.lower() else None)
