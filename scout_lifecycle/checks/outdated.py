"""The scouts that nobody needs any more: those that are replaced, and those that are stale.

A scout that is stale on one branch may serve another. So it must be stale both on the default
branch and in every work tree.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code, Revision, WorkTree
from scout_lifecycle.checks.commit import is_past_pruning_age
from scout_lifecycle.evidence.standing import stale_in
from scout_lifecycle.features.reminder import waits_for_a_close
from scout_lifecycle.features.removal import Withdrawn, stage_clearing
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reading.index import indexed_roots
from scout_lifecycle.reading.search import list_scouts
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, usable_stores
from scout_lifecycle.store.set_aside import set_aside
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git


class Outdated(NamedTuple):
    scout: Scout
    replaced_by: str | None  # None if it is stale


def outdated_scouts(store: Store) -> list[Outdated]:
    """A retired scout is dealt with, and a local one that waits for its close is promised."""
    replaced_by = _replacements(store)
    suspects = _listed_as_stale(store) | replaced_by.keys() | set(replaced_by.values())
    scouts = _valid_among(store, suspects)
    stale = {scout.id for scout in _stale_everywhere(store, scouts)}
    outdated = []
    for scout in scouts:
        successor = replaced_by.get(scout.id)
        is_left_alone = scout.retired if scout.shared else waits_for_a_close(store, scout)
        if is_left_alone:
            continue
        # A successor from a branch that was given up takes no scout with it.
        if successor and successor not in stale:
            outdated.append(Outdated(scout, successor))
        elif scout.id in stale:
            outdated.append(Outdated(scout, None))
    return outdated


def prunable_outdated(store: Store) -> list[Scout]:
    """The local scouts that are outdated, and past the pruning age."""
    return [s for s, _ in outdated_scouts(store) if not s.shared and is_past_pruning_age(s)]


def retire_outdated(project: Project, *, dry_run: bool = False) -> Withdrawn:
    """Stage the removal of the outdated shared surveys, and the retirement of such reports."""
    ids, staged = [], []
    for store in usable_stores(project):
        scouts = [scout for scout, _ in outdated_scouts(store) if scout.shared]
        ids += [scout.id for scout in scouts]
        staged += stage_clearing(store, scouts, dry_run=dry_run)
    return Withdrawn(ids, staged, reason_withheld=False)


def outdated_advisories(store: Store) -> Iterator[Problem]:
    days = store.project.settings.prune_unattached_after_days
    for scout, successor in outdated_scouts(store):
        when = "now" if is_past_pruning_age(scout) else f"once it is {days} days old"
        remedy = f"{scout_command('doctor', '--fix')} deletes it {when}"
        if scout.shared:
            clear = scout_command("retire", "--outdated")
            remedy = f"{clear} stages the removal or retirement of all such"
        if successor:
            what = f"{scout.id} is replaced by {successor}"
            yield Problem("scout_replaced", scout.path, what, remedy, "notice")
        else:
            what = f"{scout.id} is stale, on the default branch and in every work tree"
            yield Problem("scout_stale", scout.path, what, remedy, "notice")


def _valid_among(store: Store, ids: Container[str | None]) -> list[Scout]:
    scouts = [store.get(scout_id) for scout_id in store.ids if scout_id in ids]
    return [scout for scout in scouts if not scout.problems]


def _listed_as_stale(store: Store) -> set[str]:
    """An index keeps each verdict until its code changes, so most scouts need not be read.

    To make an index would take longer than to judge every scout.
    """
    root = str(store.root)
    if root not in indexed_roots(root):
        return set(store.ids)
    try:
        return {row["id"] for row in list_scouts(store.project).scouts if row["stale"]}
    except Refusal:  # This Python's SQLite cannot make an index.
        return set(store.ids)


def _replacements(store: Store) -> dict[str, str]:
    """The id of each scout that another replaces, with that one's id."""
    # Only a survey or a local report can replace a scout.
    successors = _valid_among(store, {*store.surveys.copies, *store.valid_runtime})
    replaced_ids = {new.replaces for new in successors}
    replaced = {old.id: old for old in _valid_among(store, replaced_ids)}
    pairs = []
    for new in successors:
        old = replaced.get(new.replaces or "")
        # The team would lose a shared scout, and not have a local one that replaces it.
        if old and (new.shared or not old.shared):
            pairs.append((old, new))
    out_of_use = set_aside(store, among=set(chain.from_iterable(pairs)))
    return {old.id: new.id for old, new in pairs if out_of_use.get(old.id) == "replaced"}


def _stale_everywhere(store: Store, scouts: Sequence[Scout]) -> Sequence[Scout]:
    for code in _checkouts(store):
        scouts = stale_in(code, scouts)
        if not scouts:
            break
    return scouts


def _checkouts(store: Store) -> Iterator[Code]:
    """The project's code here, on the default branch, and in each other work tree."""
    yield WorkTree(store.root, store.git if store.has_git else None)
    if not store.has_git:
        return
    if branch := checkouts.default_or_main_branch(store.git):
        yield Revision(store.root, store.git, branch)
    for project, git in store.folders.other_projects:
        if project.root.is_dir():
            yield WorkTree(project.root, Git(git.top, store.git.standalone().env))
