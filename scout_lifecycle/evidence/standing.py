"""How much of the code that a scout rests on is still as the scout saw it."""

from collections.abc import Sequence
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code, WorkTree
from scout_lifecycle.anchors.follow import Followed, follow
from scout_lifecycle.anchors.model import Anchors, Place
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.checker import Checker
from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import Judgement, claims_of
from scout_lifecycle.evidence.seen import Seen
from scout_lifecycle.evidence.stand_ins import best_evidence
from scout_lifecycle.project import Project
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.reports import StoredReport
from scout_lifecycle.store.surveys import StoredSurvey


class Standing(NamedTuple):
    """No finding is judged until that is asked for."""

    id: str
    anchors: Anchors
    followed: Followed
    code: Code
    checker: Checker

    @property
    def judgements(self) -> list[Judgement]:
        return self.checker.judgements[self.id]

    def with_hints(self) -> list[Judgement]:
        return self.checker.with_hints(self.judgements)

    @property
    def is_stale(self) -> bool:
        """A report with no anchors is stale when over two thirds of its lines are gone."""
        if self.anchors.definitions:
            return self.followed.is_stale
        states = [each.state for each in self.judgements if each.state != "unfounded"]
        return 3 * states.count("gone") > 2 * len(states)


def standings(
    project: Project, scouts: Sequence[Scout], code: Code | None = None
) -> list[Standing]:
    """Follow each scout into the code, which by default is the work tree."""
    if isinstance(code, WorkTree) and code.root == project.root:
        files = today = CitedFiles(code)
    else:
        today = CitedFiles.on_disk(project.root)
        files = CitedFiles(code) if code else today
    seen = Seen(scouts, today, with_intact_definitions=True)
    checker = Checker(seen, files)
    followed = checker.follow(seen.claims)
    results = []
    for scout in scouts:
        own = followed.get(scout.id) or follow([anchors_of(scout)], files.code)[0]
        results.append(Standing(scout.id, own.anchors, own, files.code, checker))
    return results


def stale_in(code: Code, scouts: Sequence[Scout]) -> list[Scout]:
    """Those of one project's scouts that are stale in this code."""
    judged = standings(scouts[0].project, scouts, code) if scouts else []
    return [scout for scout, standing in zip(scouts, judged, strict=True) if standing.is_stale]


def anchors_of(scout: Scout) -> Anchors:
    """The stored anchors, which cost no git and no parser. A report with none gives its places."""
    if isinstance(scout, StoredSurvey):
        return scout.anchors
    assert isinstance(scout, StoredReport)
    claims = claims_of(scout.report)
    if recorded := record_file.read(best_evidence(scout), claims).anchors:
        return recorded
    places = [Place(plain_path(c.file), c.line, c.line, c.label) for c in claims]
    return Anchors([], places, {place.file: "" for place in places})
