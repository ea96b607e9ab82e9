"""Which lines of which files a transcript shows, to tell which version the sub-agent read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from scout_lifecycle.scouting.shell import files_shown
from scout_lifecycle.scouting.transcripts import ToolOutput

Lines = dict[int, str]  # by their numbers

_COMPARED = 150  # Agents cut long lines, so only this many characters are compared.
_NUMBERED_LINE = re.compile(r"(?m)^ *(\d{1,9})[\t→](.*)")
_SEARCH_HIT = re.compile(r"(?m)^((?:[A-Z]:)?[^:\n\0]{1,500}):(\d{1,9}):(.*)")
_ONLY_PRINTS = re.compile(
    r"(?:cd (?P<folder>\S+) && )?"
    r"(?:cat|head(?: -n ?\d+| -\d+)?|sed -n ['\"]?(?P<first>\d{1,9}),\d+p['\"]?)"
    r" (?:(?P<file>[\w./][\w./-]*)|[^-;&|][^;&|]*)"
)


def lines_seen(outputs: Iterable[ToolOutput]) -> dict[str, Lines]:
    """The lines of each file that was printed or found, by the file's real path."""
    seen: dict[str, Lines] = defaultdict(dict)
    for output in outputs:
        printed = files_printed(output)
        if len(printed) == 1:
            seen[printed[0]].update(_printed_lines(output))
        elif not printed:
            for name, number, text in _SEARCH_HIT.findall(output.text):
                seen[os.path.normpath(os.path.join(output.folder, name))][int(number)] = text
    return seen


def files_printed(output: ToolOutput) -> list[str]:
    if output.file and "\0" not in output.file:
        return [os.path.realpath(os.path.join(output.folder, output.file))]
    plain = _ONLY_PRINTS.fullmatch(output.command)
    if plain and plain["file"] and "\0" not in output.command:
        # `files_shown` knows only the files that still exist.
        return [os.path.realpath(os.path.join(output.folder, plain["folder"] or "", plain["file"]))]
    return files_shown(output.command, output.folder)


def agrees(seen: Lines, content: bytes | None) -> bool:
    """Whether a file has each of these lines, at its number."""
    lines = (content or b"").decode("utf-8-sig", errors="replace").split("\n")
    actual = dict(enumerate(lines, 1))
    return all(_start(text) == _start(actual.get(number, "")) for number, text in seen.items())


def _printed_lines(output: ToolOutput) -> Iterator[tuple[int, str]]:
    """Nothing, if we cannot tell the lines' numbers."""
    if plain := _ONLY_PRINTS.fullmatch(output.command):
        whole = takewhile(lambda line: "truncated" not in line, output.text.rstrip().split("\n"))
        yield from enumerate(whole, int(plain["first"] or 1))
    else:
        for number, text in _NUMBERED_LINE.findall(output.text):
            yield int(number), text


def _start(line: str) -> str:
    return line.lstrip("\ufeff").strip()[:_COMPARED]
