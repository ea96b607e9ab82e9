"""The rows that the index has of one scout, before any verdict."""

import os
import posixpath
from collections import Counter

from scout_lifecycle.anchors.model import Anchors
from scout_lifecycle.evidence.standing import anchors_of
from scout_lifecycle.helpers.escape import without_invisible
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import Index, storable
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import plain_path
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.set_aside import own_reason
from scout_lifecycle.store.surveys import StoredSurvey
from scout_lifecycle.surveys.headline import summary_of


def add_scout(index: Index, folder: str, scout: Scout, stamp: int) -> None:
    """`folder` is that of the scout's project, and goes before its id and its files."""
    name = storable(folder + scout.id)
    if scout.problems:
        number = _add_stored(index, name, stamp, "invalid", None, None)
        index.insert("invalid", [(number, os.fsencode(scout.path))])
        return
    replaces = storable(folder + scout.replaces) if scout.replaces else None
    repeats = storable(folder + scout.repeats) if scout.repeats else None
    number = _add_stored(index, name, stamp, own_reason(scout), replaces, repeats)
    index.insert("states (scout, seconds)", [(number, scout.seconds)])

    report = _start_of_report(scout) if isinstance(scout, StoredSurvey) else scout.report
    _add_entry(index, number, scout, report)
    files = _files_of(scout)
    looked_at = {storable(folder + file) for file in files}
    index.insert("looked_at", [(file, number) for file in looked_at])
    anchors = anchors_of(scout)
    counts = definitions_by_file(folder, anchors)
    index.insert("rests_on", [(file, number, count, None) for file, count in counts.items()])
    if not scout.retired:
        names = [anchor.name for anchor in anchors.definitions]
        # The recommendation is in the scout's text too, and so counts double.
        _add_words(index, number, scout, [report["recommendation"], *files, *names])


def definitions_by_file(folder: str, anchors: Anchors) -> Counter[str]:
    """Each file that a scout names, with how many of its definitions lie there."""
    counts = Counter(storable(folder + anchor.file) for anchor in anchors.definitions)
    cited = [place.file for place in anchors.places]
    for file in (*anchors.blobs, *cited):
        counts.setdefault(storable(folder + file), 0)
    return counts


def _add_stored(index: Index, *values: object) -> int:
    index.insert("stored", [(None, *values)])
    return int(index.column("SELECT last_insert_rowid()")[0])


def _add_entry(index: Index, number: int, scout: Scout, report: Report) -> None:
    entry = {
        "scout": number,
        "id": scout.id,
        "kind": scout.kind,
        "title": without_invisible(" ".join(scout.title.split())),
        "feature_slug": scout.feature_slug,
        "status": report["status"],
        "confidence": report["confidence"],
        "completed_at": report["completed_at"],
        "question": storable(report["question"]),
        # Of a private scout's text, only the title is ever listed.
        "recommendation": "" if scout.private else storable(report["recommendation"]),
        "findings_count": len(report["findings"]),
        "shared": scout.shared,
        "private": scout.private,
        "retired": scout.retired,
        "path": os.fsencode(relative_name(index.root, scout.path)),
    }
    index.insert(f"entries ({', '.join(entry)})", [list(entry.values())])


def _start_of_report(scout: StoredSurvey) -> Report:
    """This agrees with `scout.report`, which is slow, since it finds each place in the answer."""
    return {
        "status": "success",
        "confidence": "medium",
        "completed_at": scout.survey.completed_at,
        "question": scout.title,
        "recommendation": summary_of(scout.text) or scout.title,
        "findings": scout.anchors.places,
    }


def _files_of(scout: Scout) -> set[str]:
    """All the files that a scout has looked at."""
    if isinstance(scout, StoredSurvey):
        return set(scout.anchors.blobs)
    report, scope = scout.report, scout.report["scope"]
    names = [*scope.get("files_resolved", scope.get("paths", ())), *report["files_inspected"]]
    names += [finding["file"] for finding in report["findings"]]
    return {posixpath.normpath(plain_path(name)) for name in names}


def _add_words(index: Index, number: int, scout: Scout, texts: list[str]) -> None:
    title, task = _searchable(scout.title), ""
    if scout.kind == "survey":
        task = _searchable(scout.task)
    else:
        texts += [finding["evidence"] for finding in scout.report["findings"]]
        texts.append(scout.report["parent_session_excerpt"])
    text = _searchable(scout.text, scout.id, scout.feature_slug or "", *texts)
    index.insert("subjects (rowid, title, task)", [(number, title, task)])
    index.insert("texts (rowid, text)", [(number, f"{title} {task} {text}")])


def _searchable(*texts: str) -> str:
    return words.searchable(storable("\n".join(texts)))
