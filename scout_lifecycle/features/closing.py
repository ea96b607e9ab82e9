"""Close a feature, or archive its scouts: staged for the next commit, or as a commit of its own."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.features import removal
from scout_lifecycle.features.archiving import Archived, ArchivePlan, Request, private_notice
from scout_lifecycle.features.branches import known_features
from scout_lifecycle.features.due import DueFeatures
from scout_lifecycle.helpers.wording import (
    archive_command,
    did_you_mean,
    display_path,
    nearest,
    scout_command,
)
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.reports.markers import is_copy_of
from scout_lifecycle.store.registry import STATUS_AFTER, Registry, Verdict
from scout_lifecycle.store.scouts import (
    Scout,
    Store,
    draft_notices,
    slug_in,
    store_that_has,
    usable_stores,
)
from scout_lifecycle.vcs.history import head_commit
from scout_lifecycle.vcs.staging import Correction, Edit, follow_up, stage, staging_lock


class Closed(NamedTuple):
    feature: str
    verdict: Verdict
    archived: Archived
    is_new: bool  # False if the registry already showed the verdict
    commit: str | None = None  # the follow-up commit, for a close in a commit message


def close(
    project: Project, slug: str, verdict: Verdict = "PASS", *, dry_run: bool = False
) -> Closed:
    """Write a verdict in the registry and, for PASS, archive the scouts. All of it is staged."""
    store = store_that_has(project, lambda each: slug in each.registry.slugs)
    _require_row(store, slug)
    slugs = [slug] if verdict == "PASS" else []
    with staging_lock(store.git):
        # FAIL takes back what an earlier PASS staged, if no commit has that yet.
        _, undo = removal.take_back_edits(store, lambda _, each: each == slug and verdict == "FAIL")
        also: list[Edit | Correction] = [_verdict_edit(store, slug, verdict), *undo]
        archived = stage_archival(store, _request_for(store, slugs), also, dry_run=dry_run)
    is_new = store.index.prefix + REGISTRY in archived.staged
    return Closed(slug, verdict, _with_left_out(store, slugs, archived), is_new)


def archive(
    project: Project, name: str | None = None, *, keep_private: bool = False, dry_run: bool = False
) -> Archived:
    """Archive and stage one scout, by its id, or those of one feature, by its slug. With no name,
    take those of every closed feature and of this branch.

    A person is asking, so no scout waits, and those that name a private file go in too.
    """
    stores = usable_stores(project)
    if name is not None:
        stores = [
            store_that_has(project, lambda s: name in _slugs_in_use(s) or bool(_named(s, name)))
        ]
    results = [_archive_in(store, name, keep_private, dry_run) for store in stores]
    return Archived(
        *([item for part in parts for item in part] for parts in zip(*results, strict=True))
    )


def close_by_commit(store: Store, slug: str, verdict: Verdict) -> Closed:
    """Close in a commit on top of HEAD. With nothing to change, no commit is made."""
    slugs = [slug] if verdict == "PASS" else []
    with staging_lock(store.git):
        parent = head_commit(store.git)
        plan = ArchivePlan(store, store.index.at(parent), _request_for(store, slugs))
        edits = [*plan.edits, _verdict_edit(store, slug, verdict)]
        subject = f"chore: mark {slug} as {STATUS_AFTER[verdict]}"
        subject += " and archive its scouts" if plan.edits else ""
        message = f"{subject}\n\nThe commit before this one recorded the close."
        commit = follow_up(store.git, parent, edits, message)
    plan.log()
    archived = plan.result([edit.name for edit in edits] if commit else [])
    archived = _with_left_out(store, slugs, archived)
    return Closed(slug, verdict, archived, commit is not None, commit)


def stage_archival(
    store: Store,
    request: Request,
    also: Sequence[Edit | Correction] = (),
    *,
    dry_run: bool = False,
) -> Archived:
    """Stage a request, in a way that can be taken back. The caller holds the staging lock."""
    plan = ArchivePlan(store, store.index, request)
    if not dry_run:
        new = plan.result([]).scouts
        store.journal.add({f"{s.folder}/{s.id}.json": s.feature_slug for s in new})
    staged = stage(store.git, [*plan.edits, *also], dry_run=dry_run)
    if not dry_run:
        plan.log()
    return plan.result(staged)


def invalid_scouts_of(store: Store, slugs: Collection[str]) -> list[Problem]:
    """What is wrong with the runtime scouts that may be of these features."""
    return [
        problem
        for scout in store.runtime
        if scout.problems and _claimed_slug(scout) in slugs
        for problem in (scout.problems if scout.ran_here else as_warnings(scout.problems))
    ]


def differing_copies(store: Store, slugs: Collection[str] | None = None) -> Iterator[Problem]:
    """A notice for each runtime scout, of these features or any, whose archived copy differs."""
    for scout in store.runtime:
        is_asked = scout.feature_slug and (slugs is None or scout.feature_slug in slugs)
        if is_asked and scout.ran_here and scout.archived and not scout.retracted:
            winner = store.get(scout.id)
            if not is_copy_of({**winner.report, "feature_slug": scout.feature_slug}, scout.report):
                what = f"differs from {display_path(winner.path)}, which is the copy that counts"
                discard = scout_command("discard", scout.id)
                remedy = f"to share it too, give it a new id and file name, or else run {discard}"
                yield Problem("id_conflict", scout.path, what, remedy, "notice")


def _archive_in(store: Store, name: str | None, keep_private: bool, dry_run: bool) -> Archived:
    closed = store.registry.closed | store.staged_registry.closed
    if name is None:
        due = DueFeatures(store)
        slugs = closed | {each for each in _slugs_in_use(store) if each in due}
    else:
        slugs = {_slug_meant(store, name)}
    scouts = _named(store, name) or [s for s in store.runtime if s.feature_slug in slugs]
    scouts = [scout for scout in scouts if not (keep_private and scout.notes.private)]
    with staging_lock(store.git):
        archived = stage_archival(store, Request(scouts, slugs, closed), dry_run=dry_run)
        if name and not dry_run:  # these are wanted now, whatever becomes of a close
            store.journal.forget({scout.id for scout in scouts})
        for scout in scouts if not dry_run else ():
            if scout.notes.private:  # The gate keeps a private scout out of every commit.
                store.set_notes(scout, scout.notes._replace(private=False))
    return archived._replace(problems=[*archived.problems, *invalid_scouts_of(store, slugs)])


def _named(store: Store, name: str | None) -> list[Scout]:
    return [scout for scout in store.runtime if scout.id == name and not scout.problems]


def _slug_meant(store: Store, name: str) -> str:
    """The feature that has this slug, or that of the scout with this id."""
    for scout in _named(store, name):
        if not scout.feature_slug:
            remedy = f"give it one with {scout_command('attach', name, 'SLUG')}"
            raise Refusal("feature_not_found", f"{name} has no feature; {remedy}")
        return scout.feature_slug
    known = _slugs_in_use(store)
    if name not in known and name not in known_features(store.project):
        message = f'no row, branch or scout has the feature "{name}"{did_you_mean(name, known)}'
        raise Refusal("feature_not_found", f"{message}; correct the slug")
    return name


def _request_for(store: Store, closing: Collection[str]) -> Request:
    scouts = [s for s in store.runtime if s.feature_slug in closing and not s.notes.private]
    return Request(scouts, closing, closing)


def _slugs_in_use(store: Store) -> set[str]:
    runtime = (scout.feature_slug for scout in store.runtime)
    archived = (scout.archive_slug for scout in store.archived)
    return store.registry.slugs.union(filter(None, (*runtime, *archived)))


def _require_row(store: Store, slug: str) -> None:
    has_scouts = any(scout.feature_slug == slug for scout in store.runtime)
    if has_scouts and slug not in store.registry.slugs and not nearest(slug, store.registry.slugs):
        cause = f'"{slug}" has no row in {REGISTRY}, so the merge of its branch is its close'
        remedy = f"to archive its scouts now, run {archive_command(slug)}"
        raise Refusal("feature_not_found", f"{cause}; {remedy}")
    store.registry.require(slug)


def _verdict_edit(store: Store, slug: str, verdict: Verdict) -> Edit:
    today = date.today().isoformat()

    def with_verdict(content: bytes) -> bytes:
        registry = Registry(content)
        if slug not in registry.slugs:  # its row is not staged yet, so that row alone is taken
            registry = Registry(registry.with_rows_from(store.registry, slug))
        return registry.with_verdict(slug, verdict, today)

    return Edit(store.index.prefix + REGISTRY, with_verdict)


def _with_left_out(store: Store, slugs: Sequence[str], archived: Archived) -> Archived:
    """Add what a close did not archive, and its author may have expected it to."""
    problems = [*archived.problems, *invalid_scouts_of(store, slugs)]
    problems += () if archived.scouts else differing_copies(store, slugs)
    problems += draft_notices(p for p in store.drafts() if slug_in(Path(p).stem) in slugs)
    for scout in store.runtime if slugs else ():
        own = scout.feature_slug
        if own in slugs and scout.notes.private and not scout.archived:
            problems.append(private_notice(scout))
        elif (
            not archived.scouts
            and own
            and _is_near_miss(store, own, slugs[0])
            and not scout.archived
        ):
            what = f'was not archived, since its feature is "{own}"'
            remedy = f"if it belongs here, run {scout_command('attach', scout.id, slugs[0])}"
            problems.append(Problem("feature_not_found", scout.path, what, remedy, "warning"))
    return archived._replace(problems=problems)


def _is_near_miss(store: Store, other: str, slug: str) -> bool:
    is_alike = slug in other or other in slug or nearest(other, [slug]) is not None
    return is_alike and other not in store.registry.slugs


def _claimed_slug(scout: Scout) -> str | None:
    """The feature of a report that is invalid, as far as it can be told."""
    slug = scout.report.get("feature_slug") if isinstance(scout.checked.value, dict) else None
    return slug.strip().lower() if isinstance(slug, str) else slug_in(scout.id)
