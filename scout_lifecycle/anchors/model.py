"""A scout's anchors, and the lines of text in which they are stored.

Each file has a line, with its blob and its definitions. A last line has the places, which name
their file by the number of its line. `3+2` stands for lines 3 to 5, and a name that starts with a
dot has the first word of the one before it.

    shop/cart.py:8f2c41d07be3 Cart.total:12+9:Zk3x0qT1mBa9c4 .add:30+4:p81LcQe4WwD0xN
    @ 0:14:b2:17.00x7Kq 0:31:c9:6.11M2ab
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

LONGEST_LEADING_COMMENT = 40  # lines

_PLACES = "@"
_LINES = r"([1-9][0-9]{0,8})(?:\+([0-9]{1,9}))?"
_CODED = r"([0-9A-Za-z.,]{0,80})"
_FILE = re.compile(r"([^:]*):([0-9a-f]{0,64})")
_ANCHOR = re.compile(rf"([^:]*):{_LINES}:{_CODED}")
_PLACE = re.compile(rf"([0-9]+):{_LINES}:{_CODED}:{_CODED}")
_NAME = re.compile(r"([\w$.()]*)")


class Anchor(NamedTuple):
    """A definition that a scout rests on."""

    file: str
    name: str  # empty for a block of lines
    first: int
    last: int
    checksum: str  # empty if we are unsure what the scout saw

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)


class Place(NamedTuple):
    """A line or a range that a scout cites."""

    file: str
    first: int
    last: int
    label: str = ""  # tells which mention in the answer this is
    trace: str = ""  # finds the lines again


class Anchors(NamedTuple):
    definitions: list[Anchor]
    places: list[Place]
    blobs: dict[str, str]  # each named file's blob id; empty if we are unsure what the scout saw


def overlaps(anchor: Anchor, place: Place) -> bool:
    if anchor.file != place.file:
        return False
    return anchor.first <= place.last and place.first <= anchor.last


def anchors_under(definitions: list[Anchor], place: Place) -> list[Anchor]:
    """Those that a place rests on. A comment outside all definitions rests on the one below it."""
    in_file = [anchor for anchor in definitions if anchor.file == place.file]
    if overlapping := [anchor for anchor in in_file if overlaps(anchor, place)]:
        return overlapping
    reach = place._replace(last=place.last + LONGEST_LEADING_COMMENT)
    below = [anchor for anchor in in_file if place.trace and overlaps(anchor, reach)]
    return sorted(below, key=lambda anchor: anchor.first)[:1]


def dumps(anchors: Anchors) -> str:
    """Text that is safe inside an HTML comment. It groups the definitions by file."""
    used = [anchor.file for anchor in anchors.definitions] + [p.file for p in anchors.places]
    files = [*anchors.blobs, *used]
    rows = {file: [f"{_escape(file)}:{anchors.blobs.get(file, '')}"] for file in files}
    order = {file: number for number, file in enumerate(rows)}
    before = ""
    for anchor in sorted(anchors.definitions, key=lambda anchor: order[anchor.file]):
        name = _escape(_shortened(anchor.name, before))
        rows[anchor.file].append(f"{name}:{_dump_lines(anchor)}:{anchor.checksum}")
        before = anchor.name

    lines = [" ".join(row) for row in rows.values()]
    if anchors.places:
        places = [f"{order[p.file]}:{_dump_lines(p)}:{p.label}:{p.trace}" for p in anchors.places]
        lines.append(" ".join([_PLACES, *places]))
    return "\n".join(lines)


def loads(text: str) -> Anchors:
    """The reverse of `dumps`. Any other text raises ValueError."""
    anchors = Anchors([], [], {})
    rows = [line.split() for line in text.splitlines() if line.strip()]
    for head, *entries in rows:
        if head == _PLACES:
            files = {str(number): file for number, file in enumerate(anchors.blobs)}
            anchors.places.extend(_load_place(entry, files) for entry in entries)
            continue
        escaped, blob = _fields(head, _FILE)
        file = _load_file(escaped)
        if file in anchors.blobs:
            raise ValueError(f"{escaped!r} is listed twice")
        anchors.blobs[file] = blob
        for entry in entries:
            before = anchors.definitions[-1].name if anchors.definitions else ""
            anchors.definitions.append(_load_anchor(entry, file, before.partition(".")[0]))
    return anchors


@lru_cache(maxsize=4096)
def _escape(name: str) -> str:
    return quote(name, safe="/()$", errors="surrogateescape").replace("--", "-%2D")


def _shortened(name: str, name_before: str) -> str:
    outermost, dot, rest = name.partition(".")
    return dot + rest if dot and outermost == name_before.partition(".")[0] else name


def _dump_lines(item: Anchor | Place) -> str:
    if item.first == item.last:
        return str(item.first)
    return f"{item.first}+{item.last - item.first}"


@lru_cache(maxsize=4096)  # Many scouts rest on the same files and definitions.
def _load_file(escaped: str) -> str:
    file = unquote(escaped, errors="surrogateescape")
    if "\0" in file or not {"", ".", ".."}.isdisjoint(file.split("/")):
        raise ValueError(f"{escaped!r} is not a file of the project")
    return file


@lru_cache(maxsize=4096)
def _load_anchor(entry: str, file: str, outermost_before: str) -> Anchor:
    escaped, first, more, checksum = _fields(entry, _ANCHOR)
    (name,) = _fields(unquote(escaped), _NAME)
    if name.startswith("."):
        name = outermost_before + name
    return Anchor(file, name, int(first), int(first) + int(more or 0), checksum)


def _load_place(entry: str, files: dict[str, str]) -> Place:
    number, first, more, label, trace = _fields(entry, _PLACE)
    if number not in files:
        raise ValueError(f"{entry!r} is in none of the listed files")
    return Place(files[number], int(first), int(first) + int(more or 0), label, trace)


def _fields(entry: str, shape: re.Pattern[str]) -> tuple[str, ...]:
    match = shape.fullmatch(entry)
    if not match:
        raise ValueError(f"{entry!r} is damaged")
    return match.groups("")
