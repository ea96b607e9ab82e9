"""The scouts that nobody needs any more: those that are replaced, and those that are stale.

A scout that is stale on one branch may serve another. So it must be stale both on the default
branch and in every work tree.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code, Revision, WorkTree
from scout_lifecycle.checks.commit import is_past_pruning_age
from scout_lifecycle.evidence.standing import Standing, standings
from scout_lifecycle.features.reminder import waits_for_a_close
from scout_lifecycle.features.removal import Withdrawn, stage_clearing
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, usable_stores
from scout_lifecycle.store.set_aside import set_aside
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git


class Outdated(NamedTuple):
    scout: Scout
    replaced_by: str | None  # None if it is stale


def outdated_scouts(store: Store, *, shared: bool) -> list[Outdated]:
    """The shared scouts that are outdated, or else the local ones.

    A retired scout is dealt with, and a local one that waits for its close is promised to the team.
    """
    scouts = list(store.scouts())
    if shared:
        # The team would lose a shared scout, and not have a local one that replaces it.
        scouts = [scout for scout in scouts if scout.shared]
        judged = [scout for scout in scouts if not scout.retired]
    else:
        judged = [s for s in scouts if not s.shared and not waits_for_a_close(store, s)]
    replaced_by = _replacements(store, scouts)
    successors = [store.get(scout_id) for scout_id in replaced_by.values()]
    stale = {s.id for s in _stale_everywhere(store, list({*judged, *successors}))}
    outdated = []
    for scout in judged:
        successor = replaced_by.get(scout.id)
        # A successor from a branch that was given up takes no scout with it.
        if successor and successor not in stale:
            outdated.append(Outdated(scout, successor))
        elif scout.id in stale:
            outdated.append(Outdated(scout, None))
    return outdated


def prunable_outdated(store: Store) -> list[Scout]:
    """The local scouts that are outdated, and past the pruning age."""
    return [s for s, _ in outdated_scouts(store, shared=False) if is_past_pruning_age(s)]


def retire_outdated(project: Project, *, dry_run: bool = False) -> Withdrawn:
    """Stage the removal of the outdated shared surveys, and the retirement of such reports."""
    ids, staged = [], []
    for store in usable_stores(project):
        scouts = [scout for scout, _ in outdated_scouts(store, shared=True)]
        ids += [scout.id for scout in scouts]
        staged += stage_clearing(store, scouts, dry_run=dry_run)
    return Withdrawn(ids, staged, reason_withheld=False)


def outdated_advisories(store: Store) -> Iterator[Problem]:
    days = store.project.settings.prune_unattached_after_days
    fix = scout_command("doctor", "--fix")
    for outdated in outdated_scouts(store, shared=False):
        when = "now" if is_past_pruning_age(outdated.scout) else f"once it is {days} days old"
        yield _advisory(outdated, f"{fix} deletes it {when}")
    clear = scout_command("retire", "--outdated")
    for outdated in outdated_scouts(store, shared=True):
        yield _advisory(outdated, f"{clear} stages the removal or retirement of all such")


def _advisory(outdated: Outdated, remedy: str) -> Problem:
    scout, successor = outdated
    if successor:
        what = f"{scout.id} is replaced by {successor}"
        return Problem("scout_replaced", scout.path, what, remedy, "notice")
    what = f"{scout.id} is stale, on the default branch and in every work tree"
    return Problem("scout_stale", scout.path, what, remedy, "notice")


def _replacements(store: Store, scouts: Sequence[Scout]) -> dict[str, str]:
    """The id of each of the scouts that another of them replaces, with that one's id."""
    out_of_use = set_aside(store, among=scouts)
    replaced_by = {}
    for scout in scouts:
        if scout.replaces and out_of_use.get(scout.replaces) == "replaced":
            replaced_by[scout.replaces] = scout.id
    return replaced_by


def _stale_everywhere(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    here = WorkTree(store.root, store.git if store.has_git else None)
    judged = zip(scouts, standings(store.project, scouts, here), strict=True)
    stale = [scout for scout, standing in judged if standing.is_stale]
    for code in _other_checkouts(store) if stale else ():
        judged = zip(stale, standings(store.project, stale, code), strict=True)
        stale = [scout for scout, standing in judged if _is_stale_too(standing, code, here)]
    return stale


def _is_stale_too(standing: Standing, code: Code, here: Code) -> bool:
    """A report with no anchors can be judged only here, which speaks for any equal files."""
    if standing.anchors.definitions:
        return standing.is_stale
    return all(code.blob_id(name) == here.blob_id(name) for name in standing.anchors.blobs)


def _other_checkouts(store: Store) -> Iterator[Code]:
    """The project's code on the default branch, and in each other work tree."""
    if not store.has_git:
        return
    if branch := checkouts.default_or_main_branch(store.git):
        yield Revision(store.root, store.git, branch)
    env = store.git.standalone().env
    for top in checkouts.other_work_trees(store.git):
        root = top / store.index.prefix
        if root.is_dir():
            yield WorkTree(root, Git(top, env))
