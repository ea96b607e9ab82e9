"""Which feature a branch names, and which scouts the next commit is to archive.

The answer depends only on the current state, so a commit also catches up on what the hooks missed.
Every commit runs this code, so it never lists the archive, which may be large.
"""

import re
import unicodedata
from binascii import crc32
from collections.abc import Collection, Sequence
from functools import cached_property

from scout_lifecycle.project import Project, retraction
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.scouts import Store, StoredReport
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.git import Git

SHARED_BRANCHES = ("main", "master", "develop")
_LONGEST_SLUG = 100  # A slug is in both a folder's name and an id, and paths have a limit.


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
        return _feature_branch(self._store.git)

    @cached_property
    def _of_former_names(self) -> set[str]:
        if self._branch is None:
            return set()
        names = history.former_names(self._store.git, f"refs/heads/{self._branch}")
        return _features_of(names, self._store.registry)


def due_scouts(store: Store, due: DueFeatures) -> list[StoredReport]:
    """The runtime scouts that the next commit is to add. The plan may still leave some out."""
    missing = unarchived(store, store.runtime)
    wanted = (scout for scout in missing if scout.report["feature_slug"] in due)
    # A close takes every scout of its feature, also one that was once declined from a branch.
    return [
        scout
        for scout in wanted
        if not scout.notes.private
        and (scout.feature_slug in due.closed or not scout.notes.declined)
    ]


def unarchived(store: Store, scouts: Sequence[StoredReport]) -> list[StoredReport]:
    """The scouts that have a feature, and are neither archived nor retracted in the index."""
    layouts = store.project.archive_layouts()
    names = {
        scout: [
            retraction(scout.id),
            *(f"{before}{slug}{after}/{scout.id}.json" for before, after in layouts),
        ]
        for scout in scouts
        if (slug := scout.feature_slug)
    }
    present = store.index.oids([name for places in names.values() for name in places]).keys()
    return [scout for scout, places in names.items() if present.isdisjoint(places)]


def scouts_to_attach(
    store: Store, due: DueFeatures, changed: Collection[str]
) -> list[StoredReport]:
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


def branch_feature(project: Project) -> str | None:
    """The feature of the branch that is checked out, if that names one."""
    store = Store(project)
    branch = _feature_branch(store.git) if store.has_git else None
    return branch and feature_of(branch, store.registry)


def known_features(store: Store) -> set[str]:
    """The features that have a row in the registry, or that some branch names."""
    if not store.has_git:
        return store.registry.slugs
    names = {*checkouts.branches(store.git), *history.former_names(store.git, "--branches")}
    return store.registry.slugs | _features_of(names, store.registry)


def feature_of(branch: str, registry: Registry) -> str:
    """An open feature whose slug is the name or its last part, else the name as a slug."""
    whole, last = _slug_of(branch), _slug_of(branch.rpartition("/")[2])
    return last if last in registry.open and whole not in registry.open else whole


def _features_of(branches: set[str], registry: Registry) -> set[str]:
    return {feature_of(name, registry) for name in branches.difference(SHARED_BRANCHES)}


def _feature_branch(git: Git) -> str | None:
    """The branch that is checked out, unless it is one that all the team's work ends up on."""
    branch = checkouts.current_branch(git)
    if branch is None or branch in SHARED_BRANCHES:
        return None
    return None if branch == checkouts.default_branch_name(git) else branch


def _slug_of(name: str) -> str:
    """`feat/412-Redirect` gives `feat-412-redirect`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(c for c in letters if not unicodedata.combining(c))
    slug = re.sub(r"[^a-z0-9._-]+", "-", plain).strip("._-")
    lost_letters = not plain.isascii() and re.search(r"[^\W -~]", plain)
    if 0 < len(slug) <= _LONGEST_SLUG and not lost_letters:
        return slug
    # Letters were dropped, so only a hash keeps two such names apart.
    digest = crc32(unicodedata.normalize("NFC", name).encode(errors="surrogateescape"))
    return f"{slug[:_LONGEST_SLUG].rstrip('._-') or 'branch'}-{digest:08x}"
