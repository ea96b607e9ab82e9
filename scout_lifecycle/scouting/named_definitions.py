"""The definitions that an answer names in backticks.

A wrong one is noise in every brief, and its changes count against the survey. So a name is taken
for a definition only where that is beyond doubt.
"""

import re
from collections import defaultdict
from posixpath import basename, splitext
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.definitions import Definition
from scout_lifecycle.scouting.named_files import NamedFiles
from scout_lifecycle.surveys.layout import Layout, Span

# Parameters, variables and keys bear such words as `state` too.
_PLAIN_WORD = re.compile(r"_*[a-z0-9]+")
# Inline code that is one name, or a call of it.
_LONE_NAME = re.compile(r"`([\w$]+)[`(]")


class _Candidate(NamedTuple):
    file: str
    name: str
    owner: str  # the word of its class, if it has one
    is_function: bool


class NamedDefinitions:
    def __init__(self, layout: Layout, named_files: NamedFiles, code: Code) -> None:
        self._layout = layout
        self._code = code
        self._words_in: dict[Span, set[str]] = {}
        self._files_in: dict[Span, set[str | None]] = defaultdict(set)
        for spelling in named_files.paths:
            sentence = layout.sentence(spelling.start)
            self._files_in[sentence].add(named_files.meant_by(spelling.path))
        self._lone_at = defaultdict(list)
        for match in _LONE_NAME.finditer(layout.text):
            self._lone_at[match[1]].append(match.start())

    def meant_by(self, name: str, files: list[str]) -> list[tuple[str, str]]:
        """The file and the full name of each definition in these files that a name stands for."""
        qualifier, _, word = name.rpartition(".")
        # A capital starts a class's name, while `agent.run` starts with a variable or a module.
        is_of_class = qualifier[:1].isupper()
        candidates = []
        for file in files:
            for definition in self._code.outline(file).named(name if is_of_class else word):
                if not definition.is_local:
                    candidates.append(_candidate(file, definition))
        candidates = list(dict.fromkeys(candidates))  # Overloads have one name.

        is_plain = not is_of_class and _PLAIN_WORD.fullmatch(word)
        if len(candidates) == 1 and not is_plain:
            meant = candidates
        elif qualifier:
            meant = _if_only_one([one for one in candidates if _is_called(one, qualifier)])
        else:
            meant = self._by_context(word, candidates)
        return [(one.file, one.name) for one in meant]

    def _by_context(self, word: str, candidates: list[_Candidate]) -> list[_Candidate]:
        """Those of a class that is named nearby, or else the one whose file stands beside it."""
        meant = []
        for position in self._lone_at[word]:
            if of_named_class := self._of_named_class(position, candidates):
                meant += of_named_class
                continue
            files = self._files_in[self._layout.sentence(position)]
            beside = [one for one in candidates if one.file in files]
            for one in _if_only_one(beside or candidates):
                if not one.owner or (beside and one.is_function):
                    meant.append(one)
        return meant

    def _of_named_class(self, position: int, candidates: list[_Candidate]) -> list[_Candidate]:
        """A field is more easily mistaken than a method, so its class must stand nearer."""
        in_sentence = self._words(self._layout.sentence(position))
        if near := [one for one in candidates if one.owner in in_sentence]:
            return near
        in_section = self._words(self._layout.section(position))
        farther = _if_only_one([one for one in candidates if one.owner in in_section])
        return [one for one in farther if one.is_function]

    def _words(self, span: Span) -> set[str]:
        if span not in self._words_in:
            text = self._layout.text[span.start : span.end]
            self._words_in[span] = set(re.findall(r"[\w$]+", text))
        return self._words_in[span]


def _candidate(file: str, definition: Definition) -> _Candidate:
    owner = definition.name.rpartition(".")[0].rpartition(".")[2]
    return _Candidate(file, definition.name, owner, definition.kind == "function")


def _is_called(candidate: _Candidate, qualifier: str) -> bool:
    """`tool_manager.run` is of the class `ToolManager`, or of the module with that name."""
    holder = candidate.owner or splitext(basename(candidate.file))[0]
    return _letters(holder) == _letters(qualifier.rpartition(".")[2])


def _letters(word: str) -> str:
    return word.replace("_", "").lower()


def _if_only_one(candidates: list[_Candidate]) -> list[_Candidate]:
    return candidates if len(candidates) == 1 else []
