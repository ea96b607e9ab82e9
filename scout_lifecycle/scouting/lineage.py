"""How a new survey stands to the earlier scouts that its agent opened."""

from collections.abc import Iterator, Sequence

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor, Anchors
from scout_lifecycle.anchors.verdicts import Verdict
from scout_lifecycle.evidence.standing import standings
from scout_lifecycle.scouting.shell import ANY_BRIEF
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, open_stores
from scout_lifecycle.store.surveys import SurveyRecord
from scout_lifecycle.surveys.file import Survey


def with_lineage(
    survey: Survey, record: SurveyRecord, opened: Sequence[str], store: Store, code: Code
) -> tuple[Survey, SurveyRecord]:
    """`opened` has ids as the agent typed them, which may be only their starts or ends."""
    earlier = _scouts_called(opened, store)
    first_that: dict[str, str] = {}
    for scout, standing in zip(earlier, standings(store.project, earlier, code), strict=True):
        first_that.setdefault(_relation(survey.anchors, standing.followed.verdicts), scout.id)
    replaces = first_that.get("is replaced")
    repeats = None if replaces else first_that.get("is repeated")
    private = [f"the private scout {scout.id}" for scout in _private_among(opened, store)]
    record = record._replace(private=[*record.private, *private], repeats=repeats)
    return survey._replace(replaces=replaces), record


def _scouts_called(opened: Sequence[str], store: Store) -> list[Scout]:
    parts = tuple(opened)
    ids = [i for i in store.ids if i.startswith(parts) or i.endswith(parts)]
    return [scout for scout in map(store.get, ids) if not scout.problems]


def _private_among(opened: Sequence[str], store: Store) -> Iterator[Scout]:
    """The private scouts from which the agent may have copied, in any project of the work tree."""
    by_root = {each.root: each for each in (*open_stores(store.git.top), store)}
    for each in by_root.values():
        scouts = each.scouts() if ANY_BRIEF in opened else _scouts_called(opened, each)
        yield from (scout for scout in scouts if scout.private)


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
