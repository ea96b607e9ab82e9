"""Help the reading commands at the top of a monorepo. Git is asked only after a miss."""

from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.project import Project, open_project
from scout_lifecycle.reports import store


def project_with(start_of_id: str) -> Project:
    """This project if it has such a scout, else the one below that does."""

    def has_it(project: Project) -> bool:
        return any(scout_id.startswith(start_of_id) for scout_id in store.files_by_id(project))

    if has_it(here := open_project()):
        return here

    from scout_lifecycle.features.survey import checked_surveys, one_of

    return one_of(checked_surveys(), lambda survey: has_it(survey.project)).project


def others_below() -> str:
    """A sentence to add to "nothing found", or none."""
    from scout_lifecycle.features.survey import surveys

    folders = ", ".join(display_path(survey.root) for survey in surveys()[1:])
    return f" Run this in {folders} for the scouts there." if folders else ""
