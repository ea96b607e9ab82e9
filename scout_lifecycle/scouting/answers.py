"""Read an answer in prose: the places that it cites, its words about each, and its conclusion.

This reads only the text. `places.py` looks the citations up in the project's files.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from scout_lifecycle.problems import Refusal

_MAX_MENTIONS = 2000


class Citation(NamedTuple):
    files: tuple[str, ...]  # the possible files, as the answer spells them, the likeliest first
    lines: range  # empty for a snippet that stands under a path with no line number
    words: str  # what the answer says about the place
    names: tuple[str, ...] = ()  # the code that those words mention, nearest first
    code: str = ""  # what the answer gives as the text of those lines
    is_doubtful: bool = False  # The numbers may not be lines, as in "`limit` (1-500)".
    may_be_length: bool = False  # "Lines: 120" may say how long the file is.


class Answer(NamedTuple):
    citations: list[Citation]
    files: list[str]  # every file that it names, with or without a line
    asked_about: list[str]  # the files that the question names
    conclusion: str


def read_answer(text: str, is_file: Callable[[str], bool], question: str = "") -> Answer:
    """`is_file` tells a file's name from other words. Bare lines may lie in the question's file."""
    blocks = list(_blocks(text))
    mentions = [
        (_mentions_in_code if block.kind == "code" else _mentions)(block.text, is_file)
        for block in blocks
    ]
    if sum(max(1, len(m.ranges)) for in_block in mentions for m in in_block) > _MAX_MENTIONS:
        message = f"the answer is past the limit of {_MAX_MENTIONS:,} mentions of files and lines"
        raise Refusal("too_large", f"{message}; capture it in parts")
    asked_about = [m.file for m in _mentions(question, is_file) if m.file]
    citations = _CitationReader(blocks, mentions, asked_about).citations()
    named = [m.file for in_block in mentions for m in in_block if m.file]
    return Answer(citations, list(dict.fromkeys(named)), asked_about, _conclusion(blocks))


# From Markdown to blocks of plain text, with backticks around inline code


class _Block(NamedTuple):
    kind: Literal["heading", "paragraph", "row", "code"]
    text: str
    depth: int  # A block belongs to the nearest one above it that is less deep.
    language: str = ""


# Headings have the depths 1 to 6. Then come a bold line and a paragraph, and each list adds one.
_TITLE, _PARAGRAPH = 7, 8
_LINE_WORD = r"(?:lines?|line\(s\)|lns?\.?|ll?\.|linhas?|l[ií]neas?|lignes?|zeilen?)"
_LINE_HEADER = rf"(?i){_LINE_WORD}(?: (?:no\.?|numbers?|range|#))?|l#?|行号?"


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Take `file://` links too. Nothing is rendered, so no link can do harm."""
        return True


def _blocks(text: str) -> Iterator[_Block]:
    tokens = _Markdown("commonmark", {"html": False}).enable("table").parse(text)
    depth, headers, cells = _PARAGRAPH, list[str](), list[str]()
    for before, token in pairwise([Token("start", "", 0), *tokens]):
        if token.tag in ("ul", "ol", "table"):
            depth += token.nesting
        elif token.type in ("fence", "code_block"):
            yield _fence(token, depth)
        elif token.type == "tr_close":
            if before.tag == "th":
                headers = cells
            else:
                yield _Block("row", _row(headers, cells), depth)
            cells = []
        elif token.type == "inline":
            words = re.sub(r"^\[[ x]\] ", "", _plain(token.children or []))  # Drop a checkbox.
            if before.tag in ("th", "td"):
                cells.append(re.sub(r"<br ?/?>", ", ", words))
            elif before.type == "heading_open":
                yield _Block("heading", words, int(before.tag[1]))
            elif depth == _PARAGRAPH and re.fullmatch(r"\*\*[^*\n]+(?<![.!])\*\*:?", token.content):
                yield _Block("heading", words, _TITLE)
            else:
                yield _Block("paragraph", words, depth)


def _fence(token: Token, depth: int) -> _Block:
    """A place in the opening line, as in "```12:15:pay.py", becomes the first line of the code."""
    info = re.sub(r"^(\d+):(\d+):(.+)", r"\3:\1-\2", token.info.strip())
    place = re.search(r"[^\s\"'=:{]+\.\w+(?:[:#][\dL-]+)?", info)
    code = f"# {place[0]}\n{token.content}" if place else token.content
    return _Block("code", code, depth + 1, info.partition(" ")[0].lower())


def _row(headers: Sequence[str], cells: Sequence[str]) -> str:
    """A row in words, such as "File: `pay.py`; line: 42; Role: makes the key"."""
    parts = []
    for header, cell in zip(headers, cells, strict=True):
        is_numbers = re.fullmatch(r"[\d`L~, –-]+", cell)
        if re.fullmatch(_LINE_HEADER, header) or (
            is_numbers and header.lower() in ("where", "location")
        ):
            word = "lines" if header.lower() == "lines" else "line"
            parts.append(f"{word}: {cell.replace('`', '') if is_numbers else cell}")
        elif cell and header != "#":
            parts.append(f"{header}: {cell}" if header else cell)
    return "; ".join(parts)


def _plain(tokens: Sequence[Token]) -> str:
    text, label_start, target = "", 0, ""
    for token in tokens:
        if token.type == "link_open":
            label_start, target = len(text), unquote(str(token.attrs["href"]))
        elif token.type == "link_close":
            text = text[:label_start] + _link(text[label_start:], target)
        elif token.type == "code_inline":
            text += f"`{token.content}`"
        elif token.type.endswith("break"):
            text += "\n"
        else:  # Emphasis keeps its underscores, or a bare __init__.py would become init.py.
            text += token.markup if token.markup.startswith("_") else token.content
    return text


def _link(label: str, target: str) -> str:
    """A link to a file reads as its path, after the label if that says something else."""
    target = re.sub(r"^(?:file://|\w+://file(?=/))", "", target)
    if "://" in target or target.startswith(("#", "mailto:")):
        return label
    target = re.sub(r"#L?(\d+)(?:C\d+)?(?:(-)L?(\d+)(?:C\d+)?)?$", r":\1\2\3", target)
    path, bare = re.sub(r":[\d:-]+$|#.*", "", target), label.strip("`")
    name = path.rpartition("/")[2] or path
    if name not in bare and not re.fullmatch(rf"(?i)(?:{_LINE_WORD} )?[\dL:–-]+", bare):
        return f"{label} (`{target}`)"
    if re.search(r":\d", target) or not name:
        return f"`{target}`"
    return f"`{path}`{bare.rpartition(name)[2]}"


# Mentions of files and lines in one block


class _Mention(NamedTuple):
    start: int
    end: int
    file: str | None
    ranges: tuple[range, ...] = ()
    is_doubtful: bool = False


# Chinese and Japanese put no space around a path, so their characters end one.
_LETTER = r"[^\W\u2e80-\uffff]"
_PATH = rf"(?:[A-Z]:(?=[\\/]))?(?:{_LETTER}|[.@$+~/\\-]|\[[\w.]+\](?=[/.])|\(\w+\)(?=/))+"
_DASH = r"(?:[-–—]|\.\.| (?:to|through) | [-–] (?=\d+\b(?! \w)))"
_RANGE = rf"~?L?(\d{{1,7}})(?:C\d+)?(?:{_DASH}~?L?(\d{{1,7}})(?:C\d+)?)?(?!{_LETTER}|\.\d|%)"
_RANGES = rf"{_RANGE}(?:(?:, ?|,? (?:and|or|&) |/){_RANGE}){{0,30}}"
_AFTER_PATH = re.compile(
    rf"`?(?::|[#†](?=L)| @ ?)(?P<lines>{_RANGES})(?::\d+)?"  # pay.py:42-50, :42:7, #L42
    rf"|\((?P<with_column>\d+),\d+\)"  # Pay.cs(42,7)
)
_WITHOUT_PATH = re.compile(
    rf"(?:(?<![\w-])(?<!command )(?i:{_LINE_WORD}):? ?#?`?"  # line 42, Lines: 10-20
    rf"|(?<![^\s(`,]):|(?<=\(\)):"  # :42, new_key():42
    rf"|(?<![\w#])(?=L\d(?! [a-z]|/)))"  # L42, though not "L2 cache"
    rf"(?P<lines>{_RANGES})"
    rf"|第? ?(?P<counted>{_RANGES}) ?行"
    rf"|(?:(?<= \()|(?<=, )|(?<![^`\n]))(?P<doubtful>{_RANGES})(?=\)|`?:|`? [—–-] )"  # (42-50)
)
_COMMENT_MARK = r"(?:#|//|--|;|/\*|<!--)"
_LINES_AFTER_PATH_IN_CODE = re.compile(rf"\"?,? \(?(?i:{_LINE_WORD}) ({_RANGES})\)?")
_LINES_IN_COMMENT = re.compile(rf"{_COMMENT_MARK} ?(?P<place>(?i:{_LINE_WORD} |L){_RANGES})")
_BEFORE_PORT = r"(?i)(?:port|listen|serv|bind)\w*\W+\w*\W*$"  # as in "listens on :8080"
_CODE_SPAN = re.compile(r"`([^`]+)`")


def _mentions_in_code(text: str, is_file: Callable[[str], bool]) -> list[_Mention]:
    """In a fence, lines count only beside a path or at the start of a comment."""
    mentions = []
    for path in _paths(text, is_file):
        lines = _LINES_AFTER_PATH_IN_CODE.match(text, path.end)
        mentions.append(path._replace(end=lines.end(), ranges=_ranges(lines[1])) if lines else path)
    for lines in _LINES_IN_COMMENT.finditer(text):
        mentions.append(_Mention(*lines.span("place"), None, _ranges(lines["place"])))
    return sorted(mentions, key=lambda mention: mention.start)


def _mentions(text: str, is_file: Callable[[str], bool]) -> list[_Mention]:
    """The files and lines that a block of prose names, in order."""
    paths = list(_paths(text, is_file))
    taken = {position for m in paths for position in range(m.start, m.end)}
    for span in _CODE_SPAN.finditer(text):  # The ":42" in `items[1, :42]` is not a line.
        if not re.fullmatch(rf"(?i)(?:{_LINE_WORD} |(?:\w+\(\))?:)?{_RANGES}", span[1]):
            taken.update(range(span.start() + 1, span.end() - 1))
    joined: list[_Mention] = []
    for mention in sorted([*paths, *_bare_lines(text, taken)], key=lambda m: m.start):
        if joined and (both := _joined(joined[-1], mention, text)):
            joined[-1] = both
        else:
            joined.append(_trust_after(mention, joined[-1]) if joined else mention)
    return joined


def _trust_after(mention: _Mention, previous: _Mention) -> _Mention:
    """Once a paragraph has cited lines, a bare "(62-63)" after them is taken for lines too."""
    is_range = all(lines.start > 1 and len(lines) > 1 for lines in mention.ranges)
    follows_lines = is_range and previous.ranges and not previous.is_doubtful
    return mention._replace(is_doubtful=False) if follows_lines else mention


def _paths(text: str, is_file: Callable[[str], bool]) -> Iterator[_Mention]:
    def as_one_word(span: re.Match[str]) -> str:
        """Mask a file's name in backticks, which may hold spaces or any other character."""
        path = re.sub(r"[:#][\dL:, –-]+$", "", span[1])
        is_odd_name = not re.fullmatch(_PATH, path) and is_file(path)
        return f"`{'x' * len(path)}{span[1][len(path) :]}`" if is_odd_name else span[0]

    masked = _CODE_SPAN.sub(as_one_word, text)
    masked = re.sub(r"\b\w+://\S+", lambda url: " " * len(url[0]), masked)
    for word in re.finditer(_PATH, masked):
        start, end = word.start(), word.start() + len(word[0].rstrip(".-"))
        path, after = text[start:end], _AFTER_PATH.match(text, end)
        if not after and text.startswith("(", end):
            continue  # It is a call, like `response.json()`.
        # A plain word such as "build" is more likely a word than the script of that name.
        is_plain_word = path.islower() and not re.search(r"[./\\]", path)
        if after and (is_file(path) or re.search(r"\.[A-Za-z]\w*$", path)):
            numbers = after["lines"] or after["with_column"]
            ranges = _ranges(numbers, text[after.end() : after.end() + 2])
            yield _with_backticks(_Mention(start, after.end(), path, ranges), text)
        elif path and not is_plain_word and is_file(path):
            yield _with_backticks(_Mention(start, end, path), text)


def _bare_lines(text: str, taken: set[int]) -> Iterator[_Mention]:
    """Line numbers with no path before them, outside the positions that are taken."""
    for match in _WITHOUT_PATH.finditer(text):
        group = next(name for name in ("lines", "counted", "doubtful") if match[name])
        before, after = text[max(0, match.start() - 20) : match.start()], text[match.end() :][:40]
        is_port = match[0][0] == ":" and re.search(_BEFORE_PORT, before)
        is_of_output = re.match(r" of (?:the|its|your) (?:output|log|trace|diff|message)", after)
        if match.start(group) not in taken and not is_port and not is_of_output:
            is_plural = re.match(r"(?i)[a-z]+s\b", match[0])
            ranges = _ranges(match[group], "" if is_plural else after)
            mention = _Mention(match.start(), match.end(), None, ranges, group == "doubtful")
            yield _with_backticks(mention, text)


def _ranges(numbers: str, following: str = "") -> tuple[range, ...]:
    pairs = [(int(first), int(last or first)) for first, last in re.findall(_RANGE, numbers)]
    if re.search(r", \d+$", numbers) and re.match(r" [a-z]", following):
        pairs.pop()  # In "line 42, 3 times over" the last number counts something else.
    return tuple(range(first, max(first, last) + 1) for first, last in pairs)


def _with_backticks(mention: _Mention, text: str) -> _Mention:
    opens, closes = text.endswith("`", 0, mention.start), text.startswith("`", mention.end)
    is_half_inside = text.count("`", mention.start, mention.end) % 2
    if (opens and closes) or is_half_inside:
        return mention._replace(start=mention.start - opens, end=mention.end + closes)
    return mention


def _joined(first: _Mention, second: _Mention, text: str) -> _Mention | None:
    """Join the halves of "`pay.py` (line 42)" or of "line 42 of `pay.py`"."""
    gap = text[first.end : second.start]
    file_then_lines = re.fullmatch(r"[,:;]?\s?[(—–-]? ?(?:(?:at|on|around|near) )?", gap)
    if file_then_lines and not first.ranges and not second.file:
        closes = "(" in gap and text.startswith(")", second.end)
        return _Mention(first.start, second.end + closes, first.file, second.ranges)
    opens_sentence = gap == ", " and text.endswith(("On ", "At "), 0, first.start)
    lines_then_file = opens_sentence or re.fullmatch(
        r" (?:of|in|de|do|em) (?:the |file )*| of the \w+ \(|; (?i:file|path): ", gap
    )
    if lines_then_file and not first.file and not second.ranges:
        closes = "(" in gap and text.startswith(")", second.end)
        return _Mention(first.start, second.end + closes, second.file, first.ranges)
    return None


# From mentions to citations

_SENTENCE_END = re.compile(
    r"`[^`]*`|\([^()]*\)"  # No sentence ends inside code or brackets.
    r"|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\d)[.!?] (?=\S)|(?<=\d)\. (?=[A-Z`])"
    r"|[。！？]|\n(?![a-z]+[ ,]))"  # noqa: RUF001
)
_STATEMENT = r"=|\w\(.|^(?:return|raise|throw|import|if|for|while|def|class|func|fn) "
_QUOTE_AFTER = re.compile(
    r"\)?(?:; (?i:code|snippet|source|quote|text))?"
    r"(?: (?:has|is|reads|says|contains|shows|does))?(?::| [—–-])?\s\(?`([^`]+)`"
)
_QUOTE_BEFORE = re.compile(
    r"`([^`]+)`(?: \(| (?:(?:is (?:called|run|set) |runs )?(?:at|on|in)|[—–-]) )$"
)
# This matches "pay.py:42 then calls `send(key)`", unless a word between denies it or digresses.
_CLAIM_AFTER = re.compile(
    r"\)?(?:,? which|:| [—–-])?(?: (?!(?:not?|never|\w+n't|without|nor|but|unlike|rather|than|that"
    r"|which|who|when|where|while|if|so|as|because|before|after|until|is|are|was|must|to)\b)"
    r"[a-z']+,?){0,6}? (?:(?P<calls>calls|calling|invokes)|runs|uses|using|sets|returns|raises"
    r"|throws|checks|awaits|assigns|executes|with) `(?P<code>[^`]+)`"
)
_PROPOSAL = re.compile(
    r"(?i)\b(?:add|change|replace|insert|fix|should|would|could|suggest\w*|propos\w+|instead"
    r"|something like|for example|e\.g|becomes?|simplified|roughly|pseudo\w*|output|prints?)\b"
)
_LABEL = re.compile(r"(?:^|(?<=; )|(?<=\n))(?:[\w ]{1,20}: )?\Z")  # as in "File: `pay.py`"
_NOT_SOURCE = ("diff", "console", "text", "mermaid")
_NUMBERED_LINE = re.compile(r"(?m)^ *L?(\d{1,7})(?: ?[:|│→]|\t| {2,}|$)(.*)")
_ENOUGH_LETTERS = 20
_REACH = 400  # This bounds how many characters on each side of a citation count as its sentence.


class _CitationReader:
    """Goes through the blocks in order, and remembers which file the answer is speaking of."""

    def __init__(
        self, blocks: list[_Block], mentions: list[list[_Mention]], asked_about: list[str]
    ) -> None:
        self._blocks = blocks
        self._mentions = mentions
        self._subjects: dict[int, str] = {}  # the file of each enclosing block, by its depth
        self._last_named = asked_about[-1:]
        self._citations: list[Citation] = []
        self._sentence_ends = [_sentence_ends(block) for block in blocks]
        self._topic_files = [list(self._files_discussed(index)) for index in range(len(blocks))]
        self._parents: list[int] = []  # for each block, the index of the one that it belongs to
        for index, block in enumerate(blocks):
            parent = index - 1
            while parent >= 0 and blocks[parent].depth >= block.depth:
                parent = self._parents[parent]
            self._parents.append(parent)
        # This maps each base name to its spellings, with the most recently used one last.
        self._spellings: dict[str, dict[str, None]] = {}
        self._note_spellings([*asked_about, *(m.file for ms in mentions[::-1] for m in ms)])

    def citations(self) -> list[Citation]:
        for index, block in enumerate(self._blocks):
            named = self._topic_files[index]
            depth, first = block.depth, len(self._citations)
            self._note_spellings([m.file for m in self._mentions[index]])
            if block.kind == "code":
                self._read_code(index)
            else:
                if named and depth == _PARAGRAPH and _says_little(self._without_places(index)):
                    depth = _TITLE  # A path that stands alone is the title of what follows.
                self._subjects = {d: f for d, f in self._subjects.items() if d < depth}
                self._read_prose(index, depth)
            self._citations[first:] = map(self._with_full_names, self._citations[first:])
            if named:
                self._last_named = [str(named[-1].file)]
            # A place in brackets only backs a statement up, and is not what the block is about.
            for m in named:
                is_aside = m.ranges and _is_aside(m, block.text, len(block.text))
                if depth < _PARAGRAPH or not is_aside:
                    self._subjects[depth] = str(m.file)
        return self._citations

    def _files_discussed(self, index: int) -> Iterator[_Mention]:
        """A block's files, except those that it names in passing after citing another."""
        text, mentions = self._blocks[index].text, self._mentions[index]
        bounds = [0, *self._sentence_ends[index], len(text) + 1]
        has_cited = False
        for mention, following in pairwise([*mentions, None]):
            if not (mention and mention.file):
                continue
            sentence = bisect_right(bounds, mention.start)
            start, end = bounds[sentence - 1 : sentence + 1]
            opens = re.fullmatch(r"(?!See )(?:\w+,? ){0,2}", text[start : mention.start])
            has_lines = following and not following.file and following.start < end
            introduces = end > len(text) and text.endswith(":")
            if mention.ranges or not has_cited or opens or has_lines or introduces:
                yield mention
            has_cited = has_cited or bool(mention.ranges)

    def _note_spellings(self, files: Sequence[str | None]) -> None:
        for file in filter(None, files):
            spellings = self._spellings.setdefault(file.rpartition("/")[2], {})
            spellings[file] = spellings.pop(file, None)

    def _with_full_names(self, citation: Citation) -> Citation:
        """A short name such as `index.ts` may stand for a path that the answer also has in full."""
        longer = (
            spelling
            for file in citation.files
            for spelling in islice(reversed(self._spellings[file.rpartition("/")[2]]), 5)
            if spelling.endswith(f"/{file}")
        )
        return citation._replace(files=(*citation.files, *longer))

    def _read_prose(self, index: int, depth: int) -> None:
        text = self._blocks[index].text
        for mention in self._mentions[index]:
            if not mention.ranges:
                continue
            start, end = self._sentence(index, mention)
            before, after = text[start : mention.start], text[mention.end : end]
            files = self._files_meant(index, mention, depth)
            words = self._words(index, self._without_places(index, start, end))
            # A quote beside several ranges may stand in any one of them, so it is not checked.
            code = _quoted_beside(before, after) if len(mention.ranges) == 1 else ""
            may_be_length = re.search(r"(?i)lines: ~?\d+$", text[mention.start : mention.end])
            names, doubts = _names_nearby(before, after), (mention.is_doubtful, bool(may_be_length))
            for lines in mention.ranges:
                self._citations.append(Citation(files, lines, words, names, code, *doubts))

    def _files_meant(self, index: int, mention: _Mention, depth: int) -> tuple[str, ...]:
        """The files that a mention's lines may lie in, the likeliest first."""
        if mention.file:
            return (mention.file,)
        block, named = self._blocks[index], self._topic_files[index]
        earlier = [m for m in reversed(named) if m.start < mention.start][:3]
        asides = [m.file for m in earlier if _is_aside(m, block.text, mention.start)]
        in_main_text = [m.file for m in earlier if m.file not in asides]
        later = [m.file for m in named if m.start > mention.start][:1]
        above = [self._subjects[d] for d in sorted(self._subjects, reverse=True) if d < depth]
        in_passing = [m.file for m in self._mentions[index] if m.start < mention.start][-3:]
        order = [*in_main_text, *above[:1], *asides, *self._last_named, *later, *in_passing]
        if block.kind == "row":
            order = [*in_main_text, *later, *self._last_named, *above[:1]]
        return tuple(dict.fromkeys(filter(None, order)))

    def _read_code(self, index: int) -> None:
        block, mentions = self._blocks[index], self._mentions[index]
        lines = block.text.split("\n")
        # A line that holds only a place, often as a comment, is the title of the code below it.
        titles = [m for m in mentions if _is_title(m, block.text)]
        for mention in mentions:
            if mention.ranges and mention not in titles:
                self._read_line_of_code(index, mention)
        starts = [block.text.count("\n", 0, title.start) for title in titles]
        for title, (start, end) in zip(titles, pairwise([*starts, len(lines)]), strict=True):
            remark = block.text[title.end : _line_around(title, block.text)[1]].strip(" :*/>-")
            self._read_snippet(index, title, "\n".join(lines[start + 1 : end]), remark)
        if not titles and not any(mention.ranges for mention in mentions):
            self._read_untitled_code(index)

    def _read_line_of_code(self, index: int, mention: _Mention) -> None:
        """A place within a line of a fence, as in the output of grep or in a tree of calls."""
        text = self._blocks[index].text
        start, end = _line_around(mention, text)
        before, after = text[start : mention.start], text[mention.end : end]
        if before.endswith(("'", '"')) and after.startswith(("'", '"')):
            return  # It is a string in the code that is shown.
        code = after[1:] if not before.strip() and re.match(r":\S|:\s\s", after) else ""
        remark = re.sub(r"^\W+", "", before).rstrip(" ([#/") + " " + after.strip(" )]:")
        words, names = self._words(index, remark.strip()), _names_nearby(before, after)
        files = self._files_meant(index, mention, self._blocks[index].depth)
        self._citations += [Citation(files, lines, words, names, code) for lines in mention.ranges]

    def _read_untitled_code(self, index: int) -> None:
        """Code that may belong to the place that the text above it gave."""
        block = self._blocks[index]
        if _NUMBERED_LINE.match(block.text):
            self._read_snippet(index, _Mention(0, 0, None), block.text)
            return
        if not index or self._blocks[index - 1].kind == "code" or not self._mentions[index - 1]:
            return
        above, mentions = self._blocks[index - 1].text, self._mentions[index - 1]
        start, end = self._sentence(index - 1, mentions[-1])
        is_about_it = end == len(above) and not _PROPOSAL.search(above, start)
        if not is_about_it or block.language in _NOT_SOURCE:
            return
        places = [lines for m in mentions if m.start >= start for lines in m.ranges]
        if len(places) == 1 and mentions[-1].ranges:
            self._citations[-1] = self._citations[-1]._replace(code=block.text)
        elif not mentions[-1].ranges and not above[mentions[-1].end :].strip(":) "):
            self._read_snippet(index, mentions[-1], block.text)

    def _read_snippet(self, index: int, title: _Mention, code: str, remark: str = "") -> None:
        files = self._files_meant(index, title, self._blocks[index].depth)
        words, runs = self._words(index, remark), _numbered_runs(code)
        whole = code if len(title.ranges) < 2 else ""
        for lines, text in runs or [(lines, whole) for lines in title.ranges or [range(0)]]:
            last = self._citations[-1] if self._citations else Citation((), range(0), "")
            # The text above may have cited this very place, and has the better words for it.
            is_same_place = lines.start in last.lines if runs else lines == last.lines
            if lines and is_same_place and last.files[:1] == files[:1]:
                self._citations[-1] = last._replace(code=last.code or text)
            else:
                names = _names_nearby(words, "")
                self._citations.append(Citation(files, lines, words, names, text))

    def _sentence(self, index: int, mention: _Mention) -> tuple[int, int]:
        """Where the words about a mention start and end. A row counts as one sentence."""
        text, mentions = self._blocks[index].text, self._mentions[index]
        bounds = [0, 0, *self._sentence_ends[index], len(text), len(text)]
        first, last = bisect_right(bounds, mention.start) - 1, bisect_left(bounds, mention.end)
        earlier, start = bounds[first - 1 : first + 1]
        end, later = bounds[last : last + 2]
        words = text[start : mention.start][-_REACH:] + text[mention.end : end][:_REACH]
        # A sentence that only points to the place, or continues another, gets its neighbour too.
        goes_on = re.match(r"(?:This|That|It|They|These) (?:is|are|has|does)", words)
        follows_a_place = any(earlier <= m.start < start and m.ranges for m in mentions)
        is_title = not words.strip(": \n") and text.endswith("\n", 0, mention.start)
        is_bare = _says_little(words)
        if is_bare and end < later and not any(end <= m.start < later for m in mentions):
            end = later
        elif (is_bare or goes_on) and not (follows_a_place or is_title):
            start = earlier
        if start < mention.start - _REACH:
            start = text.find(" ", mention.start - _REACH // 2, mention.start) + 1 or mention.start
        return start, min(end, mention.end + 2 * _REACH)

    def _words(self, index: int, nearest: str) -> str:
        """The words about a place. If the nearest say too little, those around are added."""
        block = self._blocks[index]
        if not _says_little(nearest, _ENOUGH_LETTERS * (2 if block.kind == "row" else 1)):
            return nearest.strip().rstrip(":;")
        parent, lead_in = self._parents[index], ""
        while parent >= 0 and not lead_in:
            above, start = self._blocks[parent], [0, *self._sentence_ends[parent]][-1]
            # A heading or an unfinished sentence introduces what follows. A finished one may not.
            if above.kind == "heading" or not re.search(r"[.!?。][)\"”]?$", above.text):
                lead_in = re.sub(r"^\d+[.)] ", "", self._without_places(parent, start))
            parent = self._parents[parent]
        is_introduced = block.kind == "code" and not _says_little(lead_in, 2 * _ENOUGH_LETTERS)
        parts = [lead_in, nearest, "" if is_introduced else self._sentence_below(index)]
        return ": ".join(part.strip().rstrip(":;") for part in parts if re.search(r"\w", part))

    def _sentence_below(self, index: int) -> str:
        """The sentence that follows a place or its code, unless it moves on to another place."""
        block = self._blocks[index]
        below = [i for i in (index + 1, index + 2) if i < len(self._blocks)]
        index = next((i for i in below if self._blocks[i].kind != "code"), index)
        following = self._blocks[index]
        is_next_item = block.kind != "code" and _PARAGRAPH < block.depth >= following.depth
        end = [*self._sentence_ends[index], len(following.text)][0]
        moves_on = any(m.start < end for m in self._mentions[index])
        is_about_it = following.kind == "paragraph" and not (is_next_item or moves_on)
        return following.text[:end] if is_about_it else ""

    def _without_places(self, index: int, start: int = 0, end: int | None = None) -> str:
        text = self._blocks[index].text[start:end][: 4 * _REACH]
        within = [m for m in self._mentions[index] if start <= m.start < m.end <= start + len(text)]
        for mention in reversed(within):
            first, last = mention.start - start, mention.end - start
            # A file in brackets with no line may be what the sentence is about.
            if not mention.is_doubtful and (mention.ranges or not text.endswith("(", 0, first)):
                text = _without_place(text[:first], text[first:last], text[last:])
        return text


def _sentence_ends(block: _Block) -> list[int]:
    matches = () if block.kind == "row" else _SENTENCE_END.finditer(block.text)
    return [match.end() for match in matches if match["end"]]


def _says_little(words: str, least: int = _ENOUGH_LETTERS) -> bool:
    """Whether a text says next to nothing, once its paths are taken out."""
    prose = "".join(word for word in words.split() if not re.search(r"[/.:]\w", word))
    return sum(map(str.isalnum, prose)) < least


def _is_aside(mention: _Mention, text: str, position: int) -> bool:
    """Whether a mention stands in brackets that are closed before this position."""
    end = min(position, mention.end + _REACH)
    return re.compile(r"(?:[^()]|\(\))*\)").match(text, mention.end, end) is not None


def _line_around(mention: _Mention, text: str) -> tuple[int, int]:
    start, end = text.rfind("\n", 0, mention.start) + 1, f"{text}\n".find("\n", mention.end)
    return max(start, mention.start - _REACH), min(end, mention.end + _REACH)


def _is_title(mention: _Mention, text: str) -> bool:
    start, end = _line_around(mention, text)
    before, after = text[start : mention.start], text[mention.end : end]
    in_comment = re.fullmatch(rf"\s*{_COMMENT_MARK}\s*(?:(?i:file:|from|in) )?", before)
    if re.search(r"\w", after):  # Words after a path with no line make an ordinary comment.
        return bool(in_comment and mention.ranges)
    return bool(in_comment or not mention.start)


def _without_place(before: str, place: str, after: str) -> str:
    """Drop a citation if the sentence reads well without it, since a finding shows its place."""
    if before.endswith("(") and after.startswith(")"):
        return before[:-1].rstrip() + after[1:]
    label = _LABEL.search(before, max(0, len(before) - 30))
    if label and (separator := re.match(r"[:;]?\s*$|[:;]\s| [—–-] |\n", after)):
        return (before[: label.start()] + after[separator.end() :]).strip("; ")
    return before + place + after


def _quoted_beside(before: str, after: str) -> str:
    """The code in backticks that stands beside a citation, or that the place is said to run."""
    for quote in (_QUOTE_AFTER.match(after), _QUOTE_BEFORE.search(before[-300:])):
        if quote and re.search(_STATEMENT, quote[1]):
            return quote[1]
    claim = _CLAIM_AFTER.match(after)
    if not claim or _PROPOSAL.search(after, 0, claim.start("code")):
        return ""
    if claim["calls"] and (function := re.fullmatch(r"(?:\w+\.)*(\w+)(?:\(\))?", claim["code"])):
        return function[1]
    return claim["code"] if re.search(_STATEMENT, claim["code"]) else ""


def _names_nearby(before: str, after: str) -> tuple[str, ...]:
    """Code in backticks, and words that can only be code, by their distance from a citation."""
    pattern = r"`[^`]+`|(?<![\w/.])(?:\w+(?=\()|[A-Za-z]\w*(?:_|[a-z][A-Z])\w*)(?![\w/])"
    names = [(len(before) - m.end(), m[0]) for m in re.finditer(pattern, before)]
    names += [(m.start() + 1, m[0]) for m in re.finditer(pattern, after)]
    return tuple(text.strip("`") for _, text in sorted(names) if not re.search(r":\d|\w/\w", text))


def _numbered_runs(code: str) -> list[tuple[range, str]]:
    """Each run of lines that carry their own numbers, as in "42: key = new_key(order)"."""
    numbered = [(int(number), text) for number, text in _NUMBERED_LINE.findall(code)]
    if 2 * len(numbered) < len(code.strip().split("\n")):
        return []
    runs: list[tuple[range, str]] = []
    for number, text in numbered:
        if runs and runs[-1][0].stop == number:
            runs[-1] = range(runs[-1][0].start, number + 1), f"{runs[-1][1]}\n{text}"
        else:
            runs.append((range(number, number + 1), text))
    return runs


# The conclusion

# An answer may label its conclusion with one of these. The surest labels come first.
_CONCLUSIONS = (
    r"recommend\w*|suggested fix|conclus\w+|verdict|bottom line",
    r"(?:short |direct )?answer|in short|tl;? ?dr|root cause|(?:key )?takeaways?",
    r"(?:in |executive )?summary(?: of findings)?|resum\w+|overview",
)
_PREAMBLE = re.compile(
    r"(?i)^(?:(?:perfect|great|excellent|good|ok(?:ay)?|done)\b[.!,]\s*"
    r"|(?:now )?(?:i now have|i have (?:now|all|enough|every|a )|i've (?:now|got)|let me"
    r"|here(?: is|'s| are)|below (?:is|are))[^.!:\n]*(?:[.!:]\s+|[.!:]?$))+"
)


def _conclusion(blocks: Sequence[_Block]) -> str:
    """The part that the answer labels as its conclusion, else its first or last paragraph."""
    prose = [b._replace(text=_PREAMBLE.sub("", b.text)) for b in blocks if b.kind != "code"]
    for label in _CONCLUSIONS:
        for index, block in enumerate(prose):
            labelled = re.match(rf"(?i)[\W\d]*(?:{label})(?:$|[:,.]\s*)", block.text)
            if labelled and block.depth <= _PARAGRAPH:
                rest = block._replace(text=block.text[labelled.end() :])
                if passage := _passage([rest, *prose[index + 1 :]]):
                    return passage
    paragraphs = [
        i for i, b in enumerate(prose) if b.depth == _PARAGRAPH and not _says_little(b.text)
    ]
    if not paragraphs:
        return _passage([block for block in prose if block.kind != "heading"])
    opens_with_it = sum(bool(block.text) for block in prose[: paragraphs[0]]) < 2
    return _passage(prose[paragraphs[0 if opens_with_it else -1] :])


def _passage(blocks: Sequence[_Block]) -> str:
    """The first block with text, and the list that it opens or belongs to."""
    first, *rest = [block for block in blocks if block.text] or [_Block("paragraph", "", 0)]
    if first.kind == "heading":
        return ""
    parts = [first.text]
    if first.text.endswith(":") or first.depth > _PARAGRAPH:
        parts += [block.text for block in takewhile(lambda b: b.depth > _PARAGRAPH, rest)]
    text = " ".join(f"{part}." if re.search(r"[\w`)]$", part) else part for part in parts)
    return text[0].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text
