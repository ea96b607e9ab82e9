"""Scouts that are staged for the archive and not yet in any commit, so can still be changed."""

from functools import partial

from scout_lifecycle.cli.output.result import Result
from scout_lifecycle.documents.check import load
from scout_lifecycle.features import dossier
from scout_lifecycle.features.archive import Archive, ArchivedFile
from scout_lifecycle.features.bullets import is_new_dossier
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Problem
from scout_lifecycle.redaction.shareable import shareable
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.markers import MARKER, is_copy_of
from scout_lifecycle.vcs.edits import Edit
from scout_lifecycle.vcs.staging import stage, staging_lock


def withhold_from_foreign_copies(survey: Survey) -> Result:
    """AIOSON, or a person, copies a report whole. It is not too late while it is only staged."""
    with staging_lock(survey.git):
        archive = Archive(survey.project, survey.index)
        added = _added(archive)
        whole = {source.report["id"]: source.report for source in survey.sources}
        copies = shareable(survey.git, survey.root, list(added.values()))
        edits, lines, problems = [], [], []
        for (file, report), copy in zip(added.items(), copies, strict=True):
            fields = ", ".join(copy.withheld)
            if copy.report == report:
                continue
            if whole.get(file.id) == report:
                change = partial(_replaced, old=report, new=copy.report)
                edits.append(Edit(survey.index.prefix + file.name, change))
                lines.append(f"Withheld from the staged copy of {file.id}: {fields}")
            elif file.id not in whole:  # with no other copy, changing it would lose text
                what = f"seems to hold a secret in {fields}"
                remedy = f"put {MARKER} in its place and amend the commit before you push"
                path = archive.path(file.name)
                problems.append(Problem("secret_staged", path, what, remedy, "warning"))
        stage(survey.git, edits)
    return Result(lines=lines, problems=problems)


def taking_back(survey: Survey, slug: str) -> list[Edit]:
    """Undo what a PASS has staged. Only copies of runtime scouts go, so nothing is lost."""
    archive = Archive(survey.project, survey.index)
    whole = {source.report["id"]: source.report for source in survey.sources}
    copies = {
        file: report
        for file, report in _added(archive).items()
        if file.slug == slug and is_copy_of(report, whole.get(file.id))
    }
    name = f"{archive.feature_folder(slug)}/dossier.md"

    def without_bullets(content: bytes) -> bytes | None:
        if is_new_dossier(content, slug, copies.values()):
            return None
        return dossier.without_bullets(content, name, {file.id for file in copies})

    edits = [Edit(survey.index.prefix + file.name, lambda _: None) for file in copies]
    if copies and name in archive.dossiers:
        edits.append(Edit(survey.index.prefix + name, without_bullets))
    return edits


def _added(archive: Archive) -> dict[ArchivedFile, Report]:
    committed = set()
    for revision in ("HEAD", "MERGE_HEAD"):
        if commit := archive.snapshot.git.commit_id(revision):
            committed |= {f.id for f in Archive(archive.project, archive.snapshot.at(commit)).files}
    new = [file for file in archive.files if file.id not in committed]
    return {file: checked.value for file, checked in archive.check(new) if not checked.problems}


def _replaced(content: bytes, old: Report, new: Report) -> bytes:
    return files.json_bytes(new) if load(content, "")[0] == old else content
