"""Find where words stand in a text, also behind Markdown's escapes, and put markers there."""

import re
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from scout_lifecycle.reports.fields import MARKER

Span = tuple[int, int]

_ALPHANUMERIC = string.ascii_letters + string.digits
_ESCAPE = r"\\[!-/:-@\[-`{-~]|&(?:lt|gt|amp);"
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_HEAD = 4  # Words are indexed by this many first characters, and none is shorter.


class WordFinder:
    """Finds many words in a text, in a time that does not grow with their number."""

    def __init__(self, words: Collection[str]) -> None:
        self._words = {word for word in words if word not in MARKER}
        self._sorted = sorted(self._words)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for word in self._words:
            self._lengths[word[:_HEAD]].add(len(word))

    def find(self, text: str) -> Iterator[tuple[str, Span]]:
        """Each word with its place. A short or plain word does not count inside a longer one."""
        lengths = self._lengths
        if len(lengths) < 50 and not any(head in text for head in lengths):
            return  # With few words, this is quicker than trying each position.
        for start in range(len(text)):
            for length in lengths.get(text[start : start + _HEAD], ()):
                word = text[start : start + length]
                if len(word) == length and word in self._words and _counts_at(word, text, start):
                    yield word, _widened(text, start, start + length)

    def find_cut(self, text: str) -> Iterator[tuple[str, Span]]:
        """The words of which only the start is left, where the text was cut short."""
        for cut in re.finditer(r"…|\.\.\.", text):
            for start in range(max(cut.start() - 200, 0), cut.start() - _HEAD + 1):
                rest = text[start : cut.start()]
                if rest[:_HEAD] in self._lengths and not text[start - 1 : start].isalpha():
                    following = min(bisect_left(self._sorted, rest), len(self._sorted) - 1)
                    word = self._sorted[following]
                    if word.startswith(rest):
                        yield word, (start, cut.start())


def _counts_at(word: str, text: str, start: int) -> bool:
    is_distinct = len(word) >= (16 if word.isalpha() or word.isdigit() else 6)
    if is_distinct:
        return True
    end = start + len(word)
    # A marker may stand for the rest of a longer word.
    is_at_marker = text.endswith(MARKER, 0, start) or text.startswith(MARKER, end)
    return _widened(text, start, end) == (start, end) and not is_at_marker


def _widened(text: str, start: int, end: int) -> Span:
    """Extend a span over the letters and digits that touch it, except those of `-p` or `\\n`."""
    before = text[max(start - 200, 0) : start]
    if not before.endswith((" -p", "\\n")):
        start -= len(before) - len(before.rstrip(_ALPHANUMERIC))
    after = text[end : end + 200]
    return start, end + len(after) - len(after.lstrip(_ALPHANUMERIC))


def as_shown(source: str) -> str:
    """Markdown without its escapes, which would hide a secret from every pattern."""
    return re.sub(_ESCAPE, lambda escape: _ENTITIES.get(escape[0], escape[0][1]), source)


def in_markdown(source: str, find: Callable[[str], Iterable[Span]]) -> list[Span]:
    """The spans that `find` gives for the source, and those that it gives for it as it is shown."""
    spans = set()
    for start, end in find(source):
        # A backslash at the end belongs to the next character.
        spans.add((start, end - 1 if source.endswith("\\", start, end) else end))
    shown = as_shown(source)
    if shown != source and (found := list(find(shown))):
        offsets = [unit.start() for unit in re.finditer(f"(?s){_ESCAPE}|.", source)]
        offsets.append(len(source))
        spans.update((offsets[start], offsets[end]) for start, end in found)
    return sorted(spans)


def with_markers(text: str, spans: Iterable[Span], marker: str) -> str:
    """The text with the marker in place of the spans. Those that touch share one marker."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    return marker.join([*kept, text[position:]])


def without_words(text: str, words: Collection[str], marker: str) -> str:
    finder = WordFinder(words)
    found = [*finder.find(text), *finder.find_cut(text)]
    return with_markers(text, [span for _, span in found], marker)
