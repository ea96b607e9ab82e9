"""Keep the cache's tables in step with the reports on disk."""

import os
import posixpath
from collections.abc import Iterator
from sqlite3 import Connection

from scout_lifecycle.project import Project
from scout_lifecycle.reports import store
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.cited import spelling
from scout_lifecycle.reports.store import Scout
from scout_lifecycle.search.stock import Item, Stock
from scout_lifecycle.search.words import searchable

_TABLES = (
    # Every id on disk, valid or not. The other tables use its number.
    "TABLE stamps (number INTEGER PRIMARY KEY, id BLOB UNIQUE, stamp INTEGER, invalid_path BLOB)",
    "INDEX invalid ON stamps (invalid_path) WHERE invalid_path IS NOT NULL",
    """TABLE scouts (number INTEGER PRIMARY KEY, seconds, id, feature_slug, status, confidence,
       completed_at, question, recommendation, findings_count, archived, path)""",
    "TABLE files (name TEXT, number INTEGER, PRIMARY KEY (name, number)) WITHOUT ROWID",
    "INDEX files_of_scout ON files (number)",
    """VIRTUAL TABLE words USING fts5 (question, recommendation, findings, other,
       tokenize = 'porter unicode61 remove_diacritics 2')""",
    "TABLE stock (stamp INTEGER)",
)


def refresh(database: Connection, stock: Stock) -> None:
    """Read only what has changed. With no change this costs one comparison."""
    whole = stock.stamp()
    if _last_stock(database) == whole:
        return
    database.execute("BEGIN IMMEDIATE")
    last = _last_stock(database)  # another process may have done the work while we waited
    if last is None:
        for table in _TABLES:
            database.execute(f"CREATE {table}")
    if last != whole:
        _update(database, stock)
        database.execute("REPLACE INTO stock (rowid, stamp) VALUES (1, ?)", (whole,))
    database.execute("COMMIT")


def _last_stock(database: Connection) -> int | None:
    if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
        return None
    return max((stamp for (stamp,) in database.execute("SELECT stamp FROM stock")), default=0)


def _update(database: Connection, stock: Stock) -> None:
    changed = stock.by_id()
    # Ids and paths are kept as bytes, since an invalid report may have any name.
    for number, key, stamp in database.execute("SELECT number, id, stamp FROM stamps").fetchall():
        scout_id = os.fsdecode(key)
        if scout_id in changed and changed[scout_id].stamp == stamp:
            del changed[scout_id]
        else:
            for table in ("stamps", "scouts", "files"):
                database.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
            database.execute("DELETE FROM words WHERE rowid = ?", (number,))

    add_stamp = "INSERT INTO stamps (id, stamp, invalid_path) VALUES (?, ?, ?)"
    for scout in _read(stock.project, dict(changed)):
        scout_id = scout.report["id"]
        added = database.execute(add_stamp, (scout_id.encode(), changed.pop(scout_id).stamp, None))
        _add(database, added.lastrowid, scout, stock.project)
    for scout_id, item in changed.items():
        database.execute(add_stamp, (os.fsencode(scout_id), item.stamp, os.fsencode(item.path)))


def _read(project: Project, items: dict[str, Item]) -> Iterator[Scout]:
    """The valid ones. Loading the schema engine for one new scout would double prep's cost."""
    from scout_lifecycle.evidence.sightings import as_committed

    unchecked = []
    for scout_id, item in items.items():
        if report := as_committed(project, scout_id, item.path):
            yield Scout(report, item.path, item.archived)
        else:
            unchecked.append(scout_id)
    if unchecked:
        yield from store.scouts(project, unchecked)


def _add(database: Connection, number: int | None, scout: Scout, project: Project) -> None:
    report, findings = scout.report, scout.report["findings"]
    facts = ("id", "feature_slug", "status", "confidence", "completed_at")
    texts = report["question"], report["recommendation"]
    path = scout.path.removeprefix(os.path.join(project.root, "")).replace(os.sep, "/")
    row = (*map(report.get, facts), *texts, len(findings), scout.archived, path)
    database.execute(
        "INSERT INTO scouts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (number, store.completed(report), *row),
    )
    names = _files_of(report)
    database.executemany("INSERT INTO files VALUES (?, ?)", ((name, number) for name in names))
    found = "\n".join(f"{finding['evidence']}\n{finding['explanation']}" for finding in findings)
    other = [report["id"], report.get("feature_slug", ""), report["parent_session_excerpt"], *names]
    database.execute(
        "INSERT INTO words (rowid, question, recommendation, findings, other) VALUES (?,?,?,?,?)",
        (number, *map(searchable, (*texts, found, "\n".join(other)))),
    )


def _files_of(report: Report) -> set[str]:
    scope = report["scope"]
    names = {*scope.get("files_resolved", scope.get("paths", ())), *report["files_inspected"]}
    names.update(finding["file"] for finding in report["findings"])
    return {posixpath.normpath(spelling(name)) for name in names}
