"""Evidence records of version 1, which say only whether each quote was there."""

import json
from binascii import crc32
from typing import Any, NamedTuple

from scout_lifecycle.helpers.files import parse_json_as

_SHAPE = {"version": 1, "sightings": {str: list}}


class OldSighting(NamedTuple):
    was_there: bool
    checksum: int | None = None  # of the quoted line, if no other line was the same

    def fits(self, line: str) -> bool:
        return self.checksum in (None, crc32(line.strip().encode()))


def is_version_1(content: bytes) -> bool:
    return content.startswith(b'{"version": 1,')


def parse(content: bytes) -> dict[str, Any]:
    """The entries for `sighting_in`. Any other content has none."""
    record = parse_json_as(content, _SHAPE)
    return record["sightings"] if record else {}


def sighting_in(entries: dict[str, Any], file: str, line: int, quote: str) -> OldSighting | None:
    key = f"{line}:{crc32(json.dumps([file, quote]).encode())}"
    match entries.get(key):
        case [None, _, _]:
            return OldSighting(was_there=False)
        case [_, _, [[int(checksum), 0], *_]]:
            return OldSighting(was_there=True, checksum=checksum)
        case [_, _, _]:
            return OldSighting(was_there=True)
    return None
