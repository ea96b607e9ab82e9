"""The definitions that an answer names in backticks.

A wrong one is noise in every brief, and its changes count against the survey. So a name is taken
for a definition only where that is beyond doubt.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Place
from scout_lifecycle.scouting.named_files import NamedFiles, words_in
from scout_lifecycle.surveys.layout import Layout
from scout_lifecycle.surveys.spellings import identifiers

# Parameters, variables and keys bear such words as `state` too.
_PLAIN_WORD = re.compile(r"_*[a-z0-9]+")


class _Candidate(NamedTuple):
    file: str
    name: str
    owner: str  # the word of its class, if it has one
    is_function: bool


def named_definitions(
    layout: Layout, files: NamedFiles, places: list[Place], code: Code
) -> list[tuple[str, str]]:
    """The file and the full name of each. A name that fits a cited definition means that one."""
    cited = {code.outline(place.file).around(place.first) for place in places}
    candidates_for = cache(partial(_candidates, files, code))
    words_between = cache(lambda start, stop: words_in(layout.text[start:stop].encode()))
    meant = []
    for span in layout.inline_code:
        for name in identifiers(span[0]):
            if any(one and one.is_called(name) for one in cited):
                continue
            candidates = candidates_for(name.rpartition(".")[2])
            if by_name := _by_name(name, candidates):
                meant += by_name
            elif _is_alone_in(span[0], name):
                meant += _by_context(candidates, span.start(), layout, files, words_between)
    return list(dict.fromkeys((one.file, one.name) for one in meant))


def _candidates(files: NamedFiles, code: Code, word: str) -> list[_Candidate]:
    candidates = []
    for file in files.meant_by(files.paths):
        if not files.has_one_of([word], file):
            continue
        for found in code.outline(file).named(word):
            if not found.is_local:
                owner = found.name.rpartition(".")[0].rpartition(".")[2]
                candidates.append(_Candidate(file, found.name, owner, found.kind == "function"))
    return list(dict.fromkeys(candidates))  # Overloads have one name.


def _by_name(name: str, candidates: list[_Candidate]) -> list[_Candidate]:
    qualifier, _, word = name.rpartition(".")
    # A capital starts a class's name, while `agent.run` starts with a variable or a module.
    if qualifier[:1].isupper():
        candidates = [one for one in candidates if f".{one.name}".endswith(f".{name}")]
    elif _PLAIN_WORD.fullmatch(word) or len(candidates) > 1:
        candidates = [one for one in candidates if qualifier and _is_called(one, qualifier)]
    return _only(candidates)


def _is_alone_in(code: str, name: str) -> bool:
    """As in `send` and `send(key)`."""
    return "." not in name and code.startswith((f"`{name}`", f"`{name}("))


def _by_context(
    candidates: list[_Candidate],
    position: int,
    layout: Layout,
    files: NamedFiles,
    words_between: Callable[[int, int], set[bytes]],
) -> list[_Candidate]:
    """Those of a class that is named nearby, or else the one whose file stands beside it."""
    sentence, section = layout.sentence(position), layout.section(position)
    if near := _of_classes_in(words_between(sentence.start, sentence.stop), candidates):
        return near
    # A field is more easily mistaken than a method, so its class must stand nearer.
    farther = _only(_of_classes_in(words_between(section.start, section.stop), candidates))
    files_beside = files.meant_by(files.within(sentence.start, sentence.stop))
    beside = [one for one in candidates if one.file in files_beside]
    for one in farther + _only(beside):
        if one.is_function:
            return [one]
    return [one for one in _only(beside or candidates) if not one.owner]


def _of_classes_in(words: set[bytes], candidates: list[_Candidate]) -> list[_Candidate]:
    return [one for one in candidates if one.owner.encode() in words]


def _is_called(candidate: _Candidate, qualifier: str) -> bool:
    """`tool_manager.run` is of the class `ToolManager`, or of the module with that name."""
    holder = candidate.owner or PurePosixPath(candidate.file).stem
    given = qualifier.rpartition(".")[2]
    return holder.replace("_", "").lower() == given.replace("_", "").lower()


def _only(candidates: list[_Candidate]) -> list[_Candidate]:
    return candidates if len(candidates) == 1 else []
