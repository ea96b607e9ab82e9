"""Find each anchor in today's code. Only that code decides, so every clone agrees."""

from collections.abc import Collection, Iterable
from functools import cache, partial
from posixpath import basename
from typing import Literal, NamedTuple

from scout_lifecycle.anchors.blocks import Blocks
from scout_lifecycle.anchors.code import Code, kinds_of
from scout_lifecycle.anchors.model import Anchor
from scout_lifecycle.definitions import Definition
from scout_lifecycle.definitions.checksums import exact_part, resemblance, signature_part
from scout_lifecycle.definitions.names import is_named, last_word

AnchorState = Literal["unchanged", "changed", "removed", "unsure"]

# Two shorter definitions may be alike by chance, so only their names tell them apart.
_FEWEST_TELLING_TOKENS = 12
_LEAST_RESEMBLANCE = 0.5
_MOST_FILES_TO_SEARCH = 200


class Verdict(NamedTuple):
    """What has become of an anchor."""

    anchor: Anchor
    state: AnchorState
    today: Anchor | None = None  # has the new file, name and lines; a changed block may have none
    has_twin: bool = False  # Another one is just like it, so we cannot say which is meant.


def anchor_of(file: str, definition: Definition) -> Anchor:
    return Anchor(file, definition.name, definition.first, definition.last, definition.checksum)


class Finder:
    def __init__(self, code: Code) -> None:
        self.definitions: dict[Anchor | None, Definition] = {}  # by the `today` of a verdict
        self._code = code
        self._blocks_of = cache(lambda file: Blocks(file, code.outline(file)))

    def find(self, anchors: Collection[Anchor]) -> dict[Anchor, Verdict]:
        """Look in each anchor's own file, and for those that are not there, in the others."""
        verdicts = {anchor: self._in_own_file(anchor) for anchor in anchors}
        missing = [anchor for anchor in anchors if verdicts[anchor].state == "removed"]
        return verdicts | self._in_other_files(missing)

    def _in_own_file(self, anchor: Anchor) -> Verdict:
        outline = self._code.outline(anchor.file)
        if not anchor.checksum or self._code.why_unreadable(anchor.file):
            return Verdict(anchor, "unsure")
        if not outline.lines:
            return Verdict(anchor, "removed")
        if not anchor.name:
            blocks = self._blocks_of(anchor.file).like(anchor)
            return _nearest(anchor, "unchanged", blocks) or Verdict(anchor, "changed")
        if outline.language is None:
            return Verdict(anchor, "unsure")  # It has become too large to parse.
        if found := self._under_its_name(anchor) or self._under_another_name(anchor):
            return found
        return Verdict(anchor, "unsure" if outline.is_garbled(anchor.name) else "removed")

    def _under_its_name(self, anchor: Anchor) -> Verdict | None:
        definitions = self._code.outline(anchor.file).with_full_name(anchor.name)
        namesakes = self._candidates(anchor.file, definitions)
        namesakes = _with_signature(anchor, namesakes) or namesakes
        if equal := _equal(anchor, namesakes):
            return _nearest(anchor, "unchanged", equal)
        if not is_named(anchor.name):
            namesakes = _resembling(anchor, namesakes)
        best = max((_likeness(anchor, found) for found in namesakes), default=0)
        likest = [found for found in namesakes if _likeness(anchor, found) == best]
        return _nearest(anchor, "changed", likest)

    def _under_another_name(self, anchor: Anchor) -> Verdict | None:
        """In its own file: in another container, or else renamed."""
        if not is_named(anchor.name):
            return None
        outline = self._code.outline(anchor.file)
        container = anchor.name.rpartition(".")[0]
        moved = _equal(anchor, self._with_its_word(anchor, anchor.file))
        is_container_gone = container and not outline.named(container)
        if not is_container_gone:
            moved = self._telling(moved)
        if moved:
            return _if_only_one(anchor, "unchanged", moved)

        # Checksums are slow, so only definitions of about the same height get one.
        height = anchor.last - anchor.first
        siblings = []
        for found in outline.members_of(container):
            if abs(found.last - found.first - height) <= height // 2 + 2:
                siblings.append(found)
        renamed = self._telling(_equal(anchor, self._candidates(anchor.file, siblings)))
        return _if_only_one(anchor, "unchanged", renamed)

    def _in_other_files(self, missing: list[Anchor]) -> dict[Anchor, Verdict]:
        named = {anchor for anchor in missing if is_named(anchor.name)}
        words = {last_word(anchor.name) for anchor in named}
        likely = self._code.that_may_hold(words, like={anchor.file for anchor in named})
        files_with = cache(partial(self._files_with, likely))
        of_its_kind = cache(lambda file: self._code.that_may_hold((), like=[file]))
        verdicts = {}
        for anchor in missing:
            if anchor in named:
                verdicts[anchor] = self._among(anchor, files_with(last_word(anchor.name)))
            elif self._code.read(anchor.file) is None:
                # What has no name moves only with its whole file.
                verdicts[anchor] = self._among(anchor, of_its_kind(anchor.file))
        return verdicts

    def _among(self, anchor: Anchor, files: list[str]) -> Verdict:
        candidates = []
        for file in _related(files, anchor.file):
            if anchor.name:
                candidates += self._with_its_word(anchor, file)
            else:
                candidates += self._blocks_of(file).like(anchor)
        namesakes = [found for found in candidates if found.name == anchor.name]
        found = None
        if equal := _equal(anchor, namesakes) or self._telling(_equal(anchor, candidates)):
            found = _if_only_one(anchor, "unchanged", equal)
        elif is_named(anchor.name):
            found = _if_only_one(anchor, "changed", self._telling(_resembling(anchor, namesakes)))
        return found or Verdict(anchor, "removed")

    def _files_with(self, files: list[str], word: str) -> list[str]:
        return [file for file in files if word.encode() in (self._code.read(file) or b"")]

    def _with_its_word(self, anchor: Anchor, file: str) -> list[Anchor]:
        return self._candidates(file, self._code.outline(file).named(last_word(anchor.name)))

    def _candidates(self, file: str, definitions: Iterable[Definition]) -> list[Anchor]:
        found = {anchor_of(file, definition): definition for definition in definitions}
        self.definitions.update(found.items())
        return list(found)

    def _telling(self, candidates: list[Anchor]) -> list[Anchor]:
        def size(found: Anchor) -> int:
            return sum(1 for token in self.definitions[found].tokens if token.line)

        return [found for found in candidates if size(found) >= _FEWEST_TELLING_TOKENS]


def _equal(anchor: Anchor, candidates: list[Anchor]) -> list[Anchor]:
    wanted = exact_part(anchor.checksum)
    return [found for found in candidates if exact_part(found.checksum) == wanted]


def _with_signature(anchor: Anchor, candidates: list[Anchor]) -> list[Anchor]:
    wanted = signature_part(anchor.checksum)
    return [found for found in candidates if signature_part(found.checksum) == wanted]


def _resembling(anchor: Anchor, candidates: list[Anchor]) -> list[Anchor]:
    return [found for found in candidates if _likeness(anchor, found) >= _LEAST_RESEMBLANCE]


def _likeness(anchor: Anchor, candidate: Anchor) -> float:
    return resemblance(anchor.checksum, candidate.checksum)


def _nearest(anchor: Anchor, state: AnchorState, candidates: list[Anchor]) -> Verdict | None:
    if not candidates:
        return None
    nearest = min(candidates, key=lambda found: abs(found.first - anchor.first))
    return Verdict(anchor, state, nearest, has_twin=len(candidates) > 1)


def _if_only_one(anchor: Anchor, state: AnchorState, candidates: list[Anchor]) -> Verdict | None:
    return Verdict(anchor, state, candidates[0]) if len(candidates) == 1 else None


def _related(files: list[str], origin: str) -> list[str]:
    """The files with the same stem or extension; of too many, those with both."""
    related = [file for file in files if file != origin and kinds_of(file) & kinds_of(origin)]
    if len(related) > _MOST_FILES_TO_SEARCH:
        related = [file for file in related if basename(file) == basename(origin)]
    return related[:_MOST_FILES_TO_SEARCH]
