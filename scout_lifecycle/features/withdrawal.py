"""Retract a scout or retire it. Each leaves a small record in git, which every clone heeds."""

from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.features import removal
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.helpers.paths import relative_paths, without_home_folders
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, retirement, retraction
from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.store.scouts import (
    Archive,
    Store,
    report_names_among,
    require_id,
    store_that_has,
)
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.staging import Edit, stage, staging_lock


class Withdrawn(NamedTuple):
    id: str
    staged: list[str]  # the files that changed; none if this was done before
    reason_withheld: bool  # whether the recorded reason lost a secret


def retract(
    project: Project, scout_id: str, *, reason: str = "", dry_run: bool = False
) -> Withdrawn:
    """Take an archived scout and its bullet out for good, and stage that."""
    store = store_that_has(
        project, lambda each: bool(_archived_names(Archive(each.project, each.index), scout_id))
    )
    safe_reason, lost_a_secret = _fit_to_share(store, reason)
    with staging_lock(store.git):
        archive = Archive(store.project, store.index)
        names = _archived_names(archive, scout_id)
        if not names and scout_id not in archive.retracted:
            require_id(scout_id, archive.archived_ids)
        statement = f"`{scout_id}` was retracted. While this file is here, it is not archived."
        record = _record_edit(store.index.prefix + retraction(scout_id), statement, safe_reason)
        staged = stage(store.git, [record, *removal.edits(archive, names)], dry_run=dry_run)
    return Withdrawn(scout_id, staged, lost_a_secret)


def retire(
    project: Project,
    scout_id: str,
    *,
    by: str | None = None,
    reason: str = "",
    dry_run: bool = False,
) -> Withdrawn:
    """Mark a scout as acted on, or as replaced `by` another, and stage that.

    It stays in the archive and the dossier, and leaves search, recall and `evidence --strict`.
    """
    store = store_that_has(project, lambda each: scout_id in each.copies)
    for given in (scout_id, *filter(None, [by])):
        if given in store.retracted:
            raise Refusal(
                "scout_retracted", f"{given} was retracted; name a scout that is still kept"
            )
        require_id(given, store.copies)
    if by == scout_id:
        raise Refusal("input_invalid", "a scout cannot replace itself; give --by the newer scout")
    safe_reason, lost_a_secret = _fit_to_share(store, reason)
    edit = retirement_edit(store.index.prefix, scout_id, by=by, reason=safe_reason)
    with staging_lock(store.git):
        return Withdrawn(scout_id, stage(store.git, [edit], dry_run=dry_run), lost_a_secret)


def retirement_edit(prefix: str, scout_id: str, *, by: str | None, reason: str = "") -> Edit:
    why = f"`{by}` replaces it" if by else "its advice was acted on"
    statement = f"`{scout_id}` is retired: {why}. While this file is here, it is not recalled."
    return _record_edit(prefix + retirement(scout_id), statement, reason)


def _record_edit(name: str, statement: str, reason: str) -> Edit:
    """A record that git already tracks stays as it is."""
    content = statement + (f"\n\nReason: {markdown(reason)}\n" if reason.strip() else "\n")
    return Edit(name, lambda kept: kept, content.encode(), lambda found: found[:1] == b"`")


def _fit_to_share(store: Store, reason: str) -> tuple[str, bool]:
    """The reason without home folders and secrets, and whether it had a secret."""
    if not reason.strip():
        return reason, False
    reason = without_home_folders(relative_paths(reason, [store.root]))
    (safe,) = Redactor(store.git, store.root, store.runtime_reports).lines([reason])
    return safe, safe != reason


def _archived_names(archive: Archive, scout_id: str) -> list[str]:
    """Where the scout is, or else where it was, since someone may have deleted it by hand."""
    present = [archive.name(scout) for scout in archive.scouts if scout.id == scout_id]
    if present or not schemas.allows("id", scout_id):
        return present
    names = history.names_ever(archive.snapshot.git, f":(glob)**/scouts/{scout_id}.json")
    return report_names_among(archive.project, archive.snapshot.own(names))
