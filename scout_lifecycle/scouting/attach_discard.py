"""Give a runtime report a feature, or delete local scouts.

The state lock keeps `scout commit` from racing a change to a report.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.features.branches import known_features
from scout_lifecycle.features.due import features_taken_while_open
from scout_lifecycle.features.take_back import unstage_scouts
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path, nearest, scout_command
from scout_lifecycle.older import old_files
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, retraction
from scout_lifecycle.reading.indexing import erase_deleted_scouts
from scout_lifecycle.reports.check import check_file
from scout_lifecycle.store.caps import locked_caps, state_lock
from scout_lifecycle.store.drafts import draft_ids
from scout_lifecycle.store.lookup import choose_store, require_id, still_a_draft
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store

ArchivedBy = Literal["next commit", "close", "request"]


class Attached(NamedTuple):
    id: str
    feature_slug: str
    archived_by: ArchivedBy  # "request" means only by `scout share` or `scout archive`.
    similar_feature: str | None  # an existing feature with a similar slug, if this one is unknown


class Discarded(NamedTuple):
    ids: list[str]
    problems: list[Problem]  # one for each place that still has something of these scouts


def attach(project: Project, scout_id: str, slug: str) -> Attached:
    """Give a runtime report a feature."""
    if not schemas.allows("feature_slug", slug):
        allowed = schemas.field_in_words("feature_slug")
        raise Refusal("input_invalid", f'"{slug}" is not a slug; use {allowed}')
    store = choose_store(project, lambda store: scout_id in _local_ids(store))
    if scout_id in store.surveys.copies:
        share = scout_command("share", scout_id)
        raise Refusal(
            "input_invalid", f"{scout_id} is a survey, which needs no feature; run {share}"
        )
    require_id(scout_id, _local_ids(store))
    report = store.valid_runtime.get(scout_id)
    if report and report.feature_slug not in (None, slug):
        unstage_scouts(store, [scout_id])
    with state_lock(store.project):
        store.read_again()
        report = _attachable(store, scout_id, slug)
        store.set_feature(report, slug)
    store.read_again()
    known = known_features(store)
    similar = None if slug in known else nearest(slug, known)
    return Attached(scout_id, slug, _archived_by(store, report, slug), similar)


def discard(project: Project, scout_id: str, *more_ids: str, dry_run: bool = False) -> Discarded:
    """Delete local scouts or drafts, with every trace of their words, and free their slots.

    A copy that is staged, and that no commit has yet, goes too.
    """
    ids = list(dict.fromkeys([scout_id, *more_ids]))
    store = choose_store(project, lambda store: scout_id in _erasable_ids(store))
    local = _erasable_ids(store)
    for given in ids:
        _require_local(store, given, local)
    if dry_run:
        return Discarded(ids, [])
    unstage_scouts(store, ids)
    if report_ids := set(ids).difference(store.surveys.local):
        with locked_caps(store.project) as caps:
            for report_id in report_ids:
                caps.drop(report_id)
            store.delete(report_ids)
    for survey_id in store.surveys.local.keys() & ids:
        store.surveys.delete(survey_id)
    problems = _erase_traces(store, ids)
    return Discarded(ids, problems + _shared_copies(store, ids))


def prune_scouts(store: Store, scouts: Sequence[Scout]) -> list[str]:
    """Delete local scouts and return their ids. A report that has changed meanwhile stays."""
    ids = {scout.id for scout in scouts if scout.kind == "survey"}
    for survey_id in ids:
        store.surveys.delete(survey_id)
    if reports := [scout for scout in scouts if scout.kind == "report"]:
        with state_lock(store.project):
            unchanged = {s.id for s in reports if check_file(s.path, None).value == s.report}
            store.delete(unchanged)
        telemetry.log(store.project, "pruned", ids=sorted(unchanged))
        ids |= unchanged
    return sorted(ids)


def _local_ids(store: Store) -> set[str]:
    """The ids of drafts and local scouts. Accepting only these rules out a path."""
    report_ids = {report.id for report in store.runtime}
    return report_ids.union(draft_ids(store.project), store.surveys.local)


def _require_local(store: Store, scout_id: str, local: Collection[str]) -> None:
    if scout_id not in local and scout_id in store.ids:
        remedy = f"to take it out of git, run {scout_command('retract', scout_id)}"
        raise Refusal("scout_not_found", f"{scout_id} is shared, and has no local copy; {remedy}")
    require_id(scout_id, local)


def _erasable_ids(store: Store) -> set[str]:
    shelf = store.folders.shelf
    return _local_ids(store).union(shelf.ids() if shelf else ())


def _attachable(store: Store, scout_id: str, slug: str) -> StoredReport:
    if scout_id in store.retracted:
        message = f"{scout_id} was retracted, so it would not be archived"
        raise Refusal("scout_retracted", f"{message}; delete {retraction(scout_id)} to allow that")
    report = next((copy for copy in store.runtime if copy.id == scout_id), None)
    if report is None:
        raise still_a_draft(store, scout_id)
    for copy in store.copies[scout_id]:
        if copy.archive_slug not in (None, slug):
            message = f'{scout_id} is archived with "{copy.archive_slug}", and an archive is final'
            raise Refusal("id_conflict", f"{message}; send a new scout for {slug}")
    if report.problems:
        message = f"{display_path(report.path)} is not valid; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=report.problems)
    return report


def _archived_by(store: Store, report: StoredReport, slug: str) -> ArchivedBy:
    if report.needs_id:
        return "request"
    if slug in store.registry.closed:
        return "next commit"
    if report.state != "staged" and slug in features_taken_while_open(store):
        return "next commit"
    return "close" if slug in store.registry.slugs else "request"


def _erase_traces(store: Store, ids: Sequence[str]) -> list[Problem]:
    """Erase what else has a deleted scout's words, in every work tree."""
    erase_deleted_scouts(store.project)
    problems = []
    for folder in store.folders.of_work_trees:
        _erase_set_aside_text(folder.project, ids)
        if fault := telemetry.erase(folder.project, ids):
            path = str(folder.project.root / telemetry.DATABASE)
            what = f"may still have the question, since it could not be changed ({fault})"
            remedy = "stop any program that holds it, and delete the file with its -wal file"
            problems.append(Problem("telemetry_unavailable", path, what, remedy, "warning"))
    if store.has_git:
        old_files.erase_tasks(store.git.common_dir)
    return problems


def _erase_set_aside_text(project: Project, ids: Collection[str]) -> None:
    """The gate sets aside whole scouts, and the bullets of a dossier, one to a line."""
    for path in (project.runtime_dir / "withheld").glob("*"):
        lines = files.read(path).splitlines(keepends=True)
        others = [line for line in lines if not any(i.encode() in line for i in ids)]
        if others == lines:
            continue
        if others and path.name.startswith("dossier.md"):
            files.write(path, b"".join(others))
        else:
            path.unlink()


def _shared_copies(store: Store, ids: Collection[str]) -> list[Problem]:
    notices = []
    for copy in (*store.archived_copies, *store.surveys.shared):
        if copy.id in ids:
            what = "is committed or was edited, so it stays"
            remedy = f"to take it out too, run {scout_command('retract', copy.id)}"
            notices.append(Problem("scout_shared", copy.path, what, remedy, "notice"))
    return notices
