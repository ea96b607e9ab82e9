"""What a change removes or alters of a closed feature's archive.

Reports are matched with the base by id, so moving a feature or a whole project loses nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from scout_lifecycle.checks.ci_project import TrackedProject, bullets_of, closed_features
from scout_lifecycle.evidence.records import is_record
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, SURVEYS
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.reports import StoredReport, record_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import Snapshot


def losses(before: Archive, projects: Sequence[TrackedProject]) -> Iterator[Problem]:
    """Compare one project's archive at the base with all that may have become of it."""
    in_place = [project for project in projects if project.store.root == before.project.root]
    # A project that is gone from its folder may have moved to any other.
    successors = in_place if in_place and in_place[0].archive.entries else projects
    now, oids_now, retracted = {}, {}, set()
    for project in successors:
        retracted |= project.archive.retracted
        for scout in project.reports:
            now[scout.id], oids_now[scout.id] = scout, _oids(project.archive, scout)

    sealed = _sealed(before, in_place, projects, now)
    must_stay = [scout for scout in before.reports_of(sealed) if scout.id not in retracted]
    differing = [old for old in must_stay if _oids(before, old) != oids_now.get(old.id)]
    for old in before.load(differing, with_records=True):
        yield from _changes(before, old, now.get(old.id))
    yield from _lost_bullets(before, successors, sealed, {*before.survey_names, *now, *retracted})


def _sealed(
    before: Archive,
    in_place: Sequence[TrackedProject],
    projects: Sequence[TrackedProject],
    now: dict[str, StoredReport],
) -> set[str]:
    """The features that were closed at the base and are not reopened, as by a revert."""
    closed_before = closed_features(before.snapshot)
    if in_place and in_place[0].store.index.entries([REGISTRY]):
        closed_now = in_place[0].closed
    elif _has_a_revert_since(before.snapshot):
        closed_now = {slug for project in projects for slug in project.closed}
    else:  # To delete the registry reopens nothing, or a whole archive could vanish unseen.
        return closed_before
    # A feature that was renamed is known by its reports.
    ids = {scout_id for scout_id, scout in now.items() if scout.archive_slug in closed_now}
    renamed = {old.archive_slug for old in before.scouts if old.id in ids}
    return closed_before & (closed_now | renamed)


def _changes(before: Archive, old: StoredReport, new: StoredReport | None) -> Iterator[Problem]:
    name = before.name(old)
    if new is None:
        names = [name, record_name(name)] if old.evidence_record else [name]
        remedy = _remedy(before, old, *names)
        yield Problem("scout_removed", old.path, "was removed from the archive", remedy)
        return
    # A report that was invalid has to change, or no commit could ever pass.
    if not old.problems and not _is_same_report(old, new):
        what = "was changed after it was archived"
        yield Problem("scout_changed", new.path, what, _remedy(before, new, name))

    had_record = old.evidence_record and is_record(old.evidence_record)
    if had_record and _record_text(old) != _record_text(new):
        verb = "changed" if _record_text(new) else "removed"
        code = "record_changed" if _record_text(new) else "record_removed"
        what = f"was {verb}, though every clone judges the scout's findings by it"
        yield Problem(code, record_name(new.path), what, _remedy(before, new, record_name(name)))


def _remedy(before: Archive, scout: StoredReport, *names: str) -> str:
    """`git restore` helps only a report that has not moved."""
    commit = before.snapshot.revision[:12]
    how = f"as commit {commit} has it"
    if Path(scout.path).parent == Path(before.path(names[0])).parent:
        paths = [f":/{before.snapshot.prefix}{name}" for name in names]
        how = f"with {command('git', 'restore', f'--source={commit}', '--', *paths)}"
    return f"put it back {how}, or take the scout out with {scout_command('retract', scout.id)}"


def _lost_bullets(
    before: Archive, successors: Sequence[TrackedProject], sealed: set[str], excused: set[str]
) -> Iterator[Problem]:
    """The lost bullets that no report stands behind, such as those of AIOSON's own scouts."""
    changed = {n: e for n, e in before.dossiers.items() if before.project.dossier_slug(n) in sealed}
    for project in successors:
        if project.unreadable:
            return
        kept = {entry.oid for entry in project.archive.dossiers.values()}
        changed = {name: entry for name, entry in changed.items() if entry.oid not in kept}
        excused.update(bullet.id for bullet in chain.from_iterable(project.bullets.values()))
    for name, bullets in bullets_of(before, changed)[0].items():
        # An item such as "- Note: …" is a person's, who may remove it.
        ours = {b.id for b in bullets if b.is_intact or b.id in before.archived_ids}
        for scout_id in sorted(ours - excused):
            # A survey's file, which an earlier change may have removed, ends as its id does.
            as_survey = f":(glob)**/{SURVEYS}/*-{scout_id[-6:]}.md"
            if not history.names_ever(before.snapshot.git, as_survey):
                what = f"has lost its bullet for {scout_id}"
                yield Problem("bullet_removed", before.path(name), what, "put it back")


def _has_a_revert_since(base: Snapshot) -> bool:
    """Git names the commit that it reverts. A server's squash may keep only the subject."""
    marks = ("--basic-regexp", "--grep=^This reverts commit", '--grep=^Revert "')
    return bool(history.commits(base.git, *marks, "--max-count=1", f"^{base.revision}"))


def _oids(archive: Archive, scout: StoredReport) -> list[str]:
    names = (archive.name(scout), record_name(archive.name(scout)))
    return [archive.entries[name].oid for name in names if name in archive.entries]


def _is_same_report(old: StoredReport, new: StoredReport) -> bool:
    """When a feature's folder is renamed, each report's `feature_slug` must follow it."""
    return new.report in (old.report, {**old.report, "feature_slug": new.archive_slug})


def _record_text(scout: StoredReport) -> bytes:
    """Line ends and indentation are no part of an evidence record."""
    return b"".join((scout.evidence_record or b"").split())
