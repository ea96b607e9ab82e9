"""Which scouts a commit is to archive. Every commit asks, so the archive is never listed here.

This goes by state and not by event, so a commit also catches up on what the hooks missed.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

from scout_lifecycle.features.branches import SHARED_BRANCHES, feature_branch, feature_of
from scout_lifecycle.project import retraction
from scout_lifecycle.store.scouts import Scout, Store
from scout_lifecycle.vcs import checkouts


class DueFeatures:
    """The features whose scouts belong in the next commit. Use it as `slug in due`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.closed = store.staged_registry.closed

    def __contains__(self, slug: str) -> bool:
        store = self._store
        if slug in self.closed:
            return True
        if slug in store.staged_registry.slugs or slug in store.registry.slugs:
            return store.project.settings.archive_open_features and slug in store.registry.open
        return slug == self.of_branch or slug in self._of_former_names

    @cached_property
    def of_branch(self) -> str | None:
        """The feature that the current branch names."""
        return self._branch and feature_of(self._branch, self._store.registry)

    @cached_property
    def _branch(self) -> str | None:
        return feature_branch(self._store.git)

    @cached_property
    def _of_former_names(self) -> set[str]:
        if self._branch is None:
            return set()
        names = checkouts.former_names(self._store.git, f"refs/heads/{self._branch}")
        return {feature_of(name, self._store.registry) for name in names - set(SHARED_BRANCHES)}


def unarchived(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    """Those with a feature that the index neither has in that feature's archive nor retracts."""
    layouts = store.project.archive_layouts()
    names = {
        scout: [
            retraction(scout.id),
            *(f"{before}{slug}{after}/{scout.id}.json" for before, after in layouts),
        ]
        for scout in scouts
        if (slug := scout.feature_slug)
    }
    present = store.index.oids([name for each in names.values() for name in each]).keys()
    return [scout for scout, each in names.items() if present.isdisjoint(each)]


def due_scouts(store: Store, due: DueFeatures) -> list[Scout]:
    """The runtime scouts that the next commit is to add. `archiving` may still leave some out."""
    missing = unarchived(store, store.runtime)
    wanted = (scout for scout in missing if scout.report["feature_slug"] in due)
    # A close takes every scout of its feature, also one that was once declined from a branch.
    return [
        scout
        for scout in wanted
        if not scout.notes.private
        and (scout.feature_slug in due.closed or not scout.notes.declined)
    ]


def captured_for(store: Store, due: DueFeatures, changed: Collection[str]) -> list[Scout]:
    """The captured scouts with no feature that cite a file which this branch's commit changes.

    People explore on the default branch, and start their own only afterwards.
    """
    return [
        scout
        for scout in store.runtime
        if not scout.problems and scout.feature_slug is None
        if any(finding["file"] in changed for finding in scout.report["findings"])
        if scout.notes.captured and scout.id not in store.retracted and due.of_branch
    ]
