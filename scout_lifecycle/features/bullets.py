"""What we write about scouts in a dossier."""

import re
from collections.abc import Collection, Iterable

from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.escape import markdown
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.store import completed

HEADING = "Sub-task scouts"
MAX_SENTENCE = 200

_NEW_DOSSIER = """\
---
feature_slug: {quoted_slug}
schema_version: "1.2"
created_by: dossier-init
created_at: {created}
status: {status}
classification: SMALL
last_updated_by: dossier-init
last_updated_at: {updated}
---

# {title}

## {heading}

{bullets}
"""


def bullet(report: Report) -> str:
    sentence = re.split(r"(?<=\.) ", " ".join(report["recommendation"].split()), maxsplit=1)[0]
    if len(sentence) > MAX_SENTENCE:
        sentence = sentence[: MAX_SENTENCE - 1] + "…"
    return (
        f"- {report['id']}: {markdown(report['question'])} → {markdown(sentence)} "
        f"(confidence: {report['confidence']}, {len(report['findings'])} findings)"
    )


def bullets(reports: Iterable[Report]) -> list[str]:
    return [bullet(r) for r in sorted(reports, key=lambda r: (completed(r), r["id"]))]


def new_dossier(slug: str, reports: Collection[Report], *, closed: bool) -> bytes:
    """A dossier that AIOSON can open. Its times are the scouts', so every clone writes the same."""
    times = [completed(report) for report in reports]
    # YAML would read "2024" as a number, and "no" as false.
    is_plain = slug[0].isalpha() and slug not in _YAML_WORDS
    return _NEW_DOSSIER.format(
        quoted_slug=slug if is_plain else f'"{slug}"',
        created=clock.iso(min(times)),
        updated=clock.iso(max(times)),
        status="closed" if closed else "active",
        title=slug,
        heading=HEADING,
        bullets="\n".join(bullets(reports)),
    ).encode()


def is_new_dossier(content: bytes, slug: str, reports: Iterable[Report]) -> bool:
    """Whether we wrote this file for some of these scouts, and nobody has touched it since."""
    content = content.replace(b"\r\n", b"\n")
    ids = set(re.findall(rb"(?m)^- ([^:\n]+):", content))
    listed = [report for report in reports if report["id"].encode() in ids]
    return bool(listed) and any(
        content == new_dossier(slug, listed, closed=closed) for closed in (True, False)
    )


_YAML_WORDS = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
