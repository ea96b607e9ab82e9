"""Undo what we staged for a close or a commit that was then backed out.

No hook runs at that moment, so the journal tells a later one which files are ours. Only an
unchanged copy of a local scout goes, so that nothing is lost.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial

from scout_lifecycle.features import dossier
from scout_lifecycle.features.due import features_taken_while_open
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, retirement
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.reports import evidence_name
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.surveys import file
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Edit, deletion, hidden_patches, indexes_of, stage


def take_back(
    store: Store, is_unwanted: Callable[[str], bool], *, dry_run: bool = False
) -> list[str]:
    """Take out what we staged for the features that `is_unwanted` picks, and name the files."""
    slug_at = store.journal.entries()
    id_at = {name: i for name, i in store.journaled_ids().items() if is_unwanted(slug_at[name])}
    return _take_out(store, id_at, dry_run=dry_run)


def take_back_in_commit(store: Store) -> list[Problem]:
    """As `take_back`, for every feature whose scouts are no longer due."""
    # `git commit PATH` leaves a staged close out of this commit without backing it out.
    later = Snapshot(indexes_of(store.git)[-1], store.root)
    due = still_due(store) | Registry(later.read([REGISTRY]).get(REGISTRY)).closed
    changed = take_back(store, lambda slug: slug not in due)
    # A person took these out, and they need no more watching.
    still_wanted = [name for name, slug in store.journal.entries().items() if slug in due]
    store.journal.forget(still_wanted - later.oids(still_wanted).keys())
    if not changed:
        return []
    what = "was left from a close or a commit that was backed out"
    remedy = "all such files are taken out again, and the local copies stay"
    return [Problem("close_backed_out", str(store.git.top / changed[0]), what, remedy, "notice")]


def unstage_scouts(store: Store, ids: Collection[str]) -> None:
    """Take out the copies of these local scouts that we staged, and that no commit has yet."""
    if not store.has_git:
        return
    archive = Archive(store.project, store.index)
    id_at = store.journaled_ids() | {name: i for i, name in archive.survey_names.items()}
    for copy in (*archive.scouts, *store.archived_copies, *store.surveys.shared):
        if copy.id in ids:
            id_at[relative_name(store.root, copy.path)] = copy.id
    _take_out(store, {name: i for name, i in id_at.items() if i in ids})
    store.read_again()


def still_due(store: Store) -> set[str]:
    """The features whose staged scouts stay: the closed ones, and those that a setting takes."""
    return store.staged_registry.closed | store.registry.closed | features_taken_while_open(store)


def _take_out(store: Store, id_at: dict[str, str], *, dry_run: bool = False) -> list[str]:
    """Remove each of these files that no commit has and nobody has edited."""
    if not id_at:
        return []
    names = _uncommitted(store, list(id_at))
    in_index = store.index.read(names)
    copies = {}
    for name in names:
        on_disk = files.read_if_present(store.root / name)
        versions = [content for content in (in_index.get(name), on_disk) if content]
        if copy := _unchanged_copy(store, id_at[name], versions):
            copies[name] = copy
    changed = stage(store.index, _undoing_edits(store, copies), dry_run=dry_run)
    if dry_run:
        return changed
    for name in copies:
        if survey := store.surveys.local.get(id_at[name]):
            store.set_state(survey, "reminded")  # It was we who took it out, so it is due again.
    if not hidden_patches(store.git):  # A hidden edit may still hold some of our bullets.
        store.journal.forget(copies)
    return changed


def _uncommitted(store: Store, names: list[str]) -> list[str]:
    """Those of the files that no branch has, and no commit that is being merged."""
    for commit in {*history.parent_commits(store.git), *history.branch_tips(store.git)}:
        committed = store.index.at(commit).oids(names)
        names = [name for name in names if name not in committed]
    return names


def _unchanged_copy(store: Store, scout_id: str, versions: list[bytes]) -> Report | None:
    """The scout as we staged it, if every version of its file is a copy of the local one."""
    local = store.local_scout(scout_id)
    if local is None or local.problems:
        return None
    copy = local.report
    for content in versions:
        if local.kind == "report":
            copy, _ = parse_json(content, local.path)
            if not is_copy_of(copy, local.report):
                return None
            continue
        survey, _ = file.check(content, local.path)
        if not survey or not is_copy_of([survey.title, survey.answer], [local.title, local.text]):
            return None
        copy = dossier.survey_as_report(survey)
    return copy


def _undoing_edits(store: Store, copies: dict[str, Report]) -> list[Edit]:
    """Remove staged scouts, by their files' names, with all that we staged along with them."""
    archive = Archive(store.project, store.index)
    edits, reports_in = [], defaultdict(list)
    for name, copy in copies.items():
        edits.append(deletion(name))
        if slug := copy.get("feature_slug"):
            reports_in[archive.dossier_name(slug)].append(copy)
        if report := store.valid_runtime.get(copy["id"]):
            edits.append(deletion(evidence_name(name)))
        if report and report.replaces:
            edits.append(Edit(retirement(report.replaces), partial(_mark_before, report.id)))
    committed = store.index.at("HEAD").read(reports_in)
    for name, reports in sorted(reports_in.items()):
        edits.append(Edit(name, partial(_dossier_before, name, reports, committed.get(name))))
    return edits


def _mark_before(scout_id: str, content: bytes) -> bytes | None:
    return None if f"`{scout_id}` replaces".encode() in content else content


def _dossier_before(
    name: str, reports: list[Report], committed: bytes | None, content: bytes
) -> bytes | None:
    """A dossier without these scouts' bullets, or a section or a file that we made for them alone.

    A bullet that someone has put in their own words stays.
    """
    as_we_wrote = [report["id"] for report in reports if dossier.bullet(report).encode() in content]
    rest = dossier.without_bullets(content, name, as_we_wrote)
    if rest == content:
        return content
    if committed is None:
        is_ours = dossier.is_new_dossier(content, reports[0]["feature_slug"], reports)
        return None if is_ours else rest
    if committed != content and dossier.with_bullets(committed, name, reports) == content:
        return committed
    heading = dossier.HEADING.encode()
    return rest if heading in committed else re.sub(rb"(\r?\n)?%b\s*\Z" % heading, b"", rest)
