"""Change a commit from inside its pre-commit hook: take back, withhold, and add scouts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from posixpath import dirname

from scout_lifecycle.features.archiving import Archived, ArchiveRequest, stage_archival
from scout_lifecycle.features.closing import invalid_scouts_of, needing_id_notices
from scout_lifecycle.features.due import features_of, waiting_scouts
from scout_lifecycle.features.take_back import TakeBack, still_due
from scout_lifecycle.helpers.wording import count, scout_command
from scout_lifecycle.problems import Problem, Refusal, has_errors
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs.snapshot import Snapshot, staged_changes
from scout_lifecycle.vcs.staging import indexes_of, stage, staging_lock


def change_commit(
    store: Store,
    staged: Mapping[str, str],
    amended: Collection[str],
    *,
    may_take_back: bool,
    may_add: bool,
) -> Archived:
    """With neither permission, as during a rebase, the commit only passes through the gate.

    `amended` has the files of the commit that this one replaces, which are as new as its own.
    """
    with staging_lock(store.git):
        with _remedy_for_hidden_edits("stage or stash that file, then commit again"):
            problems = _take_back(store) if may_take_back else []
            if problems:  # Files were taken out.
                staged = staged_changes(store.git)
            problems += _gate(store, {*staged, *amended})
        if not may_add or has_errors(problems):
            return Archived(problems=problems)
        # Outside the hook nothing is hidden, and the bullets can be staged on their own.
        remedy = f"stage or stash the dossier, or run {scout_command('archive')} and commit again"
        with _remedy_for_hidden_edits(remedy):
            archived = _archive_closed_features(store, staged)
    return archived._replace(problems=[*problems, *archived.problems])


def take_by_setting(store: Store, scouts: Sequence[Scout]) -> Archived:
    """Add scouts to the commit, with no bullet. A report belongs to its branch, unlike a survey."""
    surveys = {scout.id for scout in scouts if scout.kind == "survey"}
    request = ArchiveRequest(scouts, final=surveys, may_wait=True)
    with staging_lock(store.git):
        return stage_archival(store, request)


@contextmanager
def _remedy_for_hidden_edits(remedy: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "unstaged_edits":
            raise
        raise Refusal(refusal.code, f"{refusal.message}; {remedy}") from None


def _gate(store: Store, changed: Collection[str]) -> list[Problem]:
    """The registry holds no scout's text, so a plain close has nothing to pass through the gate."""
    names = set(store.index.names_below_root(changed)) - {REGISTRY}
    if not any(map(store.project.is_managed_file, names)):
        return []

    from scout_lifecycle.features.gate import pass_through_gate

    return pass_through_gate(store, changed)


def _take_back(store: Store) -> list[Problem]:
    journaled = store.journal.entries()
    if not journaled:
        return []
    # `git commit PATH` leaves a staged close out of this commit without backing it out.
    later = Snapshot(indexes_of(store.git)[-1], store.root)
    due = still_due(store) | Registry(later.read([REGISTRY]).get(REGISTRY)).closed
    undo = TakeBack(store, lambda slug: slug not in due)
    changed = stage(store.git, undo.edits)
    undo.note_done()
    # A person took these out, and they need no more watching.
    unstaged = journaled.keys() - later.oids(list(journaled)).keys()
    store.journal.forget(name for name in unstaged if journaled[name] in due)
    if not changed:
        return []
    scouts = count(len(undo.copies), "scout")
    what = f"had {scouts} left from a close or a commit that was backed out"
    remedy = "they are taken out again, and the local copies stay"
    return [Problem("close_backed_out", str(store.git.top / changed[0]), what, remedy, "notice")]


def _archive_closed_features(store: Store, staged: Mapping[str, str]) -> Archived:
    closed = store.staged_registry.closed
    names = store.index.names_below_root(staged)
    newly_closed = _newly_closed(store) if REGISTRY in names else set()
    scouts = waiting_scouts(store, closed)
    # A commit that changes a closed feature's files also restores the bullets that it has lost.
    slugs = newly_closed | features_of(scouts) | (closed & _features_in(store, names))
    if not slugs:
        return Archived()
    archived = stage_archival(store, ArchiveRequest(scouts, slugs, closed))
    problems = [*invalid_scouts_of(store, slugs), *needing_id_notices(store, newly_closed)]
    for added in archived.scouts:
        if staged.get(added.name) == "D":
            path, what = (
                str(store.git.top / added.name),
                "was removed by hand, and is archived again",
            )
            remedy = f"to take it out for good, run {scout_command('retract', added.id)}"
            problems.append(Problem("scout_removed", path, what, remedy, "notice"))
    return archived.with_problems(problems)


def _features_in(store: Store, names: Collection[str]) -> set[str | None]:
    """The features whose reports or dossiers are among these files."""
    of_reports = {store.project.archive_slug(dirname(name)) for name in names}
    return of_reports | {store.project.dossier_slug(name) for name in names}


def _newly_closed(store: Store) -> set[str]:
    try:
        before = Registry(store.index.at("HEAD").read([REGISTRY]).get(REGISTRY)).closed
    except Refusal as refusal:
        if refusal.code == "git_failed":
            raise
        before = set()  # This commit may be the one that makes the registry readable.
    return store.staged_registry.closed - before
