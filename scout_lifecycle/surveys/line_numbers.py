"""Which numbers in an answer are line numbers, judged by the words around them alone.

A number is surely a line after a path or a word such as "line", and under such a table header.
It is doubtful where a count could stand as well, as in "`retry` (263)". In doubt a number is a
mention, since one that we miss would pass for today's line.
"""

import re
from bisect import bisect_right
from typing import NamedTuple

from scout_lifecycle.surveys.layout import Layout
from scout_lifecycle.surveys.spellings import is_surely_file, readable, spellings

_REACH = 80  # Only this many characters on each side of a number say what it is.
_YEARS = range(1990, 2040)

_NUMBER = r"[1-9]\d{0,5}"
_UP_TO = r"(?:C\d+)?(?:[-–—\u2011]|\.\.| – | - (?!\d+ [a-z])| (?:to|through|a|à|bis) )L?"
_NUMBER_OR_RANGE = re.compile(
    rf"(?<=```)({_NUMBER}):({_NUMBER})(?=:)"  # Cursor opens a fence with 4:8:pay.py.
    r"|(?:(?<![A-Za-z\d_.$])|(?<=\bL))"  # not within a word, a decimal or a price
    rf"({_NUMBER})(?:{_UP_TO}({_NUMBER}))?"
    r"(?=C\d|ff\b|_+\b|[^A-Za-z\d_%\xd7]|$)(?![.-]\d)"  # no unit, and no part of a version or date
)

# The patterns below are slow to compile, and `pay.py:42` needs few of them.
_LINE_WORD = r"(?:lines?|line\(s\)|lns?\.?|ll?\.|linhas?|l[ií]neas?|lignes?|zeilen?)"
_REFERENCE_AS_CODE = rf"(?i)(?:[\w.#()]*:|{_LINE_WORD} )?[\dL:,~ –-]+"
_HOST = r".*\.(?:com|org|net|io|local|internal)"

# What stands between a number and its path, or the number before it.
_JOINING_GAP = r":~?L?|[#†]L|\(| ?@ ?"
_GAP_FROM_PATH = rf"(?i)[\"\[\](),: —–-]*(?:(?:at|on|around) )?(?:{_LINE_WORD} |L)?~?"
_GAP_TO_TARGET = r"\]\(<?"
_GAP_TO_PATH = rf"{_GAP_TO_TARGET}|\s(?:of|in|de|em)\s\[?|:"
_LIST_GAP = r"(?:\s?[,;/&+]\s?|,?\s(?:and|or|e|y|et|und|-)\s)~?[:L]?"

# What speaks for a line.
_BARE_COLON = r"(?:^|[\s(\[|/,–-])[`*~]*:"
_LINE_LEAD = rf"(?i:\b_?{_LINE_WORD}(?: numbers?| no\.)?[:*`]*\s*[~#]?)|第|\bL|{_BARE_COLON}|```"
_LINE_HEADER = rf"(?i)(?:.*\s)?{_LINE_WORD}(?: (?:no\.?|numbers?|range|#|in .*))?|行号?"
_PLACE_HEADER = rf"{_LINE_HEADER}|where|location|place|(?:\w+ )?at"
_PLACE_LEAD = r"(?i:\b(?:at|via|see|near|around|again)\s|[@→(\[])[ ~`*]*"
_WEAK_LEAD = r"(?i:\b(?:in|on|from|and|or|then|also|vs\.?)\s)[`*]*"
_NAME_LEAD = r"(?:`|\(\)|\.\w+)\**(?: \w+)?(?:\s\(|,\s|:\s)[~*`]*"
_JOINED_NAME_LEAD = r"(?:[a-z][A-Z_#]\w*|\(\)):"
_ITEM_LEAD = r"(?:^|\n)[ \t]*(?:[-+*] +)?[`*]*"
_ITEM_TAIL = r"[`*]*(?::|\t|→| *[|—–] | - )"

# What speaks for an amount.
_AMOUNT_LEAD = (
    r"(?i:\b(?:ports?|listens|listening|serves|cap(?:s|ped)?|limit(?:s|ed)?|max(?:imum)?|range"
    r"|defaults?|out|status|http)(?: (?:at|on|to|is|of))? [(`]?:?)"
)
_NO_LINE_TAIL = r" (?:cache|norm|port\b|of (?:code|the output))"
_UNIT = r"(?i),\d{3}\b|:\d| (?:ms|s|seconds|[kmg]i?b|bytes|char\w+|tokens|lines|px)\b"
_NOUN = (
    r"\)? times| (?!(?:and|or|in|of|for|on|to|via|with|when|where|which|while|if|is|are|as|but|so"
    r"|then|the|it|before|after|inside|only|above|below)\b)[^\W\d]"
)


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
        if mention := reader.read(_as_mention(match), found[-1] if found else None):
            found.append(mention)
    return found


def words_before(text: str, position: int) -> list[str]:
    return re.findall(r"[^\W\d_]+", _unmarked(text[max(0, position - _REACH) : position]))


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self._layout = Layout(text)
        self._paths = spellings(text)

    def read(self, number: Mention, previous: Mention | None) -> Mention | None:
        path, gap = self._path_before(number)
        if gap is None or self._is_in_a_string(number):
            return None
        if _is_joined(path, gap):
            return number._replace(path=self._path_after(number, _GAP_TO_TARGET) or path)
        if previous and (item := self._as_next_item(number, previous)):
            return item
        if is_surely_file(path) and re.fullmatch(_GAP_FROM_PATH, gap):
            number = number._replace(path=path)
        path_after = self._path_after(number, _GAP_TO_PATH)
        return self._by_its_words(number._replace(path=path_after or number.path))

    def _as_next_item(self, number: Mention, previous: Mention) -> Mention | None:
        """As in `pay.py:137,161` and "at 3196 and 3215"."""
        gap = self._between(previous.end, number.start)
        is_column = self._follows(r"\w\(", previous)  # as in Pay.cs(42,5)
        if not re.fullmatch(_LIST_GAP, gap) or is_column:
            return None
        item = number._replace(path=previous.path, is_doubtful=previous.is_doubtful)
        is_announced = self._follows(r":|L|[Ll]ines [\d, –-]+(?:and|or) ", number)
        if is_announced or not self._precedes(_NOUN, number):
            return item
        is_count = number.first < previous.last  # as in "pay.py:43, 3 times over"
        return None if is_count else item._replace(is_doubtful=True)

    def _by_its_words(self, number: Mention) -> Mention | None:
        if self._is_in_quoted_code(number) or self._follows(_AMOUNT_LEAD, number):
            return None
        header = _unmarked(self._layout.headers.get(number.start, "")[:_REACH])
        has_lead = self._follows(rf"(?:{_LINE_LEAD})[`*]*", number)
        if has_lead or re.fullmatch(_LINE_HEADER, header):
            is_no_line = self._precedes(_NO_LINE_TAIL, number)
            is_doubtful = self._may_be_amount(number, header)
            return None if is_no_line else number._replace(is_doubtful=is_doubtful)
        if re.fullmatch(_PLACE_HEADER, header) or self._may_be_line(number):
            return number._replace(is_doubtful=True)
        return None

    def _may_be_amount(self, number: Mention, header: str) -> bool:
        """As in "Lines: 42", or a port in quoted code."""
        if header.lower().endswith("lines") or self._follows(r"[Ll]ines:\** ", number):
            return not number.is_range
        return self._layout.is_fenced(number.start) and self._follows(_BARE_COLON, number)

    def _may_be_line(self, number: Mention) -> bool:
        if self._precedes(_ITEM_TAIL, number) and self._follows(_ITEM_LEAD, number):
            return True  # "- 42: makes the key", or the margin of quoted code
        if self._precedes(_UNIT, number) or self._layout.is_fenced(number.start):
            return False
        if number.is_range and number.first > 100 and number.first % 50:
            return True  # Ranges of amounts are small or round.
        if self._follows(_JOINED_NAME_LEAD, number):
            return True  # "send():42 makes the key"
        if self._precedes(_NOUN, number):
            return False
        return self._follows(_leads_for(number.first), number)

    def _is_in_a_string(self, number: Mention) -> bool:
        """Quoted code may hold a place as data, and must stay as the file has it."""
        line_start = self._layout.line(number.start).start
        is_fenced = self._layout.is_fenced(number.start)
        return is_fenced and self.text.count('"', line_start, number.start) % 2 == 1

    def _is_in_quoted_code(self, number: Mention) -> bool:
        """As in `items[1, :4]`, but unlike `:42` and `send():42`."""
        if self._layout.is_fenced(number.start):
            return self._follows(r"\[[^\]\n]*:", number)
        code = self._layout.code_within(number.start, number.end)
        return bool(code) and not re.fullmatch(_REFERENCE_AS_CODE, code[0][:_REACH])

    def _path_before(self, number: Mention) -> tuple[str, str | None]:
        """The last path and the text since. That is None if the number is part of the path."""
        index = bisect_right(self._paths, number.start, key=lambda path: path.start)
        if index == 0:
            return "", "…"
        _, end, path = self._paths[index - 1]
        return path, self._between(end, number.start) if end <= number.start else None

    def _path_after(self, number: Mention, gap: str) -> str | None:
        index = bisect_right(self._paths, number.start, key=lambda path: path.start)
        for start, _, path in self._paths[index : index + 1]:
            if is_surely_file(path) and re.fullmatch(gap, self._between(number.end, start)):
                return path
        return None

    def _follows(self, lead: str, number: Mention) -> bool:
        before = self.text[max(0, number.start - _REACH) : number.start]
        return bool(re.search(rf"(?:{lead})\Z", before))

    def _precedes(self, tail: str, number: Mention) -> bool:
        return bool(re.compile(tail).match(self.text, number.end))

    def _between(self, start: int, end: int) -> str:
        return _unmarked(self.text[start:end]) if end - start <= _REACH else "…"


def _leads_for(number: int) -> str:
    """The smaller a number is, the likelier it is a count."""
    if number < 10 or number in _YEARS:
        return _NAME_LEAD
    if number < 100:
        return f"{_NAME_LEAD}|{_PLACE_LEAD}"
    return f"{_NAME_LEAD}|{_PLACE_LEAD}|{_WEAK_LEAD}"


def _is_joined(path: str, gap: str) -> bool:
    """As in `pay.py:42`, pay.py#L42 and Billing.cs(42,5)."""
    if is_surely_file(path):
        return bool(re.fullmatch(_JOINING_GAP, gap))
    return gap in (":", "#L") and not re.fullmatch(_HOST, path)


def _as_mention(match: re.Match[str]) -> Mention:
    first, last = match[1] or match[3], match[2] or match[4]
    if last:
        last = first[: -len(last)] + last  # "1486-95" ends at 1495.
        if int(last) >= int(first):
            return Mention(match.start(), match.end(), None, int(first), int(last), False)
    return Mention(match.start(), match.start() + len(first), None, int(first), int(first), False)


def _unmarked(text: str) -> str:
    return text.replace("`", "").replace("*", "")
