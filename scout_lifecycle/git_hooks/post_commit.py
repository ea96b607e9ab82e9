"""After a commit: act on the closes that its message records."""

from collections.abc import Sequence
from pathlib import Path

from scout_lifecycle.features.closing import Closed, close_by_commit
from scout_lifecycle.features.messages import (
    Close,
    close_command,
    closes_in,
    stores_with_feature,
    unrecorded_close,
)
from scout_lifecycle.helpers.wording import did_you_mean, scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import REGISTRY, require_good_settings
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.checkouts import is_committing


def after_commit() -> tuple[list[Closed], list[Problem]]:
    """The closes that were made, and why any other was not."""
    closed, problems = [], []
    stores = open_stores(Path.cwd(), as_staged=True)
    git = stores[0].git
    for commit, message in history.commits(git, "--max-count=1"):
        for close in closes_in(message):
            owners = _owners(stores, commit, close)
            if close.verdict is None or not owners:
                problems += _ignored_close(stores, close, commit)
            elif len(owners) > 1 or not is_committing(git):
                for store in owners:
                    if not store.registry.shows_verdict(close.slug, close.verdict):
                        problems += as_warnings([unrecorded_close(store, close, commit)])
            else:
                try:
                    require_good_settings(owners[0].settings_problems)
                    closed.append(close_by_commit(owners[0], close.slug, close.verdict))
                except (Refusal, OSError) as fault:
                    problems += _failed_close(owners[0], close, fault)
    return closed, problems


def _owners(stores: Sequence[Store], commit: str, close: Close) -> list[Store]:
    """The projects that have the feature. Of several, those that the commit changed."""
    owners = stores_with_feature(stores, close)
    if len(owners) < 2:
        return owners
    changed = set()
    for name in history.files_changed_by(stores[0].git, commit):
        around = [store.index.prefix for store in stores if name.startswith(store.index.prefix)]
        changed.add(max(around, key=len, default=None))
    return [store for store in owners if store.index.prefix in changed] or owners


def _ignored_close(stores: Sequence[Store], close: Close, commit: str) -> list[Problem]:
    """A warning about a line that recorded nothing, if its author probably meant a close.

    Only this hook gives it, because a message cannot be corrected once it is pushed.
    """
    slugs = {slug for store in stores for slug in store.registry.slugs}
    if close.verdict is None and close.slug in slugs:
        code, fault = "close_unreadable", "which is not just a slug with PASS or FAIL"
    elif close.verdict and (hint := did_you_mean(close.slug, slugs)):
        code, fault = "feature_not_found", f"and the registry has no such feature{hint}"
    else:
        return []
    what = f'commit {commit[:7]} says "{close.line}", {fault}'
    remedy = f"it records nothing, so if you meant a close, run {scout_command('close', 'SLUG')}"
    return [Problem(code, str(stores[0].root / REGISTRY), what, remedy, "warning")]


def _failed_close(store: Store, close: Close, fault: Exception) -> list[Problem]:
    what = f'the commit stands, but "{close.slug}" is not closed yet: {fault}'
    remedy = f"finish with {close_command(store, close)}, then commit"
    causes = fault.problems if isinstance(fault, Refusal) else ()
    return [*causes, Problem("close_unrecorded", str(store.root / REGISTRY), what, remedy)]
