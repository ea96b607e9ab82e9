"""Where there is no definition, a place rests on the block of lines around it."""

from bisect import bisect_left, bisect_right

from scout_lifecycle.anchors.model import Anchor, Place
from scout_lifecycle.anchors.windows import Windows, lines_with_text
from scout_lifecycle.definitions import Outline

_CHECKSUM_LENGTH = 6
# The lines on either side. A block gets more of them until the file has no other like it.
_MARGINS = (2, 4, 8, 16)


class Blocks:
    """One file's blocks. A block's checksum ends with its number of lines that have text."""

    def __init__(self, file: str, outline: Outline) -> None:
        self._file = file
        self._windows = Windows(_with_nesting(file, outline), _CHECKSUM_LENGTH)

    def around(self, place: Place) -> Anchor:
        numbers = self._windows.numbers
        for margin in _MARGINS:
            start = max(bisect_left(numbers, place.first) - margin, 0)
            end = min(bisect_right(numbers, place.last) + margin, len(numbers))
            if start < end and self._windows.is_unique(start, end - start):
                return self._block(start, end - start)
        return Anchor(self._file, "", place.first, place.last, "")

    def like(self, block: Anchor) -> list[Anchor]:
        """The blocks that have its checksum."""
        checksum, height = block.checksum[:_CHECKSUM_LENGTH], block.checksum[_CHECKSUM_LENGTH:]
        if not height.isdigit() or int(height) == 0:
            return []
        starts = self._windows.find(checksum, int(height))
        return [self._block(start, int(height)) for start in starts]

    def _block(self, start: int, height: int) -> Anchor:
        numbers = self._windows.numbers[start : start + height]
        checksum = self._windows.checksum(start, height)
        return Anchor(self._file, "", numbers[0], numbers[-1], f"{checksum}{height}")


def _with_nesting(file: str, outline: Outline) -> dict[int, bytes]:
    """Each line with text, after its depth: in YAML that has meaning, but an indent's width not."""
    nested = {}
    open_indents: list[int] = []
    for number, text in lines_with_text(file, outline, outline.numbers).items():
        line = outline.lines[number - 1]
        indent = len(line) - len(line.lstrip())
        open_indents = [outer for outer in open_indents if outer < indent]
        nested[number] = b"%d %b" % (len(open_indents), text)
        open_indents.append(indent)
    return nested
