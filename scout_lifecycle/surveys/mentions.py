"""Which numbers in an answer are line numbers, judged by the words around them alone.

A mention is doubtful where a count could stand as well, as in "`retry` (263)". Only the code can
settle that, so `scouting/places.py` does.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from scout_lifecycle.anchors.model import Place
from scout_lifecycle.surveys.layout import Layout
from scout_lifecycle.surveys.spellings import (
    Spelling,
    extension,
    is_surely_file,
    names_in,
    paths_in,
    readable,
    spellings,
)

__all__ = ["Mention", "labels", "match_places", "mentions", "names_in", "paths_in", "respell"]

_REACH = 80  # Only this many characters on each side of a number say what it is.

_NUMBER = r"[1-9]\d{0,5}"
_UP_TO = r"(?:C\d+)?(?:[-–—\u2011]|\.\.| – | - (?!\d+ [a-z])| (?:to|through|a|à|bis) )L?"
_NUMBER_OR_RANGE = re.compile(
    r"(?:(?<![A-Za-z\d_.$])|(?<=\bL))"  # not within a word, a decimal or a price
    rf"({_NUMBER})(?:{_UP_TO}({_NUMBER}))?"
    r"(?=C\d|[^A-Za-z\d_%\xd7]|$)(?![.-]\d)"  # with no unit, and no part of a version or a date
)
_FENCE_WITH_PLACE = re.compile(rf"(?<=```)({_NUMBER}):({_NUMBER}):([^\r\n]{{1,500}})")

# These patterns see the text before or after a number, with no backticks and no asterisks.
_LINE_WORD = r"(?:lines?|line\(s\)|lns?\.?|ll?\.|linhas?|l[ií]neas?|lignes?|zeilen?)"
_LINE_LEAD = re.compile(rf"(?i)(?:\b{_LINE_WORD}(?: numbers?| no\.)?:?\s*[~#]?|第|(?-i:\bL))\Z")
_COLON_LEAD = re.compile(r"(?:^|[\s(\[|/,])~?:\Z")
_NAME_LEAD = re.compile(r"(?:[a-z][A-Z_]\w*|\(\)):\Z")
_LOOSE_LEAD = re.compile(r"(?i)(?:\b(?:at|via|see|near|around)|[@→])\s+~?\Z")
_ITEM_LEAD = re.compile(r"(?:^|\n)[ \t]*(?:[-+] +)?\Z")
_JOINED_TO_PATH = re.compile(r":~?L?|[#†]L|\(| ?@ ?")
_NEAR_PATH = re.compile(rf"(?i)[\"\]),:\s(—–-]*(?:(?:at|on|around|near)\s)?(?:{_LINE_WORD}\s|L)?~?")
_BEFORE_PATH = re.compile(r"\s(?:of|in|de|em)\s\[?")
_LIST_GAP = re.compile(r"(?:\s?[,/&+]\s?|,?\s(?:and|or|e|y|et|und|-)\s)~?([:L]?)")
_NOUN = re.compile(
    r" (?!(?:and|or|in|of|for|on|to|via|with|when|where|which|while|if|is|are|as|but|so|then|the"
    r"|before|after|inside|only|above|below)\b)[^\W\d]"
)
_AMOUNT_LEAD = re.compile(
    r"(?i)\b(?:port|listens|listening|serves|cap(?:s|ped)?|limit(?:s|ed)?|max(?:imum)?|range"
    r"|defaults?|set|fixed|out|stops|status|http)(?: (?:at|on|to|is|of))? [(`]?:?\Z"
)
_NO_LINE_AFTER = re.compile(r" (?:cache|norm|regulari|of (?:code|the output))")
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
        mention = reader.read(match, found[-1] if found else None)
        if mention:
            found.append(mention)
    return found


def respell(numbers: str, first: int, last: int) -> str:
    """Other lines in the style of a mention's own text, such as "55-L58" or "3 to 14"."""
    if first == last:
        return str(first)
    between = re.sub(r"C\d+", "", numbers).strip("0123456789")
    return f"{first}{between or '-'}{last}"


# Finding a mention's place again


def labels(text: str, found: Sequence[Mention]) -> list[str]:
    """What tells each mention from others with its numbers: its path, or the words before it.

    Only letters count, since a formatter changes the rest.
    """
    keys = []
    for mention in found:
        words_before = re.findall(r"[^\W\d_]+", _before(text, mention.start))[-3:]
        letters = filter(str.isalnum, mention.path or "".join(words_before))
        keys.append((mention.first, mention.last, "".join(letters), mention.path is None))
    totals = Counter(keys)
    seen: Counter[object] = Counter()
    result = []
    for key in keys:
        # Bare twins may lie in different files, so their order counts too.
        seen[key] += 1
        _, _, words, is_bare = key
        order = f"{seen[key]}/{totals[key]}" if is_bare else ""
        checksum = crc32(f"{words} {order}".encode())
        result.append(f"{checksum:08x}"[:4])
    return result


def match_places(text: str, places: Sequence[Place]) -> list[tuple[Mention, Place | None]]:
    """Each mention with the place that was stored for it. One that was added since has None."""
    found = mentions(text)
    keys = [(m.first, m.last, label) for m, label in zip(found, labels(text, found), strict=True)]
    stored = {(place.first, place.last, place.label): place for place in places}
    unclaimed = defaultdict(list)
    for key in stored.keys() - set(keys):
        unclaimed[key[:2]].append(stored[key])
    unmatched = Counter(key[:2] for key in keys if key not in stored)

    matches = []
    for mention, key in zip(found, keys, strict=True):
        place = stored.get(key)
        # The words beside a number may have been edited. Then only one pairing must be possible.
        lines = key[:2]
        if not place and unmatched[lines] == 1 and len(unclaimed[lines]) == 1:
            place = _if_in_file(unclaimed[lines][0], mention.path)
        matches.append((mention, place))
    return matches


def _if_in_file(place: Place, path: str | None) -> Place | None:
    if path is None or f"/{place.file}".endswith(f"/{path}"):
        return place
    return None


# Reading one number


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self._layout = Layout(text)
        self._paths = spellings(text)
        self._path_starts = [path.start for path in self._paths]

    def read(self, match: re.Match[str], previous: Mention | None) -> Mention | None:
        if fence := _FENCE_WITH_PLACE.match(self.text, match.start()):
            first, last = sorted((int(fence[1]), int(fence[2])))
            return Mention(fence.start(), fence.end(2), fence[3].strip(), first, last, False)
        number = _as_mention(match)
        if previous and number.start < previous.end:
            return None
        path_before = self._path_before(number.start)
        if path_before and number.start < path_before.end:
            return None  # It is part of a file's name.
        if self._is_in_a_string(number):
            return None
        if path_before and self._is_joined(path_before, number):
            return number._replace(path=self._link_target(number) or path_before.path)
        if previous and (item := self._as_next_item(number, previous)):
            return item
        if self._is_quoted_code(number):
            return None
        mention = self._by_its_lead(number) or self._by_its_column(number)
        if not mention and self._may_be_line(number):
            mention = number._replace(is_doubtful=True)
        return mention and mention._replace(path=self._path_beside(mention))

    def _is_joined(self, path: Spelling, number: Mention) -> bool:
        """As in `pay.py:42`, pay.py#L42 and Billing.cs(42,5)."""
        gap = self._between(path.end, number.start)
        if not _JOINED_TO_PATH.fullmatch(gap):
            return False
        if is_surely_file(path.path):
            return True
        is_host = extension(path.path) in ("com", "org", "net", "io", "local", "internal")
        return gap in (":", "#L") and not is_host

    def _as_next_item(self, number: Mention, previous: Mention) -> Mention | None:
        """As in `pay.py:137,161` and "at 3196 and 3215"."""
        gap = _LIST_GAP.fullmatch(self._between(previous.end, number.start))
        is_column = re.search(r"\w\(\Z", self.text[max(0, previous.start - 2) : previous.start])
        if not gap or is_column:
            return None
        is_marked = bool(gap[1])
        is_doubtful = previous.is_doubtful
        if not is_marked and self._has_noun(number):
            if number.first < previous.last:
                return None  # "pay.py:43, 3 times over"
            is_announced = re.search(r"(?i)\blines\b[^.;]*\Z", _before(self.text, previous.start))
            is_doubtful = is_doubtful or not is_announced
        return number._replace(path=previous.path, is_doubtful=is_doubtful)

    def _by_its_lead(self, number: Mention) -> Mention | None:
        """As in "line 42", L42 and `:42`."""
        before = _before(self.text, number.start)
        after = _after(self.text, number.end)
        if _NO_LINE_AFTER.match(after):
            return None
        if _LINE_LEAD.search(before):
            may_be_length = before.lower().rstrip().endswith("lines:") and not number.is_range
            return number._replace(is_doubtful=may_be_length)
        is_slice = re.match(r"\](?!\()", after)
        if _COLON_LEAD.search(before) and not is_slice and not self._is_called_an_amount(number):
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

    def _may_be_line(self, number: Mention) -> bool:
        """Whether a number that nothing calls a line stands where models put one."""
        before = _before(self.text, number.start)
        after = _after(self.text, number.end)
        if _ITEM_LEAD.search(before) and re.match(r":|\t|→| *[|—–] | - ", after):
            return True
        if self._layout.line(number.start).is_code:
            return False
        if self._is_called_an_amount(number) or re.match(r",\d{3}\b|:\d", after):
            return False
        if _is_odd_range(number) or _NAME_LEAD.search(before):
            return True
        if self._has_noun(number):
            return False
        marked_before = self.text[max(0, number.start - _REACH) : number.start]
        follows_code = re.search(
            r"(?:`|\(\)|\.\w+)\**(?: \w+)?(?:\s\(|,\s|:\s)[~*`]*\Z", marked_before
        )
        if follows_code and re.match(r"[),;]| and | / |\s*$", after):
            return True
        is_long_range = number.is_range and number.first >= 10
        if before.endswith("(") and is_long_range:
            return True
        return number.first >= 10 and bool(_LOOSE_LEAD.search(before))

    def _is_called_an_amount(self, number: Mention) -> bool:
        """As in "capped at 200". With its backticks, `limit` is a name and no such word."""
        return bool(_AMOUNT_LEAD.search(self.text, max(0, number.start - _REACH), number.start))

    def _has_noun(self, number: Mention) -> bool:
        return bool(_NOUN.match(self.text, number.end))

    def _is_in_a_string(self, number: Mention) -> bool:
        """Quoted code may hold a place as data, and must stay as the file has it."""
        line = self._layout.line(number.start)
        if not line.is_code or line.text.lstrip().startswith(("```", "~~~")):
            return False
        before = self.text[max(line.start, number.start - 10 * _REACH) : number.start]
        return before.count('"') % 2 == 1

    def _is_quoted_code(self, number: Mention) -> bool:
        """As in `items[1, :4]`, but unlike `:42` and `send():42`."""
        code = self._layout.code_around(number.start)
        is_reference = re.fullmatch(rf"(?i)(?:[\w.()]*:|{_LINE_WORD} )?[\dL:,~ –-]+", code[:_REACH])
        return bool(code) and not is_reference

    # The file that the text gives for a number

    def _path_beside(self, number: Mention) -> str | None:
        if target := self._link_target(number):
            return target
        path_after = self._path_after(number.end)
        if path_after and is_surely_file(path_after.path):  # noqa: SIM102
            if _BEFORE_PATH.fullmatch(self._between(number.end, path_after.start)):
                return path_after.path
        path_before = self._path_before(number.start)
        if path_before and is_surely_file(path_before.path):
            gap = self._between(path_before.end, number.start)
            if "\n" not in gap and _NEAR_PATH.fullmatch(gap):
                return path_before.path
        return self._path_in_table(number)

    def _link_target(self, number: Mention) -> str | None:
        """The file that a link leads to, for a number at the end of the link's text."""
        target = re.match(r"`?\]\(<?([^\s#:]+)", self.text[number.end : number.end + 500])
        path = self._path_after(number.end)
        if target and path and path.start == number.end + target.start(1):
            return path.path if is_surely_file(path.path) else None
        return None

    def _path_in_table(self, number: Mention) -> str | None:
        """The file in the header of the number's column, or in its row's column of files."""
        own_cell = self._layout.cell(number.start)
        if not own_cell:
            return None
        texts = [own_cell.header]
        for header, (start, end) in self._layout.line(number.start).cells:
            if _FILE_HEADER.fullmatch(_unmarked(header)):
                texts.append(self.text[start:end])
        paths = {s.path for s in spellings(" ".join(texts)) if is_surely_file(s.path)}
        return paths.pop() if len(paths) == 1 else None

    def _path_before(self, position: int) -> Spelling | None:
        index = bisect_right(self._path_starts, position)
        return self._paths[index - 1] if index else None

    def _path_after(self, position: int) -> Spelling | None:
        index = bisect_right(self._path_starts, position)
        return self._paths[index] if index < len(self._paths) else None

    def _between(self, start: int, end: int) -> str:
        if end - start > _REACH:
            return "…"
        return _unmarked(self.text[start:end])


def _as_mention(match: re.Match[str]) -> Mention:
    first = int(match[1])
    if not match[2]:
        return Mention(match.start(), match.end(), None, first, first, False)
    shared_digits = match[1][: -len(match[2])]  # "1486-95" ends at 1495.
    last = int(shared_digits + match[2])
    if last < first:
        return Mention(match.start(), match.end(1), None, first, first, False)
    return Mention(match.start(), match.end(), None, first, last, False)


def _is_odd_range(number: Mention) -> bool:
    """Ranges of amounts are small or round, such as 2-3 and 100-500."""
    is_round = number.first % 10 == 0 and number.last % 10 in (0, 9)
    return number.is_range and number.first >= 100 and not is_round


def _before(text: str, position: int) -> str:
    return _unmarked(text[max(0, position - _REACH) : position])


def _after(text: str, position: int) -> str:
    return _unmarked(text[position : position + _REACH])


def _unmarked(text: str) -> str:
    return text.replace("`", "").replace("*", "")
