"""Which feature a branch names."""

import re
import unicodedata
from binascii import crc32

from scout_lifecycle.project import Project
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs import checkouts

SHARED_BRANCHES = ("main", "master", "develop")
_LONGEST_SLUG = 100  # A slug is in both a folder's name and an id, and paths have a limit.


def branch_feature(project: Project) -> str | None:
    """The feature of the branch that is checked out, if that names one."""
    return current_feature(Store(project))


def current_feature(store: Store) -> str | None:
    """As `branch_feature`. A branch that all the team's work ends up on names none."""
    if not store.has_git:
        return None
    branch = checkouts.current_branch(store.git)
    if branch is None or branch in SHARED_BRANCHES:
        return None
    if branch == checkouts.default_branch_name(store.git):
        return None
    return feature_of(branch, store.registry)


def known_features(store: Store) -> set[str]:
    """The features that have a row in the registry, or that some branch names."""
    if not store.has_git:
        return store.registry.slugs
    branches = checkouts.branches(store.git).difference(SHARED_BRANCHES)
    return store.registry.slugs | {feature_of(name, store.registry) for name in branches}


def feature_of(branch: str, registry: Registry) -> str:
    """An open feature whose slug is the name or its last part, else the name as a slug."""
    open_slugs = registry.open
    last_part = branch.rpartition("/")[2]
    for name in (branch, last_part):
        for slug in (name.lower(), _with_dots(name), as_slug(name)):
            if slug in open_slugs:
                return slug
    return as_slug(branch)


def as_slug(name: str) -> str:
    """A name in the form that AIOSON takes: `feat/412_Redirect` gives `feat-412-redirect`."""
    plain = _without_accents(name)
    slug = "-".join(re.findall(r"[a-z0-9]+", plain))
    if not slug[:1].isalpha():
        slug = f"branch-{slug}".rstrip("-")
    loses_letters = any(letter.isalnum() and not letter.isascii() for letter in plain)
    if len(slug) <= _LONGEST_SLUG and not loses_letters:
        return slug
    # Letters are dropped, so only a hash keeps two such names apart.
    digest = crc32(unicodedata.normalize("NFC", name).encode(errors="surrogateescape"))
    return f"{slug[: _LONGEST_SLUG - 9].rstrip('-')}-{digest:08x}"


def _with_dots(name: str) -> str:
    """A row's slug may have dots and underscores, as in `release-1.2`, though no new one does."""
    return "-".join(re.findall(r"[a-z0-9._]+", _without_accents(name)))


def _without_accents(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
