"""Change a commit from inside its pre-commit hook: take back, decline, withhold and archive."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from posixpath import dirname

from scout_lifecycle.features.closing import (
    Archived,
    ArchiveRequest,
    invalid_scouts_of,
    stage_archival,
)
from scout_lifecycle.features.due import DueFeatures, due_scouts, scouts_to_attach
from scout_lifecycle.features.gate import pass_through_gate
from scout_lifecycle.features.removal import decline_edits, declined_ids, take_back_edits
from scout_lifecycle.helpers.wording import archive_command, count, scout_command, some_of
from scout_lifecycle.problems import Problem, Refusal, has_errors
from scout_lifecycle.project import FEATURES, REGISTRY
from scout_lifecycle.scouting.attach_discard import set_feature
from scout_lifecycle.store.drafts import state_lock
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.scouts import Store, StoredReport
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.snapshot import Snapshot, staged_changes
from scout_lifecycle.vcs.staging import hidden_patches, indexes_of, stage, staging_lock


def change_commit(store: Store, due: DueFeatures, *, may_archive: bool) -> Archived:
    """Without `may_archive`, as during a rebase, the commit only passes through the gate."""
    git = store.git
    with staging_lock(git):
        with _remedy_for_hidden_edits("stage or stash that file, then commit again"):
            problems = list(_take_back(store, due)) if may_archive else []
            staged = staged_changes(git)
            problems += _decline(store, staged) if may_archive or checkouts.is_rebasing(git) else ()
            problems += pass_through_gate(store, {*staged, *_amended_files(store)})
        if not may_archive or has_errors(problems):
            return Archived(problems=problems)
        # Outside the hook nothing is hidden, and the bullets can be staged on their own.
        remedy = f"stage or stash the dossier, or run {archive_command()} and commit again"
        with _remedy_for_hidden_edits(remedy):
            archived = _archive(store, due, staged)
    return archived._replace(problems=[*problems, *archived.problems])


@contextmanager
def _remedy_for_hidden_edits(remedy: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "unstaged_edits":
            raise
        raise Refusal(refusal.code, f"{refusal.message}; {remedy}") from None


def _amended_files(store: Store) -> list[str]:
    """The files of the commit that this one replaces, which are as new to history as its own."""
    return history.files_changed_by(store.git, "HEAD") if store.git.is_amending else []


def _take_back(store: Store, due: DueFeatures) -> Iterator[Problem]:
    if not store.journal.entries():
        return
    # `git commit PATH` leaves a staged close out of this commit without backing it out.
    later = Snapshot(indexes_of(store.git)[-1], store.root)
    closed_later = Registry(later.read([REGISTRY]).get(REGISTRY)).closed
    ids, edits = take_back_edits(store, lambda _, s: s not in due and s not in closed_later)
    changed = stage(store.git, edits)
    if not hidden_patches(store.git):  # A hidden edit may still hold some of our bullets.
        store.journal.forget(ids)
    if changed:
        what = f"had {count(len(ids), 'scout')} left from a close or a commit that was backed out"
        remedy = "they are taken out again, and the runtime copies stay"
        yield Problem("close_backed_out", str(store.git.top / changed[0]), what, remedy, "notice")


def _decline(store: Store, staged: Mapping[str, str]) -> Iterator[Problem]:
    deleted = store.index.names_below_root(name for name, status in staged.items() if status == "D")
    ids, edits = decline_edits(store, deleted)
    if not ids:
        return
    stage(store.git, edits)
    for scout in store.runtime:
        if scout.id in ids and not scout.problems:
            store.set_notes(scout, scout.notes._replace(declined=True))
    what = f"no longer has {some_of(ids)}, which this branch will not archive again"
    remedy = f"{scout_command('attach', ids[0], 'SLUG')} undoes that"
    yield Problem("scout_declined", str(store.root / ".aioson/context"), what, remedy, "notice")


def _archive(store: Store, due: DueFeatures, staged: Mapping[str, str]) -> Archived:
    names = store.index.names_below_root(staged)
    if joining := scouts_to_attach(store, due, set(names)):
        assert due.of_branch
        with state_lock(store.project):
            for scout in joining:
                set_feature(store, scout, due.of_branch)
        store.read_again()
    scouts = _without_declined(store, due_scouts(store, due))
    scouts, problems = _without_ignored(store, due, scouts)
    features = _changed_features(store, due, names)
    if not scouts and not features:
        return Archived(problems=problems)
    archived = stage_archival(store, ArchiveRequest(scouts, features, due.closed, may_wait=True))
    problems += archived.problems
    problems += invalid_scouts_of(store, {*features, *(s.feature_slug for s in archived.scouts)})
    for added in archived.scouts:
        if staged.get(name := f"{added.folder}/{added.id}.json") == "D":
            path, what = str(store.git.top / name), "was removed by hand, and is archived again"
            remedy = f"to take it out for good, run {scout_command('retract', added.id)}"
            problems.append(Problem("scout_removed", path, what, remedy, "notice"))
    return archived._replace(problems=problems)


def _without_declined(store: Store, scouts: list[StoredReport]) -> list[StoredReport]:
    """Drop the declined scouts, and note that, since a squash may erase the decline from git."""
    declined = declined_ids(store, scouts)
    for scout in scouts:
        if scout.id in declined:
            store.set_notes(scout, scout.notes._replace(declined=True))
    return [scout for scout in scouts if scout.id not in declined]


def _without_ignored(
    store: Store, due: DueFeatures, scouts: list[StoredReport]
) -> tuple[list[StoredReport], list[Problem]]:
    """Only warn if git ignores a branch's archive, as `coverage/` does for a branch so named."""
    names = {}
    for scout in scouts:
        if (slug := scout.report["feature_slug"]) not in due.closed:
            folder = store.project.archive_folder(slug, f"{FEATURES}/{slug}")
            names[scout] = f"{store.index.prefix}{folder}/{scout.id}.json"
    ignored = store.git.ignored(names.values())
    problems = []
    for scout in (left_out := [scout for scout in names if names[scout] in ignored]):
        what = f"is not archived, since git ignores {dirname(names[scout])}"
        remedy = f"narrow that rule, or run {scout_command('attach', scout.id, 'SLUG')}"
        problems.append(Problem("archive_ignored", scout.path, what, remedy, "warning"))
    return [scout for scout in scouts if scout not in left_out], problems


def _changed_features(store: Store, due: DueFeatures, names: Collection[str]) -> set[str]:
    """The features that this commit closes or changes, and whose lost bullets it restores."""
    project = store.project
    slugs = {slug for name in names if (slug := project.archive_slug(dirname(name)))}
    # The dossier of an open feature changes all day, and is only checked with its scouts.
    slugs |= {slug for name in names if (slug := project.dossier_slug(name))} - store.registry.open
    if REGISTRY in names:
        try:
            before = Registry(store.index.at("HEAD").read([REGISTRY]).get(REGISTRY)).closed
        except Refusal as refusal:
            if refusal.code == "git_failed":
                raise
            before = set()  # This commit may be the one that makes the registry readable.
        slugs |= due.closed - before
    return slugs
