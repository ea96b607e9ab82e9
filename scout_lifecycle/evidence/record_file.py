"""The evidence record: what a report's scout saw, as one line of JSON with no room for free text.

    {"version": 3, "findings": ["KEY:ENTRY", ...], "anchors": "..."}

The key is a checksum of the finding. The entry is a trace, `ABSENT` or `UNTRACED`. An empty string
says nothing. A record without anchors has version 2.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from scout_lifecycle.anchors import model
from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.evidence.findings import ABSENT, UNTRACED, Claim
from scout_lifecycle.evidence.lines import checksum
from scout_lifecycle.evidence.traces import SUM, TRACE

_ENTRY = rf'"(?:(?:{SUM})?:(?:{ABSENT}|{UNTRACED}|{TRACE}))?"'
_FINDINGS = rf'"findings": \[(?:{_ENTRY}(?:, {_ENTRY})*)?\]'
_RECORD = rf'\{{"version": [23], {_FINDINGS}(?:, "anchors": "[^"]*")?\}}\s*'.encode()


class EvidenceRecord(NamedTuple):
    entries: list[str]  # one for each finding
    anchors: Anchors | None = None  # A place has the label of its claim.


def render(record: EvidenceRecord, claims: Sequence[Claim]) -> bytes:
    findings = []
    for claim, entry in zip(claims, record.entries, strict=True):
        # A withheld quote has no key, since a checksum would help to guess it.
        key = "" if claim.is_withheld else _checksum(claim)
        findings.append(f"{key}:{entry}" if entry else "")
    value = {"version": 2, "findings": findings}
    if record.anchors:
        value |= {"version": 3, "anchors": model.dumps(record.anchors)}
    return json.dumps(value).encode() + b"\n"


def parse(content: bytes | None) -> EvidenceRecord | None:
    """The record as it is stored, with its keys. None for any other content."""
    if not content or not re.fullmatch(_RECORD, content):
        return None
    try:
        value = json.loads(content)
        anchors = model.loads(value["anchors"]) if "anchors" in value else None
    except ValueError:
        return None
    return EvidenceRecord(value["findings"], anchors)


def read(content: bytes | None, claims: Sequence[Claim]) -> EvidenceRecord:
    """What a record says of these claims. It says nothing of one that was edited afterwards."""
    stored = parse(content)
    if stored is None:
        return EvidenceRecord([""] * len(claims))
    by_key, in_order = {}, []
    for number, keyed in enumerate(stored.entries):
        key, _, entry = keyed.partition(":")
        by_key[key or number] = entry
        in_order.append(entry)
    entries = [by_key.get(_checksum(claim)) or by_key.get(claim.number, "") for claim in claims]
    # Anchors know a finding by its number, so they count only while the findings are the same.
    return EvidenceRecord(entries, stored.anchors if entries == in_order else None)


def _checksum(claim: Claim) -> str:
    text = f"{claim.line}\0{claim.file}\0{claim.quote}"
    return f"{checksum(text.encode(errors='surrogatepass')):06x}"
