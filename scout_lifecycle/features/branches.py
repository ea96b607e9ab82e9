"""The feature that a branch names."""

import re
import unicodedata
from binascii import crc32

from scout_lifecycle.helpers import files
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

SHARED_BRANCHES = ("main", "master", "develop")
_LONGEST_SLUG = 100  # it names a folder and is part of each id, so it leaves room in a path


def branch_feature(project: Project) -> str | None:
    """The feature of the branch that is checked out, if that names one."""
    git = Git.find(project.root)
    branch = feature_branch(git) if git else None
    if branch is None:
        return None
    return feature_of(branch, Registry(files.read_if_present(project.root / REGISTRY)))


def known_features(project: Project) -> set[str]:
    """The features that have a row in the registry, or that some branch names."""
    registry = Registry(files.read_if_present(project.root / REGISTRY))
    git = Git.find(project.root)
    names = {*checkouts.branches(git), *checkouts.former_names(git, "--branches")} if git else set()
    return registry.slugs | {feature_of(name, registry) for name in names - set(SHARED_BRANCHES)}


def feature_branch(git: Git) -> str | None:
    """The branch that is checked out, unless it is one that all the team's work ends up on."""
    branch = checkouts.current_branch(git)
    if branch is None or branch in SHARED_BRANCHES:
        return None
    default = checkouts.default_branch(git)
    return None if default and default.split("/", 3)[3] == branch else branch


def feature_of(branch: str, registry: Registry) -> str:
    """An open feature whose slug is the name or its last part, else the name as a slug."""
    whole, last = slug_of(branch), slug_of(branch.rpartition("/")[2])
    return last if last in registry.open and whole not in registry.open else whole


def slug_of(name: str) -> str:
    """`feat/412-Redirect` gives `feat-412-redirect`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(c for c in letters if not unicodedata.combining(c))
    slug = re.sub(r"[^a-z0-9._-]+", "-", plain).strip("._-")
    if (
        len(slug) <= _LONGEST_SLUG
        and slug
        and (plain.isascii() or not re.search(r"[^\W -~]", plain))
    ):
        return slug
    # Letters were dropped, so only a hash keeps two such names apart.
    digest = crc32(unicodedata.normalize("NFC", name).encode(errors="surrogateescape"))
    return f"{slug[:_LONGEST_SLUG].rstrip('._-') or 'branch'}-{digest:08x}"
