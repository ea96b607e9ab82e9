"""One scout in full, with the state of each finding and today's code around it."""

from typing import NamedTuple

from scout_lifecycle.evidence.check import CodeLine, check_scouts, excerpts
from scout_lifecycle.evidence.findings import Judgement
from scout_lifecycle.project import Project
from scout_lifecycle.store.scouts import Scout, find_scout, open_stores


class CheckedScout(NamedTuple):
    scout: Scout
    findings: list[tuple[Judgement, list[CodeLine]]]


def show_scout(project: Project, part_of_id: str) -> CheckedScout:
    """The scout with this id, or with the one id that starts or ends so."""
    scout = find_scout(open_stores(project.root), part_of_id)
    judgements = check_scouts(scout.project, [scout])
    code = excerpts(scout.project, judgements)
    return CheckedScout(scout, list(zip(judgements, code, strict=True)))
