"""Take scouts out of the archive again: after a close that was backed out, or when declined."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from posixpath import basename, dirname
from typing import NamedTuple

from scout_lifecycle.documents.check import load
from scout_lifecycle.features import dossier
from scout_lifecycle.features.branches import SHARED_BRANCHES
from scout_lifecycle.helpers import files
from scout_lifecycle.project import retirement
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.markers import is_copy_of
from scout_lifecycle.store.scouts import Archive, Scout, Store, record_name, report_names_among
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.staging import Correction, stage, staging_lock


def edits(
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
    found = [Correction(prefix + n, _removed) for name in names for n in (name, record_name(name))]
    ids_in = defaultdict(set)
    for name in names:
        for dossier_name in archive.dossiers_of(name):
            ids_in[dossier_name].add(_id_of(name))
    committed = archive.snapshot.at("HEAD").read(ids_in) if reports else {}
    for name, ids in sorted(ids_in.items()):
        own = [report for report in reports if report["id"] in ids]
        change = _DossierRemoval(name, ids, own, committed.get(name), keep_reworded)
        found.append(Correction(prefix + name, change.apply))
    return found


def take_back_edits(
    store: Store, is_unwanted: Callable[[str, str], bool]
) -> tuple[list[str], list[Correction]]:
    """Which of the scouts that we staged are unwanted, by id and feature, and how to undo them.

    Only an unchanged copy of a runtime scout goes, so that nothing is lost.
    """
    staged = [n for n, slug in store.journal.entries().items() if is_unwanted(_id_of(n), slug)]
    if staged:
        # A commit that succeeded on another branch leaves its entries behind too.
        for commit in {*checkouts.parent_commits(store.git), *checkouts.branch_tips(store.git)}:
            committed = store.index.at(commit).oids(staged)
            staged = [name for name in staged if name not in committed]
    if not staged:
        return [], []
    archive = Archive(store.project, store.index)
    whole = store.valid_runtime
    in_index = archive.snapshot.read(staged)
    copies: dict[str, Report] = {}
    for name in staged:
        if scout := whole.get(_id_of(name)):
            found = filter(None, (in_index.get(name), files.read_if_present(archive.path(name))))
            values = [load(content, name)[0] for content in found] or [scout.report]
            if all(is_copy_of(value, scout.report) for value in values):
                copies[name] = values[0]
    ids = [_id_of(name) for name in copies]
    undo = edits(archive, copies, copies.values(), keep_reworded=True)
    for scout_id in ids:
        if old := whole[scout_id].notes.replaces:
            unless_other = partial(_removed_if_it_names, f"`{scout_id}` replaces")
            undo.append(Correction(store.index.prefix + retirement(old), unless_other))
    return ids, undo


def take_back(
    store: Store, is_unwanted: Callable[[str, str], bool], *, dry_run: bool = False
) -> list[str]:
    """Make the `take_back_edits` outside a hook, and return the files that changed."""
    if not (store.has_git and store.journal.entries()):
        return []
    with staging_lock(store.git):
        return stage(store.git, take_back_edits(store, is_unwanted)[1], dry_run=dry_run)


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
    return [_id_of(name) for name in names], edits(archive, names, reports)


def declined(store: Store, scouts: Sequence[Scout]) -> set[str]:
    """Those of the unarchived scouts that were removed from their branch, here or by a teammate."""
    rowless = [s for s in scouts if s.feature_slug not in store.registry.slugs]
    ids = {scout.id for scout in rowless if scout.notes.declined}
    if unknown := [scout for scout in rowless if scout.notes.declined is None]:
        folders = {
            f"{store.index.prefix}{before}{scout.feature_slug}{after}"
            for scout in unknown
            for before, after in store.project.archive_layouts()
        }
        deleted = map(_id_of, checkouts.deleted_on_purpose(store.git, folders))
        ids.update({scout.id for scout in unknown}.intersection(deleted))
    return ids


def _id_of(name: str) -> str:
    return basename(name).removesuffix(".json")


def _removed(_: bytes) -> None:
    return None


def _removed_if_it_names(words: str, content: bytes) -> bytes | None:
    return None if words.encode() in content else content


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
