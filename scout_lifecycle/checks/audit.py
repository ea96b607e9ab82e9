"""Is a project's archive whole? It is judged as the index holds it, and nothing is written."""

from collections import Counter
from collections.abc import Iterable, Iterator

from scout_lifecycle.features import dossier
from scout_lifecycle.features.archive import Archive, ArchivedFile
from scout_lifecycle.features.dossier import Bullet
from scout_lifecycle.features.survey import Survey
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import retraction
from scout_lifecycle.reports.store import Scout, is_report_name
from scout_lifecycle.reports.tracked import check_entries


class Audit:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.archive = Archive(survey.project, survey.index)
        self.checked = dict(self.archive.check(self.archive.files))
        self.bullets, self.unreadable = bullets_of(self.archive, self.archive.dossiers)

    def scouts(self) -> list[Scout]:
        return [Scout(c.value, c.path, True) for c in self.checked.values() if not c.problems]

    def problems(self) -> list[Problem]:
        return [
            *self.survey.settings_problems,
            *(problem for report in self.checked.values() for problem in report.problems),
            *self._tracked_runtime(),
            *self._doubles(),
            *self._retracted(),
            *(self.unreadable or self._bullet_counts()),
        ]

    def _tracked_runtime(self) -> Iterator[Problem]:
        project, index = self.survey.project, self.survey.index
        folder = project.settings.scout_dir
        entries = {
            name: entry
            for name, entry in index.entries([folder]).items()
            if "/" not in (rest := name.removeprefix(f"{folder}/")) and is_report_name(rest)
        }
        for report in check_entries(project, index, entries):
            yield from report.problems

    def _doubles(self) -> Iterator[Problem]:
        first: dict[str, ArchivedFile] = {}
        for file, report in self.checked.items():
            other = first.setdefault(file.id, file)
            if other != file and self.checked[other].value != report.value:
                what = f"has the same id as {other.name}, and is a different report"
                yield Problem("id_conflict", report.path, what, "give one of them a new id")

    def _retracted(self) -> Iterator[Problem]:
        for file, report in self.checked.items():
            if file.id in self.archive.retracted:
                what = f"is in the archive, though {retraction(file.id)} retracts it"
                remedy = f"run {scout_command('retract', file.id)}"
                yield Problem("scout_retracted", report.path, what, remedy)

    def _bullet_counts(self) -> Iterator[Problem]:
        counts = {name: Counter(b.id for b in found) for name, found in self.bullets.items()}
        for file, report in self.checked.items():
            names = self.archive.dossiers_of(file)
            name = next((name for name in names if file.id in counts.get(name, ())), None)
            if name is None:
                remedy = f"run {scout_command('archive', file.slug)}, then commit"
                yield Problem("bullet_missing", report.path, f"has no bullet in {names[0]}", remedy)
            elif counts[name][file.id] > 1:
                line = [b.start + 1 for b in self.bullets[name] if b.id == file.id][1]
                what = f"is a second bullet for {file.id}"
                yield Problem(
                    "bullet_repeated", self.archive.path(name), what, "keep one", line=line
                )


def bullets_of(
    archive: Archive, dossiers: Iterable[str]
) -> tuple[dict[str, list[Bullet]], list[Problem]]:
    """Each dossier's bullets, and a problem for each that cannot be read."""
    bullets, problems = {}, []
    for name, content in archive.snapshot.contents({n: archive.dossiers[n] for n in dossiers}):
        try:
            bullets[name] = dossier.bullets_in(content, name)
        except Refusal as refusal:
            problems.append(refusal.as_problem(archive.path(name)))
    return bullets, problems
