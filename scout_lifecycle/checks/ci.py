"""The gate for CI. It judges what git tracks, as the index holds it, and writes nothing."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from posixpath import dirname
from typing import NamedTuple

from scout_lifecycle import settings
from scout_lifecycle.features import dossier
from scout_lifecycle.features.archive import Archive, ArchivedFile
from scout_lifecycle.features.dossier import Bullet
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import inspect_project, retraction
from scout_lifecycle.reports.check import Checked
from scout_lifecycle.reports.store import Scout, is_report_name
from scout_lifecycle.reports.tracked import check_entries
from scout_lifecycle.wording import command, scout_command

Bullets = dict[str, list[Bullet]]  # by the dossier's name


class Audit(NamedTuple):
    scouts: list[Scout]  # the valid archived ones
    problems: list[Problem]


def check_project(survey: Survey, base: str | None) -> Audit:
    archive = Archive(survey.project, survey.index)
    checked = dict(archive.check(archive.files))
    bullets, unreadable = _bullets(archive, archive.dossiers)
    problems = [
        *survey.settings_problems,
        *(p for report in (*checked.values(), *_tracked_runtime(survey)) for p in report.problems),
        *unreadable,
        *_doubles(archive, checked),
        *([] if unreadable else _bullet_counts(archive, bullets)),
    ]
    if base:
        before = _archive_at(survey, base)
        problems += _lost_scouts(before, archive, checked)
        problems += [] if unreadable else _lost_bullets(before, archive, bullets)
    valid = [Scout(c.value, c.path, archived=True) for c in checked.values() if not c.problems]
    return Audit(valid, problems)


def _tracked_runtime(survey: Survey) -> Iterator[Checked]:
    folder = survey.project.settings.scout_dir
    entries = {
        name: entry
        for name, entry in survey.index.entries([folder]).items()
        if dirname(name) == folder and is_report_name(name.rpartition("/")[2])
    }
    return check_entries(survey.project, survey.index, entries)


def _doubles(archive: Archive, checked: dict[ArchivedFile, Checked]) -> Iterator[Problem]:
    first: dict[str, ArchivedFile] = {}
    for file, report in checked.items():
        other = first.setdefault(file.id, file)
        if checked[other].value != report.value:
            what = f"has the same id as {other.name}, and is a different report"
            yield Problem("id_conflict", report.path, what, "give one of them a new id")
        if file.id in archive.retracted:
            what = f"is in the archive, though {retraction(file.id)} retracts it"
            yield Problem("scout_retracted", report.path, what, f"run {_retract(file.id)}")


def _bullet_counts(archive: Archive, bullets: Bullets) -> Iterator[Problem]:
    counts = {name: Counter(bullet.id for bullet in found) for name, found in bullets.items()}
    for file in archive.files:
        names = archive.dossiers_of(file)
        name = next((name for name in names if file.id in counts.get(name, ())), None)
        if name is None:
            what = f"has no bullet in {names[0]}"
            remedy = f"run {scout_command('archive', file.slug)}, then commit"
            yield Problem("bullet_missing", _path(archive, file.name), what, remedy)
        elif counts[name][file.id] > 1:
            line = [bullet.start + 1 for bullet in bullets[name] if bullet.id == file.id][1]
            what = f"is a second bullet for {file.id}"
            yield Problem("bullet_repeated", _path(archive, name), what, "keep one", line=line)


def _lost_scouts(
    before: Archive, now: Archive, checked: dict[ArchivedFile, Checked]
) -> Iterator[Problem]:
    by_id = {file.id: file for file in now.files}
    differing = [
        file
        for file in before.files
        if file.id not in now.retracted
        and (file.id not in by_id or now.entry(by_id[file.id]).oid != before.entry(file).oid)
    ]
    for file, old in before.check(differing):
        source = f"--source={before.snapshot.revision[:12]}"
        restore = command("git", "restore", source, "--", f":/{now.snapshot.prefix}{file.name}")
        remedy = f"put it back with {restore}, or take it out with {_retract(file.id)}"
        if file.id not in by_id:
            yield Problem("scout_removed", old.path, "was removed from the archive", remedy)
        # A report that was invalid has to change, or no commit could ever pass.
        elif not old.problems and old.value != (new := checked[by_id[file.id]]).value:
            yield Problem("scout_changed", new.path, "was changed after it was archived", remedy)


def _lost_bullets(before: Archive, now: Archive, bullets: Bullets) -> Iterator[Problem]:
    changed = [name for name, entry in before.dossiers.items() if now.dossiers.get(name) != entry]
    # Each archived scout, present or removed, has had its own problem by now.
    excused = {file.id for file in (*before.files, *now.files)} | now.retracted
    kept = {bullet.id for found in bullets.values() for bullet in found}
    for name, found in _bullets(before, changed)[0].items():
        for scout_id in dict.fromkeys(
            b.id for b in found if b.id not in kept and b.id not in excused
        ):
            what = f"has lost its bullet for {scout_id}"
            yield Problem("bullet_removed", _path(now, name), what, "put it back")


def _bullets(archive: Archive, names: Iterable[str]) -> tuple[Bullets, list[Problem]]:
    bullets, problems = {}, []
    for name, content in archive.snapshot.contents({n: archive.dossiers[n] for n in names}):
        try:
            bullets[name] = dossier.bullets_in(content, name)
        except Refusal as refusal:
            problems.append(refusal.as_problem(_path(archive, name)))
    return bullets, problems


def _archive_at(survey: Survey, base: str) -> Archive:
    """With that commit's settings, since `archive_root` may have moved."""
    snapshot = survey.index.at(base)
    held = {survey.root / n: content for n, content in snapshot.read(settings.SCHEMA_OF).items()}
    return Archive(inspect_project(survey.root, held.get)[0], snapshot)


def _retract(scout_id: str) -> str:
    return scout_command("retract", scout_id)


def _path(archive: Archive, name: str) -> str:
    return os.path.normpath(archive.project.root / name)
