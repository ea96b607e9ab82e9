"""The audit that CI runs: are the shared scouts valid, and what does a change do to them?

Files are judged as the index holds them, and nothing is written. Only the reports of a closed
feature must stay as they are. All else is an ordinary file, so that a pull request can be reverted.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.anchors.code import Revision
from scout_lifecycle.checks.ci_base import Base, find_base
from scout_lifecycle.checks.ci_leaks import in_report, leaks
from scout_lifecycle.checks.ci_losses import Losses
from scout_lifecycle.checks.ci_project import TrackedProject
from scout_lifecycle.checks.surveys import credential_problems
from scout_lifecycle.evidence.check import Broken, broken_since, check_scouts
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.evidence.standing import anchors_of, stale_in
from scout_lifecycle.features.messages import closing_commits, unrecorded_closes
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY, SETTINGS_SCHEMAS, inspect_project
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.snapshot import Snapshot


class Audit(NamedTuple):
    """An added scout is listed only if it is valid and safe to show."""

    checked: int  # the number of shared scouts
    base: Base
    is_shallow: bool  # If so, the messages of older commits could not be read.
    problems: list[Problem]
    added: list[tuple[StoredReport, list[Judgement]]]
    broken: list[tuple[StoredReport, Broken]]  # findings that held at the base, and hold no more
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
        _compare(projects, found_base.commit, audited)
    else:  # Unlike a report, a survey can be corrected at any time.
        for project in projects:
            problems += credential_problems(project.survey_files)
    try:
        problems += unrecorded_closes(stores, closing_commits(git))
    except Refusal as refusal:
        problems.append(refusal.as_problem(str(stores[0].root / REGISTRY)))
    return audited


def _compare(projects: list[TrackedProject], base: str, audited: Audit) -> None:
    """Compare the base commit with the index, and add what that shows to the audit."""
    problems = audited.problems
    archives = list(_archives_at(projects[0].store, base))
    old_ids: set[str] = set()
    for before in archives:
        old_ids.update(before.archived_ids, before.survey_names)
        losses = Losses(before, projects)
        problems += [*losses.of_reports(), *losses.of_bullets()]
    problems += leaks(projects, archives)

    unsafe_paths = {problem.path for problem in problems if problem.code == "credential_added"}
    for project in projects:
        added, in_use = _new_and_in_use(project, old_ids)
        _note_added(project.store, [s for s in added if s.path not in unsafe_paths], audited)
        _note_broken(project.store, in_use, base, audited)
        _note_stale(project.store, in_use, base, audited)


def _new_and_in_use(project: TrackedProject, old_ids: set[str]) -> tuple[list[Scout], list[Scout]]:
    valid = [scout for scout in project.scouts if not scout.problems]
    still_used = old_ids - project.archive.retired - {scout.replaces for scout in valid}
    in_use = {scout.id: scout for scout in valid if scout.id in still_used}
    return [scout for scout in valid if scout.id not in old_ids], list(in_use.values())


def _archives_at(store: Store, commit: str) -> Iterator[Archive]:
    """Each project's archive with that commit's own settings, since `archive_root` may differ."""
    for root in (store.root, *checkouts.nested_roots(store.git, store.root, commit)):
        snapshot = Snapshot(store.git, root, commit)
        settings = {root / name: text for name, text in snapshot.read(SETTINGS_SCHEMAS).items()}
        yield Archive(inspect_project(root, settings.get)[0], snapshot)


def _note_added(store: Store, scouts: Sequence[Scout], audited: Audit) -> None:
    audited.added_surveys.extend(scout for scout in scouts if isinstance(scout, StoredSurvey))
    reports = {scout.id: scout for scout in scouts if isinstance(scout, StoredReport)}
    findings = defaultdict(list)
    for judgement in check_scouts(store.project, list(reports.values())):
        claim = judgement.claim
        findings[claim.id].append(judgement)
        if judgement.state == "unfounded":
            what = f"quotes code that was not in {claim.file} when the scout ran"
            remedy = f"check the scout's advice, or run {scout_command('retract', claim.id)}"
            problem = Problem("evidence_unfounded", reports[claim.id].path, what, remedy, "warning")
            audited.problems.append(in_report(problem, ("findings", claim.number, "evidence")))
    audited.added.extend((report, findings[report.id]) for report in reports.values())


def _note_broken(store: Store, scouts: list[Scout], base: str, audited: Audit) -> None:
    reports = {scout.id: scout for scout in scouts if isinstance(scout, StoredReport)}
    for broken in broken_since(store.project, store.git, base, reports.values()):
        audited.broken.append((reports[broken.judgement.claim.id], broken))
        audited.problems.append(broken.notice(store.project))


def _note_stale(store: Store, scouts: list[Scout], base: str, audited: Audit) -> None:
    then, now = Revision(store.root, store.git, base), Revision(store.root, store.git, "")
    touched = [scout for scout in scouts if _is_touched(scout, then, now)]
    stale_now = stale_in(now, touched)
    stale_then = stale_in(then, stale_now)
    for scout in stale_now:
        if scout not in stale_then:
            what = f"this change makes {scout.id} stale, so agents are no longer offered it"
            remedy = f"{scout_command('show', scout.id)} says what has changed"
            audited.problems.append(Problem("scout_stale", scout.path, what, remedy, "notice"))
            audited.stale.append(scout)


def _is_touched(scout: Scout, then: Revision, now: Revision) -> bool:
    """Whether a cited file differs, or is gone: its code may have moved to any other file."""
    for file in anchors_of(scout).blobs:
        if not now.blob_id(file) or now.blob_id(file) != then.blob_id(file):
            return True
    return False
