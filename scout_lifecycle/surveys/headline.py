"""Choose an answer's title, and the passage that sums it up. The answer itself is never changed."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import NamedTuple

from scout_lifecycle.surveys.layout import FENCED_CODE

_LONGEST_TITLE = 100
_LONGEST_SUMMARY = 1000
_BOLD = 7  # A line in bold serves as a heading below all others.

_SUMMARY_HEADING = (
    r"(?:short |direct |quick |executive |in )?(?:summary|answer|short)(?: of findings)?|tl;? ?dr"
    r"|bottom line|conclusions?|verdict|recommendations?|overview|resumo|conclus[aã]o"
)
# These headings would fit any answer, so they tell a later agent nothing.
_EMPTY_HEADING = (
    rf"{_SUMMARY_HEADING}|(?:key |main |my |final |relevant |investigation |research )?"
    r"(?:findings?|results?|report|files|analysis|survey|notes|details|context|background)"
)
# A model opens with such sentences before it says anything of the code.
_PREAMBLE = (
    r"(?:perfect|great|excellent|good|ok(?:ay)?|done|yes|no)\W*$"
    r"|(?:now )?(?:i now have|i have|i've|let me|here is|here's|here are|below is|below are)\b"
    r"|(?:all )?paths (?:below )?are |bare line numbers |this is from reading "
)


class _Block(NamedTuple):
    text: str  # on one line
    level: int = 0  # 0 unless it is a heading


def title_of(answer: str, description: str = "") -> str:
    """The answer's first heading, else the call's short description, else its first real sentence.

    A heading that only opens one of several sections names a part, so the description goes first.
    """
    blocks = list(_blocks(answer))
    sentences = (s for block in blocks if not block.level for s in _sentences(block.text))
    candidates = [_first_heading(blocks), description, next(sentences, "")]
    if _opens_a_section(blocks):
        candidates.insert(0, description)
    title = next((text for text in candidates if _says_something(text)), "Survey")
    title = re.sub(r"\*\*|\\(?=\W)", "", title)
    title = re.sub(r"\[([^\]]+)\]\([^)]*\)", r"\1", title)
    return _cut(title, _LONGEST_TITLE).rstrip(".:") or "Survey"


def summary_of(answer: str) -> str:
    """The passage that the answer labels as its summary, or else its opening."""
    blocks = list(_blocks(answer))
    for index, block in enumerate(blocks):
        if block.level and re.fullmatch(_SUMMARY_HEADING, _bare(block.text)):
            blocks = blocks[index:]
            break
    for block in blocks:
        if not block.level and (sentences := list(_sentences(block.text))):
            return _cut(" ".join(sentences), _LONGEST_SUMMARY)
    return ""


def _opens_a_section(blocks: list[_Block]) -> bool:
    levels = [block.level for block in blocks if block.level]
    return bool(levels) and levels[0] > 1 and min(levels[1:], default=_BOLD + 1) <= levels[0]


def _first_heading(blocks: list[_Block]) -> str:
    """The first heading, unless it only opens the first of several numbered parts."""
    heading = next((block.text for block in blocks if block.level), "")
    if re.match(r"\(?\d+[.)] ", heading):
        return ""
    return re.sub(r"(?i)^(?:title|summary|report|findings|survey): ", "", heading)


def _says_something(text: str) -> bool:
    bare = _bare(text)
    return bool(bare) and not re.fullmatch(_EMPTY_HEADING, bare)


def _bare(text: str) -> str:
    return re.sub(r"^\W+|\W+$", "", text).lower()


def _blocks(answer: str) -> Iterator[_Block]:
    """The headings, paragraphs and lists, without code fences and tables."""
    prose = FENCED_CODE.sub("", answer)
    prose = re.sub(r"(?m)^(#{1,6} .*|(?:\*\*)?Title:.*)$", r"\n\1\n", prose)
    for paragraph in re.split(r"\n\s*\n", prose):
        text = " ".join(re.sub(r"(?m)^\s*(?:[-*+>]|\d+[.)])\s+", "", paragraph).split())
        if heading := re.fullmatch(r"(#{1,6}) (.*)", text):
            yield _Block(heading[2].rstrip(" #"), len(heading[1]))
        elif bold := re.fullmatch(r"\*\*([^*]+(?<![.!]))\*\*:?", text):
            yield _Block(bold[1], _BOLD)
        elif title_line := re.fullmatch(r"(?:\*\*)?Title:(?:\*\*)? (.+)", text):
            yield _Block(title_line[1], 1)
        elif re.search(r"\w", text) and not text.startswith("|"):
            yield _Block(text)


def _sentences(text: str) -> Iterator[str]:
    for sentence in re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z`*])", text):
        if not re.match(_PREAMBLE, sentence.lower()):
            yield sentence


def _cut(text: str, most: int) -> str:
    """End between words, since half a credential is no longer recognised."""
    cut = shorten(text, most, placeholder="…", break_on_hyphens=False)
    if cut != "…":
        return cut
    return re.sub(r"[!-~]+$", "", text[: most - 1]) + "…"  # Chinese has no spaces.
