"""Close a feature: write the verdict in the registry, and archive its scouts with their bullets.

The result is staged for the next commit, or is a commit of its own. A FAIL archives nothing, and
takes back what an earlier PASS has staged.
"""

from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.features.archiving import (
    Archived,
    ArchivePlan,
    ArchiveRequest,
    joined,
    stage_archival,
)
from scout_lifecycle.features.branches import known_features
from scout_lifecycle.features.due import (
    features_of,
    features_taken_while_open,
    rowless_features_of_branch,
    waiting_surveys,
)
from scout_lifecycle.features.take_back import TakeBack
from scout_lifecycle.helpers.wording import did_you_mean, display_path, nearest, scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import STATUS_AFTER, Registry, Verdict
from scout_lifecycle.store.scouts import (
    Store,
    StoredReport,
    choose_store,
    draft_notices,
    slug_in_id,
    usable_stores,
)
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.staging import Correction, Edit, commit_follow_up, staging_lock


class Closed(NamedTuple):
    feature: str
    verdict: Verdict
    archived: Archived
    changed_registry: bool
    commit: str | None = None  # the follow-up commit, for a close in a commit message


def close(
    project: Project, slug: str, verdict: Verdict = "PASS", *, dry_run: bool = False
) -> Closed:
    """Write a verdict in the registry and, for PASS, archive the scouts. All of it is staged."""
    store = choose_store(project, lambda store: slug in store.registry.slugs)
    _require_row(store, slug)
    passed = [slug] if verdict == "PASS" else []
    with staging_lock(store.git):
        undo = TakeBack(store, lambda feature: verdict == "FAIL" and feature == slug)
        edits: list[Edit | Correction] = [_verdict_edit(store, slug, verdict), *undo.edits]
        request = _request_for(store, passed, closed=passed)
        archived = stage_archival(store, request, edits, dry_run=dry_run)
        if not dry_run:
            undo.note_done()
    changed_registry = store.index.prefix + REGISTRY in archived.staged
    return Closed(slug, verdict, _with_left_out(store, passed, archived), changed_registry)


def close_by_commit(store: Store, slug: str, verdict: Verdict) -> Closed:
    """Close in a commit on top of HEAD. With nothing to change, no commit is made."""
    passed = [slug] if verdict == "PASS" else []
    with staging_lock(store.git):
        parent = history.head_commit(store.git)
        plan = ArchivePlan(
            store, store.index.at(parent), _request_for(store, passed, closed=passed)
        )
        edits = [*plan.edits, _verdict_edit(store, slug, verdict)]
        subject = f"chore: mark {slug} as {STATUS_AFTER[verdict]}"
        subject += " and archive its scouts" if plan.edits else ""
        message = f"{subject}\n\nThe commit before this one recorded the close."
        commit = commit_follow_up(store.git, parent, edits, message)
    plan.note_done()
    archived = plan.result([edit.name for edit in edits] if commit else [])
    archived = _with_left_out(store, passed, archived)
    return Closed(slug, verdict, archived, commit is not None, commit)


def archive(
    project: Project, name: str | None = None, *, keep_private: bool = False, dry_run: bool = False
) -> Archived:
    """Archive and stage one scout, by its id, or those of one feature, by its slug. With no name,
    take those of every closed feature and of this branch. Each gets its bullet.

    A private scout goes in only by its id, and with `keep_private` not even so.
    """
    if name is None:
        stores = usable_stores(project)
    else:
        stores = [choose_store(project, lambda store: _has_name(store, name))]
    results = []
    for store in stores:
        with staging_lock(store.git):
            request = _request_named(store, name, keep_private)
            archived = stage_archival(store, request, dry_run=dry_run)
        slugs = request.bullets_for
        left_out = invalid_scouts_of(store, slugs)
        if name not in request.final:  # An id asks for that scout alone.
            left_out += needing_id_notices(store, slugs)
        results.append(archived.with_problems(left_out))
    return joined(results)


def _request_for(store: Store, slugs: Collection[str], closed: Collection[str]) -> ArchiveRequest:
    """The scouts of these features, apart from those that are invalid or need their id."""
    reports = [report for report in store.runtime if report.feature_slug in slugs]
    needing_id = {report.id for report in reports if report.needs_id}
    reports = [report for report in reports if report.id not in needing_id]
    return ArchiveRequest([*reports, *waiting_surveys(store, slugs)], slugs, closed)


def _request_named(store: Store, name: str | None, keep_private: bool) -> ArchiveRequest:
    """What `scout archive` takes. What a person asked for stays if a close is backed out."""
    closed = store.registry.closed | store.staged_registry.closed
    if name is None:
        open_slugs = features_taken_while_open(store) | rowless_features_of_branch(store)
        request = _request_for(store, closed | open_slugs, closed)
        return request._replace(
            final={s.id for s in request.scouts if s.feature_slug not in closed}
        )
    if scout := store.valid_runtime.get(name) or store.surveys.local.get(name):
        request = ArchiveRequest(bullets_for=[_feature_to_archive_in(scout)], closed=closed)
        if keep_private and scout.private:
            return request
        return request._replace(scouts=[scout], final=[name])
    _require_feature(store, name)
    request = _request_for(store, [name], closed)
    return request._replace(final={scout.id for scout in request.scouts})


def _has_name(store: Store, name: str) -> bool:
    return (
        name in store.valid_runtime or name in store.surveys.local or name in _slugs_in_use(store)
    )


def _feature_to_archive_in(scout: Scout) -> str:
    if scout.feature_slug:
        return scout.feature_slug
    remedy = f"give it one with {scout_command('attach', scout.id, 'SLUG')}"
    if scout.kind == "survey":
        remedy = f"a survey needs none, so run {scout_command('share', scout.id)}"
    raise Refusal("feature_not_found", f"{scout.id} has no feature; {remedy}")


def _require_feature(store: Store, slug: str) -> None:
    in_use = _slugs_in_use(store)
    if slug in in_use or slug in known_features(store):
        return
    if slug in store.surveys.shared_ids:
        raise Refusal("input_invalid", f"{slug} is a survey that is shared already; nothing to do")
    message = f'no row, branch or scout has the feature "{slug}"{did_you_mean(slug, in_use)}'
    raise Refusal("feature_not_found", f"{message}; correct the slug")


def _slugs_in_use(store: Store) -> set[str]:
    of_archive = {copy.archive_slug for copy in store.archived_copies}
    of_surveys = {record.feature for record in store.surveys.records.values()}
    slugs = store.registry.slugs | features_of(store.runtime) | of_archive | of_surveys
    return {slug for slug in slugs if slug}


def _require_row(store: Store, slug: str) -> None:
    slugs = store.registry.slugs
    if slug not in slugs and slug in features_of(store.runtime) and not nearest(slug, slugs):
        cause = f'"{slug}" has no row in {REGISTRY}, so there is nothing to close'
        remedy = f"to archive its scouts all the same, run {scout_command('archive', slug)}"
        raise Refusal("feature_not_found", f"{cause}; {remedy}")
    store.registry.require(slug)


def _verdict_edit(store: Store, slug: str, verdict: Verdict) -> Edit:
    today = date.today().isoformat()

    def with_verdict(content: bytes) -> bytes:
        registry = Registry(content)
        if slug not in registry.slugs:  # Its row is not staged yet, so we add that row alone.
            registry = Registry(registry.with_rows_from(store.registry, slug))
        return registry.with_verdict(slug, verdict, today)

    return Edit(store.index.prefix + REGISTRY, with_verdict)


# What was left out, and why


def _with_left_out(store: Store, slugs: list[str], archived: Archived) -> Archived:
    """Add a problem for each scout that a close left out, if its author may have expected it."""
    problems = invalid_scouts_of(store, slugs)
    problems += draft_notices(p for p in store.drafts() if slug_in_id(Path(p).stem) in slugs)
    problems += needing_id_notices(store, slugs)
    if slugs and not archived.scouts:
        problems += [*differing_copies(store, slugs), *_misfiled(store, slugs[0])]
    return archived.with_problems(problems)


def needing_id_notices(store: Store, slugs: Collection[str]) -> list[Problem]:
    """A notice for each unshared scout of these features that only its id can share."""
    scouts: list[Scout] = [s for s in store.valid_runtime.values() if s.feature_slug in slugs]
    for scout_id, record in store.surveys.records.items():
        if record.feature in slugs:
            scouts.append(store.surveys.local[scout_id])
    return [private_notice(scout) for scout in scouts if scout.needs_id and not scout.shared]


def private_notice(scout: Scout) -> Problem:
    """Why a scout stays on this machine until a person names it."""
    if scout.private:
        cause = "draws on a file that git does not share"
    elif scout.kind == "survey":
        cause = "names a file that git does not track"
    else:
        cause = "was captured or declined under an earlier release"
    show, share = scout_command("show", scout.id), scout_command("share", scout.id)
    remedy = f"{show} prints it, and only {share} shares it"
    return Problem("scout_private", scout.path, f"{cause}, so it stays local", remedy, "notice")


def invalid_scouts_of(store: Store, slugs: Collection[str]) -> list[Problem]:
    """What is wrong with the runtime reports that may be of these features."""
    problems = []
    for report in store.runtime:
        if report.problems and _claimed_slug(report) in slugs:
            problems += report.problems if report.ran_here else as_warnings(report.problems)
    return problems


def differing_copies(store: Store, slugs: Collection[str] | None = None) -> Iterator[Problem]:
    """A notice for each runtime report, of these features or any, whose archived copy differs."""
    for mine in store.runtime:
        slug = mine.feature_slug
        if not slug or (slugs is not None and slug not in slugs):
            continue
        if not mine.ran_here or not mine.archived or mine.retracted:
            continue
        winner = store.get_report(mine.id)
        if not is_copy_of({**winner.report, "feature_slug": slug}, mine.report):
            what = f"differs from {display_path(winner.path)}, which is the copy that counts"
            discard = scout_command("discard", mine.id)
            remedy = f"to share it too, give it a new id and file name, or else run {discard}"
            yield Problem("id_conflict", mine.path, what, remedy, "notice")


def _misfiled(store: Store, slug: str) -> Iterator[Problem]:
    """A warning for each report whose feature has no row, and is spelt much like this one."""
    for report in store.runtime:
        other = report.feature_slug
        if not other or other in store.registry.slugs or report.archived:
            continue
        if slug in other or other in slug or nearest(other, [slug]):
            what = f'was not archived, since its feature is "{other}"'
            remedy = f"if it belongs here, run {scout_command('attach', report.id, slug)}"
            yield Problem("feature_not_found", report.path, what, remedy, "warning")


def _claimed_slug(invalid: StoredReport) -> str | None:
    """The feature of a report that is invalid, as far as it can be told."""
    value = invalid.checked.value
    slug = value.get("feature_slug") if isinstance(value, dict) else None
    return slug.strip().lower() if isinstance(slug, str) else slug_in_id(invalid.id)
