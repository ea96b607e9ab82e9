"""How a new survey stands to the earlier scouts that its agent opened."""

from collections.abc import Sequence
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor, Anchors
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store


class Lineage(NamedTuple):
    replaces: str | None = None
    repeats: str | None = None
    private: Sequence[str] = ()  # the private scouts that it may have copied from


def lineage_of(store: Store, anchors: Anchors, opened: Sequence[str], code: Code) -> Lineage:
    """`opened` has ids as the agent typed them, which may be only their starts or ends."""
    earlier = _scouts_named(store, opened)
    if not earlier:
        return Lineage()

    from scout_lifecycle.evidence.standing import standings

    cited = set(map(_identity, anchors.definitions))
    replaces = repeats = None
    for scout, standing in zip(earlier, standings(store.project, earlier, code), strict=True):
        verdicts = standing.followed.verdicts
        theirs = {_identity(verdict.today) for verdict in verdicts if verdict.today}
        has_changes = any(verdict.state != "unchanged" for verdict in verdicts)
        cites_two_thirds = 3 * len(cited & theirs) >= 2 * len(verdicts)
        cites_nothing_else = bool(cited) and cited <= theirs
        if has_changes and cites_two_thirds:
            replaces = replaces or scout.id
        elif cites_nothing_else and not has_changes:
            repeats = repeats or scout.id
    private = [f"the private scout {scout.id}" for scout in earlier if scout.private]
    return Lineage(replaces, None if replaces else repeats, private)


def _scouts_named(store: Store, parts: Sequence[str]) -> list[Scout]:
    if not parts:
        return []
    given = tuple(parts)
    ids = [i for i in store.ids if i.startswith(given) or i.endswith(given)]
    return [scout for scout in map(store.get, ids) if not scout.problems]


def _identity(anchor: Anchor) -> tuple[str, str | int]:
    """A block of lines has no name, so it is known by where it starts."""
    return anchor.file, anchor.name or anchor.first
