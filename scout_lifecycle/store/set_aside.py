"""The scouts that are kept and not offered, whatever has become of their code."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from scout_lifecycle.project import RETIRED, RETRACTED, SURVEYS
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.surveys.file import id_in
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.git import literal
from scout_lifecycle.vcs.snapshot import Snapshot

Reason = Literal["private", "retired", "retracted", "replaced", "repeats", "withdrawn", "failed"]


def set_aside(store: Store, among: Iterable[Scout]) -> dict[str, Reason]:
    """The id of each such scout among these valid ones, with the reason.

    They must include the scouts that they replace or repeat, and that replace them.
    """
    reasons: dict[str, Reason] = dict.fromkeys(withdrawn_by_default_branch(store), "withdrawn")
    reasons |= dict.fromkeys(store.retracted, "retracted")
    scouts = list(among)
    for scout in scouts:
        if reason := own_reason(scout):
            reasons[scout.id] = reason
    # A scout gives way only to one that is offered in its place.
    in_use = [(s.id, s.replaces, s.repeats) for s in scouts if s.id not in reasons]
    return reasons | superseded(in_use)


def superseded(in_use: Sequence[tuple[str, str | None, str | None]]) -> dict[str, Reason]:
    """The scouts that give way. Each row has an id, what it replaces and what it repeats."""
    ids = {scout_id for scout_id, _, _ in in_use}
    reasons: dict[str, Reason] = {}
    for scout_id, replaces, repeats in in_use:
        if replaces in ids:
            reasons[replaces] = "replaced"
        if repeats in ids:
            reasons[scout_id] = "repeats"
    return reasons


def own_reason(scout: Scout) -> Reason | None:
    """Why a valid scout is set aside, as far as that depends on no other scout or branch."""
    if scout.private:
        return "private"
    if scout.retired:
        return "retired"
    if scout.kind == "report" and scout.report["status"] == "error":
        return "failed"
    return None


def withdrawn_by_default_branch(store: Store) -> set[str]:
    """The scouts that the default branch has retracted or retired, and the surveys it removed."""
    branch = checkouts.default_or_main_branch(store.git) if store.has_git else None
    if branch is None:
        return set()
    upstream = store.index.at(branch)
    marks = upstream.entries([RETRACTED, RETIRED])
    marked = {os.path.basename(name).removesuffix(".md") for name in marks}
    return marked | _removed_surveys(store, upstream)


def _removed_surveys(store: Store, upstream: Snapshot) -> set[str]:
    """The local surveys that a branch once had, and no longer has."""
    id_at = {}
    for scout_id, record in store.surveys.records.items():
        if record.shared_as:
            id_at[record.shared_as] = scout_id
    present = upstream.entries([SURVEYS]) if id_at else {}
    absent = id_at.keys() - present.keys()
    if not absent:
        return set()
    # A name that the branch lacks is on its way there, or was removed, or was renamed.
    ever = history.names_ever(store.git, literal(upstream.prefix + SURVEYS), [upstream.revision])
    removed = {id_at[name] for name in absent if upstream.prefix + name in ever}
    if removed:
        removed.difference_update(id_in(content) for _, content in upstream.contents(present))
    return removed
