"""One project as `scout ci` finds it in the index, and the checks that need no base."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename, dirname

from scout_lifecycle.checks.surveys import SurveyFile, id_conflicts, survey_files
from scout_lifecycle.features import dossier
from scout_lifecycle.features.dossier import Bullet
from scout_lifecycle.helpers.wording import command, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY, RUNTIME, retraction
from scout_lifecycle.reports.check import is_report_name
from scout_lifecycle.store.archive import Archive, check_entries
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.registry import Registry
from scout_lifecycle.store.reports import StoredReport, evidence_name
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.file import id_in
from scout_lifecycle.vcs.snapshot import Snapshot


class TrackedProject:
    def __init__(self, store: Store, *, with_records: bool) -> None:
        self.store = store
        self.archive = Archive(store.project, store.index)
        self.reports = self.archive.load(self.archive.scouts, with_records=with_records)
        self.survey_files = list(survey_files(store.index))
        self.surveys = [self._as_stored(survey_file) for survey_file in self.survey_files]
        self.scouts: list[Scout] = [*self.reports, *self.surveys]
        self.closed = closed_features(store.index)
        self.bullets, self.unreadable = bullets_of(self.archive, self.archive.dossiers)
        self.runtime_entries = store.index.entries([RUNTIME, store.project.settings.scout_dir])

    def faults(self) -> Iterator[Problem]:
        yield from self.store.settings_problems
        for scout in self.scouts:
            yield from scout.problems
            if scout.id in self.archive.retracted:
                what = f"is still shared, though {retraction(scout.id)} retracts it"
                remedy = f"run {scout_command('retract', scout.id)}"
                yield Problem("scout_retracted", scout.path, what, remedy)
        yield from self._invalid_runtime_reports()
        yield from self._repeated_report_ids()
        yield from id_conflicts(self.survey_files)
        yield from self.unreadable or self._bullet_faults()

    def _as_stored(self, survey_file: SurveyFile) -> StoredSurvey:
        survey_id = id_in(survey_file.content) or ""
        survey = StoredSurvey(self.store.surveys, survey_id, survey_file.path, is_local=False)
        survey.checked = survey_file.check()
        return survey

    def _invalid_runtime_reports(self) -> Iterator[Problem]:
        project = self.store.project
        reports = {
            name: entry
            for name, entry in self.runtime_entries.items()
            if dirname(name) == project.settings.scout_dir and is_report_name(basename(name))
        }
        for checked in check_entries(project, self.store.index, reports):
            yield from checked.problems

    def _repeated_report_ids(self) -> Iterator[Problem]:
        first: dict[str, StoredReport] = {}
        for scout in sorted(self.reports, key=self._is_left_behind):
            other = first.setdefault(scout.id, scout)
            if other.report != scout.report:
                what = f"has the same id as {self.archive.name(other)}, and is a different report"
                yield Problem("id_conflict", scout.path, what, "give one of them a new id")
            elif other is not scout:
                yield self._second_copy(scout, other)

    def _is_left_behind(self, scout: StoredReport) -> bool:
        """Whether a report lies in a folder from which its feature has moved."""
        folder = self.archive.scouts_folder(scout.archive_slug or "")
        return dirname(self.archive.name(scout)) != folder

    def _second_copy(self, scout: StoredReport, first: StoredReport) -> Problem:
        """AIOSON leaves one behind when it closes a feature twice."""
        name, prefix = self.archive.name(scout), self.store.index.prefix
        names = [n for n in (name, evidence_name(name)) if n in self.archive.entries]
        remove = command("git", "rm", *(f":/{prefix}{n}" for n in names))
        what = f"is a second copy of {self.archive.name(first)}"
        return Problem("scout_repeated", scout.path, what, f"run {remove}, then commit")

    def _bullet_faults(self) -> Iterator[Problem]:
        """Each report of a closed feature has one bullet."""
        lines = defaultdict(list)
        for name, bullets in self.bullets.items():
            for bullet in bullets:
                lines[name, bullet.id].append(bullet.start + 1)
        for scout in self.reports:
            slug = scout.archive_slug or ""
            if slug not in self.closed:
                continue
            dossiers = self.archive.dossiers_of(self.archive.name(scout))
            listing = [name for name in dossiers if (name, scout.id) in lines]
            if not listing:
                what = f"has no bullet in {dossiers[0]}"
                remedy = f"run {scout_command('archive', slug)}, then commit"
                yield Problem("bullet_missing", scout.path, what, remedy)
            elif repeats := lines[listing[0], scout.id][1:]:
                path, what = self.archive.path(listing[0]), f"is a second bullet for {scout.id}"
                yield Problem("bullet_repeated", path, what, "keep one", line=repeats[0])


def bullets_of(
    archive: Archive, dossiers: Iterable[str]
) -> tuple[dict[str, list[Bullet]], list[Problem]]:
    """Each dossier's bullets, and a problem for each dossier that cannot be read."""
    bullets, problems = {}, []
    for name, content in archive.snapshot.contents({n: archive.dossiers[n] for n in dossiers}):
        try:
            bullets[name] = dossier.bullets_in(content, name)
        except Refusal as refusal:
            problems.append(refusal.as_problem(archive.path(name)))
    return bullets, problems


def closed_features(snapshot: Snapshot) -> set[str]:
    content = snapshot.read([REGISTRY]).get(REGISTRY)
    try:
        return Registry(content).closed
    except Refusal:  # The check of unrecorded closes reports this.
        return set()
