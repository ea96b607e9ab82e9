"""What a change removes or alters of a closed feature's archive.

Reports are matched with the base by id, so moving a feature or a whole project loses nothing.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scout_lifecycle.checks.ci_project import TrackedProject, bullets_of, closed_features
from scout_lifecycle.evidence.records import is_evidence_record
from scout_lifecycle.features.dossier import Bullet
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, SURVEYS
from scout_lifecycle.store.archive import Archive
from scout_lifecycle.store.reports import StoredReport, evidence_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import Snapshot


class Losses:
    """Compares one project's archive at the base with all that may have become of it."""

    def __init__(self, before: Archive, projects: Sequence[TrackedProject]) -> None:
        self._before = before
        self._projects = projects
        by_root = {project.store.root: project for project in projects}
        self._in_place = by_root.get(before.project.root)
        # A project that is gone from its folder may have moved to any other.
        self._successors = projects
        if self._in_place and self._in_place.archive.entries:
            self._successors = [self._in_place]
        self._now: dict[str, StoredReport] = {}
        self._oids_now: dict[str, list[str]] = {}
        self._retracted: set[str] = set()
        for project in self._successors:
            self._retracted |= project.archive.retracted
            for scout in project.reports:
                self._now[scout.id] = scout
                self._oids_now[scout.id] = _oids(project.archive, scout)
        self._sealed = self._sealed_features()

    def of_reports(self) -> Iterator[Problem]:
        """The reports and evidence records that were removed or changed."""
        before, differing = self._before, []
        for old in before.reports_of(self._sealed):
            if old.id not in self._retracted and _oids(before, old) != self._oids_now.get(old.id):
                differing.append(old)
        for old in before.load(differing, with_records=True):
            yield from _changes(before, old, self._now.get(old.id))

    def of_bullets(self) -> Iterator[Problem]:
        """The lost bullets that no report stands behind, such as those of AIOSON's own scouts."""
        before = self._before
        excused = {*before.survey_names, *self._now, *self._retracted}
        for project in self._successors:
            if project.unreadable:
                return
            for bullets in project.bullets.values():
                excused.update(bullet.id for bullet in bullets)
        old_bullets, _ = bullets_of(before, self._changed_dossiers())
        for name, bullets in old_bullets.items():
            for scout_id in sorted(_ids_of_ours(before, bullets) - excused):
                if not _was_a_survey(before, scout_id):
                    what = f"has lost its bullet for {scout_id}"
                    yield Problem("bullet_removed", before.path(name), what, "put it back")

    def _changed_dossiers(self) -> Iterator[str]:
        kept: set[str] = set()
        for project in self._successors:
            kept.update(entry.oid for entry in project.archive.dossiers.values())
        for name, entry in self._before.dossiers.items():
            if entry.oid not in kept and self._before.project.dossier_slug(name) in self._sealed:
                yield name

    def _sealed_features(self) -> set[str]:
        """The features that were closed at the base and are not reopened, as by a revert."""
        closed_before = closed_features(self._before.snapshot)
        if self._in_place and self._in_place.store.index.entries([REGISTRY]):
            closed_now = self._in_place.closed
        elif _has_a_revert_since(self._before.snapshot):
            closed_now = set().union(*(project.closed for project in self._projects))
        else:  # To delete the registry reopens nothing, or a whole archive could vanish unseen.
            return closed_before
        sealed = closed_before & closed_now
        # A feature that was renamed is known by its reports.
        for old in self._before.reports_of(closed_before - closed_now):
            new = self._now.get(old.id)
            if new and new.archive_slug in closed_now:
                sealed.add(str(old.archive_slug))
        return sealed


def _changes(before: Archive, old: StoredReport, new: StoredReport | None) -> Iterator[Problem]:
    name = before.name(old)
    if new is None:
        names = [name, evidence_name(name)] if old.evidence_record else [name]
        remedy = _remedy(before, old, *names)
        yield Problem("scout_removed", old.path, "was removed from the archive", remedy)
        return
    # A report that was invalid has to change, or no commit could ever pass.
    if not old.problems and not _is_same_report(old, new):
        what = "was changed after it was archived"
        yield Problem("scout_changed", new.path, what, _remedy(before, new, name))

    had_record = old.evidence_record and is_evidence_record(old.evidence_record)
    if had_record and _record_text(old) != _record_text(new):
        code, verb = "record_changed", "changed"
        if not _record_text(new):
            code, verb = "record_removed", "removed"
        what = f"was {verb}, though every clone judges the scout's findings by it"
        yield Problem(
            code, evidence_name(new.path), what, _remedy(before, new, evidence_name(name))
        )


def _remedy(before: Archive, scout: StoredReport, *names: str) -> str:
    """`git restore` helps only a report that has not moved."""
    commit = before.snapshot.revision[:12]
    how = f"as commit {commit} has it"
    if Path(scout.path).parent == Path(before.path(names[0])).parent:
        paths = [f":/{before.snapshot.prefix}{name}" for name in names]
        how = f"with {command('git', 'restore', f'--source={commit}', '--', *paths)}"
    return f"put it back {how}, or take the scout out with {scout_command('retract', scout.id)}"


def _ids_of_ours(archive: Archive, bullets: list[Bullet]) -> set[str]:
    """An item such as "- Note: …" is a person's, who may remove it."""
    return {each.id for each in bullets if each.is_intact or each.id in archive.archived_ids}


def _was_a_survey(archive: Archive, scout_id: str) -> bool:
    """A survey's file, which an earlier change may have removed, ends as its id does."""
    pathspec = f":(glob)**/{SURVEYS}/*-{scout_id[-6:]}.md"
    return bool(history.names_ever(archive.snapshot.git, pathspec))


def _has_a_revert_since(base: Snapshot) -> bool:
    """Git names the commit that it reverts. A server's squash may keep only the subject."""
    marks = ("--basic-regexp", "--grep=^This reverts commit", '--grep=^Revert "')
    return bool(history.commits(base.git, *marks, "--max-count=1", f"^{base.revision}"))


def _oids(archive: Archive, scout: StoredReport) -> list[str]:
    names = (archive.name(scout), evidence_name(archive.name(scout)))
    return [archive.entries[name].oid for name in names if name in archive.entries]


def _is_same_report(old: StoredReport, new: StoredReport) -> bool:
    """When a feature's folder is renamed, each report's `feature_slug` must follow it."""
    return new.report in (old.report, {**old.report, "feature_slug": new.archive_slug})


def _record_text(scout: StoredReport) -> bytes:
    """Line ends and indentation are no part of an evidence record."""
    return b"".join((scout.evidence_record or b"").split())
