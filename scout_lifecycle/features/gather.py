"""Collect what the archive plan needs to know, from git and from the runtime folders."""

from collections import defaultdict
from collections.abc import Collection

from scout_lifecycle.features.archive import Archive
from scout_lifecycle.features.plan import Feature, Plan, plan
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.reports import store
from scout_lifecycle.reports.check import Checked, Place, check_file
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.snapshot import Snapshot


def plans(
    survey: Survey, snapshot: Snapshot, slugs: Collection[str], closed: Collection[str]
) -> list[Plan]:
    """The plan for each of the features."""
    if not slugs:
        return []
    project = survey.project
    archive = Archive(project, snapshot)
    by_slug = defaultdict(list)
    for source in survey.sources:
        by_slug[source.report.get("feature_slug")].append(source)
    wanted = {source.report["id"] for slug in slugs for source in by_slug[slug]}
    archived = {f.id: checked for f, checked in archive.check(archive.select(slugs, wanted))}
    absent = wanted - archived.keys()
    passed_over = archive.retracted | _on_default_branch(archive, absent)
    folders = {slug: archive.feature_folder(slug) for slug in sorted(slugs)}
    dossiers = snapshot.read(f"{folder}/dossier.md" for folder in folders.values())
    features = []
    for slug, folder in folders.items():
        ids = [*archive.ids_of(slug), *(source.report["id"] for source in by_slug[slug])]
        scouts_folder = project.archive_folder(slug, folder)
        features.append(
            Feature(
                slug,
                slug in closed,
                scouts_folder,
                f"{folder}/dossier.md",
                dossiers.get(f"{folder}/dossier.md"),
                archive.unstaged_move(slug),
                by_slug[slug],
                {scout_id: archived[scout_id] for scout_id in ids if scout_id in archived},
                _loose(Place(project, slug), scouts_folder, absent),
                passed_over,
            )
        )
    return [plan(feature) for feature in features]


def _on_default_branch(archive: Archive, ids: set[str]) -> set[str]:
    """Without this, every open branch would add the same scouts again."""
    branch = checkouts.default_branch(archive.snapshot.git) if ids else None
    if branch is None:
        return set()
    upstream = Archive(archive.project, archive.snapshot.at(branch))
    return ids & {*upstream.retracted, *(file.id for file in upstream.files)}


def _loose(place: Place, folder: str, ids: set[str]) -> dict[str, Checked]:
    paths = store.reports_in(place.project.path(folder))
    stored = (store.StoredFile(path, place) for path in paths)
    return {file.id: check_file(*file) for file in stored if file.id in ids}
