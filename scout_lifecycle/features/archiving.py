"""Copy runtime scouts into their features' folders, with their evidence records and bullets."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from scout_lifecycle import telemetry
from scout_lifecycle.documents.check import load
from scout_lifecycle.evidence.records import is_record, records_to_archive, unfounded_in
from scout_lifecycle.features import dossier, removal
from scout_lifecycle.features.withdrawal import retirement_edit
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command, count, display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal, has_errors
from scout_lifecycle.redaction.withhold import Redacted, Redactor
from scout_lifecycle.reports.check import Place, Report, check_file, report_names
from scout_lifecycle.reports.markers import is_copy_of
from scout_lifecycle.store.scouts import Archive, Scout, Store, record_name
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.snapshot import Snapshot
from scout_lifecycle.vcs.staging import Edit


class Request(NamedTuple):
    """What to archive."""

    scouts: Sequence[Scout]  # valid runtime scouts that have a feature, this work tree's first
    features: Collection[str]  # further features in which missing bullets are restored
    closed: Collection[str]  # the features that are closed, once this is done
    may_wait: bool = False  # whether a scout of an open feature waits for a quote's commit


class ArchivedScout(NamedTuple):
    id: str
    feature_slug: str
    folder: str  # from the top of the work tree
    withheld: list[str]  # the fields that lost text in the archived copy
    retires: str | None  # the scout that this one replaces
    was_private: bool


class Archived(NamedTuple):
    """What archiving came to."""

    scouts: Sequence[ArchivedScout] = ()
    restored_bullets: Sequence[tuple[str, str]] = ()  # each as the dossier and the scout's id
    staged: Sequence[str] = ()  # the files that changed, from the top of the work tree
    problems: Sequence[Problem] = ()


class ArchivePlan:
    """The edits that a request comes to, given what `snapshot` holds. Making one writes nothing."""

    def __init__(self, store: Store, snapshot: Snapshot, request: Request) -> None:
        self.edits: list[Edit] = []
        self._store, self._request = store, request
        self._archive = archive = Archive(store.project, snapshot)
        self._scouts: list[ArchivedScout] = []
        self._restored: list[tuple[str, str]] = []

        new, self._problems = left_to_archive(store, archive, request.scouts)
        if has_errors(self._problems):
            message = "two different reports have one id, so nothing was archived"
            raise Refusal("id_conflict", message, problems=self._problems)
        added: dict[str, list[Report]] = defaultdict(list)
        for scout, copy, record in self._shareable(new):
            self._add_scout(scout, copy, record)
            added[copy.report["feature_slug"]].append(copy.report)
        self._add_bullets(added)

    def result(self, staged: Sequence[str]) -> Archived:
        return Archived(self._scouts, self._restored, staged, self._problems)

    def log(self) -> None:
        """Record the events, once the edits are made."""
        for slug in dict.fromkeys(scout.feature_slug for scout in self._scouts):
            ids = [scout.id for scout in self._scouts if scout.feature_slug == slug]
            telemetry.record(self._store.project, "archived_on_close", slug=slug, ids=ids)

    def _shareable(self, new: Sequence[Scout]) -> Iterator[tuple[Scout, Redacted, bytes | None]]:
        """The scouts that go in now, each with the copy and the record that may enter history."""
        store, request = self._store, self._request
        if not new:
            return
        redactor = Redactor(store.git, store.root, store.runtime_reports)
        ready = [
            (scout, copy)
            for scout, copy in zip(new, redactor.reports([s.report for s in new]), strict=True)
            if not (request.may_wait and copy.awaits_commit) or scout.feature_slug in request.closed
        ]
        pairs = [(scout, copy.report) for scout, copy in ready]
        records = records_to_archive(store.project, store.git, pairs)
        for (scout, copy), record in zip(ready, records, strict=True):
            yield scout, copy, record

    def _add_scout(self, scout: Scout, copy: Redacted, record: bytes | None) -> None:
        slug, prefix = scout.report["feature_slug"], self._store.index.prefix
        folder = self._archive.scouts_folder(slug)
        name, content = f"{prefix}{folder}/{scout.id}.json", files.json_bytes(copy.report)

        def is_earlier_copy(found: bytes) -> bool:
            return is_copy_of(load(found, name)[0], scout.report)

        self.edits.append(Edit(name, lambda kept: kept or content, content, is_earlier_copy))
        if record:
            self.edits.append(Edit(record_name(name), lambda _: record, record, is_record))
            path = self._archive.path(f"{folder}/{scout.id}.json")
            self._problems += unfounded_warnings(path, record)
        old = scout.notes.replaces
        retires = (
            old if not (old in self._archive.retired or old in self._archive.retracted) else None
        )
        if retires:
            self._archive.retired.add(retires)
            self.edits.append(retirement_edit(prefix, retires, by=scout.id))
        self._scouts.append(
            ArchivedScout(
                scout.id, slug, prefix + folder, copy.withheld, retires, scout.notes.private
            )
        )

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
            listed = (
                {b.id for b in dossier.bullets_in(old, name)} if old and present[slug] else set()
            )
            unlisted = [report for report in present[slug] if report["id"] not in listed]
            if new or unlisted:
                self._require_staged_move(slug)
                name, every = self._store.index.prefix + name, [*present[slug], *new]
                self._restored += [(name, report["id"]) for report in unlisted]
                add = partial(dossier.with_bullets, name=name, reports=[*unlisted, *new])
                is_ours = partial(dossier.is_new_dossier, slug=slug, reports=every)
                self.edits.append(
                    Edit(name, add, None if old else self._dossier(slug, every), is_ours)
                )

    def _dossier(self, slug: str, reports: Sequence[Report]) -> bytes:
        has_aioson = bool(self._archive.snapshot.entries([".aioson/agents"]))
        closed = slug in self._request.closed
        return dossier.new_dossier(slug, reports, closed=closed, with_aioson_headings=has_aioson)

    def _require_staged_move(self, slug: str) -> None:
        """Our files in a moved folder's new place would commit a part of the move alone."""
        if old_folder := self._archive.unstaged_move(slug):
            folders = (old_folder, self._archive.feature_folder(slug))
            add = command(
                "git", "add", "-A", *(f":/{self._store.index.prefix}{f}" for f in folders)
            )
            message = f"the folder of {slug} has moved, and the move is not staged"
            raise Refusal("file_untracked", f"{message}; run {add}, then try again")


def left_to_archive(
    store: Store, archive: Archive, scouts: Sequence[Scout]
) -> tuple[list[Scout], list[Problem]]:
    """Those of the runtime scouts that are to go in. A copy that git already has always wins."""
    absent = [scout for scout in scouts if scout.id not in archive.archived_ids]
    if not absent:
        return [], []
    passed_over = archive.retracted | removal.declined(store, absent) | _upstream(archive, absent)
    return _select(absent, passed_over, _untracked(archive, absent))


def _upstream(archive: Archive, absent: Sequence[Scout]) -> set[str]:
    """The ids that the default branch has retracted, or has gained since this branch left it.

    Those arrive with the next merge, and every open branch would otherwise add them again.
    """
    git = archive.snapshot.git
    branch = checkouts.default_branch(git)
    if branch is None:
        return set()
    upstream = archive.at(branch)
    gained = upstream.archived_ids.intersection(scout.id for scout in absent)
    if gained and (fork := checkouts.merge_base(git, branch)):
        gained -= archive.at(fork).archived_ids  # this branch has removed those, as by a revert
    return upstream.retracted | gained


def _untracked(archive: Archive, absent: Sequence[Scout]) -> dict[str, tuple[str, Report]]:
    """The path and content of each file that lies where one of these scouts would go, by id."""
    found, wanted = {}, {f"{scout.id}.json" for scout in absent}
    for slug in {scout.report["feature_slug"] for scout in absent}:
        folder = archive.project.path(archive.scouts_folder(slug))
        for name in wanted.intersection(report_names(folder)):
            checked = check_file(str(folder / name), Place(archive.project, slug))
            found[name.removesuffix(".json")] = checked.path, checked.value
    return found


def _select(
    scouts: Sequence[Scout],
    passed_over: Collection[str],
    untracked: Mapping[str, tuple[str, Report]],
) -> tuple[list[Scout], list[Problem]]:
    """One copy of each scout to archive, and a problem for each rival with the same id."""
    chosen: dict[str, Scout] = {}
    conflicts = []
    for scout in scouts:
        if scout.id in passed_over:
            continue
        first = chosen.get(scout.id)
        rival = (first.path, first.report) if first else untracked.get(scout.id)
        if rival and not is_copy_of(rival[1], scout.report):
            conflicts.append(_id_conflict(scout, rival[0]))
        else:
            chosen.setdefault(scout.id, scout)
    return list(chosen.values()), conflicts


def _id_conflict(scout: Scout, rival_path: str) -> Problem:
    """Only this work tree's own scout is an error, since the author can put that right here."""
    what = f"has the same id as {display_path(rival_path)}, and is a different report"
    problem = Problem("id_conflict", scout.path, what, "give it a new id and file name")
    if not scout.ran_here:
        return problem._replace(level="warning")
    discard = scout_command("discard", scout.id)
    return problem._replace(remedy=f"{problem.remedy}, or drop it with {discard}")


def private_notice(scout: Scout) -> Problem:
    what = "names an ignored or outside file and nobody has read it, so it stays on this machine"
    remedy = f"read it, then share it with {scout_command('archive', scout.id)}"
    return Problem("scout_private", scout.path, what, remedy, "notice")


def unfounded_warnings(report_path: str, record: bytes) -> list[Problem]:
    indexes = unfounded_in(record)
    if not indexes:
        return []
    fields = ", ".join(f"findings[{index}]" for index in indexes)
    what = f"has {count(len(indexes), 'unfounded finding')} ({fields})"
    remedy = "the quoted code was not there, so read the file before you rely on this scout"
    return [Problem("evidence_unfounded", report_path, what, remedy, "warning")]
