"""What seems to be new in a file. A large one is judged by its lines, since parsing is slow."""

import re
from functools import cache
from typing import NamedTuple

from scout_lifecycle.definitions.languages import CutRules
from scout_lifecycle.definitions.source import Source

_AFTER_NAME = r"(?<!impl)<.*| (?:extends|implements) .*| (?:struct|interface) *$"


class Addition(NamedTuple):
    """What seems to be a new definition."""

    line: int  # the one that has its name
    word: str
    text: bytes


def guessed_additions(new: Source, old: Source) -> list[Addition]:
    """Each line that seems to declare a new name, unless it stands under another of them."""
    assert new.cuts
    known = {("", ""), *_heads(old.content, new.cuts.layout).values()}
    heads = _heads(new.content, new.cuts.layout)
    end = end_of_container = len(new.content)
    additions = []
    for start, (outer, word) in reversed(heads.items()):
        is_new = (outer, word) not in known and ("", outer) in known
        if is_new and not new.cuts.is_fenced(start):
            stop = min(end if outer else end_of_container, new.cuts.section(start).end)
            additions.append(Addition(new.line_at(start), word, new.content[start:stop]))
        end = start
        if not outer:
            end_of_container = start
    return additions[::-1]


def _heads(content: bytes, layout: CutRules) -> dict[int, tuple[str, str]]:
    """By offset, the declared word of each line outside functions, after that of its container."""
    heads = {}
    outer, is_in_function = "", False
    function_start = re.compile(layout.function_start)
    for match in re.finditer(rb"\n(?! {5})(%b)" % layout.head, b"\n" + content):
        if not match[1][:1].isspace():
            outer = _declared_word(match[1])
            is_in_function = bool(function_start.match(content, match.start()))
            heads[match.start()] = "", outer
        elif not is_in_function:
            heads[match.start()] = outer, _declared_word(match[1])
    return heads


@cache
def _declared_word(head: bytes) -> str:
    words = re.findall(r"[\w$]+", re.sub(_AFTER_NAME, "", head.decode()))
    return words[-1] if words else ""
