"""Which scouts the next commit takes: those of closed features, and those that a setting asks for.

The answer depends only on the current state, so a commit also catches up on what the hooks missed.
Every commit runs this code, so it never lists the archive, which may be large, and reads no survey.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from posixpath import basename, dirname

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import REGISTRY, retraction
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.vcs import history


def due_features(store: Store, changed: Collection[str]) -> set[str]:
    """The closed features that a commit of these files must attend to.

    They have scouts waiting, or it closes them, or it changes their files and may lose a bullet.
    """
    closed, project = store.staged_registry.closed, store.project
    touched = {project.archive_slug(dirname(n)) or project.dossier_slug(n) for n in changed}
    waiting = [*waiting_reports(store, closed), *waiting_surveys(store, closed)]
    due = features_of(waiting) | closed.intersection(touched)
    if REGISTRY in changed:
        content = store.index.at("HEAD").read([REGISTRY]).get(REGISTRY)
        with suppress(Refusal):  # This commit may be the one that makes the registry readable.
            closed = closed - Registry(content).closed
        due |= closed
    return due


def waiting_reports(store: Store, slugs: Collection[str]) -> list[StoredReport]:
    """The runtime reports of these features that the index lacks, and that need no id."""
    reports = [report for report in store.runtime if report.feature_slug in slugs]
    return needing_no_id(unarchived(store, reports))


def needing_no_id(reports: Sequence[StoredReport]) -> list[StoredReport]:
    """One copy that needs its id holds back the others."""
    needing_id = {report.id for report in reports if report.needs_id}
    return [report for report in reports if report.id not in needing_id]


def waiting_surveys(store: Store, slugs: Collection[str]) -> list[StoredSurvey]:
    """The local surveys of these features that were never staged, and that need no id."""
    unstaged = [survey for survey in surveys_of(store, slugs) if survey.state != "staged"]
    return [s for s in unstaged if not (s.needs_id or s.retracted or s.problems)]


def surveys_of(store: Store, slugs: Collection[str]) -> list[StoredSurvey]:
    return [s for s in store.surveys.local.values() if s.record and s.record.feature in slugs]


def reports_of_open_features(store: Store) -> list[StoredReport]:
    """What `archive_open_features` takes: each report once, so that a person can take it out."""
    waiting = waiting_reports(store, features_taken_while_open(store))
    new = [report for report in waiting if report.state != "staged"]
    # A close or an earlier release leaves no note of what it staged, but history shows it.
    ever_committed: set[str] = set()
    for slug in features_of(new):
        names = history.names_ever(store.git, f":(glob)**/{slug}/**/*.json")
        ever_committed.update(map(basename, names))
    for report in new:
        if f"{report.id}.json" in ever_committed:
            store.set_state(report, "staged")
    staged_before = {report.id for report in waiting if report.state == "staged"}
    return [report for report in new if report.id not in staged_before]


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
        names = [retraction(report.id)]
        if slug := report.feature_slug:
            names += [f"{before}{slug}{after}/{report.id}.json" for before, after in layouts]
        names_of[report] = names
    all_names = list(chain.from_iterable(names_of.values()))
    present = store.index.oids(all_names).keys()
    return [report for report, names in names_of.items() if present.isdisjoint(names)]
