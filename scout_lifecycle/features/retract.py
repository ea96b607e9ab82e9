"""Take a scout out of the archive, and leave a record that keeps it out."""

from functools import partial
from posixpath import dirname

from scout_lifecycle import schemas
from scout_lifecycle.features import dossier
from scout_lifecycle.features.archive import Archive, ArchivedFile
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.project import retraction
from scout_lifecycle.reports.store import require_id
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.edits import Edit
from scout_lifecycle.vcs.staging import stage, staging_lock


def retract(survey: Survey, scout_id: str, reason: str, *, dry_run: bool) -> list[str]:
    """Stage the retraction, and return the names of the files that changed."""
    prefix = survey.index.prefix
    with staging_lock(survey.git):
        archive = Archive(survey.project, survey.index)
        copies = _copies(archive, scout_id)
        if not copies and scout_id not in archive.retracted:
            require_id(scout_id, [file.id for file in archive.files])
        record = _record(scout_id, reason)
        edits = [Edit(prefix + retraction(scout_id), lambda kept: kept, record, lambda _: True)]
        tracked = set(archive.files)
        edits += [Edit(prefix + file.name, lambda _: None) for file in copies if file in tracked]
        dossiers = {name for file in copies for name in archive.dossiers_of(file)}
        for name in sorted(dossiers & archive.dossiers.keys()):
            change = partial(dossier.without_bullets, name=name, ids=[scout_id])
            edits.append(Edit(prefix + name, change))
        return stage(survey.git, edits, dry_run=dry_run)


def has_archived(survey: Survey, scout_id: str) -> bool:
    return bool(_copies(Archive(survey.project, survey.index), scout_id))


def _copies(archive: Archive, scout_id: str) -> list[ArchivedFile]:
    """Where the scout is, or else where it was: someone may have deleted it by hand."""
    present = [file for file in archive.files if file.id == scout_id]
    if present or not schemas.allows("id", scout_id):
        return present
    names = history.names_ever(archive.snapshot.git, f":(glob)**/scouts/{scout_id}.json")
    return [
        ArchivedFile(name, scout_id, slug)
        for name in archive.snapshot.own(names)
        if (slug := archive.project.archive_slug(dirname(name)))
    ]


def _record(scout_id: str, reason: str) -> bytes:
    why = f"\nReason: {markdown(reason)}\n" if reason.strip() else ""
    return (
        f"`{scout_id}` was retracted. While this file is here, it is not archived.\n{why}".encode()
    )
