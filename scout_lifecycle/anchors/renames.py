"""Find a definition that was both renamed and edited. Only its old text can tell.

Without that text it counts as removed. Neither verdict is "unchanged", so all clones agree on
whether a scout is stale.
"""

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.anchors.verdicts import anchor_of
from scout_lifecycle.anchors.windows import plain
from scout_lifecycle.definitions import Definition, Outline

_FEWEST_SHARED_LINES = 4
_LEAST_SHARE = 0.6  # of the lines that either version has
_SHORTEST_TELLING_LINE = 8  # bytes; every function has such lines as `}` and `else:`


def successor(anchor: Anchor, old_blob_id: str, code: Code) -> Anchor | None:
    """The only new neighbour that has most of its lines, if no other old one fits that too."""
    old = code.old_outline(anchor.file, old_blob_id)
    if old is None:
        return None
    new = code.outline(anchor.file)
    container = anchor.name.rpartition(".")[0]
    heirs = _like(_telling_lines(old, anchor), new, container, but_not_in=old)
    if len(heirs) != 1:
        return None
    forebears = _like(_telling_lines(new, heirs[0]), old, container, but_not_in=new)
    if [forebear.name for forebear in forebears] != [anchor.name]:
        return None
    return anchor_of(anchor.file, heirs[0])


def _like(
    lines: set[bytes], outline: Outline, container: str, but_not_in: Outline
) -> list[Definition]:
    if len(lines) < _FEWEST_SHARED_LINES:
        return []
    alike = []
    for member in outline.members_of(container):
        own = _telling_lines(outline, member)
        least = max(_FEWEST_SHARED_LINES, _LEAST_SHARE * len(own | lines))
        if len(own & lines) >= least and not but_not_in.with_full_name(member.name):
            alike.append(member)
    return alike


def _telling_lines(outline: Outline, span: Anchor | Definition) -> set[bytes]:
    lines = map(plain, outline.lines[span.first - 1 : span.last])
    return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}
