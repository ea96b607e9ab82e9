"""Take shared scouts out of use: retract them, retire them, or remove a survey's file.

A retraction and a retirement each leave a small mark in git, which every clone heeds.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from posixpath import basename
from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.features import dossier
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project, retirement, retraction
from scout_lifecycle.redaction.paths import relative_paths, without_home_folders
from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.store.archive import Archive, report_names_among
from scout_lifecycle.store.lookup import choose_store, require_id
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import evidence_name
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.surveys.file import is_survey_name
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import literal
from scout_lifecycle.vcs.staging import Edit, deletion, stage


class Withdrawn(NamedTuple):
    ids: list[str]
    staged: list[str]  # the files that changed; none if this was done before
    reason_withheld: bool  # whether the recorded reason lost a secret

    @property
    def id(self) -> str | None:
        """The first of the ids, for a caller that gave one."""
        return self.ids[0] if self.ids else None


def retract(
    project: Project, scout_id: str, *more_ids: str, reason: str = "", dry_run: bool = False
) -> Withdrawn:
    """Take shared scouts and their bullets out for good, and stage that."""
    ids = list(dict.fromkeys([scout_id, *more_ids]))

    def has_scout(store: Store) -> bool:
        return bool(_shared_names(store, Archive(store.project, store.index), scout_id))

    store = choose_store(project, has_scout)
    safe_reason, lost_a_secret = _fit_to_share(store, reason)
    archive = Archive(store.project, store.index)
    marks, names = [], []
    for each_id in ids:
        its_names = _shared_names(store, archive, each_id)
        if not its_names and each_id in store.ids:
            remedy = f"to delete it, run {scout_command('discard', each_id)}"
            raise Refusal("scout_not_found", f"{each_id} is not in git; {remedy}")
        if not its_names:
            require_id(each_id, {*archive.retracted, *archive.archived_ids, *archive.survey_names})
        statement = f"`{each_id}` was retracted. While this file is here, it is not archived."
        marks.append(_mark(retraction(each_id), statement, safe_reason))
        names += its_names
    staged = stage(store.index, marks + removal_edits(archive, names), dry_run=dry_run)
    return Withdrawn(ids, staged, lost_a_secret)


def retire(
    project: Project,
    scout_id: str,
    *more_ids: str,
    by: str | None = None,
    reason: str = "",
    dry_run: bool = False,
) -> Withdrawn:
    """Mark scouts as acted on, or as replaced `by` another, and stage that.

    Their files and bullets stay, and they leave the offer, search, recall and `evidence --strict`.
    """
    ids = list(dict.fromkeys([scout_id, *more_ids]))
    store = choose_store(project, lambda store: scout_id in store.ids)
    known = set(store.ids)
    named = [*ids, by] if by else ids
    for given in named:
        if given in store.retracted:
            message = f"{given} was retracted; name a scout that is still kept"
            raise Refusal("scout_retracted", message)
        require_id(given, known)
    if by in ids:
        raise Refusal("input_invalid", "a scout cannot replace itself; give --by the newer scout")
    safe_reason, lost_a_secret = _fit_to_share(store, reason)
    why = f"`{by}` replaces it" if by else "its advice was acted on"
    marks = [retirement_edit(each_id, why, safe_reason) for each_id in ids]
    return Withdrawn(ids, stage(store.index, marks, dry_run=dry_run), lost_a_secret)


def stage_clearing(store: Store, scouts: Sequence[Scout], *, dry_run: bool = False) -> list[str]:
    """Remove the files of outdated surveys, and retire outdated reports, whose files must stay.

    A survey that git could not give back as it is on disk is retired too.
    """
    name_of = {scout: relative_name(store.root, scout.path) for scout in scouts}
    committed = store.index.at("HEAD").read(filter(is_survey_name, name_of.values()))
    edits = []
    for scout, name in name_of.items():
        if name in committed and files.read(scout.path).split() == committed[name].split():
            edits.append(deletion(name))
        else:
            edits.append(retirement_edit(scout.id, "it is out of date"))
    return stage(store.index, edits, dry_run=dry_run)


def retirement_edit(scout_id: str, why: str, reason: str = "") -> Edit:
    statement = f"`{scout_id}` is retired: {why}. While this file is here, it is not recalled."
    return _mark(retirement(scout_id), statement, reason)


def removal_edits(archive: Archive, names: Collection[str]) -> list[Edit]:
    """Remove shared scouts, by their files' names, with their evidence records and bullets."""
    edits = [deletion(name) for name in names]
    ids_in = defaultdict(set)
    for name in names:
        if not is_survey_name(name):
            edits.append(deletion(evidence_name(name)))
            for dossier_name in archive.dossiers_of(name):
                ids_in[dossier_name].add(basename(name).removesuffix(".json"))
        elif (survey := archive.survey_at(name)) and survey.feature:
            ids_in[archive.dossier_name(survey.feature)].add(survey.id)
    for name, ids in sorted(ids_in.items()):
        edits.append(Edit(name, partial(dossier.without_bullets, name=name, ids=ids)))
    return edits


def _mark(name: str, statement: str, reason: str) -> Edit:
    """A tracked mark stays as it is. An untracked one is ours if it starts with a backtick."""
    content = statement + (f"\n\nReason: {markdown(reason)}\n" if reason.strip() else "\n")
    return Edit(name, new=content.encode(), may_replace=lambda existing: existing[:1] == b"`")


def _fit_to_share(store: Store, reason: str) -> tuple[str, bool]:
    """The reason without home folders and secrets, and whether it had a secret."""
    if not reason.strip():
        return reason, False
    reason = without_home_folders(relative_paths(reason, [store.root]))
    (safe,) = Redactor(store.git, store.root, store.runtime_reports).lines([reason])
    return safe, safe != reason


def _shared_names(store: Store, archive: Archive, scout_id: str) -> list[str]:
    """Where the scout is, or else where it was, since someone may have deleted it by hand."""
    present = [archive.name(scout) for scout in archive.scouts if scout.id == scout_id]
    if present:
        return present
    if scout_id in archive.survey_names:
        return [archive.survey_names[scout_id]]
    if not schemas.allows("id", scout_id):
        return []
    if record := store.surveys.records.get(scout_id):
        name = record.shared_as
        was_committed = name and history.names_ever(store.git, literal(store.index.prefix + name))
        return [name] if name and was_committed else []
    names = history.names_ever(store.git, f":(glob)**/scouts/{scout_id}.json")
    return report_names_among(archive.project, archive.snapshot.names_below_root(names))
