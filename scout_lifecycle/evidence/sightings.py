"""What was in the files when a scout ran, and the record that `scout commit` keeps of it."""

import json
from binascii import crc32
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle import files
from scout_lifecycle.evidence.claims import Claim
from scout_lifecycle.evidence.landmarks import Landmark
from scout_lifecycle.evidence.source import Source
from scout_lifecycle.project import RUNTIME, Project

# Raise it when the order of a quote's readings or the making of landmarks changes.
_VERSION = 1


class Sighting(NamedTuple):
    line: int | None = None  # None: we looked, and the quote was not there
    reading: int = 0
    landmarks: Sequence[Landmark] = ()


def sight(claim: Claim, source: Source) -> Sighting:
    match = source.find(claim.quote, claim.line)
    return Sighting(*match, source.landmarks.around(match.line)) if match else Sighting()


def record_path(project: Project, scout_id: str) -> Path:
    return project.path(_record_name(scout_id))


def save(project: Project, scout_id: str, sightings: Mapping[Claim, Sighting]) -> None:
    entries = {_key(claim): sighting for claim, sighting in sightings.items()}
    record = {"version": _VERSION, "sightings": entries}
    files.write(record_path(project, scout_id), json.dumps(record).encode())


def load(project: Project, claims: Sequence[Claim]) -> dict[Claim, Sighting]:
    """The recorded sightings of one scout's claims. A damaged record counts as none."""
    try:
        record = json.loads(files.read(f"{project.root}/{_record_name(claims[0].id)}"))
        entries = record["sightings"] if record["version"] == _VERSION else {}
        return {claim: _parse(*entries[_key(claim)]) for claim in claims if _key(claim) in entries}
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return {}


def _record_name(scout_id: str) -> str:
    return f"{RUNTIME}/scout-evidence/{scout_id}.json"


def _key(claim: Claim) -> str:
    """By content, so that a finding that was edited afterwards has no sighting."""
    return f"{claim.line}:{crc32(json.dumps([claim.file, claim.quote]).encode())}"


def _parse(line: int | None, reading: int, landmarks: Sequence[Landmark]) -> Sighting:
    marks = [(int(mark), int(gap)) for mark, gap in landmarks]
    return Sighting(None if line is None else int(line), abs(int(reading)), marks)
