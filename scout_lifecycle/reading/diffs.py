"""The diff of one definition, without comments, and with today's number on each line."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.definitions import Outline
from scout_lifecycle.evidence.standing import Standing

_CONTEXT = 1  # unchanged lines on each side of a change
_WIDEST_LINE = 160
_LONGEST_HUNK = 30  # lines
_BLOCKS_BY_INDENTATION = (".py", ".pyi", ".yml", ".yaml")

_Edit = tuple[str, int, int, int, int]  # as difflib gives it


class Hunk(NamedTuple):
    first: int  # today's lines
    last: int
    text: str


class _Line(NamedTuple):
    number: int
    depth: int  # its indentation, beyond that of the definition
    text: str

    @property
    def key(self) -> str:
        """What is compared. A formatter's spaces, quotation marks and last signs do not count."""
        return re.sub(r"\s|[,;]$", "", self.text).replace("'", '"')


def diff(then: Anchor, today: Anchor, standing: Standing) -> list[Hunk]:
    """There are no hunks if git lacks the old version."""
    code = standing.code
    old_outline = code.old_outline(then.file, standing.anchors.blobs[then.file])
    if old_outline is None:
        return []
    old = _lines_of(then, old_outline)
    new = _lines_of(today, code.outline(today.file))
    if not new:
        return []
    old_keys = [line.key for line in old]
    new_keys = [line.key for line in new]
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    hunks: list[Hunk] = []
    if today.file.endswith(_BLOCKS_BY_INDENTATION):
        hunks += _indented_otherwise(matcher.get_opcodes(), old, new)
    hunks += [_hunk(edits, old, new) for edits in matcher.get_grouped_opcodes(_CONTEXT)]
    return sorted(hunks)


def _lines_of(anchor: Anchor, outline: Outline) -> list[_Line]:
    lines = []
    for number, content in outline.own_lines(anchor.name, anchor.first, anchor.last).items():
        text = content.decode(errors="replace").expandtabs(4)
        lines.append(_Line(number, len(text) - len(text.lstrip()), text.strip()))
    return [line._replace(depth=line.depth - lines[0].depth) for line in lines]


def _hunk(edits: Sequence[_Edit], old: list[_Line], new: list[_Line]) -> Hunk:
    rows = []
    width = len(str(new[-1].number))
    for kind, old_start, old_end, new_start, new_end in edits:
        if kind != "equal":
            rows += [("-" + " " * width, line) for line in old[old_start:old_end]]
        sign = " " if kind == "equal" else "+"
        rows += [(f"{sign}{line.number:>{width}}", line) for line in new[new_start:new_end]]
    margin = min(line.depth for _, line in rows)
    texts = [f"{label} {' ' * (line.depth - margin)}{_fitted(line.text)}" for label, line in rows]
    *_, start, _ = edits[0]
    *_, end = edits[-1]
    # Where lines were only removed, the hunk lies at the nearest line that is left.
    first = new[min(start, len(new) - 1)].number
    last = new[max(end - 1, 0)].number
    if len(texts) > _LONGEST_HUNK:
        texts[_LONGEST_HUNK:] = [f"… the change goes on to line {last}"]
    return Hunk(first, last, "\n".join(texts))


def _indented_otherwise(
    edits: Sequence[_Edit], old: list[_Line], new: list[_Line]
) -> Iterator[Hunk]:
    """One line for each run that has moved into a block or out of one, as into a new `try`."""
    for kind, old_start, old_end, new_start, new_end in edits:
        if kind != "equal":
            continue
        pairs = zip(old[old_start:old_end], new[new_start:new_end], strict=True)
        for shift, run in groupby(pairs, key=lambda pair: pair[1].depth - pair[0].depth):
            numbers = [today.number for _, today in run]
            if shift:
                first, last = numbers[0], numbers[-1]
                lines = f"lines {first}-{last} are" if last > first else f"line {first} is"
                yield Hunk(first, last, f"~ {lines} indented {'more' if shift > 0 else 'less'}")


def _fitted(text: str) -> str:
    return text if len(text) <= _WIDEST_LINE else text[: _WIDEST_LINE - 1] + "…"
