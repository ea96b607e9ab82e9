"""Change or delete runtime scouts. All of it holds the state lock, so none of it races a verb."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scout_lifecycle import schemas, telemetry
from scout_lifecycle.evidence import at_source
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, retraction
from scout_lifecycle.reports import store
from scout_lifecycle.reports.check import Checked, Place, check_file
from scout_lifecycle.reports.drafts import draft_ids
from scout_lifecycle.reports.repair import in_schema_order
from scout_lifecycle.scouting import records
from scout_lifecycle.scouting.state import locked_caps
from scout_lifecycle.scouting.state_lock import state_lock


def attach(project: Project, scout_id: str, slug: str) -> None:
    store.require_id(scout_id, known_ids(project))
    path = project.runtime_scout(scout_id)
    if (project.root / retraction(scout_id)).exists():
        message = f"{scout_id} was retracted, so it would not be archived"
        raise Refusal("scout_retracted", f"{message}; delete {retraction(scout_id)} to allow that")
    if scout_id in draft_ids(project):
        commit = scout_command("commit", "--input", display_path(path))
        raise Refusal("input_invalid", f"{scout_id} is still a draft; run {commit} first")
    for file in store.archived_files(project):
        if file.id == scout_id and file.place.slug != slug:
            message = f'{scout_id} is archived with "{file.place.slug}", and an archive is final'
            raise Refusal("id_conflict", f"{message}; send a new scout for {slug}")
    with state_lock(project):
        scout = check_file(str(path), Place(project))
        if scout.problems:
            message = f"{display_path(path)} is not valid; correct it, then try again"
            raise Refusal("schema_invalid", message, problems=scout.problems)
        if scout.value.get("feature_slug") != slug:
            records.set_feature(project, scout_id, slug)
            files.write(
                path, files.json_bytes(in_schema_order({**scout.value, "feature_slug": slug}))
            )


def discard(project: Project, scout_id: str, *, dry_run: bool) -> None:
    store.require_id(scout_id, known_ids(project))
    if not dry_run:
        with locked_caps(project) as caps:
            caps.drop(scout_id, ours=records.find(project, scout_id) is not None)
            _delete(project, scout_id)


def prune(project: Project, paths: Sequence[str], is_due: Callable[[Checked], bool]) -> list[str]:
    """Delete those of the scouts that are still due once we hold the lock; return their ids."""
    if not paths:
        return []
    with state_lock(project):
        ids = [Path(path).stem for path in paths if is_due(check_file(path, Place(project)))]
        for scout_id in ids:
            _delete(project, scout_id)
    telemetry.record(project, "pruned", ids=ids)
    return ids


def known_ids(project: Project) -> set[str]:
    """Only names that are really there, so that an id cannot be a path."""
    names = store.report_names(project.scout_dir)
    drafts = [draft for draft in draft_ids(project) if schemas.allows("id", draft)]
    return {*(name.removesuffix(".json") for name in names), *drafts}


def _delete(project: Project, scout_id: str) -> None:
    project.runtime_scout(scout_id).unlink(missing_ok=True)
    project.rejected_text(scout_id).unlink(missing_ok=True)
    records.remove(project, scout_id)
    at_source.forget(project, scout_id)
