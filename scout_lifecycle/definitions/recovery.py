"""The lines that may belong to a definition, though the parser has left them outside it.

After a syntax error, or a macro that looks like one, the parser may end a function early and take
the rest for statements of their own. Indentation still shows how far the function goes.
"""

import re
from typing import TYPE_CHECKING

from scout_lifecycle.definitions.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMENT_OR_BLANK = re.compile(rb"\s*(?:#|//|/\*|\*|$)")
# A closing bracket starts nothing, nor does a label.
_STARTS_SOMETHING = re.compile(rb"\s*(?!\w+:\s*$)[\w@$\[~]")


def stray_lines(source: Source, root: "Node", own: range, highest: int) -> list[bytes]:
    """The rest of the paragraph around the `own` lines, if it has a syntax error.

    The paragraph starts no higher than the line `highest`. Spacing is left out.
    """
    while root.parent:
        root = root.parent
    if not root.has_error:
        return []
    first = _start_of_paragraph(source.lines, own[0], highest)
    last = _end_of_paragraph(source.lines, own[-1], _depth(source.lines[first - 1]))
    if not _has_error(root, source.start_of(first), source.start_of(last + 1)):
        return []
    lines = source.code_lines(first, own[0] - 1) | source.code_lines(own[-1] + 1, last)
    return [b"".join(line.split()) for line in lines.values()]


def _start_of_paragraph(lines: list[bytes], first: int, highest: int) -> int:
    depth = _depth(lines[first - 1])
    for number in reversed(range(highest, first)) if depth else ():
        if _starts_paragraph(lines, number) and _depth(lines[number - 1]) < depth:
            return number
    return first


def _end_of_paragraph(lines: list[bytes], last: int, depth: int) -> int:
    for number in range(last + 1, len(lines) + 1):
        if _starts_paragraph(lines, number) and _depth(lines[number - 1]) <= depth:
            return number - 1
    return len(lines)


def _starts_paragraph(lines: list[bytes], number: int) -> bool:
    is_after_gap = number == 1 or _COMMENT_OR_BLANK.match(lines[number - 2])
    return bool(is_after_gap and _STARTS_SOMETHING.match(lines[number - 1]))


def _depth(line: bytes) -> int:
    spaced = line.expandtabs()
    return len(spaced) - len(spaced.lstrip())


def _has_error(root: "Node", start: int, end: int) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.has_error and node.start_byte < end and node.end_byte >= start:
            faulty = [child for child in node.children if child.has_error]
            if node.is_error or not faulty:
                return True
            pending += faulty
    return False
