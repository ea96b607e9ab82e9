"""The part of a brief that says what is new since a scout, and bears on its subject.

A release adds hundreds of definitions, and a list of them all is noise. So each is scored by the
scout's own names and words that it has, rare ones counting most, and only the best few are given.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from scout_lifecycle.definitions import Outline
from scout_lifecycle.definitions.names import last_word
from scout_lifecycle.definitions.outlines import Addition
from scout_lifecycle.evidence.standing import Standing
from scout_lifecycle.helpers.escape import code_span
from scout_lifecycle.reading import words
from scout_lifecycle.store.model import Scout
from scout_lifecycle.vcs.since import Since, Use

_MOST_DEFINITIONS = 6
_MOST_USES = 5
_MOST_FILES = 3
_MOST_NAMES_SOUGHT = 30
_LEAST_SCORE = 1.0
_WIDEST_LINE = 130
_LONGEST_SIGNATURE = 12  # A docstring starts within this many lines.
# A name such as `run` or `Model` stands everywhere. One of several words is the subject's own.
_DISTINCT_NAME = r"[a-zA-Z\d]_[a-zA-Z]|[a-z][A-Z]"
_ONLY_IMPORTS = r"""(?:import|from|use|export \{) |(?:type )?['"]?\w+['"]?,?$"""
_NOT_THE_PRODUCT = r"(?i)(?:^|[/_.])(?:tests?|specs?|docs?|examples?)[/_.]|\.(?:md|rst|txt|snap)$"


class Item(NamedTuple):
    file: str
    line: int
    last: int
    name: str  # a new definition, or the scout's name that a new line uses; none for a new file
    remark: str


def news(scout: Scout, standing: Standing) -> list[Item]:
    """New definitions in the scout's files, new uses of its names, and new files on its subject."""
    finder = _Finder(scout, standing)
    definitions = finder.definitions()
    return [*definitions, *finder.uses(definitions), *finder.files()]


def section(items: Sequence[Item]) -> str:
    lines = ["## New since, and closest to the subject", ""]
    for item in items:
        numbers = f"{item.line}-{item.last}" if item.last > item.line else item.line
        lines.append(f"- {item.file}:{numbers} {item.remark}")
    return "\n".join(lines) if items else ""


class _Finder:
    def __init__(self, scout: Scout, standing: Standing) -> None:
        self._standing = standing
        self._code = code = standing.code
        self._todays = [verdict.today for verdict in standing.followed.verdicts if verdict.today]
        self._since = None
        if code.git:
            blobs = standing.anchors.blobs
            self._since = Since.commit_seen(code.git, code.root, scout.seconds, blobs)
        self._title_stems = _stems(scout.title)
        # The more often the answer has one of its names, the more that name is its subject.
        times_named = Counter(re.findall(r"\w+", scout.text))
        self._weights = {}
        for anchor in standing.anchors.definitions:
            name = anchor.name.rpartition(".")[2]
            if name.isidentifier() and re.search(_DISTINCT_NAME, name):
                self._weights[name] = math.log2(1.5 + times_named[name])

    def definitions(self) -> list[Item]:
        """The best are confirmed by the parser, which would take too long for all."""
        additions = list(self._additions())
        scores = _scores([self._signs_of_subject(addition) for _, _, addition in additions])
        # Where little is new, all of it is worth a line.
        least = _LEAST_SCORE if len(scores) > _MOST_DEFINITIONS / 2 else 0
        ranked = sorted(zip(scores, additions, strict=True), key=lambda pair: -pair[0])
        items: list[Item] = []
        for score, (file, old, addition) in ranked:
            if score < least or len(items) == _MOST_DEFINITIONS:
                break
            new = self._code.outline(file).added_at(addition.line, old)
            if new:
                end_of_signature = min(new.last, new.first + _LONGEST_SIGNATURE)
                remark = code_span(new.name) + self._gloss(file, new.first, end_of_signature)
                items.append(Item(file, new.first, new.last, new.name, remark))
        return items

    def uses(self, listed: Sequence[Item]) -> list[Item]:
        """New lines that use one of the scout's names, where the brief does not show them yet."""
        sought = sorted(self._weights, key=self._weights.__getitem__, reverse=True)
        uses = self._since.new_uses(sought[:_MOST_NAMES_SOUGHT]) if self._since else []
        times_used = Counter(use.name for use in uses)
        uses.sort(key=lambda use: self._weights[use.name] / times_used[use.name], reverse=True)
        shown = self._lines_shown(listed)
        items: list[Item] = []
        for use in uses:
            if use.line in shown[use.file] or not self._is_code_of_product(use):
                continue
            where = "now"
            shown[use.file].add(use.line)
            if around := self._code.outline(use.file).around(use.line):
                where = f"in {code_span(around.name)}"
                shown[use.file].update(around.lines)
            remark = f"{where}: {code_span(use.text[:_WIDEST_LINE])}"
            items.append(Item(use.file, use.line, use.line, use.name, remark))
            if len(items) == _MOST_USES:
                break
        return items

    def files(self) -> list[Item]:
        """New files with a word of the title in their name, if few files have that word."""
        added = self._since.added_files() if self._since else []
        stems = {}
        having: Counter[str] = Counter()
        for file in added:
            stems[file] = _stems(file.rpartition("/")[2]) & self._title_stems
            having.update(stems[file])
        items = []
        for file, of_one in stems.items():
            is_telling = any(having[stem] <= _MOST_FILES for stem in of_one)
            if is_telling and not re.search(_NOT_THE_PRODUCT, file):
                length = len(self._code.outline(file).lines)
                remark = "is a new file" + self._gloss(file, 1, min(length, 3))
                items.append(Item(file, 1, length, "", remark))
        return items[:_MOST_FILES]

    def _additions(self) -> Iterator[tuple[str, Outline, Addition]]:
        """Each after its file and that file's old version. What was only moved here is left out."""
        code = self._code
        for file, old_blob_id in self._standing.anchors.blobs.items():
            old = code.old_outline(file, old_blob_id) if old_blob_id != code.blob_id(file) else None
            if old is None:
                continue
            for addition in code.outline(file).additions(old):
                if not self._is_followed(file, addition):
                    yield file, old, addition

    def _is_followed(self, file: str, addition: Addition) -> bool:
        for today in self._todays:
            is_namesake = today.file == file and last_word(today.name) == addition.word
            if is_namesake and addition.line in range(today.first, today.last + 1):
                return True
        return False

    def _signs_of_subject(self, addition: Addition) -> dict[str, float]:
        """The scout's names that a definition uses, and the title's words in its own name."""
        signs = {}
        if any(stem in addition.word.lower() for stem in self._title_stems):  # This spares time.
            signs = dict.fromkeys(self._title_stems & _stems(addition.word), 1.5)
        used = set(re.findall(r"\w+", addition.text.decode(errors="replace")))
        for name in used & self._weights.keys():
            signs[name] = self._weights[name] / 2
        return signs

    def _lines_shown(self, listed: Sequence[Item]) -> defaultdict[str, set[int]]:
        """By file, the lines of these items and of the scout's own definitions."""
        shown: defaultdict[str, set[int]] = defaultdict(set)
        for item in listed:
            shown[item.file].update(range(item.line, item.last + 1))
        containers = set()
        for today in self._todays:
            containers.update(today.name.split(".")[:-1])
        for today in self._todays:
            if last_word(today.name) not in containers:  # A class's diff leaves out its methods.
                shown[today.file].update(range(today.first, today.last + 1))
        return shown

    def _gloss(self, file: str, first: int, last: int) -> str:
        """The opening words of the comment above these lines, or else of the first one in them."""
        outline = self._code.outline(file)
        highest = max(first - 4 * _LONGEST_SIGNATURE, 1)
        start = first
        while start > highest and outline.lines[start - 2].strip():
            start -= 1
        code_lines = outline.code_lines(start, last)
        while first > start and first - 1 not in code_lines:
            first -= 1
        for number in range(first, last + 1):
            comment = outline.lines[number - 1].decode(errors="replace").strip(" \t\"'#/*")
            if comment and number not in code_lines:
                return f": {code_span(comment.replace('`', '')[:_WIDEST_LINE])}"
        return ""

    def _is_code_of_product(self, use: Use) -> bool:
        """Whether the name stands outside comments, on a line that does more than import it."""
        if re.search(_NOT_THE_PRODUCT, use.file) or re.match(_ONLY_IMPORTS, use.text):
            return False
        line = self._code.outline(use.file).code_lines(use.line, use.line).get(use.line, b"")
        return use.name.encode() in line


def _scores(signs: list[dict[str, float]]) -> list[float]:
    """A score for each definition's signs. The more definitions have a sign, the less it counts."""
    having = Counter(chain.from_iterable(signs))
    scores = []
    for of_one in signs:
        scores.append(sum(weight / math.sqrt(having[sign]) for sign, weight in of_one.items()))
    return scores


def _stems(text: str) -> set[str]:
    """The starts of the words, so that "retries" meets `retry_count`."""
    return {word[:4] for word in words.keywords(text) if len(word) > 2}
