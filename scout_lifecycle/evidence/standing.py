"""How much of the code that a scout rests on is still as the scout saw it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code, WorkTree
from scout_lifecycle.anchors.follow import Followed, PlaceToday
from scout_lifecycle.anchors.model import Anchors, Place
from scout_lifecycle.evidence import record_file
from scout_lifecycle.evidence.checker import Checker
from scout_lifecycle.evidence.findings import Judgement, claims_of
from scout_lifecycle.evidence.older import best_record
from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.project import Project
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import StoredReport
from scout_lifecycle.store.surveys import StoredSurvey


class Standing(NamedTuple):
    anchors: Anchors
    followed: Followed
    is_stale: bool
    judgements: Sequence[Judgement] = ()  # without hints, and only in the project's own work tree


def standings(
    project: Project, scouts: Sequence[Scout], code: Code | None = None
) -> list[Standing]:
    """Follow each scout's anchors into the code, which by default is the work tree."""
    sources = Sources(project.root)
    code = code or WorkTree(project.root, sources.git)
    judgements = defaultdict(list)
    if isinstance(code, WorkTree) and code.root == project.root:
        checker = Checker(sources, scouts, code, with_intact_definitions=True)
        followed = checker.followed
        for judgement in checker.judge(checker.claims):
            judgements[judgement.claim.id].append(judgement)
    else:
        checker = Checker(sources, scouts, with_intact_definitions=True)
        followed = checker.follow(list(checker.anchors), code)

    results = []
    for scout in scouts:
        judged = judgements[scout.id]
        if scout.id in followed:
            anchors, today = checker.anchors[scout.id], followed[scout.id]
            results.append(Standing(anchors, today, today.is_stale, judged))
        else:
            results.append(_unanchored(scout, judged))
    return results


def anchors_of(scout: Scout) -> Anchors:
    """The stored anchors, which cost no git and no parser. A report with none gives its places."""
    if isinstance(scout, StoredSurvey):
        return scout.anchors
    assert isinstance(scout, StoredReport)
    claims = claims_of(scout.report)
    if recorded := record_file.read(best_record(scout), claims).anchors:
        return recorded
    places = [
        Place(plain_path(claim.file), claim.line, claim.line, claim.label) for claim in claims
    ]
    return Anchors([], places, {place.file: "" for place in places})


def _unanchored(scout: Scout, judgements: Sequence[Judgement]) -> Standing:
    """A report with no anchors is stale when over two thirds of its lines are known to be gone."""
    anchors = anchors_of(scout)
    unsure = [PlaceToday(place, place.file, None, None, "unsure", None) for place in anchors.places]
    states = [judgement.state for judgement in judgements if judgement.state != "unfounded"]
    is_stale = 3 * states.count("gone") > 2 * len(states)
    return Standing(anchors, Followed([], unsure), is_stale, judgements)
