"""What `scout ci` checks of surveys. They are ordinary files, which people edit and remove."""

from collections.abc import Iterable, Iterator

from scout_lifecycle.checks.surveys import SurveyFile, id_conflicts, survey_files
from scout_lifecycle.helpers.wording import scout_command
from scout_lifecycle.problems import Problem, as_warnings
from scout_lifecycle.project import retraction
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.file import id_in
from scout_lifecycle.surveys.inert import inert


class TrackedSurveys:
    """One project's surveys, as the index holds them."""

    def __init__(self, store: Store) -> None:
        self.files = list(survey_files(store.index).values())
        self.all = [_stored(store, survey_file) for survey_file in self.files]
        self.valid = [survey for survey in self.all if not survey.problems]

    def faults(self) -> Iterator[Problem]:
        for survey in self.all:
            yield from survey.problems
            if survey.retracted:
                what = f"is shared, though {retraction(survey.id)} retracts it"
                remedy = f"run {scout_command('retract', survey.id)}"
                yield Problem("scout_retracted", survey.path, what, remedy)
        yield from id_conflicts(self.files)

    def unsafe_text(self, at_base: Iterable[SurveyFile]) -> Iterator[Problem]:
        """The credentials and the hidden text that the commit hook would have taken out."""
        old_contents = {survey_file.content for survey_file in at_base}
        old_text = b"\n".join(old_contents).decode(errors="replace")
        for survey_file, survey in zip(self.files, self.all, strict=True):
            if survey_file.content in old_contents:
                continue
            for credential, problem in survey_file.credentials():
                yield from as_warnings([problem]) if credential in old_text else [problem]
            if not survey.problems and inert(survey.text).split() != survey.text.split():
                what = "has HTML, an image, a comment or other text that a viewer may hide"
                remedy = "read it as plain text, since agents will, or put that part in backticks"
                yield Problem("hidden_text", survey.path, what, remedy, "warning")


def _stored(store: Store, survey_file: SurveyFile) -> StoredSurvey:
    survey_id = id_in(survey_file.content) or ""
    survey = StoredSurvey(store.surveys, survey_id, survey_file.path, is_local=False)
    survey.checked = survey_file.check()
    return survey
