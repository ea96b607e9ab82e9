"""The rows that the index has of one valid scout, before any verdict."""

import os
import posixpath
from collections import Counter
from typing import NamedTuple

from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.evidence.standing import anchors_of
from scout_lifecycle.helpers.escape import without_invisible
from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import Index, storable
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.headline import summary_of


class _Content(NamedTuple):
    """What is read from a survey in one way, and from a report in another."""

    status: str
    confidence: str
    completed_at: str
    question: str
    recommendation: str
    findings_count: int
    files: set[str]  # all that it looked at
    task: str  # if that is more than the title
    other_text: str  # what is searched beside the scout's text


def add_scout(index: Index, number: int, scout: Scout) -> None:
    content = _of_survey(scout) if isinstance(scout, StoredSurvey) else _of_report(scout)
    anchors = anchors_of(scout)
    row = {
        "scout": number,
        "id": scout.id,
        "kind": scout.kind,
        "title": without_invisible(" ".join(scout.title.split())),
        "feature_slug": scout.feature_slug,
        "status": content.status,
        "confidence": content.confidence,
        "completed_at": content.completed_at,
        "question": storable(content.question),
        # Of a private scout's text, only the title is ever listed.
        "recommendation": "" if scout.private else storable(content.recommendation),
        "findings_count": content.findings_count,
        "shared": scout.shared,
        "private": scout.private,
        "retired": scout.retired,
        "path": os.fsencode(scout.path),
    }
    index.insert(f"scouts ({', '.join(row)})", [list(row.values())])
    index.insert("states (scout, seconds)", [(number, scout.seconds)])
    others = filter(None, (scout.replaces, scout.repeats))
    index.insert("links", [(number, scout.id, storable(other)) for other in others])
    index.insert("looked_at", [(file, number) for file in set(map(storable, content.files))])
    counts = definitions_by_file(anchors)
    index.insert("rests_on", [(file, number, count, None) for file, count in counts.items()])
    if not scout.retired:
        _add_words(index, number, scout, content, anchors)


def definitions_by_file(anchors: Anchors) -> Counter[str]:
    """Each file that a scout names, with how many of its definitions lie there."""
    counts = Counter(storable(anchor.file) for anchor in anchors.definitions)
    for file in (*anchors.blobs, *(place.file for place in anchors.places)):
        counts.setdefault(storable(file), 0)
    return counts


def _add_words(
    index: Index, number: int, scout: Scout, content: _Content, anchors: Anchors
) -> None:
    title, task = _searchable(scout.title), _searchable(content.task)
    index.insert("subjects (rowid, title, task)", [(number, title, task)])
    labels = [scout.id, scout.feature_slug or "", *content.files]
    labels += [anchor.name for anchor in anchors.definitions]
    # The recommendation is in the scout's text too, and so counts double.
    text = _searchable(content.recommendation, scout.text, content.other_text, *labels)
    index.insert("texts (rowid, text)", [(number, f"{title} {task} {text}")])


def _of_survey(scout: StoredSurvey) -> _Content:
    """This agrees with `scout.report`, which is slow, since it finds each place in the answer."""
    return _Content(
        status="success",
        confidence="medium",
        completed_at=scout.survey.completed_at,
        question=scout.title,
        recommendation=summary_of(scout.text) or scout.title,
        findings_count=len(scout.anchors.places),
        files=set(scout.anchors.blobs),
        task=scout.task,
        other_text="",
    )


def _of_report(scout: Scout) -> _Content:
    report = scout.report
    findings, scope = report["findings"], report["scope"]
    cited = {*scope.get("files_resolved", scope.get("paths", ())), *report["files_inspected"]}
    cited.update(finding["file"] for finding in findings)
    quotes = [finding["evidence"] for finding in findings]
    return _Content(
        status=report["status"],
        confidence=report["confidence"],
        completed_at=report["completed_at"],
        question=report["question"],
        recommendation=report["recommendation"],
        findings_count=len(findings),
        files={posixpath.normpath(plain_path(name)) for name in cited},
        task="",
        other_text="\n".join([*quotes, report["parent_session_excerpt"]]),
    )


def _searchable(*texts: str) -> str:
    return words.searchable(storable("\n".join(texts)))
