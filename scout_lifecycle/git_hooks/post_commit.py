"""After a commit: act on the closes that its message records."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.features.closing import Closed, close_by_commit
from scout_lifecycle.features.messages import (
    Close,
    close_command,
    closes_in,
    ignored_close,
    stores_with_feature,
    unrecorded_close,
)
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import REGISTRY, require_good_settings
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.checkouts import is_committing


class AfterCommit(NamedTuple):
    closed: list[Closed]
    problems: list[Problem]


def after_commit() -> AfterCommit:
    outcome = AfterCommit([], [])
    stores = open_stores(Path.cwd(), as_staged=True)
    for commit in history.commits(stores[0].git, "--max-count=1"):
        for close in closes_in(commit.message):
            _act_on(stores, commit.oid, close, outcome)
    return outcome


def _act_on(stores: Sequence[Store], commit_id: str, close: Close, outcome: AfterCommit) -> None:
    owners = _owners(stores, commit_id, close)
    if close.verdict is None or not owners:
        outcome.problems.extend(ignored_close(stores, close, commit_id))
        return
    store = owners[0]
    if len(owners) > 1 or not is_committing(store.git):
        waiting = (
            owner for owner in owners if not owner.registry.shows_verdict(close.slug, close.verdict)
        )
        outcome.problems.extend(as_warnings(unrecorded_close(s, close, commit_id) for s in waiting))
        return
    try:
        require_good_settings(store.settings_problems)
        closed = close_by_commit(store, close.slug, close.verdict)
    except (Refusal, OSError) as fault:
        what = f'the commit stands, but "{close.slug}" is not closed yet: {fault}'
        remedy = f"finish with {close_command(store, close)}, then commit"
        outcome.problems.extend(fault.problems if isinstance(fault, Refusal) else ())
        path = str(store.root / REGISTRY)
        outcome.problems.append(Problem("close_unrecorded", path, what, remedy))
    else:
        outcome.closed.append(closed)
        outcome.problems.extend(closed.archived.problems)


def _owners(stores: Sequence[Store], commit_id: str, close: Close) -> list[Store]:
    """The projects that have the feature. Of several, those that the commit changed."""
    owners = stores_with_feature(stores, close)
    if len(owners) < 2:
        return owners
    innermost_first = sorted(stores, key=lambda store: -len(store.index.prefix))
    changed = {
        next((store for store in innermost_first if name.startswith(store.index.prefix)), None)
        for name in history.files_changed_by(stores[0].git, commit_id)
    }
    return [store for store in owners if store in changed] or owners
