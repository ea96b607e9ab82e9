"""Give a runtime scout a feature, or delete it. The state lock keeps a commit from racing this."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.features.due import DueFeatures, known_features
from scout_lifecycle.features.removal import take_back
from scout_lifecycle.helpers.wording import display_path, nearest, scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, retraction
from scout_lifecycle.reading.indexing import erase_deleted_scouts
from scout_lifecycle.reports.check import check_file
from scout_lifecycle.reports.repair import in_schema_order
from scout_lifecycle.store import drafts
from scout_lifecycle.store.scouts import Store, StoredReport, choose_store, require_id

ArchivedBy = Literal["next commit", "close", "branch", "request"]


class Attached(NamedTuple):
    id: str
    feature_slug: str
    archived_by: ArchivedBy  # "request" means only when someone runs `scout archive`.
    similar_feature: str | None  # an existing feature with a similar slug, if this one is unknown


def attach(project: Project, scout_id: str, slug: str) -> Attached:
    """Give a runtime scout a feature. This also undoes a decline."""
    if not schemas.allows("feature_slug", slug):
        allowed = schemas.field_in_words("feature_slug")
        raise Refusal("input_invalid", f'"{slug}" is not a slug; use {allowed}')
    store = _store_of(scout_id, project)
    take_back(store, lambda staged_id, old_slug: staged_id == scout_id and old_slug != slug)
    with drafts.state_lock(store.project):
        store.read_again()
        scout = _attachable(store, scout_id, slug)
        for copy in [s for s in store.runtime if s.id == scout_id and s.report == scout.report]:
            set_feature(store, copy, slug)
    known = known_features(store)
    archived_by: ArchivedBy = "branch" if slug in known else "request"
    if slug in store.registry.closed or (store.has_git and slug in DueFeatures(store)):
        archived_by = "next commit"
    elif slug in store.registry.slugs:
        archived_by = "close"
    if scout.notes.private:
        archived_by = "request"
    return Attached(scout_id, slug, archived_by, None if slug in known else nearest(slug, known))


def set_feature(store: Store, scout: StoredReport, slug: str) -> None:
    """Rewrite a valid runtime scout where it lies. The caller holds the state lock."""
    assert scout.folder
    if scout.folder.kind != "safe copy":
        drafts.set_record_feature(scout.folder.project, scout.id, slug)
    report = in_schema_order({**scout.report, "feature_slug": slug})
    store.keep(report, notes=scout.notes._replace(declined=False), folder=scout.folder)


def discard(project: Project, scout_id: str, *, dry_run: bool = False) -> None:
    """Delete a runtime scout or a draft with its safe copies, and free its slot.

    A copy that we have staged for the archive, and that no commit has yet, goes too.
    """
    store = _store_of(scout_id, project)
    if not dry_run:
        take_back(store, lambda staged_id, _: staged_id == scout_id)
        with drafts.locked_caps(store.project) as caps:
            record = drafts.find_record(store.project, scout_id)
            caps.drop(scout_id, prepared_by_us=record is not None)
            _delete(store, scout_id)
        for folder in store.folders:  # The search index may still hold a secret of the scout's.
            if folder.kind != "safe copy":
                erase_deleted_scouts(folder.project)


def delete_scouts(store: Store, scouts: Sequence[StoredReport]) -> list[str]:
    """Prune scouts and return their ids. One that has changed meanwhile, as by an attach, stays."""
    if not scouts:
        return []
    with drafts.state_lock(store.project):
        ids = sorted({s.id for s in scouts if check_file(s.path, None).value == s.report})
        for scout_id in ids:
            _delete(store, scout_id)
    telemetry.record(store.project, "pruned", ids=ids)
    return ids


def _store_of(scout_id: str, project: Project) -> Store:
    store = choose_store(project, lambda candidate: scout_id in _runtime_ids(candidate))
    require_id(scout_id, _runtime_ids(store))
    return store


def _runtime_ids(store: Store) -> set[str]:
    """The ids of drafts and runtime scouts. Accepting only these rules out a path."""
    draft_ids = (name for name in drafts.draft_ids(store.project) if schemas.allows("id", name))
    return {*draft_ids, *(scout.id for scout in store.runtime)}


def _attachable(store: Store, scout_id: str, slug: str) -> StoredReport:
    if scout_id in store.retracted:
        message = f"{scout_id} was retracted, so it would not be archived"
        raise Refusal("scout_retracted", f"{message}; delete {retraction(scout_id)} to allow that")
    scout = next((copy for copy in store.runtime if copy.id == scout_id), None)
    if scout is None:
        draft = display_path(store.project.runtime_scout(scout_id))
        commit = scout_command("commit", "--input", draft)
        raise Refusal("input_invalid", f"{scout_id} is still a draft; run {commit} first")
    for copy in store.copies[scout_id]:
        if copy.archive_slug not in (None, slug):
            message = f'{scout_id} is archived with "{copy.archive_slug}", and an archive is final'
            raise Refusal("id_conflict", f"{message}; send a new scout for {slug}")
    if scout.problems:
        message = f"{display_path(scout.path)} is not valid; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=scout.problems)
    return scout


def _delete(store: Store, scout_id: str) -> None:
    store.delete(scout_id)
    drafts.remove_record(store.project, scout_id)
