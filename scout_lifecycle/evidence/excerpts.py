"""Today's code around a finding."""

from collections.abc import Sequence
from typing import NamedTuple

from scout_lifecycle.evidence.claims import Verdict
from scout_lifecycle.evidence.past import Past
from scout_lifecycle.evidence.source import Source
from scout_lifecycle.evidence.work_tree import WorkTree
from scout_lifecycle.project import Project

_AROUND = 2
_WIDTH = 200


class CodeLine(NamedTuple):
    line: int
    text: str


def excerpts(project: Project, verdicts: Sequence[Verdict]) -> list[list[CodeLine]]:
    """For each verdict, the lines around its quote, else its hint, else the line it cites."""
    tree = WorkTree(project.root)
    names = {verdict.file for verdict in verdicts if tree.has(verdict.file)}
    printable = names - Past(project.root).private(names)
    code: dict[Verdict, list[CodeLine]] = {}
    for verdict in sorted(verdicts, key=lambda verdict: verdict.file):
        # A quote may have been withheld because its line holds a credential.
        if verdict.file in printable and not verdict.claim.is_withheld:
            line = verdict.line or (verdict.hint.line if verdict.hint else verdict.claim.line)
            if isinstance(source := tree.read(verdict.file), Source):
                code[verdict] = _around(source.lines, line)
    return [code.get(verdict, []) for verdict in verdicts]


def _around(lines: list[str], line: int) -> list[CodeLine]:
    numbers = range(max(line - _AROUND, 1), min(line + _AROUND, len(lines)) + 1)
    return [CodeLine(number, lines[number - 1].rstrip()[:_WIDTH]) for number in numbers]
