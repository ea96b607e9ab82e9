"""Which numbers in an answer are line numbers, judged by the words around them alone.

A mention is doubtful where a count could stand as well, as in "`retry` (263)". Only the code can
settle that, so `scouting/places.py` does. In doubt a number is a mention: one that we miss would
pass for today's line.
"""

import re
from bisect import bisect_right
from typing import NamedTuple

from scout_lifecycle.surveys.layout import Layout
from scout_lifecycle.surveys.spellings import (
    Spelling,
    extension,
    is_surely_file,
    readable,
    spellings,
)

_REACH = 80  # Only this many characters on each side of a number say what it is.
_HOST_ENDINGS = ("com", "org", "net", "io", "local", "internal")
_YEARS = range(1990, 2040)

_NUMBER = r"[1-9]\d{0,5}"
_UP_TO = r"(?:C\d+)?(?:[-–—\u2011]|\.\.| – | - (?!\d+ [a-z])| (?:to|through|a|à|bis) )L?"
_NUMBER_OR_RANGE = re.compile(
    r"(?:(?<![A-Za-z\d_.$])|(?<=\bL))"  # not within a word, a decimal or a price
    rf"({_NUMBER})(?:{_UP_TO}({_NUMBER}))?"
    r"(?=C\d|ff\b|_+\b|[^A-Za-z\d_%\xd7]|$)(?![.-]\d)"  # no unit, and no part of a version or date
)
_FENCE_WITH_PLACE = re.compile(rf"(?<=```)({_NUMBER}):({_NUMBER}):([^\r\n]{{1,500}})")
_LINE_WORD = r"(?:lines?|line\(s\)|lns?\.?|ll?\.|linhas?|l[ií]neas?|lignes?|zeilen?)"
_REFERENCE_AS_CODE = re.compile(rf"(?i)(?:[\w.#()]*:|{_LINE_WORD} )?[\dL:,~ –-]+")

# What stands before a number. These see the text without backticks and asterisks.
_LINE_LEAD = re.compile(rf"(?i)(?:\b_?{_LINE_WORD}(?: numbers?| no\.)?:?\s*[~#]?|第|(?-i:\bL))\Z")
_COLON_LEAD = re.compile(r"(?:^|[\s(\[|/,–-])~?:\Z")
_NAME_LEAD = re.compile(r"(?:[a-z][A-Z_#]\w*|\(\)):\Z")
_PLACE_LEAD = re.compile(r"(?i)(?:\b(?:at|via|see|near|around|again)\s+|[@→]\s*|[(\[])~?\Z")
_WEAK_LEAD = re.compile(r"(?i)\b(?:in|on|from|and|or|then|also|vs\.?)\s\Z")
_ITEM_LEAD = re.compile(r"(?:^|\n)[ \t]*(?:[-+] +)?\Z")
# These see the backticks, since `limit` is a name, and "limit" a word.
_CODE_LEAD = re.compile(r"(?:`|\(\)|\.\w+)\**(?: \w+)?(?:\s\(|,\s|:\s)[~*`]*\Z")
_AMOUNT_LEAD = re.compile(
    r"(?i)\b(?:ports?|listens|listening|serves|cap(?:s|ped)?|limit(?:s|ed)?|max(?:imum)?|range"
    r"|defaults?|out|status|http)(?: (?:at|on|to|is|of))? [(`]?:?\Z"
)

# What stands after a number.
_NOUN = re.compile(
    r" (?!(?:and|or|in|of|for|on|to|via|with|when|where|which|while|if|is|are|as|but|so|then|the"
    r"|it|before|after|inside|only|above|below)\b)[^\W\d]"
)
_UNIT = re.compile(r"(?i),\d{3}\b|:\d| (?:ms|s|seconds|[kmg]i?b|bytes|char\w+|tokens|lines|px)\b")
_NO_LINE_TAIL = re.compile(r" (?:cache|norm|port\b|of (?:code|the output))")
_ITEM_TAIL = re.compile(r":|\t|→| *[|—–] | - ")
_ASIDE_TAIL = re.compile(r"[),;]| and | / |\s*$")
_LINK_TAIL = re.compile(r"`?\]\(<?")

# What stands between a number and its path, or the number before it.
_JOINING_GAP = re.compile(r":~?L?|[#†]L|\(| ?@ ?")
_GAP_FROM_PATH = re.compile(rf"(?i)[\"\[\](),: —–-]*(?:(?:at|on|around) )?(?:{_LINE_WORD} |L)?~?")
_GAP_TO_PATH = re.compile(r"\s(?:of|in|de|em)\s\[?")
_LIST_GAP = re.compile(r"(?:\s?[,;/&+]\s?|,?\s(?:and|or|e|y|et|und|-)\s)~?(?P<mark>[:L]?)")

_LINE_HEADER = re.compile(rf"(?i)(?:.*\s)?{_LINE_WORD}(?: (?:no\.?|numbers?|range|#|in .*))?|行号?")
_PLACE_HEADER = re.compile(r"(?i)where|location|place|(?:\w+ )?at")
_FILE_HEADER = re.compile(r"(?i)file|path|module")


class Mention(NamedTuple):
    """A line number or a range. `start` and `end` span only that, so that it can be replaced."""

    start: int
    end: int
    path: str | None  # the file that the text gives for it, as spelt there
    first: int
    last: int
    is_doubtful: bool

    @property
    def is_range(self) -> bool:
        return self.first != self.last


def mentions(text: str) -> list[Mention]:
    """Every number that a reader would take for a line, in the order of the text."""
    reader = _Reader(readable(text))
    found: list[Mention] = []
    for match in _NUMBER_OR_RANGE.finditer(reader.text):
        previous = found[-1] if found else None
        if previous and match.start() < previous.end:
            continue
        if mention := reader.read(_as_mention(match), previous):
            found.append(mention)
    return found


def text_before(text: str, position: int) -> str:
    return _unmarked(text[max(0, position - _REACH) : position])


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self._layout = Layout(text)
        self._paths = spellings(text)
        self._path_starts = [path.start for path in self._paths]

    def read(self, number: Mention, previous: Mention | None) -> Mention | None:
        if fence := _FENCE_WITH_PLACE.match(self.text, number.start):
            first, last = sorted((int(fence[1]), int(fence[2])))
            return Mention(fence.start(), fence.end(2), fence[3].strip(), first, last, False)
        path_before = self._path_before(number.start)
        if path_before and number.start < path_before.end:
            return None  # It is part of a file's name.
        if self._is_in_a_string(number):
            return None
        if path_before and self._is_joined(path_before, number):
            return number._replace(path=self._link_target(number) or path_before.path)
        if previous and (item := self._as_next_item(number, previous)):
            return item
        if self._is_in_quoted_code(number):
            return None
        mention = self._by_its_lead(number) or self._by_its_column(number)
        if not mention and self._may_be_line(number):
            mention = number._replace(is_doubtful=True)
        if not mention:
            return None
        return mention._replace(path=self._link_target(mention) or self._path_beside(mention))

    # Numbers that the text calls lines

    def _is_joined(self, path: Spelling, number: Mention) -> bool:
        """As in `pay.py:42`, pay.py#L42 and Billing.cs(42,5)."""
        gap = self._between(path.end, number.start)
        if is_surely_file(path.path):
            return bool(_JOINING_GAP.fullmatch(gap))
        return gap in (":", "#L") and extension(path.path) not in _HOST_ENDINGS

    def _as_next_item(self, number: Mention, previous: Mention) -> Mention | None:
        """As in `pay.py:137,161` and "at 3196 and 3215"."""
        gap = _LIST_GAP.fullmatch(self._between(previous.end, number.start))
        if not gap:
            return None
        lead = text_before(self.text, previous.start)
        if lead.endswith("(") and lead[-2:-1].isalnum():
            return None  # The 5 in Billing.cs(42,5) is a column.
        item = number._replace(path=previous.path, is_doubtful=previous.is_doubtful)
        if gap["mark"] or not self._has_noun(number):
            return item
        if number.first < previous.last:
            return None  # "pay.py:43, 3 times over"
        is_announced = " lines " in f" {lead.rpartition('.')[2].lower()}"
        return item if is_announced else item._replace(is_doubtful=True)

    def _by_its_lead(self, number: Mention) -> Mention | None:
        """As in "line 42", L42 and `:42`."""
        before = text_before(self.text, number.start)
        after = self._text_after(number)
        if _NO_LINE_TAIL.match(after):
            return None
        if _LINE_LEAD.search(before):
            may_be_length = before.lower().rstrip().endswith("lines:") and not number.is_range
            return number._replace(is_doubtful=may_be_length)
        is_slice = after.startswith("]") and not after.startswith("](")
        if _COLON_LEAD.search(before) and not is_slice and not self._follows(_AMOUNT_LEAD, number):
            return number._replace(is_doubtful=self._layout.line(number.start).is_code)
        return None

    def _by_its_column(self, number: Mention) -> Mention | None:
        cell = self._layout.cell(number.start)
        if not cell or self._between(cell.span.start, number.start).strip(" ~["):
            return None
        header = _unmarked(cell.header)
        if _LINE_HEADER.fullmatch(header):
            may_be_length = header.lower().endswith("lines") and not number.is_range
            return number._replace(is_doubtful=may_be_length)
        if _PLACE_HEADER.fullmatch(header):
            return number._replace(is_doubtful=True)
        return None

    # Numbers that only stand where a line could

    def _may_be_line(self, number: Mention) -> bool:
        before = text_before(self.text, number.start)
        after = self._text_after(number)
        if _ITEM_TAIL.match(after) and _ITEM_LEAD.search(before):
            return True  # "- 42: makes the key", or the margin of quoted code
        if self._layout.line(number.start).is_code:
            return False
        if _UNIT.match(after) or self._follows(_AMOUNT_LEAD, number):
            return False
        if _is_odd_range(number) or _NAME_LEAD.search(before):
            return True
        if self._has_noun(number):
            return False
        if _ASIDE_TAIL.match(after) and self._follows(_CODE_LEAD, number):
            return True
        # The smaller a number is, the likelier it is a count.
        if number.first < 10 or number.first in _YEARS:
            return False
        if _PLACE_LEAD.search(before):
            return True
        return number.first >= 100 and bool(_WEAK_LEAD.search(before))

    def _follows(self, lead: re.Pattern[str], number: Mention) -> bool:
        return bool(lead.search(self.text, max(0, number.start - _REACH), number.start))

    def _has_noun(self, number: Mention) -> bool:
        return bool(_NOUN.match(self.text, number.end))

    def _is_in_a_string(self, number: Mention) -> bool:
        """Quoted code may hold a place as data, and must stay as the file has it."""
        line = self._layout.line(number.start)
        if not line.is_code or line.text.lstrip().startswith(("```", "~~~")):
            return False
        return self.text.count('"', line.start, number.start) % 2 == 1

    def _is_in_quoted_code(self, number: Mention) -> bool:
        """As in `items[1, :4]`, but unlike `:42` and `send():42`."""
        code = self._layout.code_around(number.start)
        return bool(code) and not _REFERENCE_AS_CODE.fullmatch(code[:_REACH])

    # The file that the text gives for a number

    def _link_target(self, number: Mention) -> str | None:
        """The file that a link leads to, for a number at the end of the link's text."""
        tail = _LINK_TAIL.match(self.text, number.end)
        path = self._path_after(number.end)
        if tail and path and path.start == tail.end() and is_surely_file(path.path):
            return path.path
        return None

    def _path_beside(self, number: Mention) -> str | None:
        """As in "line 42 of pay.py" and "pay.py (line 42)"."""
        path = self._path_after(number.end)
        if path and is_surely_file(path.path):
            gap = self._between(number.end, path.start)
            if _GAP_TO_PATH.fullmatch(gap):
                return path.path
        path = self._path_before(number.start)
        if path and is_surely_file(path.path):
            gap = self._between(path.end, number.start)
            if _GAP_FROM_PATH.fullmatch(gap):
                return path.path
        return self._path_in_table(number)

    def _path_in_table(self, number: Mention) -> str | None:
        """The file in the header of the number's column, or in its row's column of files."""
        own_cell = self._layout.cell(number.start)
        if not own_cell:
            return None
        texts = [own_cell.header[:_REACH]]
        for header, (start, end) in self._layout.line(number.start).cells:
            if _FILE_HEADER.fullmatch(_unmarked(header)):
                texts.append(self._between(start, end, reach=500))
        paths = {s.path for s in spellings(" ".join(texts)) if is_surely_file(s.path)}
        return paths.pop() if len(paths) == 1 else None

    def _path_before(self, position: int) -> Spelling | None:
        index = bisect_right(self._path_starts, position)
        return self._paths[index - 1] if index else None

    def _path_after(self, position: int) -> Spelling | None:
        index = bisect_right(self._path_starts, position)
        return self._paths[index] if index < len(self._paths) else None

    def _text_after(self, number: Mention) -> str:
        return _unmarked(self.text[number.end : number.end + _REACH])

    def _between(self, start: int, end: int, reach: int = _REACH) -> str:
        return _unmarked(self.text[start:end]) if end - start <= reach else "…"


def _as_mention(match: re.Match[str]) -> Mention:
    first = int(match[1])
    if match[2]:
        shared_digits = match[1][: -len(match[2])]  # "1486-95" ends at 1495.
        last = int(shared_digits + match[2])
        if last >= first:
            return Mention(match.start(), match.end(), None, first, last, False)
    return Mention(match.start(), match.end(1), None, first, first, False)


def _is_odd_range(number: Mention) -> bool:
    """Ranges of amounts are small or round, such as 2-3, 100-500 and 200-299."""
    is_round = number.first % 50 == 0 and number.last % 50 in (0, 49)
    return number.is_range and number.first >= 100 and not is_round


def _unmarked(text: str) -> str:
    return text.replace("`", "").replace("*", "")
