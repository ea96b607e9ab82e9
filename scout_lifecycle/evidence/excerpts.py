"""Today's code around a finding."""

from collections.abc import Sequence
from typing import NamedTuple

from scout_lifecycle.evidence.claims import Judgement
from scout_lifecycle.evidence.file_text import FileText
from scout_lifecycle.evidence.past import Past
from scout_lifecycle.evidence.work_tree import WorkTree
from scout_lifecycle.project import Project

_AROUND = 2
_WIDTH = 200


class CodeLine(NamedTuple):
    line: int
    text: str


def excerpts(project: Project, judgements: Sequence[Judgement]) -> list[list[CodeLine]]:
    """For each judgement, the lines around its quote, else its hint, else the line it cites."""
    tree = WorkTree(project.root)
    names = {judgement.file for judgement in judgements if tree.has(judgement.file)}
    printable = names - Past(project.root).private(names)
    code: dict[Judgement, list[CodeLine]] = {}
    for judgement in sorted(judgements, key=lambda judgement: judgement.file):
        # A quote may have been withheld because its line holds a credential.
        if judgement.file in printable and not judgement.claim.is_withheld:
            line = judgement.line or (
                judgement.hint.line if judgement.hint else judgement.claim.line
            )
            if isinstance(source := tree.read(judgement.file), FileText):
                code[judgement] = _around(source.lines, line)
    return [code.get(judgement, []) for judgement in judgements]


def _around(lines: list[str], line: int) -> list[CodeLine]:
    numbers = range(max(line - _AROUND, 1), min(line + _AROUND, len(lines)) + 1)
    return [CodeLine(number, lines[number - 1].rstrip()[:_WIDTH]) for number in numbers]
