"""Which scouts the next commit takes: those of closed features, and those that a setting asks for.

The answer depends only on the current state, so a commit also catches up on what the hooks missed.
Every commit runs this code, so it never lists the archive, which may be large, and reads no survey.
"""

from collections.abc import Collection, Iterable, Sequence
from posixpath import basename

from scout_lifecycle.project import retraction
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, StoredReport
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.vcs import history


def local_scouts(store: Store, slugs: Collection[str]) -> list[Scout]:
    """What the close of these features takes, unless git has it already."""
    reports = [report for report in store.runtime if report.feature_slug in slugs]
    return [*_needing_no_id(reports), *waiting_surveys(store, slugs)]


def waiting_reports(store: Store, slugs: Collection[str]) -> list[StoredReport]:
    """The runtime reports of these features that the index lacks, and that need no id."""
    reports = [report for report in store.runtime if report.feature_slug in slugs]
    return _needing_no_id(unarchived(store, reports))


def _needing_no_id(reports: Sequence[StoredReport]) -> list[StoredReport]:
    needing_id = {report.id for report in reports if report.needs_id}
    return [report for report in reports if report.id not in needing_id]


def waiting_surveys(store: Store, slugs: Collection[str]) -> list[StoredSurvey]:
    """The local surveys of these features that were never staged, and that need no id."""
    waiting = []
    for scout_id, record in store.surveys.records.items():
        if record.feature not in slugs or record.state == "staged":
            continue
        survey = store.surveys.local[scout_id]
        if not (survey.needs_id or survey.retracted or survey.problems):
            waiting.append(survey)
    return waiting


def reports_of_open_features(store: Store) -> list[StoredReport]:
    """What `archive_open_features` takes: each report once, so that a person can take it out."""
    waiting = waiting_reports(store, features_taken_while_open(store))
    staged_before = {report.id for report in waiting if report.notes.state == "staged"}
    # A close or an earlier release leaves no note of what it staged, but history shows it.
    for slug in features_of(report for report in waiting if report.id not in staged_before):
        for name in history.names_ever(store.git, f":(glob)**/{slug}/**/*.json"):
            staged_before.add(basename(name).removesuffix(".json"))
    for report in waiting:
        if report.id in staged_before and report.notes.state != "staged":
            store.set_state(report, "staged")
    return [report for report in waiting if report.id not in staged_before]


def features_taken_while_open(store: Store) -> set[str]:
    """With `archive_open_features`, the open features, and this branch's if it has no row."""
    if not store.project.settings.archive_open_features:
        return set()
    return store.registry.open | rowless_features_of_branch(store)


def rowless_features_of_branch(store: Store) -> set[str]:
    """The slugs under which this branch's reports are stored. An older one may have dots."""
    from scout_lifecycle.features.branches import as_slug, current_feature

    slugs = features_of(store.runtime) - store.registry.slugs
    of_branch = current_feature(store) if slugs else None
    return {slug for slug in slugs if as_slug(slug) == of_branch}


def features_of(scouts: Iterable[Scout]) -> set[str]:
    return {scout.feature_slug for scout in scouts if scout.feature_slug}


def unarchived(store: Store, reports: Sequence[StoredReport]) -> list[StoredReport]:
    """Those of the valid reports that are neither archived nor retracted in the index."""
    layouts = store.project.archive_layouts()
    names_of = {}
    for report in reports:
        slug = report.feature_slug
        folders = [f"{before}{slug}{after}" for before, after in layouts] if slug else []
        names_of[report] = [retraction(report.id), *(f"{f}/{report.id}.json" for f in folders)]
    present = store.index.oids([name for names in names_of.values() for name in names]).keys()
    return [report for report, names in names_of.items() if present.isdisjoint(names)]
