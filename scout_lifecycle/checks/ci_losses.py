"""What a change removes or alters of a closed feature's archive.

Reports are matched with the base by id, so moving a feature or a whole project loses nothing.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from scout_lifecycle.checks.ci_project import TrackedProject, bullets_of, closed_features
from scout_lifecycle.evidence.records import is_record
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import REGISTRY, SURVEYS
from scout_lifecycle.store.scouts import Archive, StoredReport, record_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.snapshot import Snapshot


class Losses:
    """Compares one project's archive at the base with all that may have become of it."""

    def __init__(self, before: Archive, projects: Sequence[TrackedProject]) -> None:
        self._before = before
        # A project that is gone from its folder may have moved to any other.
        in_place = [project for project in projects if project.store.root == before.project.root]
        self._successors = [project for project in in_place if project.archive.entries] or projects
        self._now: dict[str, StoredReport] = {}
        self._oids_now: dict[str, list[str]] = {}
        self._retracted: set[str] = set()
        for project in self._successors:
            self._retracted |= project.archive.retracted
            for scout in project.reports:
                self._now[scout.id] = scout
                self._oids_now[scout.id] = _oids(project.archive, scout)
        has_registry = in_place and in_place[0].store.index.entries([REGISTRY])
        if has_registry or _has_a_revert_since(before.snapshot):
            self._sealed = self._sealed_features(in_place if has_registry else projects)
        else:  # To delete the registry reopens nothing, or a whole archive could vanish unseen.
            self._sealed = closed_features(before.snapshot)

    def of_reports(self) -> Iterator[Problem]:
        """The reports and evidence records that were removed or changed."""
        before, differing = self._before, []
        for old in before.scouts:
            must_stay = old.archive_slug in self._sealed and old.id not in self._retracted
            if must_stay and _oids(before, old) != self._oids_now.get(old.id):
                differing.append(old)
        for old in before.load(differing, with_records=True):
            if old.id in self._now:
                yield from self._changes(old, self._now[old.id])
                continue
            names = [before.name(old)]
            if old.evidence_record:
                names.append(record_name(before.name(old)))
            remedy = self._remedy(old, *names)
            yield Problem("scout_removed", old.path, "was removed from the archive", remedy)

    def of_bullets(self, survey_ids: Collection[str]) -> Iterator[Problem]:
        """The lost bullets that no report stands behind, such as those of AIOSON's own scouts."""
        before = self._before
        unchanged: set[str] = set()
        excused = {*survey_ids, *self._now, *self._retracted}
        for project in self._successors:
            if project.unreadable:
                return
            unchanged.update(entry.oid for entry in project.archive.dossiers.values())
            for bullets in project.bullets.values():
                excused.update(bullet.id for bullet in bullets)
        sealed = [n for n in before.dossiers if before.project.dossier_slug(n) in self._sealed]
        changed = [name for name in sealed if before.dossiers[name].oid not in unchanged]
        for name, bullets in bullets_of(before, changed)[0].items():
            # An item such as "- Note: …" is a person's, who may remove it.
            ours = {b.id for b in bullets if b.is_intact or b.id in before.archived_ids}
            for scout_id in sorted(ours - excused):
                if not self._was_a_survey(scout_id):
                    what = f"has lost its bullet for {scout_id}"
                    yield Problem("bullet_removed", before.path(name), what, "put it back")

    def _sealed_features(self, projects: Sequence[TrackedProject]) -> set[str]:
        """The features that were closed at the base and are not reopened, as by a revert."""
        closed_before = closed_features(self._before.snapshot)
        closed_now = {slug for project in projects for slug in project.closed}
        sealed = closed_before & closed_now
        # A feature that was renamed is known by its reports.
        for old in self._before.scouts:
            new = self._now.get(old.id)
            if new and old.archive_slug in closed_before and new.archive_slug in closed_now:
                sealed.add(old.archive_slug)
        return sealed

    def _changes(self, old: StoredReport, new: StoredReport) -> Iterator[Problem]:
        name = self._before.name(old)
        # A report that was invalid has to change, or no commit could ever pass.
        if not old.problems and not _is_same_report(old, new):
            what = "was changed after it was archived"
            yield Problem("scout_changed", new.path, what, self._remedy(new, name))

        had_record = old.evidence_record and is_record(old.evidence_record)
        if had_record and _record_text(old) != _record_text(new):
            path, remedy = record_name(new.path), self._remedy(new, record_name(name))
            though = "though every clone judges the scout's findings by it"
            if _record_text(new):
                yield Problem("record_changed", path, f"was changed, {though}", remedy)
            else:
                yield Problem("record_removed", path, f"was removed, {though}", remedy)

    def _remedy(self, scout: StoredReport, *names: str) -> str:
        """`git restore` helps only a report that has not moved."""
        snapshot = self._before.snapshot
        commit = snapshot.revision[:12]
        how = f"as commit {commit} has it"
        if Path(scout.path).parent == Path(self._before.path(names[0])).parent:
            paths = [f":/{snapshot.prefix}{name}" for name in names]
            how = f"with {command('git', 'restore', f'--source={commit}', '--', *paths)}"
        return f"put it back {how}, or take the scout out with {scout_command('retract', scout.id)}"

    def _was_a_survey(self, scout_id: str) -> bool:
        """A survey's file, which an earlier change may have removed, ends as its id does."""
        pathspec = f":(glob)**/{SURVEYS}/*-{scout_id[-6:]}.md"
        return bool(history.names_ever(self._before.snapshot.git, pathspec))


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
