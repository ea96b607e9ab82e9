"""Which unshared scouts a commit mentions: those that cite a file which it changes, each once.

Most commits have none. They read the surveys' records alone, and load no parser.
"""

from collections.abc import Sequence, Set

from scout_lifecycle.features.due import unarchived
from scout_lifecycle.helpers import files
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, StoredReport
from scout_lifecycle.store.surveys import StoredSurvey


def sort_cited_scouts(
    store: Store, changed: Set[str], *, may_take: bool
) -> tuple[list[Scout], list[Scout]]:
    """The surveys that this commit takes, by `share_surveys`, and the scouts that it mentions."""
    to_take: list[Scout] = []
    to_mention: list[Scout] = []
    for survey in _surveys_citing(store, changed):
        if store.project.settings.share_surveys and not survey.needs_id:
            if may_take:  # Otherwise it waits for a commit that may.
                to_take.append(survey)
        elif survey.record and survey.record.state == "new":
            to_mention.append(survey)
    to_mention += _reports_citing(store, changed)
    return _still_in_use(store, to_take), _still_in_use(store, to_mention)


def _still_in_use(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    """Those that would be offered after this commit. No later commit looks at the others again."""
    if not scouts:
        return []
    offered = _offered_after_commit(store, scouts)
    for scout in scouts:
        store.set_state(scout, "reminded" if scout in offered else "passed over")
    return [scout for scout in scouts if scout in offered]


def _surveys_citing(store: Store, changed: Set[str]) -> list[StoredSurvey]:
    """The local surveys that cite a changed file, and that may still be mentioned or taken."""
    surveys = []
    for scout_id, record in store.surveys.records.items():
        is_candidate = record.state in ("new", "reminded") and not record.private
        if is_candidate and not changed.isdisjoint(record.files):
            surveys.append(store.surveys.local[scout_id])
    return surveys


def _reports_citing(store: Store, changed: Set[str]) -> list[StoredReport]:
    """The unshared reports that cite a changed file, were never mentioned, and await no close."""
    valid = store.valid_runtime.values()
    spellings = {finding["file"] for report in valid for finding in report.report["findings"]}
    of_changed = {spelling for spelling in spellings if plain_path(spelling) in changed}
    reports = []
    for report in valid if of_changed else ():
        if not any(finding["file"] in of_changed for finding in report.report["findings"]):
            continue
        is_new = report.notes.state == "new" and not report.notes.private
        if is_new and not waits_for_a_close(store, report):
            reports.append(report)
    return unarchived(store, reports)


def waits_for_a_close(store: Store, scout: Scout) -> bool:
    slug, registry = scout.feature_slug, store.registry
    has_a_close = slug in registry.closed or slug in registry.open
    return has_a_close and not scout.needs_id


def _offered_after_commit(store: Store, scouts: Sequence[Scout]) -> set[Scout]:
    """Those of the local scouts that are still unshared and in use, given the code as staged."""
    from scout_lifecycle.anchors.code import Revision
    from scout_lifecycle.evidence.standing import standings
    from scout_lifecycle.store.set_aside import set_aside

    valid = [scout for scout in scouts if not scout.problems]
    unshared = [scout for scout in valid if scout.kind == "report" or not scout.shared]
    out_of_use = set_aside(store, among=_with_relatives(store, unshared))
    in_use = [scout for scout in unshared if scout.id not in out_of_use]
    judged = standings(store.project, in_use, Revision(store.root, store.git, ""))
    return {scout for scout, standing in zip(in_use, judged, strict=True) if not standing.is_stale}


def _with_relatives(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    """The scouts, with those that they repeat or that may replace them. Few surveys are parsed."""
    ids = {scout.id.encode() for scout in scouts}
    repeated = {scout.repeats for scout in scouts}
    relatives: list[Scout] = [*scouts, *store.valid_runtime.values()]
    for scout_id, copies in store.surveys.copies.items():
        content = files.read_if_present(copies[0].path) or b""
        if scout_id in repeated or any(named in content for named in ids):
            relatives.append(store.surveys.get(scout_id))
    return [scout for scout in relatives if not scout.problems]
