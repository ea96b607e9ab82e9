"""How a new survey stands to the earlier scouts that its agent opened."""

from collections.abc import Sequence

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor, Anchors
from scout_lifecycle.anchors.verdicts import Verdict
from scout_lifecycle.evidence.standing import standings
from scout_lifecycle.scouting.shell import ANY_BRIEF
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.store.surveys import SurveyRecord
from scout_lifecycle.surveys.file import Survey


def with_lineage(
    survey: Survey, record: SurveyRecord, opened: Sequence[str], store: Store, code: Code
) -> tuple[Survey, SurveyRecord]:
    """`opened` has ids as the agent typed them, which may be only their starts or ends."""
    parts = tuple(opened)
    ids = [i for i in store.ids if i.startswith(parts) or i.endswith(parts)]
    earlier = [scout for scout in map(store.get, ids) if not scout.problems]
    first_that: dict[str, str] = {}
    for scout, standing in zip(earlier, standings(store.project, earlier, code), strict=True):
        first_that.setdefault(_relation(survey.anchors, standing.followed.verdicts), scout.id)
    replaces = first_that.get("is replaced")
    repeats = None if replaces else first_that.get("is repeated")
    # It may have copied from a private one.
    maybe_opened = store.scouts() if ANY_BRIEF in opened else earlier
    private = [f"the private scout {scout.id}" for scout in maybe_opened if scout.private]
    record = record._replace(private=[*record.private, *private], repeats=repeats)
    return survey._replace(replaces=replaces), record


def _relation(anchors: Anchors, verdicts: Sequence[Verdict]) -> str:
    cited = set(map(_identity, anchors.definitions))
    theirs = {_identity(verdict.today) for verdict in verdicts if verdict.today}
    if any(verdict.state != "unchanged" for verdict in verdicts):
        cites_two_thirds = 3 * len(cited & theirs) >= 2 * len(verdicts)
        return "is replaced" if cites_two_thirds else ""
    return "is repeated" if cited and cited <= theirs else ""


def _identity(anchor: Anchor) -> tuple[str, str | int]:
    """A block of lines has no name, so it is known by where it starts."""
    return anchor.file, anchor.name or anchor.first
