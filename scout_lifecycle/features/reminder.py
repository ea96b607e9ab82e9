"""Which unshared scouts a commit mentions: those that cite a file which it changes, each once.

Most commits have none. They read the surveys' records alone, and load no parser.
"""

from collections.abc import Iterator, Sequence, Set
from functools import cache

from scout_lifecycle.features.due import unarchived
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store


def sort_cited_scouts(
    store: Store, changed: Set[str], *, may_take: bool
) -> tuple[list[Scout], list[Scout]]:
    """The surveys that this commit takes, by `share_surveys`, and the scouts that it mentions."""
    to_take: list[Scout] = []
    to_mention: list[Scout] = []
    for scout_id, record in store.surveys.records.items():
        if record.private or changed.isdisjoint(record.files):
            continue
        survey = store.surveys.local[scout_id]
        if store.project.settings.share_surveys and not survey.needs_id:
            if may_take and record.state in ("new", "reminded"):
                to_take.append(survey)
        elif record.state == "new":
            to_mention.append(survey)
    to_mention += unarchived(store, list(_reports_citing(store, changed)))
    return _still_in_use(store, to_take), _still_in_use(store, to_mention)


def _reports_citing(store: Store, changed: Set[str]) -> Iterator[StoredReport]:
    """The reports that cite a changed file, were never mentioned, and await no close."""
    name_of = cache(plain_path)
    for report in store.valid_runtime.values():
        if changed.isdisjoint(name_of(finding["file"]) for finding in report.report["findings"]):
            continue
        is_new = report.notes.state == "new" and not report.notes.private
        if is_new and not waits_for_a_close(store, report):
            yield report


def waits_for_a_close(store: Store, scout: Scout) -> bool:
    slug, registry = scout.feature_slug, store.registry
    has_a_close = slug in registry.closed or slug in registry.open
    return has_a_close and not scout.needs_id


def _still_in_use(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    """Those that would be offered after this commit. No later commit looks at the others again."""
    offered = _offered_after_commit(store, scouts) if scouts else []
    for scout in scouts:
        store.set_state(scout, "reminded" if scout in offered else "passed over")
    return offered


def _offered_after_commit(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    from scout_lifecycle.anchors.code import Revision
    from scout_lifecycle.evidence.standing import standings
    from scout_lifecycle.store.set_aside import set_aside

    unshared = [s for s in scouts if not s.problems and (s.kind == "report" or not s.shared)]
    out_of_use = set_aside(store, among=_with_relatives(store, unshared))
    in_use = [scout for scout in unshared if scout.id not in out_of_use]
    judged = standings(store.project, in_use, Revision(store.root, store.git, ""))
    return [scout for scout, standing in zip(in_use, judged, strict=True) if not standing.is_stale]


def _with_relatives(store: Store, scouts: Sequence[Scout]) -> list[Scout]:
    """The scouts, with those that they repeat or that may replace them. Few surveys are parsed."""
    surveys = store.surveys
    ids = surveys.that_may_name(scout.id for scout in scouts)
    ids.update(surveys.copies.keys() & {scout.repeats for scout in scouts})
    relatives = [*scouts, *store.valid_runtime.values(), *map(surveys.get, sorted(ids))]
    return [scout for scout in relatives if not scout.problems]
