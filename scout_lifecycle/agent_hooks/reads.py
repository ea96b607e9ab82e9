"""Tell from a tool call which files an agent has read or edited."""

from __future__ import annotations

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_WHOLE_FILE = range(1, sys.maxsize)
_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
_PRINTERS = {"cat", "nl", "sed", "awk", "head", "tail", "less", "more", "bat", "Get-Content"}
_MOST_CHARACTERS = 4000  # of a shell command; the rest is most likely a here-document
_MOST_FILES = 10


def files_touched(tool: object, given: dict[str, Any], folder: str) -> dict[str, range]:
    """The real path of each file, with the lines that the agent was shown."""
    touched: list[tuple[str, range]] = []
    if tool in _FILE_TOOLS:
        offset, limit = given.get("offset"), given.get("limit")
        first = offset if isinstance(offset, int) else 1
        lines = range(first, first + limit if isinstance(limit, int) else sys.maxsize)
        touched = [(given.get("file_path") or given["notebook_path"], lines)]
    elif tool == "apply_patch":
        names = re.findall(r"(?m)^\*\*\* (?:Update File|Add File|Move to): (.+)", given["command"])
        touched = [(name.strip(), _WHOLE_FILE) for name in names]
    elif tool == "Bash":
        touched = list(_printed_by(given["command"][:_MOST_CHARACTERS]))
    paths = ((os.path.join(folder, name), lines) for name, lines in touched)
    files = [(os.path.realpath(path), lines) for path, lines in paths if os.path.isfile(path)]
    return dict(files[:_MOST_FILES])


def _printed_by(command: str) -> Iterator[tuple[str, range]]:
    """The words of a shell command that may name a file that it prints."""
    if not any(printer in command for printer in _PRINTERS):
        return
    folder = ""
    for pipeline in _pipelines(command):
        program, *arguments = pipeline
        if program == "cd" and arguments:
            folder = os.path.join(folder, arguments[0])
        elif os.path.basename(program) in _PRINTERS:
            own = arguments[: arguments.index("|")] if "|" in arguments else arguments
            lines = _lines_printed(" ".join(pipeline))
            yield from ((os.path.join(folder, word), lines) for word in own)
        elif len(arguments) == 2 and arguments[0] in ("-c", "-lc"):  # as in `bash -lc '...'`
            yield from ((os.path.join(folder, name), n) for name, n in _printed_by(arguments[1]))


def _pipelines(command: str) -> list[list[str]]:
    import shlex

    reader = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    reader.whitespace_split, reader.commenters = True, ""
    pipelines: list[list[str]] = [[]]
    try:
        for word in reader:
            if word in (";", "&&", "||", "(", ")"):
                pipelines.append([])
            else:
                pipelines[-1].append(word)
    except ValueError:  # A quote stays open, as in a here-document. What came before it counts.
        pass
    return [pipeline for pipeline in pipelines if pipeline]


def _lines_printed(pipeline: str) -> range:
    if found := re.search(r"\bsed -n (\d{1,9}),(\d{1,9})p", pipeline):
        return range(int(found[1]), int(found[2]) + 1)
    if found := re.search(r"\bhead (?:-n ?|-)(\d{1,9})", pipeline):
        return range(1, int(found[1]) + 1)
    return _WHOLE_FILE
