"""Take scouts out of use: retract or retire one, or undo an archiving that is no longer wanted.

A retraction and a retirement each leave a small record in git, which every clone heeds. A close
that was backed out, and a scout that its branch declined, leave nothing behind.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from posixpath import basename, dirname
from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.features import dossier
from scout_lifecycle.features.due import SHARED_BRANCHES
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, retirement, retraction
from scout_lifecycle.redaction.paths import relative_paths, without_home_folders
from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.scouts import (
    Archive,
    Store,
    StoredReport,
    choose_store,
    record_name,
    report_names_among,
    require_id,
)
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.staging import Correction, Edit, stage, staging_lock


class Withdrawn(NamedTuple):
    id: str
    staged: list[str]  # the files that changed; none if this was done before
    reason_withheld: bool  # whether the recorded reason lost a secret


# Retracting and retiring


def retract(
    project: Project, scout_id: str, *, reason: str = "", dry_run: bool = False
) -> Withdrawn:
    """Take an archived scout and its bullet out for good, and stage that."""
    store = choose_store(
        project, lambda store: bool(_archived_names(Archive(store.project, store.index), scout_id))
    )
    safe_reason, lost_a_secret = _fit_to_share(store, reason)
    with staging_lock(store.git):
        archive = Archive(store.project, store.index)
        names = _archived_names(archive, scout_id)
        if not names and scout_id not in archive.retracted:
            require_id(scout_id, archive.archived_ids)
        statement = f"`{scout_id}` was retracted. While this file is here, it is not archived."
        record = _record_edit(store.index.prefix + retraction(scout_id), statement, safe_reason)
        staged = stage(store.git, [record, *removal_edits(archive, names)], dry_run=dry_run)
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
    store = choose_store(project, lambda store: scout_id in store.copies)
    for given in (scout_id, *filter(None, [by])):
        if given in store.retracted:
            message = f"{given} was retracted; name a scout that is still kept"
            raise Refusal("scout_retracted", message)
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
    """A tracked record stays as it is. An untracked one is ours if it starts with a backtick."""
    content = statement + (f"\n\nReason: {markdown(reason)}\n" if reason.strip() else "\n")
    return Edit(name, lambda kept: kept, content.encode(), lambda existing: existing[:1] == b"`")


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
    return report_names_among(archive.project, archive.snapshot.names_below_root(names))


# Taking back and declining


def take_back(
    store: Store, is_unwanted: Callable[[str, str], bool], *, dry_run: bool = False
) -> list[str]:
    """Make the `take_back_edits` outside a hook, and return the files that changed."""
    if not (store.has_git and store.journal.entries()):
        return []
    with staging_lock(store.git):
        return stage(store.git, take_back_edits(store, is_unwanted)[1], dry_run=dry_run)


def take_back_edits(
    store: Store, is_unwanted: Callable[[str, str], bool]
) -> tuple[list[str], list[Correction]]:
    """The scouts that we staged and `is_unwanted(id, slug)` picks, and the undoing edits.

    Only an unchanged copy of a runtime scout goes, so that nothing is lost.
    """
    staged = [n for n, slug in store.journal.entries().items() if is_unwanted(_id_of(n), slug)]
    if staged:
        # A commit that succeeded on another branch leaves its entries behind too.
        for commit in {*history.parent_commits(store.git), *history.branch_tips(store.git)}:
            committed = store.index.at(commit).oids(staged)
            staged = [name for name in staged if name not in committed]
    if not staged:
        return [], []
    archive = Archive(store.project, store.index)
    in_index = archive.snapshot.read(staged)
    copies: dict[str, Report] = {}
    for name in staged:
        if scout := store.valid_runtime.get(_id_of(name)):
            contents = (in_index.get(name), files.read_if_present(archive.path(name)))
            values = [parse_json(content, name)[0] for content in contents if content] or [
                scout.report
            ]
            if all(is_copy_of(value, scout.report) for value in values):
                copies[name] = values[0]
    ids = [_id_of(name) for name in copies]
    undo = removal_edits(archive, copies, copies.values(), keep_reworded=True)
    for scout_id in ids:
        if old := store.valid_runtime[scout_id].notes.replaces:
            remove = partial(_removed_if_it_names, f"`{scout_id}` replaces")
            undo.append(Correction(store.index.prefix + retirement(old), remove))
    return ids, undo


def decline_edits(store: Store, deleted: Collection[str]) -> tuple[list[str], list[Correction]]:
    """The branch scouts that a commit's deletions decline, and how to remove what is left of them.

    A scout that the default branch has is the team's, and only a retraction takes it out.
    """
    names = report_names_among(store.project, deleted)
    names = [n for n in names if store.project.archive_slug(dirname(n)) not in store.registry.slugs]
    if not names:
        return [], []
    archive = Archive(store.project, store.index)
    shared = [checkouts.default_branch(store.git), *(f"refs/heads/{b}" for b in SHARED_BRANCHES)]
    commits = filter(None, map(store.git.commit_id, filter(None, shared)))
    merged = {scout_id for commit in set(commits) for scout_id in archive.at(commit).archived_ids}
    staying = merged | archive.archived_ids | archive.retracted
    names = [name for name in names if _id_of(name) not in staying]
    before = archive.at("HEAD")
    gone = before.load([scout for scout in before.scouts if before.name(scout) in names])
    reports = [scout.report for scout in gone if not scout.problems]
    return [_id_of(name) for name in names], removal_edits(archive, names, reports)


def declined_ids(store: Store, scouts: Sequence[StoredReport]) -> set[str]:
    """Those of the unarchived scouts that were removed from their branch, here or by a teammate."""
    without_row = [s for s in scouts if s.feature_slug not in store.registry.slugs]
    ids = {scout.id for scout in without_row if scout.notes.declined}
    if unknown := [scout for scout in without_row if scout.notes.declined is None]:
        folders = {
            f"{store.index.prefix}{before}{scout.feature_slug}{after}"
            for scout in unknown
            for before, after in store.project.archive_layouts()
        }
        deleted = map(_id_of, history.deleted_on_purpose(store.git, folders))
        ids.update({scout.id for scout in unknown}.intersection(deleted))
    return ids


def _removed_if_it_names(words: str, content: bytes) -> bytes | None:
    return None if words.encode() in content else content


# Removing an archived scout's files


def removal_edits(
    archive: Archive,
    names: Collection[str],
    reports: Collection[Report] = (),
    *,
    keep_reworded: bool = False,
) -> list[Correction]:
    """Remove archived reports, with their evidence records and their bullets.

    Given the `reports` themselves, a dossier or a section that we made for them alone goes too,
    and `keep_reworded` can spare a bullet that someone has put in their own words.
    """
    prefix = archive.snapshot.prefix
    with_records = (n for name in names for n in (name, record_name(name)))
    edits = [Correction(prefix + name, lambda _: None) for name in with_records]
    ids_in = defaultdict(set)
    for name in names:
        for dossier_name in archive.dossiers_of(name):
            ids_in[dossier_name].add(_id_of(name))
    committed = archive.snapshot.at("HEAD").read(ids_in) if reports else {}
    for name, ids in sorted(ids_in.items()):
        its_reports = [report for report in reports if report["id"] in ids]
        change = _DossierRemoval(name, ids, its_reports, committed.get(name), keep_reworded)
        edits.append(Correction(prefix + name, change.apply))
    return edits


class _DossierRemoval(NamedTuple):
    """The change that takes some scouts out of one dossier."""

    name: str
    ids: Collection[str]
    reports: Sequence[Report]
    committed: bytes | None  # the dossier in HEAD
    keep_reworded: bool

    def apply(self, content: bytes) -> bytes | None:
        name, ids, reports, committed, keep_reworded = self
        if not any(scout_id.encode() in content.replace(b"\\", b"") for scout_id in ids):
            return content
        if reports and dossier.is_new_dossier(content, reports[0]["feature_slug"], reports):
            return None
        if keep_reworded:
            ids = [report["id"] for report in reports if dossier.bullet(report).encode() in content]
        rest = dossier.without_bullets(content, name, ids)
        if committed is None or rest == content:
            return rest
        if committed != content and dossier.with_bullets(committed, name, reports) == content:
            return committed
        heading = f"## {dossier.HEADING}".encode()
        return rest if heading in committed else re.sub(rb"(\r?\n)?%b\s*\Z" % heading, b"", rest)


def _id_of(name: str) -> str:
    return basename(name).removesuffix(".json")
