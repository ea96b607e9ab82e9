"""What was in the files when a scout ran, and the record that `scout commit` keeps of it."""

import json
from binascii import crc32
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scout_lifecycle.evidence.claims import Claim
from scout_lifecycle.evidence.file_text import FileText
from scout_lifecycle.evidence.landmarks import Landmark
from scout_lifecycle.helpers import files
from scout_lifecycle.project import RUNTIME, Project

# Raise it when the order of a quote's readings or the making of landmarks changes.
_VERSION = 1


class Sighting(NamedTuple):
    line: int | None = None  # None: we looked, and the quote was not there
    reading: int = 0
    landmarks: Sequence[Landmark] = ()


def sight(claim: Claim, source: FileText) -> Sighting:
    match = source.find(claim.quote, claim.line)
    return Sighting(*match, source.landmarks.around(match.line)) if match else Sighting()


def record_path(project: Project, scout_id: str) -> Path:
    return project.path(_record_name(scout_id))


def save(project: Project, report: Mapping[str, Any], seen: Mapping[Claim, Sighting]) -> None:
    record = {
        "version": _VERSION,
        "report": crc32(files.json_bytes(report)),
        "sightings": {_key(claim): sighting for claim, sighting in seen.items()},
    }
    files.write(record_path(project, report["id"]), json.dumps(record).encode())


def load(project: Project, claims: Sequence[Claim]) -> dict[Claim, Sighting]:
    """The recorded sightings of one scout's claims."""
    with suppress(*files.UNUSABLE):
        entries = _read(project, claims[0].id)["sightings"]
        return {claim: _parse(*entries[key]) for claim in claims if (key := _key(claim)) in entries}
    return {}


def as_committed(project: Project, scout_id: str, path: str) -> Any:
    """The report in a file that is still as `scout commit` wrote it, and so valid. Else None."""
    with suppress(*files.UNUSABLE):
        checksum = _read(project, scout_id)["report"]
        if crc32(content := files.read(path)) == checksum:
            return json.loads(content)
    return None


def _read(project: Project, scout_id: str) -> Any:
    record = files.read_record(f"{project.root}/{_record_name(scout_id)}")
    return record if record["version"] == _VERSION else {}


def _record_name(scout_id: str) -> str:
    return f"{RUNTIME}/scout-evidence/{scout_id}.json"


def _key(claim: Claim) -> str:
    """By content, so that a finding that was edited afterwards has no sighting."""
    return f"{claim.line}:{crc32(json.dumps([claim.file, claim.quote]).encode())}"


def _parse(line: int | None, reading: int, landmarks: Sequence[Landmark]) -> Sighting:
    marks = [(int(mark), int(gap)) for mark, gap in landmarks]
    return Sighting(None if line is None else int(line), abs(int(reading)), marks)
