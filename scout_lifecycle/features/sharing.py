"""Share local scouts with the team: withhold their secrets, and stage them with no bullet."""

from collections.abc import Iterator, Sequence

from scout_lifecycle.anchors.make import all_shareable
from scout_lifecycle.features.archiving import ArchivePlan, ArchiveResult
from scout_lifecycle.features.branches import current_feature
from scout_lifecycle.features.closing import private_notice
from scout_lifecycle.helpers.wording import scout_command, some_of
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, retraction
from scout_lifecycle.store import caps, drafts
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.lookup import require_id, still_a_draft
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store, usable_stores
from scout_lifecycle.store.set_aside import withdrawn_by_default_branch
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.vcs import checkouts


def share(
    project: Project, ids: Sequence[str] = (), *, everything: bool = False, dry_run: bool = False
) -> ArchiveResult:
    """Stage these scouts for the team. `everything` adds all unshared ones that need no id.

    A survey goes to `.aioson/surveys/`. A report goes to its feature's folder, or the branch's.
    """
    stores = usable_stores(project)
    named: dict[Store, list[Scout]] = {store: [] for store in stores}
    for scout_id in dict.fromkeys([ids] if isinstance(ids, str) else ids):
        store = _store_of(stores, scout_id)
        named[store] += _local_copy(store, scout_id)
    archived = ArchiveResult()
    for store, scouts in named.items():
        if everything:
            scouts += _others_that_may_go(store, ids, archived.problems)
        if scouts:
            _stage(ArchivePlan(store, archived), scouts, dry_run)
    return archived


def unshared(project: Project) -> list[Scout]:
    """The scouts that only this machine has, newest first."""
    scouts = [scout for store in usable_stores(project) for scout in _unshared_in(store)]
    return sorted(scouts, key=lambda scout: (-scout.seconds, scout.id))


def _unshared_in(store: Store) -> list[Scout]:
    """A scout that the default branch has, or has withdrawn, is the team's already."""
    archive = Archive(store.project, store.index)
    known = {*archive.archived_ids, *archive.survey_names, *withdrawn_by_default_branch(store)}
    if branch := checkouts.default_or_main_branch(store.git):
        upstream = archive.at(branch)
        known.update(upstream.archived_ids, upstream.survey_names)
    known.update(store.retracted, store.retired)
    local = [*store.valid_runtime.values(), *store.surveys.local.values()]
    return [scout for scout in local if scout.id not in known and not scout.problems]


def _others_that_may_go(
    store: Store, named: Sequence[str], notices: list[Problem]
) -> Iterator[Scout]:
    """The unshared scouts that `--all` takes. Each that it leaves adds a notice."""
    for scout in _unshared_in(store):
        if scout.id in named:
            continue
        if scout.needs_id:
            notices.append(private_notice(scout))
        elif _lacks_feature(store, scout):
            notices.append(_no_feature(scout))
        else:
            yield scout


def _store_of(stores: Sequence[Store], scout_id: str) -> Store:
    store_of = {}
    for store in reversed(stores):
        for known in (*store.ids, *store.retracted, *drafts.draft_ids(store.project)):
            store_of[known] = store
    require_id(scout_id, store_of)
    return store_of[scout_id]


def _local_copy(store: Store, scout_id: str) -> list[Scout]:
    """The scout that a person named, ready to share, or nothing if only the work tree has it."""
    if scout_id in store.retracted:
        message = f"{scout_id} was retracted; delete {retraction(scout_id)} to allow it again"
        raise Refusal("scout_retracted", message)
    if scout_id not in store.ids:
        raise still_a_draft(store, scout_id)
    scout = store.local_scout(scout_id)
    problems = (scout or store.get(scout_id)).problems
    if problems:
        message = f"{scout_id} is not valid; correct it, then try again"
        raise Refusal("schema_invalid", message, problems=problems)
    if scout and _lacks_feature(store, scout):
        raise Refusal("feature_not_found", f"{scout_id} {_no_feature(scout).message}")
    return [scout] if scout else []


def _lacks_feature(store: Store, scout: Scout) -> bool:
    return scout.kind == "report" and not (scout.feature_slug or current_feature(store))


def _no_feature(scout: Scout) -> Problem:
    what = "is a report with no feature, and this branch names none"
    remedy = f"give it one with {scout_command('attach', scout.id, 'SLUG')}"
    return Problem("feature_not_found", scout.path, what, remedy, "notice")


def _stage(plan: ArchivePlan, scouts: Sequence[Scout], dry_run: bool) -> None:
    store = plan.store
    for scout in scouts:
        if isinstance(scout, StoredReport) and not scout.feature_slug:
            slug = str(current_feature(store))
            if not dry_run:
                with caps.state_lock(store.project):
                    store.set_feature(scout, slug)
            scout.checked = scout.checked._replace(value=scout.with_feature(slug))
    plan.closed = set()  # Sharing is no part of a close, so the registry need not be readable.
    plan.add(scouts)
    plan.stage(dry_run=dry_run, by_name=True)
    added = {scout.id for scout in plan.result.scouts}
    surveys = [s for s in scouts if isinstance(s, StoredSurvey) and s.id in added]
    plan.result.problems += _code_not_in_git(store, surveys)


def _code_not_in_git(store: Store, surveys: Sequence[StoredSurvey]) -> Iterator[Problem]:
    """The commit of a survey is the last moment at which it can gain that code's checksums."""
    shareable = all_shareable([survey.anchors for survey in surveys], store.git, store.root)
    for survey, anchors in zip(surveys, shareable, strict=True):
        lost = set(survey.anchors.definitions) - set(anchors.definitions)
        if lost:
            names = sorted({anchor.file for anchor in lost})
            what = f"rests on code in {some_of(names)} that git lacks, so that stays unchecked"
            remedy = "if it is an uncommitted edit, commit it together with the survey"
            yield Problem("code_not_in_git", survey.path, what, remedy, "notice")
