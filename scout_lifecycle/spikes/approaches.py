"""Read `pool: use a worker pool | loop: rewrite it`, and word each approach as a prompt."""

import re
from typing import NamedTuple

from scout_lifecycle.problems import Refusal

MAX_APPROACHES = 16
MAX_CHARACTERS = 100_000

# A name ends at a colon, but not at the one in `https://`, `std::map` or `C:\`.
_NAMED = re.compile(r"(\w[\w.-]{0,39}) ?:(?![/:\\])(.*)", re.DOTALL)
_EXAMPLE = '"pool: use a worker pool | loop: rewrite it as an event loop"'

_PROMPT = """\
You are trying out one approach to a change, in a throwaway copy of a repository.

{task}

Someone will compare this with other approaches before paying for any of them. So make the
riskiest part real first, and leave out polish. The run ends within {seconds:g} seconds; whatever
is in your folder by then is kept as a patch. Work only in that folder, and make no branch, tag or
stash. Finish with a few lines: what works, what was hard, and what the full job would take.
"""


class Approach(NamedTuple):
    name: str
    task: str

    def prompt(self, seconds: float) -> str:
        return _PROMPT.format(task=self.task, seconds=seconds)


def parse(text: str) -> list[Approach]:
    r"""Approaches are separated by `|`. One inside an approach is written `\|`."""
    if len(text) > MAX_CHARACTERS:
        raise _invalid(f"The approaches pass the limit of {MAX_CHARACTERS:,} characters; cut them")
    parts = [part.replace("\\|", "|").strip() for part in re.split(r"(?<!\\)\|", text)]
    approaches = [_approach(part, n) for n, part in enumerate(filter(None, parts), 1)]
    if len(approaches) < 2:
        raise _invalid(f"Give at least two approaches, separated by |, as in {_EXAMPLE}")
    if len(approaches) > MAX_APPROACHES:
        raise _invalid(f"Give at most {MAX_APPROACHES} approaches; there are {len(approaches)}")
    names = [approach.name.casefold() for approach in approaches]
    for approach in approaches:
        if names.count(approach.name.casefold()) > 1:
            raise _invalid(f'Two approaches are named "{approach.name}"; give each its own name')
    return approaches


def _approach(part: str, position: int) -> Approach:
    match = _NAMED.fullmatch(part)
    if not match:
        return Approach(f"approach-{position}", part)
    if not match[2].strip():
        raise _invalid(f'The approach "{match[1]}" has only a name; say what to try after it')
    return Approach(match[1], match[2].strip())


def _invalid(message: str) -> Refusal:
    return Refusal("input_invalid", message, details=[{"field": "approaches", "reason": message}])
