"""Find each anchor in today's code. Only that code decides, so every clone agrees."""

from collections.abc import Collection, Iterable
from functools import cache
from posixpath import basename, splitext
from typing import Literal, NamedTuple

from scout_lifecycle.anchors.blocks import Blocks
from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.definitions import Definition
from scout_lifecycle.definitions.checksums import resemblance
from scout_lifecycle.definitions.tree import last_word

State = Literal["unchanged", "changed", "removed", "unsure"]

# Two shorter definitions may be alike by chance, so only their names tell them apart.
_FEWEST_TELLING_TOKENS = 16
_LEAST_RESEMBLANCE = 0.5
_MOST_FILES_TO_SEARCH = 200


class Match(NamedTuple):
    """What has become of an anchor."""

    state: State
    today: Anchor | None = None
    definition: Definition | None = None
    has_twin: bool = False  # Another one is just like it, so we cannot say which is meant.


def anchor_of(file: str, definition: Definition) -> Anchor:
    return Anchor(file, definition.name, definition.first, definition.last, definition.checksum)


class Finder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._blocks_of = cache(lambda file: Blocks(file, code.outline(file).lines))

    def find(self, anchors: Collection[Anchor]) -> dict[Anchor, Match]:
        """Look in each anchor's own file, and for those that are not there, in the others."""
        matches = {anchor: self._in_own_file(anchor) for anchor in anchors}
        missing = [anchor for anchor in anchors if matches[anchor].state == "removed"]
        words = {last_word(anchor.name) for anchor in missing if _has_name(anchor)}
        with_words = self._code.that_may_hold(words)
        for anchor in missing:
            matches[anchor] = self._in_other_files(anchor, self._files_for(anchor, with_words))
        return matches

    def _in_own_file(self, anchor: Anchor) -> Match:
        outline = self._code.outline(anchor.file)
        if not outline.lines and self._code.read(anchor.file):
            return Match("unsure")  # The file is now binary, or too long to read.
        if not anchor.checksum:
            return Match("unsure")
        if not outline.lines:
            return Match("removed")
        if not anchor.name:
            return _unchanged(anchor, self._equal_blocks(anchor, anchor.file)) or Match("changed")
        if outline.language is None:
            return Match("unsure")

        namesakes = [found for found in outline.named(anchor.name) if found.name == anchor.name]
        matches = _matches(anchor.file, namesakes)
        if match := _unchanged(anchor, matches):
            return match
        if not _has_name(anchor):
            matches = _resembling(anchor, matches)
        if matches:
            return _likest(anchor, matches)
        return self._under_another_name(anchor) or Match("removed")

    def _under_another_name(self, anchor: Anchor) -> Match | None:
        """In the same file: moved to another container, or else renamed."""
        if not _has_name(anchor):
            return None
        outline = self._code.outline(anchor.file)
        container = anchor.name.rpartition(".")[0]
        namesakes = outline.named(last_word(anchor.name))
        if not container or outline.named(container):
            namesakes = [found for found in namesakes if _is_telling(found)]
        if match := _only_equal(anchor, _matches(anchor.file, namesakes)):
            return match

        # Checksums are slow, so only definitions of about the same height get one.
        height = anchor.last - anchor.first
        nearby = outline.beside(container)
        alike = [d for d in nearby if abs(d.last - d.first - height) <= height // 2 + 2]
        return _only_equal(anchor, _matches(anchor.file, filter(_is_telling, alike)))

    def _files_for(self, anchor: Anchor, with_words: list[str]) -> list[str]:
        """The files that it may have gone to. One with no name moves only with its whole file."""
        if _has_name(anchor):
            word = last_word(anchor.name).encode()
            related = [file for file in with_words if _is_related(file, anchor.file)]
            files = [file for file in related if word in (self._code.read(file) or b"")]
        elif self._code.read(anchor.file) is None:
            files = [file for file in self._code.names() if _is_related(file, anchor.file)]
        else:
            return []
        if len(files) > _MOST_FILES_TO_SEARCH:
            files = [file for file in files if basename(file) == basename(anchor.file)]
        return files[:_MOST_FILES_TO_SEARCH]

    def _in_other_files(self, anchor: Anchor, files: list[str]) -> Match:
        matches = []
        for file in files:
            if not anchor.name:
                matches += self._equal_blocks(anchor, file)
                continue
            namesakes = self._code.outline(file).named(last_word(anchor.name))
            matches += _matches(
                file, (d for d in namesakes if d.name == anchor.name or _is_telling(d))
            )
        if match := _only_equal(anchor, matches):
            return match
        same_name = [m for m in matches if m.today and m.today.name == anchor.name]
        edited = _resembling(anchor, same_name) if _has_name(anchor) else []
        if len(edited) == 1 and edited[0].definition and _is_telling(edited[0].definition):
            return edited[0]
        return Match("removed")

    def _equal_blocks(self, anchor: Anchor, file: str) -> list[Match]:
        return [Match("changed", block) for block in self._blocks_of(file).like(anchor)]


def _matches(file: str, definitions: Iterable[Definition]) -> list[Match]:
    return [Match("changed", anchor_of(file, found), found) for found in definitions]


def _equal(anchor: Anchor, matches: list[Match]) -> list[Match]:
    return [m._replace(state="unchanged") for m in matches if m.today.checksum == anchor.checksum]


def _unchanged(anchor: Anchor, matches: list[Match]) -> Match | None:
    equal = _equal(anchor, matches)
    if not equal:
        return None
    nearest = min(equal, key=lambda match: abs(match.today.first - anchor.first))
    return nearest._replace(has_twin=len(equal) > 1)


def _only_equal(anchor: Anchor, matches: list[Match]) -> Match | None:
    equal = _equal(anchor, matches)
    return equal[0] if len(equal) == 1 else None


def _resembling(anchor: Anchor, matches: list[Match]) -> list[Match]:
    return [
        m for m in matches if resemblance(m.today.checksum, anchor.checksum) >= _LEAST_RESEMBLANCE
    ]


def _likest(anchor: Anchor, matches: list[Match]) -> Match:
    def likeness(match: Match) -> tuple[float, int]:
        today = match.today
        difference = (today.last - today.first) - (anchor.last - anchor.first)
        return resemblance(today.checksum, anchor.checksum), -abs(difference)

    return max(matches, key=likeness)


def _has_name(anchor: Anchor) -> bool:
    """A block has none, and a statement only its first word."""
    return bool(anchor.name) and not anchor.name.endswith(")")


def _is_telling(definition: Definition) -> bool:
    return sum(1 for token in definition.tokens if token.line) >= _FEWEST_TELLING_TOKENS


def _is_related(file: str, other: str) -> bool:
    """Code moves only to a file with the same suffix or the same stem. Our own files quote code."""
    if file == other or ".aioson" in file.split("/"):
        return False
    stem, suffix = splitext(basename(file))
    other_stem, other_suffix = splitext(basename(other))
    return suffix == other_suffix or stem == other_stem
