"""Which sentence, block, section, table cell or piece of code each position in an answer lies in.

A Markdown parser gives no positions within a line, and a number is replaced by its position.
"""

import re
from bisect import bisect_right
from functools import cached_property

FENCED_CODE = re.compile(
    r"(?ms)^[ \t>]*(?:[-*+] |\d+[.)] )?(```+|~~~+)[^`\n]*$"
    r".*?(?:^[ \t>]*\1[`~]*[ \t\r]*$|\Z)"
)
_FENCED = "\0"  # stands for each character of fenced code
_INLINE_CODE = r"`[^`\n]+`"
_HEADING = r"^(?=#{1,6} )"
# A list's item, a table's row, a line of fenced code or a blank line.
_NEW_BLOCK = rf"{_HEADING}|^(?=[ \t>]*(?:[-*+] |\d+[.)] |\r?$)|.*[|{_FENCED}])"
# A table's row counts as one sentence.
_NEW_SENTENCE = rf"{_NEW_BLOCK}|(?:[.!?](?=[*)]*\s+[^a-z\d])|。)(?!.{{0,300}}\|)"
_TABLE = r"(?m)^(?P<head>.*)\n(?=.*\|)[ \t|:]*-[- \t\r|:]*$(?P<body>(?:\n(?=.*\|).*)+)"
_ROW = r"[^\s>].*"
_CELL = r"(?=[^|])[ `*~\[]*((?:\\.|[^|])*)"


class Layout:
    def __init__(self, text: str) -> None:
        self.text = text
        self._prose = FENCED_CODE.sub(lambda code: re.sub(".", _FENCED, code[0]), text)
        self.inline_code = list(re.finditer(_INLINE_CODE, self._prose))
        self._line_starts = self._starts("^")
        self._sentence_starts = self._starts(_NEW_SENTENCE)
        self._block_starts = self._starts(_NEW_BLOCK)
        self._section_starts = self._starts(_HEADING)

    @cached_property
    def headers(self) -> dict[int, str]:
        """The header of each cell in a table, by the position of the cell's first word."""
        headers = {}
        for table in re.finditer(_TABLE, self._prose):
            names = re.findall(_CELL, table["head"].strip())
            for row in re.compile(_ROW).finditer(self._prose, *table.span("body")):
                for name, cell in zip(names, re.finditer(_CELL, row[0]), strict=False):
                    headers[row.start() + cell.start(1)] = name.strip()
        return headers

    def is_fenced(self, position: int) -> bool:
        return self._prose[position] == _FENCED

    def code_within(self, start: int, end: int) -> list[str]:
        """Each piece of inline code that has one of these positions, without its backticks."""
        first = bisect_right(self.inline_code, start, key=re.Match.end)
        stop = bisect_right(self.inline_code, end - 1, key=re.Match.start)
        return [code[0].strip("`") for code in self.inline_code[first:stop]]

    def line(self, position: int) -> slice:
        return self._part(self._line_starts, position)

    def sentence(self, position: int) -> slice:
        return self._part(self._sentence_starts, position)

    def block(self, position: int) -> slice:
        return self._part(self._block_starts, position)

    def section(self, position: int) -> slice:
        """From one heading to the next, of any level."""
        return self._part(self._section_starts, position)

    def _starts(self, pattern: str) -> list[int]:
        matches = re.finditer(pattern, self._prose, re.MULTILINE)
        return [0, *map(re.Match.end, matches), len(self.text)]

    def _part(self, starts: list[int], position: int) -> slice:
        index = bisect_right(starts, position)
        return slice(starts[index - 1], starts[index])
