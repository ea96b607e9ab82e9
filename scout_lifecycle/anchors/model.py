"""A scout's anchors, and the lines of text in which they are stored."""

from typing import NamedTuple


class Anchor(NamedTuple):
    """A definition that a scout rests on."""

    file: str
    name: str  # empty for a block of lines
    first: int
    last: int
    checksum: str  # empty if we are unsure what the scout saw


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
