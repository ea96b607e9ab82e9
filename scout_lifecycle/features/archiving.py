"""Turn local scouts into files for the next commit. A close, `archive` and `share` all come here.

A report goes to `scouts/ID.json` in its feature's folder, beside its evidence record, and a survey
to `.aioson/surveys/`. Each goes with its secrets withheld.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.evidence.archiving import records_to_archive
from scout_lifecycle.evidence.records import is_evidence_record, unfounded_warnings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.removal import retirement_edit
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.helpers.wording import command, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.redaction.withhold import Redactor, shareable_surveys
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.model import Kind, Scout
from scout_lifecycle.store.reports import StoredReport, evidence_name
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys import file
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Edit, stage, staging_lock


class AddedScout(NamedTuple):
    id: str
    kind: Kind
    feature_slug: str | None
    name: str  # of its file, from the top of the work tree
    withheld: list[str]  # the fields that lost text in this copy
    retires: str | None  # the scout that this one replaces
    was_private: bool


class ArchiveResult:
    """The result of archiving, in one project or in several."""

    def __init__(self) -> None:
        self.scouts: list[AddedScout] = []
        self.restored_bullets: list[tuple[str, str]] = []  # each as the dossier and the scout's id
        self.staged: list[str] = []  # the files that changed, from the top of the work tree
        self.problems: list[Problem] = []


class ArchivePlan:
    """Edits to one project's archive. Nothing is written before `stage`, which makes all or none.

    It adds to `result`. `index` is the one to stage in, if that is not the store's.
    """

    def __init__(self, store: Store, result: ArchiveResult, index: Snapshot | None = None) -> None:
        self.store = store
        self.result = result
        self.index = index or store.index
        self.archive = Archive(store.project, self.index)
        self.edits: list[Edit] = []
        self._added: list[tuple[Scout, str]] = []  # each local scout, with its copy's name
        self._copies: dict[str | None, list[Report]] = defaultdict(list)  # by feature
        self._bullets_for: list[str] = []
        self._by_setting = False
        self._given_ids: set[str] = set()

    @cached_property
    def closed(self) -> set[str]:
        """The features that are closed. A close adds its own."""
        return self.store.registry.closed | self.store.staged_registry.closed

    def add(self, scouts: Sequence[Scout], *, by_setting: bool = False) -> None:
        """Add valid local scouts, this work tree's first. A report must have a feature."""
        self._by_setting = by_setting
        self._given_ids.update(scout.id for scout in scouts)
        self._add_reports([scout for scout in scouts if isinstance(scout, StoredReport)])
        self._add_surveys([scout for scout in scouts if isinstance(scout, StoredSurvey)])

    def add_evidence(self, copies: Sequence[tuple[str, StoredReport, Report]]) -> None:
        """Put a new evidence record beside each copy, given its name and its whole report."""
        pairs = [(local, copy) for _, local, copy in copies]
        records = records_to_archive(self.store.project, self.store.git, pairs)
        for (name, _, _), record in zip(copies, records, strict=True):
            if record:
                self.edits.append(_evidence_edit(name, record))
                self.result.problems += unfounded_warnings(self.archive.path(name), record)

    def add_bullets(self, slugs: Collection[str]) -> None:
        """Give the new scouts their bullets, and those that were shared without one, or lost it."""
        self._bullets_for = sorted(slugs)
        shared = _shared_scouts(self.archive, slugs)
        names = {}
        for slug in self._bullets_for:
            if shared[slug] or self._copies[slug]:
                names[slug] = self.archive.dossier_name(slug)
        contents = self.index.read(self.archive.entries.keys() & names.values())
        for slug, name in names.items():
            self._add_to_dossier(slug, name, contents.get(name), shared[slug])

    def stage(self, *, dry_run: bool = False, by_name: bool = False) -> None:
        """What a person asked for by name is no part of a close, so no commit takes it back."""
        if not dry_run and not by_name:
            self._add_to_journal()
        self.result.staged += stage(self.index, self.edits, dry_run=dry_run)
        if dry_run:
            return
        if by_name:
            self._drop_from_journal()
        for scout, name in self._added:
            self._note_staged(scout, name)
        for slug in self._bullets_for:
            ids = [copy["id"] for copy in self._copies[slug]]
            if ids:
                telemetry.log(self.store.project, "archived_on_close", slug=slug, ids=ids)

    def _add_reports(self, reports: Sequence[StoredReport]) -> None:
        new, conflicts = left_to_archive(self.archive, reports)
        self.result.problems += conflicts
        redactor = Redactor(self.store.git, self.store.root, self.store.runtime_reports)
        redacted = redactor.reports([local.report for local in new])
        copies = []
        for local, copy in zip(new, redacted, strict=True):
            if copy.awaits_commit and self._by_setting:
                continue
            folder = self.archive.scouts_folder(copy.report["feature_slug"])
            name = f"{folder}/{local.id}.json"
            self._add_file(name, files.json_bytes(copy.report), partial(_is_report, local))
            retired = self._retire_replaced(local)
            self._list(local, name, copy.report, copy.withheld, retired)
            copies.append((name, local, copy.report))
        self.add_evidence(copies)

    def _retire_replaced(self, report: StoredReport) -> str | None:
        """A report has no key for the scout that it replaces, so a mark tells the team."""
        old, archive = report.replaces, self.archive
        if not old or old in archive.retired or old in archive.retracted:
            return None
        archive.retired.add(old)
        self.edits.append(retirement_edit(old, f"`{report.id}` replaces it"))
        return old

    def _add_surveys(self, surveys: Sequence[StoredSurvey]) -> None:
        if not surveys:
            return
        known = self.archive.retracted.union(self.archive.survey_names)
        new = [survey for survey in surveys if survey.id not in known]
        sources = [_copy_to_share(self.store, survey.id) for survey in new]
        copies = shareable_surveys(self.store, [source.survey for source in sources])
        for local, source, (copy, lost_text) in zip(new, sources, copies, strict=True):
            name = file.shared_name(copy)
            if not source.is_local:
                name = relative_name(self.store.root, source.path)
            self._add_file(name, file.render(copy), partial(_is_survey, local))
            self._list(local, name, dossier.survey_as_report(copy), ["text"] if lost_text else [])

    def _add_file(self, name: str, content: bytes, is_this_scout: Callable[[bytes], bool]) -> None:
        """A copy that git has stays. An untracked one gives way, if it is of this very scout."""

        def require_this_scout(existing: bytes) -> bool:
            if not is_this_scout(existing):
                raise Refusal("id_conflict", f"{name} is another file already; rename that one")
            return True

        def keep(tracked: bytes) -> bytes:
            if not tracked:
                return content
            require_this_scout(tracked)
            return tracked

        self.edits.append(Edit(name, keep, content, require_this_scout))

    def _list(
        self, local: Scout, name: str, copy: Report, withheld: list[str], retires: str | None = None
    ) -> None:
        slug, git_name = copy.get("feature_slug"), self.index.prefix + name
        was_private = local.notes.private if isinstance(local, StoredReport) else local.private
        added = AddedScout(local.id, local.kind, slug, git_name, withheld, retires, was_private)
        self.result.scouts.append(added)
        self._added.append((local, name))
        self._copies[slug].append(copy)

    def _add_to_dossier(
        self, slug: str, name: str, content: bytes | None, shared: list[Report]
    ) -> None:
        bullets = dossier.bullets_in(content, name) if content and shared else ()
        listed = {bullet.id for bullet in bullets}
        unlisted = [report for report in shared if report["id"] not in listed]
        missing = unlisted + self._copies[slug]
        if not missing:
            return
        _require_staged_move(self.archive, slug)
        self.result.restored_bullets += [(self.index.prefix + name, r["id"]) for r in unlisted]
        add = partial(dossier.with_bullets, name=name, reports=missing)
        if content:
            self.edits.append(Edit(name, add))
            return
        has_aioson = bool(self.index.entries([".aioson/agents"]))
        closed = slug in self.closed
        new = dossier.new_dossier(slug, missing, closed=closed, with_aioson_headings=has_aioson)
        is_ours = partial(dossier.is_new_dossier, slug=slug, reports=missing)
        self.edits.append(Edit(name, add, new, is_ours))

    def _add_to_journal(self) -> None:
        """Note what a later commit must take out, if the close or the commit is backed out."""
        slug_of = {}
        for scout, name in self._added:
            slug = scout.feature_slug
            # A report that a setting takes belongs to its branch, unlike a survey.
            is_of_branch = self._by_setting and scout.kind == "report"
            if slug and (is_of_branch or slug in self.closed):
                slug_of[self.index.prefix + name] = slug
        with staging_lock(self.store.git):
            self.store.journal.add(slug_of)

    def _drop_from_journal(self) -> None:
        with staging_lock(self.store.git):
            id_at = self.store.journaled_ids()
            self.store.journal.forget(name for name in id_at if id_at[name] in self._given_ids)

    def _note_staged(self, scout: Scout, name: str) -> None:
        """No later commit takes the scout by itself, apart from a closed feature's report."""
        is_closed = scout.feature_slug and scout.feature_slug in self.closed
        if isinstance(scout, StoredSurvey) and scout.record:
            self.store.surveys.set_record(scout.id, scout.record._replace(shared_as=name))
            # When a closing `commit -a` is aborted, git drops its index, so the survey stays due.
            if is_closed and checkouts.has_temporary_index(self.store.git):
                return
        elif is_closed and not scout.needs_id:  # There may be thousands.
            return
        self.store.set_state(scout, "staged")


def _copy_to_share(store: Store, survey_id: str) -> StoredSurvey:
    """A copy that was unstaged, and is still in the work tree, may have a person's edits."""
    copy = store.surveys.copies[survey_id][0]
    if copy.problems:
        message = f"{display_path(copy.path)} is not valid; correct or delete that file"
        raise Refusal("survey_invalid", message, problems=copy.problems)
    return copy


def _evidence_edit(report_name: str, record: bytes) -> Edit:
    return Edit(evidence_name(report_name), lambda _: record, record, is_evidence_record)


def _is_report(local: StoredReport, content: bytes) -> bool:
    return is_copy_of(parse_json(content, local.path)[0], local.report)


def _is_survey(local: StoredSurvey, content: bytes) -> bool:
    return file.id_in(content) == local.id


def _shared_scouts(archive: Archive, slugs: Collection[str]) -> dict[str | None, list[Report]]:
    """The valid scouts of these features that the archive has, by feature."""
    reports = archive.load(archive.reports_of(slugs))
    valid = [scout.report for scout in reports if not scout.problems]
    valid += map(dossier.survey_as_report, archive.surveys_of(slugs))
    by_feature = defaultdict(list)
    for report in valid:
        if report["id"] not in archive.retracted:
            by_feature[report.get("feature_slug")].append(report)
    return by_feature


def _require_staged_move(archive: Archive, slug: str) -> None:
    """Refuse while a folder's move is unstaged, since our edits would commit a part of it."""
    if old_folder := archive.unstaged_move(slug):
        top = f":/{archive.snapshot.prefix}"
        add = command("git", "add", "-A", top + old_folder, top + archive.feature_folder(slug))
        message = f"the folder of {slug} has moved, and the move is not staged"
        raise Refusal("file_untracked", f"{message}; run {add}, then try again")


def left_to_archive(
    archive: Archive, reports: Sequence[StoredReport]
) -> tuple[list[StoredReport], list[Problem]]:
    """One copy of each report that the archive still needs, and a problem for each id conflict."""
    absent = {report.id for report in reports} - archive.archived_ids - archive.retracted
    if absent:
        absent -= _ids_upstream(archive, absent)
    chosen: dict[str, StoredReport] = {}
    conflicts = []
    for report in reports:
        if report.id not in absent:
            continue
        rival = chosen.get(report.id) or _untracked_rival(archive, report)
        if rival and not is_copy_of(rival.report, report.report):
            # This report is of another work tree, so it must not stop this one's commit.
            what = f"has the same id as {display_path(rival.path)}, and is a different report"
            remedy = "give it a new id and file name"
            conflicts.append(Problem("id_conflict", report.path, what, remedy, "warning"))
        else:
            chosen.setdefault(report.id, report)
    return list(chosen.values()), conflicts


def _untracked_rival(archive: Archive, report: StoredReport) -> StoredReport | None:
    """The file that lies where another work tree's report would go."""
    if report.ran_here:
        return None
    slug = report.report["feature_slug"]
    path = archive.path(f"{archive.scouts_folder(slug)}/{report.id}.json")
    return StoredReport(archive, path, slug) if os.path.isfile(path) else None


def _ids_upstream(archive: Archive, absent: set[str]) -> set[str]:
    """The ids that the default branch has retracted, or has gained since this branch left it.

    Those arrive with the next merge, and every open branch would otherwise add them again.
    """
    git = archive.snapshot.git
    branch = checkouts.default_branch(git)
    if branch is None:
        return set()
    upstream = archive.at(branch)
    gained = upstream.archived_ids & absent
    if gained and (fork := history.fork_point(git, branch)):
        gained -= archive.at(fork).archived_ids  # This branch removed those, as by a revert.
    return upstream.retracted | gained
