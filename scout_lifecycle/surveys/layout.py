"""Which sentence, block, section, table cell or piece of code each position in an answer lies in.

A Markdown parser gives no positions within a line, and a number is replaced by its position.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r"[ \t>]*(?:[-*+] |\d+[.)] )?(```+|~~~+)([^`]*)")
_HEADING = re.compile(r"#{1,6} ")
_NEW_BLOCK = re.compile(r"[ \t>]*(?:[-*+] |\d+[.)] |\||$)")
_TABLE_RULE = re.compile(r"[ \t|:]*-[-\s|:]*")
_CELL = re.compile(r"(?:\\.|[^|\n])+")
_INLINE_CODE = re.compile(r"`([^`\n]+)`")
_SENTENCE_END = re.compile(r"[.!?][*)]{0,3}\s+(?![a-z\d])|。")


class Span(NamedTuple):
    start: int
    end: int


class Cell(NamedTuple):
    header: str
    span: Span


class Line(NamedTuple):
    start: int
    text: str
    is_code: bool  # It lies in a fenced block, or is one of the fences.
    cells: list[Cell]  # empty outside a table's body

    @property
    def is_heading(self) -> bool:
        return not self.is_code and bool(_HEADING.match(self.text))


class Layout:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = list(_lines(text))
        self._inline_code: list[Span] = []
        self._line_starts = [line.start for line in self.lines]
        self._section_starts = [0]
        self._block_starts = [0]
        self._sentence_starts = [0]
        for line in self.lines:
            self._note(line)
        self._inline_code_starts = [span.start for span in self._inline_code]

    def line(self, position: int) -> Line:
        return self.lines[bisect_right(self._line_starts, position) - 1]

    def cell(self, position: int) -> Cell | None:
        cells = self.line(position).cells
        return next((cell for cell in cells if position < cell.span.end), None)

    def code_around(self, position: int) -> str:
        """The text between the backticks that hold this position, if any do."""
        index = bisect_right(self._inline_code_starts, position) - 1
        if index < 0 or position >= self._inline_code[index].end:
            return ""
        start, end = self._inline_code[index]
        return self.text[start:end]

    def code_within(self, span: Span) -> list[str]:
        """Each piece of inline code that starts in this span."""
        first = bisect_left(self._inline_code_starts, span.start)
        stop = bisect_left(self._inline_code_starts, span.end)
        return [self.text[start:end] for start, end in self._inline_code[first:stop]]

    def sentence(self, position: int) -> Span:
        """A table's row and a line of code each count as one sentence."""
        return self._part(self._sentence_starts, position)

    def block(self, position: int) -> Span:
        """A paragraph, an item of a list, a table's row or a line of code."""
        return self._part(self._block_starts, position)

    def section(self, position: int) -> Span:
        """From one heading to the next, of any level."""
        return self._part(self._section_starts, position)

    def _part(self, starts: list[int], position: int) -> Span:
        index = bisect_right(starts, position)
        end = starts[index] if index < len(starts) else len(self.text)
        return Span(starts[index - 1], end)

    def _note(self, line: Line) -> None:
        if line.is_heading:
            self._section_starts.append(line.start)
        stands_alone = line.is_code or line.is_heading or bool(line.cells)
        if stands_alone or _NEW_BLOCK.match(line.text.rstrip()):
            self._block_starts.append(line.start)
            self._sentence_starts.append(line.start)
        if not line.is_code:
            for code in _INLINE_CODE.finditer(line.text):
                self._inline_code.append(Span(line.start + code.start(1), line.start + code.end(1)))
        if not stands_alone:
            for end in _SENTENCE_END.finditer(line.text + "\n"):
                self._sentence_starts.append(line.start + end.end())


def _lines(text: str) -> Iterator[Line]:
    start = 0
    open_fence = ""
    headers: list[str] = []
    previous = ""
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line)
        is_code = bool(open_fence or fence)
        if fence and not open_fence:
            open_fence = fence[1]
        elif fence and fence[1].startswith(open_fence) and not fence[2].strip():
            open_fence = ""

        cells = []
        if is_code or "|" not in line:
            headers = []
        elif _TABLE_RULE.fullmatch(line):
            headers = [previous[span.start : span.end].strip() for span in _cells(previous, 0)]
        else:
            cells = list(map(Cell, headers, _cells(line, start)))

        yield Line(start, line, is_code, cells)
        start += len(line) + 1
        previous = line


def _cells(row: str, row_start: int) -> Iterator[Span]:
    indent = len(row) - len(row.lstrip(" \t>"))
    for cell in _CELL.finditer(row.rstrip(), indent):
        yield Span(row_start + cell.start(), row_start + cell.end())
