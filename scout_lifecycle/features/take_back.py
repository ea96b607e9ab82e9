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
from scout_lifecycle.features.removal import file_removals
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.project import retirement
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.scouts import Archive, Store, StoredReport
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys import file
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.staging import Correction, hidden_patches, stage, staging_lock


class TakeBack:
    """The edits that take out what we staged for the features that `is_unwanted` picks."""

    def __init__(self, store: Store, is_unwanted: Callable[[str], bool]) -> None:
        self._store = store
        self.copies: dict[str, Report] = {}  # what is taken out, by its file's name
        self.edits: list[Correction] = []
        names = [name for name, slug in store.journal.entries().items() if is_unwanted(slug)]
        if names:
            ids = store.journaled_ids()
            self.copies = _unchanged_copies(store, {n: ids[n] for n in names if n in ids})
            self.edits = _undoing_edits(store, self.copies)

    def note_done(self) -> None:
        """The next close may take these scouts again, since it was we who took them out."""
        store = self._store
        for copy in self.copies.values():
            if survey := store.surveys.local.get(copy["id"]):
                store.set_state(survey, "reminded")
        if not hidden_patches(store.git):  # A hidden edit may still hold some of our bullets.
            store.journal.forget(self.copies)


def take_back(
    store: Store, is_unwanted: Callable[[str], bool], *, dry_run: bool = False
) -> list[str]:
    """Make a `TakeBack` outside a hook, and return the files that changed."""
    if not store.has_git or not store.journal.entries():
        return []
    with staging_lock(store.git):
        undo = TakeBack(store, is_unwanted)
        changed = stage(store.git, undo.edits, dry_run=dry_run)
        if not dry_run:
            undo.note_done()
    return changed


def unstage_scouts(store: Store, ids: Collection[str]) -> None:
    """Take out the copies of these local scouts that we staged, and that no commit has yet."""
    if not store.has_git:
        return
    with staging_lock(store.git):
        archive = Archive(store.project, store.index)
        id_at = {name: i for name, i in store.journaled_ids().items() if i in ids}
        id_at |= {archive.name(s): s.id for s in archive.scouts if s.id in ids}
        id_at |= {name: i for i, name in archive.survey_names.items() if i in ids}
        for copy in (*store.archived_copies, *store.surveys.shared):
            if copy.id in ids:
                id_at[relative_name(store.root, copy.path)] = copy.id
        copies = _unchanged_copies(store, id_at)
        stage(store.git, _undoing_edits(store, copies))
        store.journal.forget(copies)
    store.read_again()


def still_due(store: Store) -> set[str]:
    """The features whose staged scouts stay: the closed ones, and those that a setting takes."""
    return store.staged_registry.closed | features_taken_while_open(store)


def _unchanged_copies(store: Store, id_at: dict[str, str]) -> dict[str, Report]:
    """Of these files, each that no commit has and nobody has edited, with the scout in it."""
    names = _uncommitted(store, id_at)
    in_index = store.index.read(names)
    copies = {}
    for name in names:
        versions = (in_index.get(name), files.read_if_present(store.root / name))
        contents = [content for content in versions if content]
        copy = None
        if report := store.valid_runtime.get(id_at[name]):
            copy = _unchanged_report(report, contents)
        elif survey := store.surveys.local.get(id_at[name]):
            copy = _unchanged_survey(survey, contents)
        if copy:
            copies[name] = copy
    return copies


def _uncommitted(store: Store, names: Collection[str]) -> list[str]:
    """Those of the files that no branch has, and no commit that is being merged."""
    if not names:
        return []
    left = list(names)
    for commit in {*history.parent_commits(store.git), *history.branch_tips(store.git)}:
        committed = store.index.at(commit).oids(left)
        left = [name for name in left if name not in committed]
    return left


def _undoing_edits(store: Store, copies: dict[str, Report]) -> list[Correction]:
    """Remove staged scouts, by their files' names, with all that we staged along with them."""
    archive, prefix = Archive(store.project, store.index), store.index.prefix
    edits = file_removals(prefix, copies)
    reports_in = defaultdict(list)
    for copy in copies.values():
        if slug := copy.get("feature_slug"):
            reports_in[archive.dossier_name(slug)].append(copy)
        local = store.valid_runtime.get(copy["id"])
        if local and local.replaces:
            remove = partial(_removed_if_it_says, f"`{local.id}` replaces")
            edits.append(Correction(prefix + retirement(local.replaces), remove))
    committed = store.index.at("HEAD").read(reports_in)
    for name, reports in sorted(reports_in.items()):
        undo = partial(_dossier_before, name, reports, committed.get(name))
        edits.append(Correction(prefix + name, undo))
    return edits


def _dossier_before(
    name: str, reports: list[Report], committed: bytes | None, content: bytes
) -> bytes | None:
    """A dossier without these scouts' bullets, or a section or a file that we made for them alone.

    A bullet that someone has put in their own words stays.
    """
    if not dossier.mentions(content, [report["id"] for report in reports]):
        return content
    if dossier.is_new_dossier(content, reports[0]["feature_slug"], reports):
        return None
    as_we_wrote = [report["id"] for report in reports if dossier.bullet(report).encode() in content]
    rest = dossier.without_bullets(content, name, as_we_wrote)
    if committed is None or rest == content:
        return rest
    if committed != content and dossier.with_bullets(committed, name, reports) == content:
        return committed
    heading = f"## {dossier.HEADING}".encode()
    return rest if heading in committed else re.sub(rb"(\r?\n)?%b\s*\Z" % heading, b"", rest)


def _unchanged_report(local: StoredReport, contents: list[bytes]) -> Report | None:
    staged = local.report
    for content in contents:
        staged, _ = parse_json(content, local.path)
        if not is_copy_of(staged, local.report):
            return None
    return staged


def _unchanged_survey(local: StoredSurvey, contents: list[bytes]) -> Report | None:
    if local.problems:
        return None
    staged = local.survey
    for content in contents:
        copy, _ = file.check(content, local.path)
        if not copy or not is_copy_of([copy.title, copy.answer], [local.title, local.text]):
            return None
        staged = copy
    return dossier.survey_as_report(staged)


def _removed_if_it_says(words: str, content: bytes) -> bytes | None:
    return None if words.encode() in content else content
