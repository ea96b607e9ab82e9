"""Change a commit from inside its pre-commit hook: take back, decline, withhold and archive."""

from collections.abc import Collection, Iterator, Mapping
from posixpath import dirname

from scout_lifecycle.features import journal, removal
from scout_lifecycle.features.archiving import Archived, Request
from scout_lifecycle.features.closing import invalid_scouts_of, stage_archival
from scout_lifecycle.features.due import DueFeatures, captured_for, due_scouts
from scout_lifecycle.features.gate import pass_through_gate
from scout_lifecycle.features.project_state import ProjectState
from scout_lifecycle.features.registry import Registry
from scout_lifecycle.helpers.wording import count, scout_command, some_of
from scout_lifecycle.problems import Problem, Refusal, has_errors
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.scouting.caps import state_lock
from scout_lifecycle.scouting.upkeep import set_feature
from scout_lifecycle.vcs import stash
from scout_lifecycle.vcs.snapshot import Snapshot, staged_changes
from scout_lifecycle.vcs.staging import indexes_of, stage, staging_lock


def change_commit(state: ProjectState, due: DueFeatures, *, archives: bool) -> Archived:
    """Without `archives`, as during a rebase, the commit only passes through the gate."""
    try:
        with staging_lock(state.git):
            problems = list(_take_back(state, due)) if archives else []
            staged = staged_changes(state.git)
            problems += _decline(state, staged) if archives else ()
            problems += pass_through_gate(state, staged)
            archived = (
                _archive(state, due, staged)
                if archives and not has_errors(problems)
                else Archived()
            )
    except Refusal as refusal:
        if refusal.code != "unstaged_edits":
            raise
        # Outside the hook nothing is hidden, and the bullets can be staged on their own.
        remedy = f"stage or stash the dossier, or run {scout_command('archive')} and commit again"
        raise Refusal(refusal.code, f"{refusal.message}; {remedy}") from None
    return archived._replace(problems=[*problems, *archived.problems])


def _take_back(state: ProjectState, due: DueFeatures) -> Iterator[Problem]:
    if not journal.entries(state):
        return
    # `git commit PATH` leaves a staged close out of this commit without backing it out.
    later = Snapshot(indexes_of(state.git)[-1], state.root)
    closed_later = Registry(later.read([REGISTRY]).get(REGISTRY)).closed
    ids, edits = removal.taking_back(state, lambda s: s not in due and s not in closed_later)
    changed = stage(state.git, edits)
    if not stash.hidden_patches(state.git):  # a hidden edit may still hold some of our bullets
        journal.forget(state, ids)
    if changed:
        what = f"had {count(len(ids), 'scout')} left from a close or a commit that was backed out"
        remedy = "they are taken out again, and the runtime copies stay"
        yield Problem("close_backed_out", str(state.git.top / changed[0]), what, remedy, "notice")


def _decline(state: ProjectState, staged: Mapping[str, str]) -> Iterator[Problem]:
    deleted = state.index.own(name for name, status in staged.items() if status == "D")
    ids, edits = removal.declining(state, deleted)
    if not ids:
        return
    stage(state.git, edits)
    for scout in state.store.runtime:
        if scout.id in ids and not scout.problems:
            state.store.set_notes(scout, scout.notes._replace(declined=True))
    what = f"no longer has {some_of(ids)}, which this branch will not archive again"
    remedy = f"{scout_command('attach', ids[0], 'SLUG')} undoes that"
    yield Problem("scout_declined", str(state.root / ".aioson/context"), what, remedy, "notice")


def _archive(state: ProjectState, due: DueFeatures, staged: Mapping[str, str]) -> Archived:
    names = state.index.own(staged)
    if joining := captured_for(state, due, set(names)):
        assert due.of_branch
        with state_lock(state.project):
            for scout in joining:
                set_feature(state.store, scout, due.of_branch)
        del state.store  # so that the scouts are read again
    scouts = due_scouts(state, due)
    features = _changed_features(state, due, names)
    if not scouts and not features:
        return Archived()
    archived = stage_archival(state, Request(scouts, features, due.closed, may_wait=True))
    problems = [*archived.problems]
    problems += invalid_scouts_of(state, {*features, *(s.feature_slug for s in archived.scouts)})
    for back in archived.scouts:
        if staged.get(name := f"{back.folder}/{back.id}.json") == "D":
            what = "was removed by hand, and is archived again"
            remedy = f"to take it out for good, run {scout_command('retract', back.id)}"
            problems.append(
                Problem("scout_removed", str(state.git.top / name), what, remedy, "notice")
            )
    return archived._replace(problems=problems)


def _changed_features(state: ProjectState, due: DueFeatures, names: Collection[str]) -> set[str]:
    """The features that this commit closes or changes, whose bullets must be whole in it."""
    project = state.project
    slugs = {slug for name in names if (slug := project.archive_slug(dirname(name)))}
    # The dossier of an open feature changes all day, and is only checked with its scouts.
    slugs |= {slug for name in names if (slug := project.dossier_slug(name))} - state.registry.open
    if REGISTRY in names:
        try:
            before = Registry(state.index.at("HEAD").read([REGISTRY]).get(REGISTRY)).closed
        except Refusal as refusal:
            if refusal.code == "git_failed":
                raise
            before = set()  # this commit may be the one that makes the registry readable
        slugs |= due.closed - before
    return slugs
