"""Find each anchor in today's code. Only that code decides, so every clone agrees."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from posixpath import basename, splitext
from typing import Literal, NamedTuple

from scout_lifecycle.anchors.blocks import Blocks
from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.definitions import Definition
from scout_lifecycle.definitions.checksums import exact_part, resemblance, signature_part
from scout_lifecycle.definitions.names import is_named, last_word

State = Literal["unchanged", "changed", "removed", "unsure"]

# Two shorter definitions may be alike by chance, so only their names tell them apart.
_FEWEST_TELLING_TOKENS = 12
_LEAST_RESEMBLANCE = 0.5
_MOST_FILES_TO_SEARCH = 200


class Match(NamedTuple):
    """What has become of an anchor."""

    state: State
    today: Anchor | None = None
    definition: Definition | None = None
    has_twin: bool = False  # Another one is just like it, so we cannot say which is meant.


class _Candidate(NamedTuple):
    today: Anchor
    definition: Definition | None = None

    def is_telling(self) -> bool:
        tokens = self.definition.tokens if self.definition else []
        return sum(1 for token in tokens if token.line) >= _FEWEST_TELLING_TOKENS


def anchor_of(file: str, definition: Definition) -> Anchor:
    return Anchor(file, definition.name, definition.first, definition.last, definition.checksum)


class Finder:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._blocks_of = cache(lambda file: Blocks(file, code.outline(file)))

    def find(self, anchors: Collection[Anchor]) -> dict[Anchor, Match]:
        """Look in each anchor's own file, and for those that are not there, in the others."""
        matches = {anchor: self._in_own_file(anchor) for anchor in anchors}
        missing = [anchor for anchor in anchors if matches[anchor].state == "removed"]
        words = {last_word(anchor.name) for anchor in missing if is_named(anchor.name)}
        files_with = self._files_by_word(words, {anchor.file for anchor in missing})
        for anchor in missing:
            if is_named(anchor.name):
                files = files_with[last_word(anchor.name)]
            elif self._code.read(anchor.file) is None:
                files = self._code.names()  # What has no name moves only with its whole file.
            else:
                continue
            matches[anchor] = self._in_other_files(anchor, _related(files, anchor.file))
        return matches

    def _in_own_file(self, anchor: Anchor) -> Match:
        outline = self._code.outline(anchor.file)
        if not anchor.checksum or self._code.is_unreadable(anchor.file):
            return Match("unsure")
        if not outline.lines:
            return Match("removed")
        if not anchor.name:
            blocks = self._equal_blocks(anchor, anchor.file)
            return _nearest(anchor, blocks) if blocks else Match("changed")
        if outline.language is None:
            return Match("unsure")  # It has become too large to parse.

        namesakes = _candidates(anchor.file, outline.with_full_name(anchor.name))
        namesakes = _with_signature(anchor, namesakes) or namesakes
        if equal := _equal(anchor, namesakes):
            return _nearest(anchor, equal)
        if not is_named(anchor.name):
            namesakes = _resembling(anchor, namesakes)
        if namesakes:
            return _likest(anchor, namesakes)
        if match := self._under_another_name(anchor):
            return match
        return Match("unsure" if outline.is_garbled(anchor.name) else "removed")

    def _under_another_name(self, anchor: Anchor) -> Match | None:
        """In its own file: in another container, or else renamed."""
        if not is_named(anchor.name):
            return None
        outline = self._code.outline(anchor.file)
        container = anchor.name.rpartition(".")[0]
        moved = _equal(anchor, _candidates(anchor.file, outline.named(last_word(anchor.name))))
        is_container_gone = container and not outline.named(container)
        if not is_container_gone:
            moved = _telling(moved)
        if moved:
            return _if_only_one("unchanged", moved)

        # Checksums are slow, so only definitions of about the same height get one.
        height = anchor.last - anchor.first
        siblings = []
        for found in outline.members_of(container):
            if abs(found.last - found.first - height) <= height // 2 + 2:
                siblings.append(found)
        renamed = _telling(_equal(anchor, _candidates(anchor.file, siblings)))
        return _if_only_one("unchanged", renamed)

    def _in_other_files(self, anchor: Anchor, files: list[str]) -> Match:
        if not anchor.name:
            blocks = [block for file in files for block in self._equal_blocks(anchor, file)]
            return _if_only_one("unchanged", blocks) or Match("removed")
        candidates = []
        for file in files:
            candidates += _candidates(file, self._code.outline(file).named(last_word(anchor.name)))
        namesakes = [found for found in candidates if found.today.name == anchor.name]
        if equal := _equal(anchor, namesakes) or _telling(_equal(anchor, candidates)):
            return _if_only_one("unchanged", equal) or Match("removed")
        edited = _telling(_resembling(anchor, namesakes)) if is_named(anchor.name) else []
        return _if_only_one("changed", edited) or Match("removed")

    def _files_by_word(self, words: set[str], left: set[str]) -> dict[str, list[str]]:
        """The files that have each word, among those that code of the `left` files may go to."""
        parts = {part for file in left for part in _stem_and_suffix(file)}
        files = defaultdict(list)
        for file in self._code.that_may_hold(words):
            if parts.isdisjoint(_stem_and_suffix(file)):
                continue
            content = self._code.read(file) or b""
            for word in words:
                if word.encode() in content:
                    files[word].append(file)
        return files

    def _equal_blocks(self, anchor: Anchor, file: str) -> list[_Candidate]:
        return [_Candidate(block) for block in self._blocks_of(file).like(anchor)]


def _candidates(file: str, definitions: Iterable[Definition]) -> list[_Candidate]:
    return [_Candidate(anchor_of(file, found), found) for found in definitions]


def _equal(anchor: Anchor, candidates: list[_Candidate]) -> list[_Candidate]:
    wanted = exact_part(anchor.checksum)
    return [found for found in candidates if exact_part(found.today.checksum) == wanted]


def _with_signature(anchor: Anchor, candidates: list[_Candidate]) -> list[_Candidate]:
    wanted = signature_part(anchor.checksum)
    return [found for found in candidates if signature_part(found.today.checksum) == wanted]


def _resembling(anchor: Anchor, candidates: list[_Candidate]) -> list[_Candidate]:
    return [found for found in candidates if _likeness(anchor, found) >= _LEAST_RESEMBLANCE]


def _telling(candidates: list[_Candidate]) -> list[_Candidate]:
    return [found for found in candidates if found.is_telling()]


def _likeness(anchor: Anchor, candidate: _Candidate) -> float:
    return resemblance(anchor.checksum, candidate.today.checksum)


def _nearest(anchor: Anchor, equal: list[_Candidate]) -> Match:
    nearest = min(equal, key=lambda found: abs(found.today.first - anchor.first))
    return Match("unchanged", *nearest, has_twin=len(equal) > 1)


def _likest(anchor: Anchor, namesakes: list[_Candidate]) -> Match:
    best = max(_likeness(anchor, found) for found in namesakes)
    likest = [found for found in namesakes if _likeness(anchor, found) == best]
    return _nearest(anchor, likest)._replace(state="changed")


def _if_only_one(state: State, candidates: list[_Candidate]) -> Match | None:
    return Match(state, *candidates[0]) if len(candidates) == 1 else None


def _related(files: list[str], origin: str) -> list[str]:
    """The files with the same stem or suffix; of too many, those with both. Ours quote code."""
    parts = _stem_and_suffix(origin)
    others = [file for file in files if file != origin and ".aioson" not in file.split("/")]
    related = [file for file in others if not parts.isdisjoint(_stem_and_suffix(file))]
    if len(related) > _MOST_FILES_TO_SEARCH:
        related = [file for file in related if basename(file) == basename(origin)]
    return related[:_MOST_FILES_TO_SEARCH]


def _stem_and_suffix(file: str) -> set[str]:
    return set(splitext(basename(file)))
