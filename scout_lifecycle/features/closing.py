"""Close a feature: write the verdict in the registry, and archive its scouts with their bullets.

The result is staged for the next commit, or is a commit of its own. A FAIL archives nothing, and
takes back what an earlier PASS has staged.
"""

from collections.abc import Collection, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.features import due
from scout_lifecycle.features.archiving import ArchivePlan, ArchiveResult
from scout_lifecycle.features.branches import known_features
from scout_lifecycle.features.take_back import still_due, take_back
from scout_lifecycle.helpers.wording import did_you_mean, display_path, nearest, scout_command
from scout_lifecycle.problems import Problem, Refusal, as_warnings
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.store.drafts import draft_notices, slug_in_id
from scout_lifecycle.store.lookup import choose_store
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import STATUS_AFTER, PassOrFail, Registry
from scout_lifecycle.store.scouts import Store, usable_stores
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Edit, commit_follow_up, follow_up_index


class Closed(NamedTuple):
    feature: str
    verdict: PassOrFail
    archived: ArchiveResult
    changed_registry: bool
    commit: str | None = None  # the follow-up commit, for a close in a commit message


def close(
    project: Project, slug: str, verdict: PassOrFail = "PASS", *, dry_run: bool = False
) -> Closed:
    """Write a verdict in the registry and, for PASS, archive the scouts. All of it is staged."""
    store = choose_store(project, lambda store: slug in store.registry.slugs)
    slugs = store.registry.slugs
    if slug not in slugs and slug in due.features_of(store.runtime) and not nearest(slug, slugs):
        cause = f'"{slug}" has no row in {REGISTRY}, so there is nothing to close'
        remedy = f"to archive its scouts all the same, run {scout_command('archive', slug)}"
        raise Refusal("feature_not_found", f"{cause}; {remedy}")
    store.registry.require(slug)
    if verdict == "PASS" and not dry_run and slug not in still_due(store):
        # The surveys of a close that was backed out count as staged until this is done.
        take_back(store, lambda feature: feature == slug)
    archived = _stage_close(store, store.index, slug, verdict, dry_run=dry_run)
    if verdict == "FAIL":
        archived.staged += take_back(store, lambda feature: feature == slug, dry_run=dry_run)
    return Closed(slug, verdict, archived, store.index.prefix + REGISTRY in archived.staged)


def close_by_commit(store: Store, slug: str, verdict: PassOrFail) -> Closed:
    """Close in a commit on top of HEAD. With nothing to change, no commit is made."""
    parent = history.head_commit(store.git)
    with follow_up_index(store.git, parent) as private:
        archived = _stage_close(store, Snapshot(private, store.root), slug, verdict)
        subject = f"chore: mark {slug} as {STATUS_AFTER[verdict]}"
        if archived.scouts or archived.restored_bullets:
            subject += " and archive its scouts"
        message = f"{subject}\n\nThe commit before this one recorded the close."
        commit = commit_follow_up(private, parent, message)
    return Closed(slug, verdict, archived, commit is not None, commit)


def _stage_close(
    store: Store, index: Snapshot, slug: str, verdict: PassOrFail, *, dry_run: bool = False
) -> ArchiveResult:
    def with_verdict(content: bytes) -> bytes:
        registry = Registry(content)
        if slug not in registry.slugs:  # Its row is not staged yet, so we add that row alone.
            registry = Registry(registry.with_rows_from(store.registry, slug))
        return registry.with_verdict(slug, verdict, date.today().isoformat())

    archived = ArchiveResult()
    plan = ArchivePlan(store, archived, index)
    if verdict == "PASS":
        plan.closed.add(slug)
        _add_features(plan, [slug])
        drafts = [path for path in store.drafts() if slug_in_id(Path(path).stem) == slug]
        archived.problems += draft_notices(drafts)
        if not archived.scouts:
            archived.problems += [*differing_copies(store, [slug]), *_misfiled(store, slug)]
    plan.edits.append(Edit(REGISTRY, with_verdict, new=b""))  # An untracked registry is refused.
    plan.stage(dry_run=dry_run)
    return archived


def archive(
    project: Project, name: str | None = None, *, keep_private: bool = False, dry_run: bool = False
) -> ArchiveResult:
    """Archive and stage one scout, by its id, or those of one feature, by its slug. With no name,
    take those of every closed feature and of this branch. Each gets its bullet.

    A private scout goes in only by its id, and with `keep_private` not even so.
    """
    if name is None:
        stores = usable_stores(project)
    else:
        stores = [choose_store(project, lambda store: _has_name(store, name))]
    archived = ArchiveResult()
    for store in stores:
        plan = ArchivePlan(store, archived)
        if name is None:
            open_slugs = due.features_taken_while_open(store) | due.rowless_features_of_branch(
                store
            )
            _add_features(plan, plan.closed | open_slugs)
        elif scout := store.local_scout(name):
            slug = _feature_to_archive_in(scout)
            if keep_private and scout.private:
                archived.problems.append(private_notice(scout))
            else:
                plan.add([scout])
            plan.add_bullets([slug])
        else:
            _require_feature(store, name)
            _add_features(plan, [name])
        plan.stage(dry_run=dry_run, by_name=name is not None)
    return archived


def archive_in_commit(
    store: Store, slugs: Collection[str], staged: Mapping[str, str]
) -> ArchiveResult:
    """Add the scouts and bullets of closed features to a commit, which has these changes so far."""
    archived = ArchiveResult()
    plan = ArchivePlan(store, archived)
    _add_features(plan, slugs)
    try:
        plan.stage()
    except Refusal as refusal:
        if refusal.code != "unstaged_edits":
            raise
        # Outside the hook nothing is hidden, and the bullets can be staged on their own.
        remedy = f"stage or stash the dossier, or run {scout_command('archive')} and commit again"
        raise Refusal(refusal.code, f"{refusal.message.rpartition('; ')[0]}; {remedy}") from None
    for added in archived.scouts:
        if staged.get(added.name) == "D":
            path = str(store.git.top / added.name)
            what = "was removed by hand, and is archived again"
            remedy = f"to take it out for good, run {scout_command('retract', added.id)}"
            archived.problems.append(Problem("scout_removed", path, what, remedy, "notice"))
    return archived


def _add_features(plan: ArchivePlan, slugs: Collection[str]) -> None:
    """Add their local scouts and their bullets, with a problem for each scout that is left out."""
    store, problems = plan.store, plan.result.problems
    reports = [report for report in store.runtime if report.feature_slug in slugs]
    plan.add([*due.needing_no_id(reports), *due.waiting_surveys(store, slugs)])
    plan.add_bullets(slugs)
    problems += _problems_of_invalid(store, slugs)
    one_copy_each = {report.id: report for report in reversed(reports)}
    for scout in (*one_copy_each.values(), *due.surveys_of(store, slugs)):
        if scout.needs_id and not scout.shared:
            problems.append(private_notice(scout))


def _has_name(store: Store, name: str) -> bool:
    return name in {*store.valid_runtime, *store.surveys.local, *_slugs_in_use(store)}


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
    slugs = store.registry.slugs | due.features_of(store.runtime) | of_archive | of_surveys
    return {slug for slug in slugs if slug}


# What was left out, and why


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


def _problems_of_invalid(store: Store, slugs: Collection[str]) -> Iterator[Problem]:
    """What is wrong with the invalid reports that seem to be of these features."""
    for scout in store.runtime:
        if not scout.problems:
            continue
        slug = scout.report.get("feature_slug") if isinstance(scout.report, dict) else None
        claimed = slug.strip().lower() if isinstance(slug, str) else slug_in_id(scout.id)
        if claimed in slugs:
            yield from scout.problems if scout.ran_here else as_warnings(scout.problems)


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
