"""Close a feature and archive its scouts: staged for the next commit, or as a commit of its own.

1. The store gives the feature's row and its valid runtime scouts, from every work tree.
2. `shareable_copies` withholds each scout's secrets, and makes its evidence record.
3. `ArchivePlan` turns those into edits in the feature's folder: `scouts/ID.json`,
   `scouts/ID.evidence` and a bullet in `dossier.md`. Another puts the verdict in the registry.
4. `stage` makes all the edits, in the index and on disk, or refuses and makes none.

A FAIL archives nothing. It writes its verdict, and takes back what an earlier PASS has staged.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.evidence.records import is_record, unfounded_warnings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.due import DueFeatures, known_features
from scout_lifecycle.features.removal import declined_ids, retirement_edit, take_back_edits
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import (
    archive_command,
    command,
    did_you_mean,
    display_path,
    nearest,
    scout_command,
)
from scout_lifecycle.problems import Problem, Refusal, as_warnings, has_errors
from scout_lifecycle.project import REGISTRY, Project
from scout_lifecycle.redaction.withhold import Redacted, shareable_copies
from scout_lifecycle.reports.check import (
    CheckedReport,
    Report,
    ScoutFolder,
    check_file,
    report_names,
)
from scout_lifecycle.reports.fields import is_copy_of
from scout_lifecycle.schemas.check import parse_json
from scout_lifecycle.store.registry import STATUS_AFTER, Registry, Verdict
from scout_lifecycle.store.scouts import (
    Archive,
    Store,
    StoredReport,
    choose_store,
    draft_notices,
    record_name,
    slug_in_id,
    usable_stores,
)
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Correction, Edit, commit_follow_up, stage, staging_lock


class ArchiveRequest(NamedTuple):
    scouts: Sequence[StoredReport]  # valid, with a feature and not declined; this work tree's first
    features: Collection[str]  # further features in which missing bullets are restored
    closed: Collection[str]  # the features that are closed, once this is done
    may_wait: bool = False  # whether an open feature's scout waits until its quotes are committed


class ArchivedScout(NamedTuple):
    id: str
    feature_slug: str
    folder: str  # from the top of the work tree
    withheld: list[str]  # the fields that lost text in the archived copy
    retires: str | None  # the scout that this one replaces
    was_private: bool


class Archived(NamedTuple):
    """The result of archiving."""

    scouts: Sequence[ArchivedScout] = ()
    restored_bullets: Sequence[tuple[str, str]] = ()  # each as the dossier and the scout's id
    staged: Sequence[str] = ()  # the files that changed, from the top of the work tree
    problems: Sequence[Problem] = ()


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
    slugs = [slug] if verdict == "PASS" else []
    with staging_lock(store.git):
        edits: list[Edit | Correction] = [_verdict_edit(store, slug, verdict)]
        if verdict == "FAIL":
            edits += take_back_edits(store, lambda _, feature: feature == slug)[1]
        archived = stage_archival(store, _request_for(store, slugs), edits, dry_run=dry_run)
    changed_registry = store.index.prefix + REGISTRY in archived.staged
    return Closed(slug, verdict, _with_left_out(store, slugs, archived), changed_registry)


def archive(
    project: Project, name: str | None = None, *, keep_private: bool = False, dry_run: bool = False
) -> Archived:
    """Archive and stage one scout, by its id, or those of one feature, by its slug. With no name,
    take those of every closed feature and of this branch.

    A person is asking, so no scout waits, and those that name a private file go in too.
    """
    if name is None:
        stores = usable_stores(project)
    else:
        stores = [choose_store(project, lambda s: name in {*_slugs_in_use(s), *s.valid_runtime})]
    results = [_archive_in(store, name, keep_private, dry_run) for store in stores]
    return Archived(*(list(chain(*field)) for field in zip(*results, strict=True)))


def close_by_commit(store: Store, slug: str, verdict: Verdict) -> Closed:
    """Close in a commit on top of HEAD. With nothing to change, no commit is made."""
    slugs = [slug] if verdict == "PASS" else []
    with staging_lock(store.git):
        parent = history.head_commit(store.git)
        plan = ArchivePlan(store, store.index.at(parent), _request_for(store, slugs))
        edits = [*plan.edits, _verdict_edit(store, slug, verdict)]
        subject = f"chore: mark {slug} as {STATUS_AFTER[verdict]}"
        subject += " and archive its scouts" if plan.edits else ""
        message = f"{subject}\n\nThe commit before this one recorded the close."
        commit = commit_follow_up(store.git, parent, edits, message)
    plan.log()
    archived = plan.result([edit.name for edit in edits] if commit else [])
    archived = _with_left_out(store, slugs, archived)
    return Closed(slug, verdict, archived, commit is not None, commit)


def stage_archival(
    store: Store,
    request: ArchiveRequest,
    other_edits: Sequence[Edit | Correction] = (),
    *,
    dry_run: bool = False,
) -> Archived:
    """Stage a request, in a way that can be taken back. The caller holds the staging lock."""
    plan = ArchivePlan(store, store.index, request)
    if not dry_run:  # The journal lets a later commit undo this, if the close is backed out.
        store.journal.add({f"{s.folder}/{s.id}.json": s.feature_slug for s in plan.scouts})
    staged = stage(store.git, [*plan.edits, *other_edits], dry_run=dry_run)
    if not dry_run:
        plan.log()
    return plan.result(staged)


def _archive_in(store: Store, name: str | None, keep_private: bool, dry_run: bool) -> Archived:
    closed = store.registry.closed | store.staged_registry.closed
    if name is None:
        due = DueFeatures(store)
        slugs = closed | {slug for slug in _slugs_in_use(store) if slug in due}
    else:
        slugs = {_slug_meant(store, name)}
    with_that_id = [s for s in store.runtime if s.id == name and not s.problems]
    scouts = with_that_id or [s for s in store.runtime if s.feature_slug in slugs]
    scouts = [scout for scout in scouts if not (keep_private and scout.notes.private)]
    with staging_lock(store.git):
        declined = declined_ids(store, scouts)
        wanted = [scout for scout in scouts if scout.id not in declined]
        archived = stage_archival(store, ArchiveRequest(wanted, slugs, closed), dry_run=dry_run)
        if name and not dry_run:  # Scouts that were asked for by name must never be taken back.
            store.journal.forget({scout.id for scout in scouts})
        for scout in scouts:
            if scout.notes.private and not dry_run:  # The gate would keep it out of the commit.
                store.set_notes(scout, scout.notes._replace(private=False))
    return archived._replace(problems=[*archived.problems, *invalid_scouts_of(store, slugs)])


def _slug_meant(store: Store, name: str) -> str:
    """The feature that has this slug, or that of the scout with this id."""
    if scout := store.valid_runtime.get(name):
        if not scout.feature_slug:
            remedy = f"give it one with {scout_command('attach', name, 'SLUG')}"
            raise Refusal("feature_not_found", f"{name} has no feature; {remedy}")
        return scout.feature_slug
    known = _slugs_in_use(store)
    if name not in known and name not in known_features(store):
        message = f'no row, branch or scout has the feature "{name}"{did_you_mean(name, known)}'
        raise Refusal("feature_not_found", f"{message}; correct the slug")
    return name


def _slugs_in_use(store: Store) -> set[str]:
    runtime = (scout.feature_slug for scout in store.runtime)
    archived = (scout.archive_slug for scout in store.archived_copies)
    return store.registry.slugs.union(filter(None, (*runtime, *archived)))


def _request_for(store: Store, closing: Collection[str]) -> ArchiveRequest:
    """An invalid scout has no `feature_slug`, so it is left out like a private one."""
    scouts = [s for s in store.runtime if s.feature_slug in closing and not s.notes.private]
    return ArchiveRequest(scouts, features=closing, closed=closing)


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
        if slug not in registry.slugs:  # Its row is not staged yet, so we add that row alone.
            registry = Registry(registry.with_rows_from(store.registry, slug))
        return registry.with_verdict(slug, verdict, today)

    return Edit(store.index.prefix + REGISTRY, with_verdict)


# The plan


class ArchivePlan:
    """The edits that a request needs, given what `snapshot` holds. Planning writes nothing."""

    def __init__(self, store: Store, snapshot: Snapshot, request: ArchiveRequest) -> None:
        self.edits: list[Edit] = []
        self._store, self._request = store, request
        self._archive = archive = Archive(store.project, snapshot)
        self.scouts: list[ArchivedScout] = []
        self._restored: list[tuple[str, str]] = []

        new, self._problems = left_to_archive(archive, request.scouts)
        if has_errors(self._problems):
            message = "two different reports have one id, so nothing was archived"
            raise Refusal("id_conflict", message, problems=self._problems)
        added: dict[str, list[Report]] = defaultdict(list)
        for scout, copy, record in shareable_copies(store, new, self._may_wait):
            self._add_scout(scout, copy, record)
            added[copy.report["feature_slug"]].append(copy.report)
        self._add_bullets(added)

    def result(self, staged: Sequence[str]) -> Archived:
        return Archived(self.scouts, self._restored, staged, self._problems)

    def log(self) -> None:
        """Record the events, once the edits are made."""
        for slug in dict.fromkeys(scout.feature_slug for scout in self.scouts):
            ids = [scout.id for scout in self.scouts if scout.feature_slug == slug]
            telemetry.record(self._store.project, "archived_on_close", slug=slug, ids=ids)

    def _may_wait(self, scout: StoredReport) -> bool:
        return self._request.may_wait and scout.feature_slug not in self._request.closed

    def _add_scout(self, scout: StoredReport, copy: Redacted, record: bytes | None) -> None:
        slug, prefix = scout.report["feature_slug"], self._store.index.prefix
        folder = self._archive.scouts_folder(slug)
        name, content = f"{prefix}{folder}/{scout.id}.json", files.json_bytes(copy.report)

        def is_earlier_copy(existing: bytes) -> bool:
            return is_copy_of(parse_json(existing, name)[0], scout.report)

        # A report that git has stays. An untracked one gives way only if it is this very scout.
        self.edits.append(Edit(name, lambda kept: kept or content, content, is_earlier_copy))
        if record:
            self.edits.append(evidence_edit(name, record))
            path = self._archive.path(f"{folder}/{scout.id}.json")
            self._problems += unfounded_warnings(path, record)
        retires = scout.notes.replaces
        if retires in self._archive.retired or retires in self._archive.retracted:
            retires = None
        if retires:
            self._archive.retired.add(retires)
            self.edits.append(retirement_edit(prefix, retires, by=scout.id))
        folder, private = prefix + folder, scout.notes.private
        self.scouts.append(ArchivedScout(scout.id, slug, folder, copy.withheld, retires, private))

    def _add_bullets(self, added: Mapping[str, list[Report]]) -> None:
        """Give the new scouts their bullets, and restore those that archived scouts have lost."""
        archive, slugs = self._archive, {*added, *self._request.features}
        present: dict[str, list[Report]] = defaultdict(list)
        for scout in archive.load([s for s in archive.scouts if s.archive_slug in slugs]):
            if scout.feature_slug and scout.id not in archive.retracted:
                present[scout.feature_slug].append(scout.report)
        names = {slug: f"{archive.feature_folder(slug)}/dossier.md" for slug in {*added, *present}}
        contents = archive.snapshot.read(names.values())
        for slug, name in sorted(names.items()):
            old, new = contents.get(name), added.get(slug, [])
            bullets = dossier.bullets_in(old, name) if old and present[slug] else ()
            listed = {bullet.id for bullet in bullets}
            unlisted = [report for report in present[slug] if report["id"] not in listed]
            if new or unlisted:
                self._require_staged_move(slug)
                name, reports = self._store.index.prefix + name, [*present[slug], *new]
                self._restored += [(name, report["id"]) for report in unlisted]
                add = partial(dossier.with_bullets, name=name, reports=[*unlisted, *new])
                is_ours = partial(dossier.is_new_dossier, slug=slug, reports=reports)
                fresh = None if old else self._new_dossier(slug, reports)
                self.edits.append(Edit(name, add, fresh, is_ours))

    def _new_dossier(self, slug: str, reports: Sequence[Report]) -> bytes:
        has_aioson = bool(self._archive.snapshot.entries([".aioson/agents"]))
        closed = slug in self._request.closed
        return dossier.new_dossier(slug, reports, closed=closed, with_aioson_headings=has_aioson)

    def _require_staged_move(self, slug: str) -> None:
        """Refuse while a folder's move is unstaged, since our edits would commit a part of it."""
        if old_folder := self._archive.unstaged_move(slug):
            folders = (old_folder, self._archive.feature_folder(slug))
            paths = (f":/{self._store.index.prefix}{folder}" for folder in folders)
            add = command("git", "add", "-A", *paths)
            message = f"the folder of {slug} has moved, and the move is not staged"
            raise Refusal("file_untracked", f"{message}; run {add}, then try again")


def left_to_archive(
    archive: Archive, scouts: Sequence[StoredReport]
) -> tuple[list[StoredReport], list[Problem]]:
    """One copy of each scout that the archive still needs, and a problem for each id conflict."""
    absent = [scout for scout in scouts if scout.id not in archive.archived_ids]
    if not absent:  # A copy that git already has always wins.
        return [], []
    skipped = archive.retracted | _ids_upstream(archive, absent)
    untracked = _untracked_reports(archive, absent)
    chosen: dict[str, StoredReport] = {}
    conflicts = []
    for scout in absent:
        if scout.id in skipped:
            continue
        first = chosen.get(scout.id)
        rival = first.checked if first else untracked.get(scout.id)
        if rival and not is_copy_of(rival.value, scout.report):
            conflicts.append(_id_conflict(scout, rival.path))
        else:
            chosen.setdefault(scout.id, scout)
    return list(chosen.values()), conflicts


def evidence_edit(report_name: str, record: bytes) -> Edit:
    """Put an evidence record beside an archived report, in place of any earlier one."""
    return Edit(record_name(report_name), lambda _: record, record, is_record)


def _ids_upstream(archive: Archive, absent: Sequence[StoredReport]) -> set[str]:
    """The ids that the default branch has retracted, or has gained since this branch left it.

    Those arrive with the next merge, and every open branch would otherwise add them again.
    """
    git = archive.snapshot.git
    branch = checkouts.default_branch(git)
    if branch is None:
        return set()
    upstream = archive.at(branch)
    gained = upstream.archived_ids.intersection(scout.id for scout in absent)
    if gained and (fork := history.fork_point(git, branch)):
        gained -= archive.at(fork).archived_ids  # This branch removed those, as by a revert.
    return upstream.retracted | gained


def _untracked_reports(
    archive: Archive, absent: Sequence[StoredReport]
) -> dict[str, CheckedReport]:
    """Each file that already lies where one of these scouts would go, by id."""
    reports, wanted = {}, {f"{scout.id}.json" for scout in absent}
    for slug in {scout.report["feature_slug"] for scout in absent}:
        folder = archive.project.path(archive.scouts_folder(slug))
        for name in wanted.intersection(report_names(folder)):
            checked = check_file(str(folder / name), ScoutFolder(archive.project, slug))
            reports[name.removesuffix(".json")] = checked
    return reports


def _id_conflict(scout: StoredReport, rival_path: str) -> Problem:
    """Only this work tree's own scout is an error, since the author can put that right here."""
    what = f"has the same id as {display_path(rival_path)}, and is a different report"
    problem = Problem("id_conflict", scout.path, what, "give it a new id and file name")
    if not scout.ran_here:
        return problem._replace(level="warning")
    discard = scout_command("discard", scout.id)
    return problem._replace(remedy=f"{problem.remedy}, or drop it with {discard}")


# What was left out, and why


def _with_left_out(store: Store, slugs: Sequence[str], archived: Archived) -> Archived:
    """Add a problem for each scout that a close left out, if its author may have expected it."""
    problems = [*archived.problems, *invalid_scouts_of(store, slugs)]
    problems += draft_notices(p for p in store.drafts() if slug_in_id(Path(p).stem) in slugs)
    private = (s for s in store.runtime if s.feature_slug in slugs and s.notes.private)
    problems += [private_notice(scout) for scout in private if not scout.archived]
    if slugs and not archived.scouts:
        problems += [*differing_copies(store, slugs), *_misfiled(store, slugs[0])]
    return archived._replace(problems=problems)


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


def private_notice(scout: StoredReport) -> Problem:
    what = "names an ignored or outside file and nobody has read it, so it stays on this machine"
    remedy = f"read it, then share it with {scout_command('archive', scout.id)}"
    return Problem("scout_private", scout.path, what, remedy, "notice")


def _misfiled(store: Store, slug: str) -> Iterator[Problem]:
    """A warning for each scout whose feature has no row, and is spelt much like this one."""
    for scout in store.runtime:
        other = scout.feature_slug
        if not other or other in store.registry.slugs:
            continue
        if (slug in other or other in slug or nearest(other, [slug])) and not scout.archived:
            what = f'was not archived, since its feature is "{other}"'
            remedy = f"if it belongs here, run {scout_command('attach', scout.id, slug)}"
            yield Problem("feature_not_found", scout.path, what, remedy, "warning")


def _claimed_slug(scout: StoredReport) -> str | None:
    """The feature of a report that is invalid, as far as it can be told."""
    slug = scout.report.get("feature_slug") if isinstance(scout.checked.value, dict) else None
    return slug.strip().lower() if isinstance(slug, str) else slug_in_id(scout.id)
