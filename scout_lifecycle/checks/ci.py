"""The audit that CI runs: are the shared scouts valid, and what does a change do to them?

Files are judged as the index holds them, and nothing is written. Scouts are matched with the base
by id, so moving a feature or a whole project loses nothing. Only the reports of a closed feature
must stay as they are. All else is an ordinary file, so that a pull request can be reverted.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from posixpath import basename, dirname
from typing import Any, NamedTuple

from markdown_it.common.utils import unescapeAll

from scout_lifecycle.anchors.code import Revision
from scout_lifecycle.checks.ci_base import Base, find_base
from scout_lifecycle.checks.ci_surveys import TrackedSurveys
from scout_lifecycle.checks.surveys import survey_files
from scout_lifecycle.evidence.check import Broken, broken_since, check_scouts
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.evidence.records import is_record
from scout_lifecycle.evidence.standing import anchors_of, standings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.dossier import Bullet
from scout_lifecycle.features.messages import closing_commits, unrecorded_closes
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import archive_command, command, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import (
    REGISTRY,
    RUNTIME,
    SETTINGS_SCHEMAS,
    SURVEYS,
    inspect_project,
    retraction,
)
from scout_lifecycle.redaction import credentials
from scout_lifecycle.reports.check import is_report_name
from scout_lifecycle.reports.fields import MARKER
from scout_lifecycle.schemas.check import at_field
from scout_lifecycle.schemas.explain import Pointer, field_name
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.runtime import is_runtime_file
from scout_lifecycle.store.scouts import (
    Archive,
    Store,
    StoredReport,
    check_entries,
    open_stores,
    record_name,
)
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.file import id_in, is_survey_name
from scout_lifecycle.vcs import checkouts, history
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Entry, Snapshot


class AddedReport(NamedTuple):
    scout: StoredReport
    findings: list[Judgement]


class BrokenFinding(NamedTuple):
    scout: StoredReport
    broken: Broken


class Audit(NamedTuple):
    checked: int  # the number of shared scouts
    base: Base
    is_shallow: bool  # If so, the messages of older commits could not be read.
    problems: list[Problem]
    # Of the scouts that the change adds, only those that are valid and safe to show are here.
    added_surveys: Sequence[StoredSurvey] = ()
    added_reports: Sequence[AddedReport] = ()
    stale: Sequence[Scout] = ()  # These were not stale at the base.
    broken: Sequence[BrokenFinding] = ()  # These held at the base, and hold no more.


class _Text(NamedTuple):
    """A piece of what we keep about a scout: a string of its report, a bullet or a mark."""

    scout_id: str
    text: str
    path: str
    line: int = 1
    pointer: Pointer = ()  # where it stands in a report


def audit(start: str | Path = ".", base: str | None = None) -> Audit:
    """Audit the projects at or below a folder. With no base, a CI service may name one."""
    stores = open_stores(start, as_staged=True)
    git = stores[0].git
    found_base = find_base(git, base)
    projects = [_Project(store, with_records=bool(found_base.commit)) for store in stores]
    problems = [problem for project in projects for problem in project.faults()]
    try:
        problems += unrecorded_closes(stores, closing_commits(git))
    except Refusal as refusal:
        problems.append(refusal.as_problem(str(stores[0].root / REGISTRY)))
    checked = sum(len(project.scouts) + len(project.surveys.all) for project in projects)
    audited = Audit(checked, found_base, history.is_shallow(git), problems)
    if not found_base.commit:
        for project in projects:
            problems += project.surveys.unsafe_text(at_base=[])
        return audited

    change = _Comparison(projects, found_base.commit)
    added, stale, broken = change.added_reports(), change.stale_scouts(), change.broken_findings()
    problems += [*change.losses(), *change.runtime_files(), *change.leaks, *_unfounded(added)]
    problems += [finding.notice(scout.project) for scout, finding in broken]
    problems += map(_stale_notice, stale)
    return audited._replace(
        added_surveys=change.added_surveys(), added_reports=added, stale=stale, broken=broken
    )


class _Project:
    """One project as the index holds it, and the checks that need no base."""

    def __init__(self, store: Store, *, with_records: bool) -> None:
        self.store = store
        self.archive = Archive(store.project, store.index)
        self.scouts = self.archive.load(self.archive.scouts, with_records=with_records)
        self.surveys = TrackedSurveys(store)
        self.closed = _closed_features(store.index)
        self.bullets, self.unreadable = _bullets_of(self.archive, self.archive.dossiers)
        self.runtime_entries = store.index.entries([RUNTIME, store.project.settings.scout_dir])

    def has_file(self, name: str) -> bool:
        return os.path.exists(self.archive.path(name))

    def faults(self) -> list[Problem]:
        return [
            *self.store.settings_problems,
            *(problem for scout in self.scouts for problem in scout.problems),
            *self._invalid_runtime_reports(),
            *self._id_faults(),
            *(self.unreadable or self._bullet_faults()),
            *self.surveys.faults(),
        ]

    def _invalid_runtime_reports(self) -> Iterator[Problem]:
        project = self.store.project
        reports = {
            name: entry
            for name, entry in self.runtime_entries.items()
            if dirname(name) == project.settings.scout_dir and is_report_name(basename(name))
        }
        for checked in check_entries(project, self.store.index, reports):
            yield from checked.problems

    def _id_faults(self) -> Iterator[Problem]:
        first: dict[str, StoredReport] = {}
        for scout in sorted(self.scouts, key=self._is_left_behind):
            other = first.setdefault(scout.id, scout)
            if other.report != scout.report:
                what = f"has the same id as {self.archive.name(other)}, and is a different report"
                yield Problem("id_conflict", scout.path, what, "give one of them a new id")
            elif other is not scout:
                yield self._second_copy(scout, other)
            if scout.retracted:
                what = f"is in the archive, though {retraction(scout.id)} retracts it"
                remedy = f"run {scout_command('retract', scout.id)}"
                yield Problem("scout_retracted", scout.path, what, remedy)

    def _is_left_behind(self, scout: StoredReport) -> bool:
        """Whether a report lies in a folder from which its feature has moved."""
        folder = self.archive.scouts_folder(scout.archive_slug or "")
        return dirname(self.archive.name(scout)) != folder

    def _second_copy(self, scout: StoredReport, first: StoredReport) -> Problem:
        """AIOSON leaves one behind when it closes a feature twice."""
        name, prefix = self.archive.name(scout), self.store.index.prefix
        names = [n for n in (name, record_name(name)) if n in self.archive.entries]
        remove = command("git", "rm", *(f":/{prefix}{n}" for n in names))
        what = f"is a second copy of {self.archive.name(first)}"
        return Problem("scout_repeated", scout.path, what, f"run {remove}, then commit")

    def _bullet_faults(self) -> Iterator[Problem]:
        lines = defaultdict(list)
        for name, bullets in self.bullets.items():
            for bullet in bullets:
                lines[name, bullet.id].append(bullet.start + 1)
        for scout in self.scouts:
            if scout.archive_slug not in (self.closed or ()):
                continue
            names = self.archive.dossiers_of(self.archive.name(scout))
            name = next((name for name in names if (name, scout.id) in lines), "")
            if not name:
                remedy = f"run {archive_command(scout.archive_slug or '')}, then commit"
                yield Problem("bullet_missing", scout.path, f"has no bullet in {names[0]}", remedy)
            elif repeats := lines[name, scout.id][1:]:
                path, what = self.archive.path(name), f"is a second bullet for {scout.id}"
                yield Problem("bullet_repeated", path, what, "keep one", line=repeats[0])


class _Comparison:
    """What differs between the base commit and the index."""

    def __init__(self, projects: list[_Project], base: str) -> None:
        self.projects = projects
        self.base = base
        self.git, top = projects[0].store.git, projects[0].store.root
        roots = (top, *checkouts.nested_roots(self.git, top, base))
        self.before = [_archive_at(self.git, root, base) for root in roots]
        self.old_surveys = []
        self.old_ids = set()
        for before in self.before:
            self.old_surveys += survey_files(before.snapshot).values()
            self.old_ids |= before.archived_ids
        self.old_survey_ids = {id_in(old.content) or "" for old in self.old_surveys}
        self.old_ids |= self.old_survey_ids

    def added_surveys(self) -> list[StoredSurvey]:
        surveys = [survey for project in self.projects for survey in project.surveys.valid]
        return list(filter(self._is_new_and_safe, surveys))

    def added_reports(self) -> list[AddedReport]:
        added: list[AddedReport] = []
        for project in self.projects:
            new = {scout.id: scout for scout in project.scouts if self._is_new_and_safe(scout)}
            findings = defaultdict(list)
            for judgement in check_scouts(project.store.project, list(new.values())):
                findings[judgement.claim.id].append(judgement)
            added += [AddedReport(scout, findings[scout.id]) for scout in new.values()]
        return added

    def _is_new_and_safe(self, scout: Scout) -> bool:
        if scout.id in self.old_ids or scout.problems:
            return False
        return not any(p.path == scout.path and p.code == "credential_added" for p in self.leaks)

    def stale_scouts(self) -> list[Scout]:
        """The scouts that agents were offered at the base, and that the change makes stale."""
        stale: list[Scout] = []
        changed = self.git.names("diff-index", "--cached", "--name-only", "-z", self.base, "--")
        for project in self.projects:
            store = project.store
            concerned = self._in_use_and_concerned(
                project, set(store.index.names_below_root(changed))
            )
            now = standings(store.project, concerned, Revision(store.root, self.git, ""))
            stale_now = list(compress(concerned, (standing.is_stale for standing in now)))
            then = standings(store.project, stale_now, Revision(store.root, self.git, self.base))
            stale += compress(stale_now, (not standing.is_stale for standing in then))
        return stale

    def _in_use_and_concerned(self, project: _Project, changed: set[str]) -> list[Scout]:
        replaced = {survey.replaces for survey in project.surveys.valid}
        concerned: dict[str, Scout] = {}
        for scout in (*project.scouts, *project.surveys.valid):
            if (
                scout.id not in self.old_ids
                or scout.id in replaced
                or scout.problems
                or scout.retired
            ):
                continue
            # The code of a file that is gone may have moved to any of the changed ones.
            cited = anchors_of(scout).blobs
            has_moved = not all(map(project.has_file, cited))
            if has_moved or not changed.isdisjoint(cited):
                concerned[scout.id] = scout
        return list(concerned.values()) if changed else []

    def broken_findings(self) -> list[BrokenFinding]:
        broken = []
        for project in self.projects:
            in_use = {
                scout.id: scout
                for scout in project.scouts
                if scout.id in self.old_ids and not (scout.problems or scout.retired)
            }
            findings = broken_since(
                project.store.project, self.git, self.base, list(in_use.values())
            )
            broken += [BrokenFinding(in_use[f.judgement.claim.id], f) for f in findings]
        return broken

    def runtime_files(self) -> Iterator[Problem]:
        for project in self.projects:
            index, tracked = project.store.index, project.runtime_entries | project.archive.entries
            names = {name for name in tracked if is_runtime_file(project.store.project, name)}
            for name in sorted(names - index.at(self.base).entries(names).keys()):
                what = "is a runtime file, from which no secret was withheld"
                untrack = command("git", "rm", "--cached", f":/{index.prefix}{name}")
                remedy = f"run {untrack}, and amend the commit that added it"
                yield Problem("runtime_tracked", project.archive.path(name), what, remedy)

    def losses(self) -> Iterator[Problem]:
        for before in self.before:
            # A project that is gone from its folder may have moved to any other.
            root = before.project.root
            same = [p for p in self.projects if p.store.root == root and p.archive.entries]
            successors = same or self.projects
            now = {scout.id: (p.archive, scout) for p in successors for scout in p.scouts}
            retracted = {scout_id for p in successors for scout_id in p.archive.retracted}
            sealed = _sealed_features(before, successors, now)
            kept = [s for s in before.scouts if s.archive_slug in sealed and s.id not in retracted]
            yield from _lost_scouts(before, kept, now)
            if not any(project.unreadable for project in successors):
                excused = retracted | self.old_survey_ids | now.keys()
                yield from _lost_bullets(before, successors, sealed, excused)

    @cached_property
    def leaks(self) -> list[Problem]:
        """A problem for each credential that the base did not have, and for hidden text."""
        old_oids = {e.oid for before in self.before for e in _entries_of(before).values()}
        secrets: list[tuple[_Text, str]] = []
        for project in self.projects:
            changed = {
                n: e for n, e in _entries_of(project.archive).items() if e.oid not in old_oids
            }
            for piece in _texts(project.archive, changed, project.bullets):
                secrets += [(piece, piece.text[a:b]) for a, b in credentials.spans(piece.text)]
        known = self._old_texts({piece.scout_id for piece, _ in secrets})
        new = [piece for piece, secret in secrets if secret not in known[piece.scout_id]]
        problems = [_leak(piece) for piece in dict.fromkeys(new)]
        for project in self.projects:
            problems += project.surveys.unsafe_text(self.old_surveys)
        return problems

    def _old_texts(self, ids: set[str]) -> dict[str, str]:
        texts = dict.fromkeys(ids, "")
        for before in self.before if ids else ():
            before.load([scout for scout in before.scouts if scout.id in ids])
            entries = {n: e for n, e in _entries_of(before).items() if Path(n).stem in ids}
            bullets = _bullets_of(before, before.dossiers)[0]
            for piece in _texts(before, entries | before.dossiers, bullets):
                if piece.scout_id in ids:
                    texts[piece.scout_id] += f"{piece.text}\n"
        return texts


def _archive_at(git: Git, root: Path, commit: str) -> Archive:
    """A project's archive with that commit's own settings, since `archive_root` may have moved."""
    snapshot = Snapshot(git, root, commit)
    settings = {root / name: content for name, content in snapshot.read(SETTINGS_SCHEMAS).items()}
    return Archive(inspect_project(root, settings.get)[0], snapshot)


def _bullets_of(
    archive: Archive, dossiers: Iterable[str]
) -> tuple[dict[str, list[Bullet]], list[Problem]]:
    """Each dossier's bullets, and a problem for each dossier that cannot be read."""
    bullets, problems = {}, []
    for name, content in archive.snapshot.contents({n: archive.dossiers[n] for n in dossiers}):
        try:
            bullets[name] = dossier.bullets_in(content, name)
        except Refusal as refusal:
            problems.append(refusal.as_problem(archive.path(name)))
    return bullets, problems


def _closed_features(snapshot: Snapshot) -> set[str] | None:
    """None if the project has no registry, or one that cannot be read."""
    content = snapshot.read([REGISTRY]).get(REGISTRY)
    try:
        return None if content is None else Registry(content).closed
    except Refusal:  # The check of unrecorded closes reports this.
        return None


# What a change removes or alters


def _sealed_features(
    before: Archive, successors: list[_Project], now: dict[str, tuple[Archive, StoredReport]]
) -> set[str]:
    """The features that were closed at the base and are not reopened, as a revert would do."""
    closed_before = _closed_features(before.snapshot) or set()
    registries = [project.closed for project in successors if project.closed is not None]
    if not registries:
        return closed_before
    closed_now = set().union(*registries)
    # A feature that was renamed is known by its reports.
    for scout in before.scouts:
        if scout.archive_slug and scout.id in now and now[scout.id][1].archive_slug in closed_now:
            closed_now.add(scout.archive_slug)
    return closed_before & closed_now


def _lost_scouts(
    before: Archive, scouts: list[StoredReport], now: dict[str, tuple[Archive, StoredReport]]
) -> Iterator[Problem]:
    """The reports and evidence records that were removed or changed."""
    differing = [s for s in scouts if s.id not in now or _oids(before, s) != _oids(*now[s.id])]
    for old in before.load(differing, with_records=True):
        new = now[old.id][1] if old.id in now else None
        report, record = before.name(old), record_name(before.name(old))
        if new is None:
            remedy = _restore_remedy(
                before, old, report, *([record] if old.evidence_record else [])
            )
            yield Problem("scout_removed", old.path, "was removed from the archive", remedy)
            continue
        # A report that was invalid has to change, or no commit could ever pass.
        if not old.problems and not _is_same_scout(old, new):
            what = "was changed after it was archived"
            yield Problem("scout_changed", new.path, what, _restore_remedy(before, new, report))
        # Line ends and indentation are no part of a record.
        old_text, new_text = (b"".join((s.evidence_record or b"").split()) for s in (old, new))
        if old_text != new_text and old.evidence_record and is_record(old.evidence_record):
            path, remedy = record_name(new.path), _restore_remedy(before, new, record)
            though = "though every clone judges the scout's findings by it"
            if new_text:
                yield Problem("record_changed", path, f"was changed, {though}", remedy)
            else:
                yield Problem("record_removed", path, f"was removed, {though}", remedy)


def _oids(archive: Archive, scout: StoredReport) -> list[str]:
    names = (archive.name(scout), record_name(archive.name(scout)))
    return [archive.entries[name].oid for name in names if name in archive.entries]


def _is_same_scout(old: StoredReport, new: StoredReport) -> bool:
    """When a feature's folder is renamed, each report's `feature_slug` must follow it."""
    return new.report in (old.report, {**old.report, "feature_slug": new.archive_slug})


def _restore_remedy(before: Archive, scout: StoredReport, *names: str) -> str:
    """The remedy for a loss. `git restore` helps only a scout that has not moved."""
    commit = before.snapshot.revision[:12]
    how = f"as commit {commit} has it"
    if Path(scout.path).parent == Path(before.path(names[0])).parent:
        paths = (f":/{before.snapshot.prefix}{name}" for name in names)
        how = f"with {command('git', 'restore', f'--source={commit}', '--', *paths)}"
    return f"put it back {how}, or take the scout out with {scout_command('retract', scout.id)}"


def _lost_bullets(
    before: Archive, successors: list[_Project], sealed: set[str], ids: set[str]
) -> Iterator[Problem]:
    """The bullets that the sealed features have lost, apart from those of `ids`."""
    unchanged = {entry.oid for project in successors for entry in project.archive.dossiers.values()}
    changed = [name for name, entry in before.dossiers.items() if entry.oid not in unchanged]
    changed = [name for name in changed if before.project.dossier_slug(name) in sealed]
    ids = ids | {b.id for p in successors for bullets in p.bullets.values() for b in bullets}
    for name, bullets in _bullets_of(before, changed)[0].items():
        # An item such as "- Note: …" is a person's, who may remove it.
        ours = {b.id for b in bullets if b.is_intact or b.id in before.archived_ids}
        for scout_id in sorted(ours - ids):
            what = f"has lost its bullet for {scout_id}"
            yield Problem("bullet_removed", before.path(name), what, "put it back")


# What a change adds


def _entries_of(archive: Archive) -> dict[str, Entry]:
    """The archive's files, and those that have strayed into the folder of surveys."""
    among_surveys = archive.snapshot.entries([SURVEYS])
    return archive.entries | {n: e for n, e in among_surveys.items() if not is_survey_name(n)}


def _texts(
    archive: Archive, entries: dict[str, Entry], bullets: dict[str, list[Bullet]]
) -> Iterator[_Text]:
    """All that these files hold of reports, bullets, marks and notes, as a reader would see it."""
    for scout in archive.scouts:
        if archive.name(scout) in entries:
            for pointer, string in _strings(scout.report):
                yield _Text(scout.id, string, scout.path, pointer=pointer)
    for name in sorted(entries.keys() & bullets.keys()):
        for bullet in bullets[name]:
            # An id such as `scout-api-key`, with its colon, would read as the name of a secret.
            shown = unescapeAll(" ".join(bullet.lines).partition(":")[2])
            yield _Text(bullet.id, shown, archive.path(name), bullet.start + 1)
    reports = set(map(archive.name, archive.scouts))
    others = {}
    for name in sorted(entries.keys() - reports - archive.dossiers.keys()):
        if archive.project.is_managed_file(name) and name != REGISTRY:
            others[name] = entries[name]
    for name, content in archive.snapshot.contents(others):
        if not is_record(content):  # A valid evidence record holds only checksums.
            shown = unescapeAll(content.decode(errors="replace"))
            yield _Text(Path(name).stem, shown, archive.path(name))


def _strings(value: Any, pointer: Pointer = ()) -> Iterator[tuple[Pointer, str]]:
    if isinstance(value, str):
        yield pointer, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*pointer, key))


def _leak(piece: _Text) -> Problem:
    """The message leaves the credential out, since CI logs are often public."""
    remedy = f"revoke it, put {MARKER} in its place, and amend the commit that added it"
    problem = Problem("credential_added", piece.path, "holds a credential", remedy, line=piece.line)
    return _in_report(problem, piece.pointer) if piece.pointer else problem


def _unfounded(added: Iterable[AddedReport]) -> Iterator[Problem]:
    for scout, findings in added:
        for claim in (finding.claim for finding in findings if finding.state == "unfounded"):
            what = f"quotes code that was not in {claim.file} when the scout ran"
            remedy = f"check the scout's advice, or run {scout_command('retract', scout.id)}"
            problem = Problem("evidence_unfounded", scout.path, what, remedy, "warning")
            yield _in_report(problem, ("findings", claim.number, "evidence"))


def _stale_notice(scout: Scout) -> Problem:
    what = f"this change makes {scout.id} stale, so agents are no longer offered it"
    remedy = f"{scout_command('show', scout.id)} says what has changed"
    return Problem("scout_stale", scout.path, what, remedy, "notice")


def _in_report(problem: Problem, pointer: Pointer) -> Problem:
    """Point a problem at a field of its report, as the work tree shows that."""
    content = files.read_if_present(problem.path) or b""
    return at_field(problem._replace(field=field_name(pointer)), content, pointer)
