"""Turn local scouts into files for the next commit. A close, `archive` and `share` all come here.

1. `shareable_copies` and `shareable_surveys` withhold each scout's secrets.
2. `ArchivePlan` turns the copies into edits. A report goes to `scouts/ID.json` in its feature's
   folder, beside its evidence record, and a survey to `.aioson/surveys/`. Bullets go to the
   dossiers of the features that the request names.
3. `stage` makes all the edits, in the index and on disk, or refuses and makes none.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from posixpath import dirname
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.evidence.records import is_record, unfounded_warnings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.removal import retirement_edit
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal, has_errors
from scout_lifecycle.redaction.withhold import shareable_copies, shareable_surveys
from scout_lifecycle.reports.check import (
    CheckedReport,
    Report,
    ScoutFolder,
    check_file,
    report_names,
)
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.model import Kind, Scout
from scout_lifecycle.store.scouts import Archive, Store, StoredReport, record_name
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys import file
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Correction, Edit, stage


class ArchiveRequest(NamedTuple):
    scouts: Sequence[Scout] = ()  # valid and local, this work tree's first; a report has a feature
    bullets_for: Collection[str] = ()  # the features whose dossiers get each bullet that they lack
    closed: Collection[str] = ()  # the features that are closed, once this is done
    final: Collection[str] = ()  # the ids that stay staged even if their close is backed out
    may_wait: bool = False  # whether a report waits until its quotes are committed


class AddedScout(NamedTuple):
    id: str
    kind: Kind
    feature_slug: str | None
    name: str  # of its file, from the top of the work tree
    withheld: list[str]  # the fields that lost text in this copy
    retires: str | None  # the scout that this one replaces
    was_private: bool

    @property
    def folder(self) -> str:
        return dirname(self.name)


class Archived(NamedTuple):
    """The result of archiving."""

    scouts: Sequence[AddedScout] = ()
    restored_bullets: Sequence[tuple[str, str]] = ()  # each as the dossier and the scout's id
    staged: Sequence[str] = ()  # the files that changed, from the top of the work tree
    problems: Sequence[Problem] = ()

    def with_problems(self, problems: Sequence[Problem]) -> "Archived":
        return self._replace(problems=[*self.problems, *problems])


def joined(results: Sequence[Archived]) -> Archived:
    """One result for several projects."""
    return Archived(
        [scout for result in results for scout in result.scouts],
        [bullet for result in results for bullet in result.restored_bullets],
        [name for result in results for name in result.staged],
        [problem for result in results for problem in result.problems],
    )


def stage_archival(
    store: Store,
    request: ArchiveRequest,
    other_edits: Sequence[Edit | Correction] = (),
    *,
    dry_run: bool = False,
) -> Archived:
    """Stage a request. The caller holds the staging lock."""
    plan = ArchivePlan(store, store.index, request)
    edits = [*plan.edits, *other_edits]
    if dry_run:
        return plan.result(stage(store.git, edits, dry_run=True))
    # The journal lets a later commit undo this, if the close or the commit is backed out.
    provisional = [scout for scout in plan.scouts if scout.id not in request.final]
    store.journal.add({s.name: s.feature_slug for s in provisional if s.feature_slug})
    staged = stage(store.git, edits)
    store.journal.forget([name for name, i in store.journaled_ids().items() if i in request.final])
    plan.note_done()
    return plan.result(staged)


class ArchivePlan:
    """The edits that a request needs, given what `snapshot` holds. Planning writes nothing."""

    def __init__(self, store: Store, snapshot: Snapshot, request: ArchiveRequest) -> None:
        self.edits: list[Edit] = []
        self.scouts: list[AddedScout] = []
        self._store = store
        self._request = request
        self._archive = Archive(store.project, snapshot)
        self._prefix = snapshot.prefix
        self._added: dict[str | None, list[Report]] = defaultdict(list)  # by feature
        self._restored: list[tuple[str, str]] = []
        self._problems: list[Problem] = []

        self._add_reports([s for s in request.scouts if isinstance(s, StoredReport)])
        self._add_surveys([s for s in request.scouts if isinstance(s, StoredSurvey)])
        self._add_bullets()

    def result(self, staged: Sequence[str]) -> Archived:
        return Archived(self.scouts, self._restored, staged, self._problems)

    def note_done(self) -> None:
        """Note what was staged, so that no later commit takes it by itself, and log the events."""
        added = {scout.id: scout for scout in self.scouts}
        for scout in self._request.scouts:
            if scout.id not in added:
                continue
            if isinstance(scout, StoredSurvey):
                self._note_survey(scout, added[scout.id].name.removeprefix(self._prefix))
            # Every commit takes a closed feature's reports anyway, and there may be thousands.
            elif scout.needs_id or scout.feature_slug not in self._request.closed:
                self._store.set_state(scout, "staged")
        for slug in sorted(self._request.bullets_for):
            if ids := [report["id"] for report in self._added[slug]]:
                telemetry.record(self._store.project, "archived_on_close", slug=slug, ids=ids)

    def _note_survey(self, survey: StoredSurvey, name: str) -> None:
        assert survey.record
        record = survey.record._replace(shared_as=name)
        # When a closing `commit -a` is aborted, git drops its index, so the survey stays due.
        is_closing = survey.feature_slug in self._request.closed
        if not (is_closing and checkouts.has_temporary_index(self._store.git)):
            record = record._replace(state="staged")
        self._store.surveys.set_record(survey.id, record)

    def _add_reports(self, reports: Sequence[StoredReport]) -> None:
        new, self._problems = left_to_archive(self._archive, reports)
        if has_errors(self._problems):
            message = "two different reports have one id, so nothing was archived"
            raise Refusal("id_conflict", message, problems=self._problems)
        may_wait = self._request.may_wait
        for report, copy, record in shareable_copies(self._store, new, lambda _: may_wait):
            slug = copy.report["feature_slug"]
            name = f"{self._archive.scouts_folder(slug)}/{report.id}.json"
            git_name = self._prefix + name
            self.edits.append(_report_edit(git_name, copy.report, report.report))
            if record:
                self.edits.append(evidence_edit(git_name, record))
                self._problems += unfounded_warnings(self._archive.path(name), record)
            retires, was_private = self._retire_replaced(report), report.notes.private
            self._added[slug].append(copy.report)
            self.scouts.append(
                AddedScout(report.id, "report", slug, git_name, copy.withheld, retires, was_private)
            )

    def _retire_replaced(self, report: StoredReport) -> str | None:
        """A report has no key for the scout that it replaces, so a mark tells the team."""
        old, archive = report.replaces, self._archive
        if not old or old in archive.retired or old in archive.retracted:
            return None
        archive.retired.add(old)
        self.edits.append(retirement_edit(self._prefix, old, by=report.id))
        return old

    def _add_surveys(self, surveys: Sequence[StoredSurvey]) -> None:
        if not surveys:
            return
        known = self._archive.retracted.union(self._archive.survey_names)
        new = [survey for survey in surveys if survey.id not in known]
        sources = [self._copy_to_share(survey.id) for survey in new]
        copies = shareable_surveys(self._store, [source.survey for source in sources])
        for local, source, (copy, lost_text) in zip(new, sources, copies, strict=True):
            name = self._prefix + file.shared_name(copy)
            if not source.is_local:
                name = self._store.git.name_of(source.path)
            self.edits.append(_survey_edit(name, copy))
            withheld = ["text"] if lost_text else []
            self._added[copy.feature].append(dossier.survey_as_report(copy))
            self.scouts.append(
                AddedScout(copy.id, "survey", copy.feature, name, withheld, None, local.private)
            )

    def _copy_to_share(self, scout_id: str) -> StoredSurvey:
        """A copy that was unstaged, and is still in the work tree, may have a person's edits."""
        copy = self._store.surveys.copies[scout_id][0]
        if copy.problems:
            message = f"{display_path(copy.path)} is not valid; correct or delete that file"
            raise Refusal("survey_invalid", message, problems=copy.problems)
        return copy

    def _add_bullets(self) -> None:
        """Give the new scouts their bullets, and those that were shared without one, or lost it."""
        archive, slugs = self._archive, self._request.bullets_for
        present = self._already_shared(slugs)
        names = {}
        for slug in sorted(slugs):
            if present[slug] or self._added[slug]:
                names[slug] = archive.dossier_name(slug)
        contents = archive.snapshot.read(archive.entries.keys() & names.values())
        for slug, name in names.items():
            self._add_to_dossier(slug, name, contents.get(name), present[slug])

    def _already_shared(self, slugs: Collection[str]) -> dict[str | None, list[Report]]:
        """The valid scouts of these features that the snapshot has, by feature."""
        archive = self._archive
        reports = archive.load([s for s in archive.scouts if s.archive_slug in slugs])
        valid = [scout.report for scout in reports if not scout.problems]
        valid += map(dossier.survey_as_report, archive.surveys_of(slugs))
        present = defaultdict(list)
        for report in valid:
            if report["id"] not in archive.retracted:
                present[report.get("feature_slug")].append(report)
        return present

    def _add_to_dossier(
        self, slug: str, name: str, content: bytes | None, present: list[Report]
    ) -> None:
        bullets = dossier.bullets_in(content, name) if content and present else ()
        listed = {bullet.id for bullet in bullets}
        unlisted = [report for report in present if report["id"] not in listed]
        added = self._added[slug]
        if not added and not unlisted:
            return
        self._require_staged_move(slug)
        name = self._prefix + name
        self._restored += [(name, report["id"]) for report in unlisted]
        reports = [*present, *added]
        add = partial(dossier.with_bullets, name=name, reports=[*unlisted, *added])
        is_ours = partial(dossier.is_new_dossier, slug=slug, reports=reports)
        fresh = None if content else self._new_dossier(slug, reports)
        self.edits.append(Edit(name, add, fresh, is_ours))

    def _new_dossier(self, slug: str, reports: Sequence[Report]) -> bytes:
        has_aioson = bool(self._archive.snapshot.entries([".aioson/agents"]))
        closed = slug in self._request.closed
        return dossier.new_dossier(slug, reports, closed=closed, with_aioson_headings=has_aioson)

    def _require_staged_move(self, slug: str) -> None:
        """Refuse while a folder's move is unstaged, since our edits would commit a part of it."""
        if old_folder := self._archive.unstaged_move(slug):
            folders = (old_folder, self._archive.feature_folder(slug))
            paths = (f":/{self._prefix}{folder}" for folder in folders)
            add = command("git", "add", "-A", *paths)
            message = f"the folder of {slug} has moved, and the move is not staged"
            raise Refusal("file_untracked", f"{message}; run {add}, then try again")


def evidence_edit(report_name: str, record: bytes) -> Edit:
    """Put an evidence record beside an archived report, in place of any earlier one."""
    return Edit(record_name(report_name), lambda _: record, record, is_record)


def _report_edit(name: str, copy: Report, whole: Report) -> Edit:
    """A report that git has stays. An untracked one gives way only if it is this very scout."""
    content = files.json_bytes(copy)

    def is_earlier_copy(existing: bytes) -> bool:
        return is_copy_of(parse_json(existing, name)[0], whole)

    return Edit(name, lambda kept: kept or content, content, is_earlier_copy)


def _survey_edit(name: str, survey: file.Survey) -> Edit:
    content = file.render(survey)

    name_is_taken = Refusal("id_conflict", f"{name} is another file already; rename that one")

    def fill(tracked: bytes) -> bytes:
        if tracked:
            raise name_is_taken
        return content

    def may_replace(untracked: bytes) -> bool:
        if file.id_in(untracked) != survey.id:
            raise name_is_taken
        return True

    return Edit(name, fill, content, may_replace)


def left_to_archive(
    archive: Archive, reports: Sequence[StoredReport]
) -> tuple[list[StoredReport], list[Problem]]:
    """One copy of each report that the archive still needs, and a problem for each id conflict."""
    absent = [report for report in reports if report.id not in archive.archived_ids]
    if not absent:  # A copy that git already has always wins.
        return [], []
    skipped = archive.retracted | _ids_upstream(archive, absent)
    untracked = _untracked_reports(archive, absent)
    chosen: dict[str, StoredReport] = {}
    conflicts = []
    for report in absent:
        if report.id in skipped:
            continue
        first = chosen.get(report.id)
        rival = first.checked if first else untracked.get(report.id)
        if rival and not is_copy_of(rival.value, report.report):
            conflicts.append(_id_conflict(report, rival.path))
        else:
            chosen.setdefault(report.id, report)
    return list(chosen.values()), conflicts


def _ids_upstream(archive: Archive, absent: Sequence[StoredReport]) -> set[str]:
    """The ids that the default branch has retracted, or has gained since this branch left it.

    Those arrive with the next merge, and every open branch would otherwise add them again.
    """
    git = archive.snapshot.git
    branch = checkouts.default_branch(git)
    if branch is None:
        return set()
    upstream = archive.at(branch)
    gained = upstream.archived_ids.intersection(report.id for report in absent)
    if gained and (fork := history.fork_point(git, branch)):
        gained -= archive.at(fork).archived_ids  # This branch removed those, as by a revert.
    return upstream.retracted | gained


def _untracked_reports(
    archive: Archive, absent: Sequence[StoredReport]
) -> dict[str, CheckedReport]:
    """Each file that already lies where one of these reports would go, by id."""
    wanted = {f"{report.id}.json" for report in absent}
    untracked = {}
    for slug in {report.report["feature_slug"] for report in absent}:
        folder = archive.project.path(archive.scouts_folder(slug))
        for name in wanted.intersection(report_names(folder)):
            checked = check_file(str(folder / name), ScoutFolder(archive.project, slug))
            untracked[name.removesuffix(".json")] = checked
    return untracked


def _id_conflict(report: StoredReport, rival_path: str) -> Problem:
    """Only this work tree's own report is an error, since the author can put that right here."""
    what = f"has the same id as {display_path(rival_path)}, and is a different report"
    problem = Problem("id_conflict", report.path, what, "give it a new id and file name")
    if not report.ran_here:
        return problem._replace(level="warning")
    discard = scout_command("discard", report.id)
    return problem._replace(remedy=f"{problem.remedy}, or drop it with {discard}")
