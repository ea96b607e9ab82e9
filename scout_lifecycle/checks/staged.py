"""Validate what a commit depends on: staged reports as staged, runtime scouts, and the settings."""

import os
from collections.abc import Iterable, Sequence

from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.store.scouts import (
    Store,
    check_entries,
    draft_notices,
    open_stores,
    report_names_among,
)
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.snapshot import staged_changes


def check_staged(paths: Sequence[str] = ()) -> tuple[int, list[Problem]]:
    """How many reports the commit hook would check in all projects, and their problems."""
    stores = open_stores(as_staged=True)
    staged = staged_changes(stores[0].git, *map(os.path.abspath, paths))
    results = [check_commit(store, staged) for store in stores]
    return sum(checked for checked, _ in results), [p for _, found in results for p in found]


def check_commit(store: Store, staged: Iterable[str]) -> tuple[int, list[Problem]]:
    """As `check_staged` for one project, given the names that the commit changes."""
    index = store.index
    entries = index.entries(report_names_among(store.project, index.own(staged)))
    runtime = [scout for scout in store.runtime if scout.ran_here]
    problems = [*store.settings_problems]
    for name, checked in zip(entries, check_entries(store.project, index, entries), strict=True):
        # What a merge brings in is a teammate's to put right, and `scout ci` tells them so.
        parents = checkouts.parent_commits(store.git) if checked.problems else ()
        is_inherited = any(index.at(c).oids([name]).get(name) == entries[name].oid for c in parents)
        problems += as_warnings(checked.problems) if is_inherited else checked.problems
    problems += [problem for scout in runtime for problem in scout.problems]
    return len(entries) + len(runtime), [*problems, *draft_notices(store.drafts())]
