"""What the archive has lost since a base commit. All goes by id, so a move is no loss."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scout_lifecycle import settings
from scout_lifecycle.checks.audit import Audit, bullets_of
from scout_lifecycle.features.archive import Archive
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem
from scout_lifecycle.project import inspect_project
from scout_lifecycle.vcs.checkouts import nested_roots
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import Snapshot


def losses(audits: Sequence[Audit], base: str) -> Iterator[Problem]:
    git, top = audits[0].survey.git, audits[0].survey.root
    for root in (top, *nested_roots(git, top, base)):
        before = _archive_at(git, root, base)
        # A project that is gone from its folder may have moved to any other.
        heirs = [audit for audit in audits if audit.survey.root == root] or audits
        yield from _scouts(before, heirs)
        if not any(audit.unreadable for audit in heirs):
            yield from _bullets(before, heirs)


def _scouts(before: Archive, heirs: Sequence[Audit]) -> Iterator[Problem]:
    now = {
        file.id: (audit.archive.entry(file).oid, report)
        for audit in heirs
        for file, report in audit.checked.items()
    }
    retracted = {scout_id for audit in heirs for scout_id in audit.archive.retracted}
    differing = [
        file
        for file in before.files
        if file.id not in retracted
        and (file.id not in now or now[file.id][0] != before.entry(file).oid)
    ]
    for file, old in before.check(differing):
        source = f"--source={before.snapshot.revision[:12]}"
        restore = command("git", "restore", source, "--", f":/{before.snapshot.prefix}{file.name}")
        remedy = (
            f"put it back with {restore}, or take it out with {scout_command('retract', file.id)}"
        )
        if file.id not in now:
            yield Problem("scout_removed", old.path, "was removed from the archive", remedy)
        # A report that was invalid has to change, or no commit could ever pass.
        elif not old.problems and old.value != (new := now[file.id][1]).value:
            yield Problem("scout_changed", new.path, "was changed after it was archived", remedy)


def _bullets(before: Archive, heirs: Sequence[Audit]) -> Iterator[Problem]:
    unchanged = {entry.oid for audit in heirs for entry in audit.archive.dossiers.values()}
    changed = [name for name, entry in before.dossiers.items() if entry.oid not in unchanged]
    accounted_for = set()
    for audit in heirs:
        accounted_for |= audit.archive.retracted
        accounted_for.update(bullet.id for found in audit.bullets.values() for bullet in found)
        accounted_for.update(file.id for file in audit.archive.files)  # as `bullet_missing`
    for name, found in bullets_of(before, changed)[0].items():
        for scout_id in sorted({bullet.id for bullet in found} - accounted_for):
            what = f"has lost its bullet for {scout_id}"
            yield Problem("bullet_removed", before.path(name), what, "put it back")


def _archive_at(git: Git, root: Path, base: str) -> Archive:
    """With that commit's settings, since `archive_root` may have moved."""
    snapshot = Snapshot(git, root, base)
    held = {root / name: content for name, content in snapshot.read(settings.SCHEMA_OF).items()}
    return Archive(inspect_project(root, held.get)[0], snapshot)
