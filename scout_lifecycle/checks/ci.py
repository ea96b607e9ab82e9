"""The audit that CI runs: are the shared scouts valid, and what does a change do to them?

Files are judged as the index holds them, and nothing is written. Only the reports of a closed
feature must stay as they are. All else is an ordinary file, so that a pull request can be reverted.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.anchors.code import Revision
from scout_lifecycle.checks.ci_base import Base, find_base
from scout_lifecycle.checks.ci_leaks import in_report, leaks, runtime_files
from scout_lifecycle.checks.ci_losses import Losses
from scout_lifecycle.checks.ci_project import TrackedProject
from scout_lifecycle.checks.surveys import credentials_in, survey_files
from scout_lifecycle.evidence.check import Broken, broken_since, check_scouts
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.evidence.standing import anchors_of, standings
from scout_lifecycle.features.messages import closing_commits, unrecorded_closes
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY, SETTINGS_SCHEMAS, inspect_project
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Archive, StoredReport, open_stores
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.file import id_in
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Snapshot


class AddedReport(NamedTuple):
    scout: StoredReport
    findings: list[Judgement]


class BrokenFinding(NamedTuple):
    scout: StoredReport
    broken: Broken


class Audit(NamedTuple):
    """An added scout is listed only if it is valid and safe to show."""

    checked: int  # the number of shared scouts
    base: Base
    is_shallow: bool  # If so, the messages of older commits could not be read.
    problems: list[Problem]
    added: list[AddedReport]
    broken: list[BrokenFinding]  # earlier findings that held at the base, and hold no more
    added_surveys: list[StoredSurvey]
    stale: list[Scout]  # earlier scouts that were not stale at the base, and are now


def audit(start: str | Path = ".", base: str | None = None) -> Audit:
    """Audit the projects at or below a folder. With no base, a CI service may name one."""
    stores = open_stores(start, as_staged=True)
    git = stores[0].git
    found_base = find_base(git, base)
    projects = [TrackedProject(store, with_records=bool(found_base.commit)) for store in stores]
    checked = sum(len(project.scouts) for project in projects)
    problems = [problem for project in projects for problem in project.faults()]
    audited = Audit(checked, found_base, history.is_shallow(git), problems, [], [], [], [])
    if found_base.commit:
        _Comparison(projects, found_base.commit, audited).run()
    else:
        problems += _credentials_in_surveys(projects)
    try:
        problems += unrecorded_closes(stores, closing_commits(git))
    except Refusal as refusal:
        problems.append(refusal.as_problem(str(stores[0].root / REGISTRY)))
    return audited


class _Comparison:
    """Compares the base commit with the index, and adds what it finds to the audit."""

    def __init__(self, projects: list[TrackedProject], base: str, audited: Audit) -> None:
        self._projects = projects
        self._base = base
        self._audit = audited
        self._git, top = projects[0].store.git, projects[0].store.root
        roots = (top, *checkouts.nested_roots(self._git, top, base))
        self._before = [_archive_at(self._git, root, base) for root in roots]
        self._old_report_ids: set[str] = set()
        self._old_survey_ids: set[str] = set()
        for before in self._before:
            self._old_report_ids |= before.archived_ids
            for survey_file in survey_files(before.snapshot).values():
                self._old_survey_ids.add(id_in(survey_file.content) or "")

    def run(self) -> None:
        problems = self._audit.problems
        for before in self._before:
            losses = Losses(before, self._projects)
            problems += [*losses.of_reports(), *losses.of_bullets(self._old_survey_ids)]
        for project in self._projects:
            problems += runtime_files(project, self._base)
        problems += leaks(self._projects, self._before)

        unsafe_paths = {p.path for p in problems if p.code == "credential_added"}
        for project in self._projects:
            self._note_added(project, unsafe_paths)
            self._note_outdated(project)
        problems += _unfounded(self._audit.added)
        problems += [broken.notice(scout.project) for scout, broken in self._audit.broken]
        problems += map(_stale_notice, self._audit.stale)

    def _is_old(self, scout: Scout) -> bool:
        return scout.id in self._old_report_ids or scout.id in self._old_survey_ids

    def _note_added(self, project: TrackedProject, unsafe_paths: set[str]) -> None:
        reports = {}
        for scout in project.scouts:
            if self._is_old(scout) or scout.problems or scout.path in unsafe_paths:
                continue
            if isinstance(scout, StoredSurvey):
                self._audit.added_surveys.append(scout)
            elif isinstance(scout, StoredReport):
                reports[scout.id] = scout
        findings = defaultdict(list)
        for judgement in check_scouts(project.store.project, list(reports.values())):
            findings[judgement.claim.id].append(judgement)
        for report in reports.values():
            self._audit.added.append(AddedReport(report, findings[report.id]))

    def _note_outdated(self, project: TrackedProject) -> None:
        """Of the scouts that are in use, note the broken findings and those that are now stale."""
        valid = [scout for scout in project.scouts if not scout.problems]
        unused = project.archive.retired | {scout.replaces for scout in valid}
        in_use = {s.id: s for s in valid if self._is_old(s) and s.id not in unused}

        reports = {i: scout for i, scout in in_use.items() if isinstance(scout, StoredReport)}
        for broken in broken_since(project.store.project, self._git, self._base, reports.values()):
            self._audit.broken.append(BrokenFinding(reports[broken.judgement.claim.id], broken))

        root = project.store.root
        then, now = Revision(root, self._git, self._base), Revision(root, self._git, "")
        touched = [scout for scout in in_use.values() if _is_touched(scout, then, now)]
        stale_now = _stale_in(now, touched)
        stale_then = _stale_in(then, stale_now)
        self._audit.stale.extend(scout for scout in stale_now if scout not in stale_then)


def _archive_at(git: Git, root: Path, commit: str) -> Archive:
    """A project's archive with that commit's own settings, since `archive_root` may have moved."""
    snapshot = Snapshot(git, root, commit)
    settings = {root / name: content for name, content in snapshot.read(SETTINGS_SCHEMAS).items()}
    return Archive(inspect_project(root, settings.get)[0], snapshot)


def _is_touched(scout: Scout, then: Revision, now: Revision) -> bool:
    """Whether a cited file differs, or is gone: its code may have moved to any other file."""
    for file in anchors_of(scout).blobs:
        if not now.blob_id(file) or now.blob_id(file) != then.blob_id(file):
            return True
    return False


def _stale_in(code: Revision, scouts: Sequence[Scout]) -> list[Scout]:
    if not scouts:
        return []
    pairs = zip(scouts, standings(scouts[0].project, scouts, code), strict=True)
    return [scout for scout, standing in pairs if standing.is_stale]


def _credentials_in_surveys(projects: Iterable[TrackedProject]) -> list[Problem]:
    """Unlike a report, a survey can be corrected at any time, so this needs no base."""
    problems = []
    for project in projects:
        for path, content, _ in project.survey_files:
            problems += [problem for _, problem in credentials_in(path, content)]
    return list(dict.fromkeys(problems))


def _unfounded(added: Iterable[AddedReport]) -> Iterator[Problem]:
    for scout, findings in added:
        for claim in (finding.claim for finding in findings if finding.state == "unfounded"):
            what = f"quotes code that was not in {claim.file} when the scout ran"
            remedy = f"check the scout's advice, or run {scout_command('retract', scout.id)}"
            problem = Problem("evidence_unfounded", scout.path, what, remedy, "warning")
            yield in_report(problem, ("findings", claim.number, "evidence"))


def _stale_notice(scout: Scout) -> Problem:
    what = f"this change makes {scout.id} stale, so agents are no longer offered it"
    remedy = f"{scout_command('show', scout.id)} says what has changed"
    return Problem("scout_stale", scout.path, what, remedy, "notice")
