"""Keep the cache's tables in step with the reports on disk."""

import os
import posixpath
from binascii import crc32
from collections.abc import Iterator
from operator import attrgetter
from sqlite3 import Connection
from typing import NamedTuple

from scout_lifecycle.output.terminal import progress
from scout_lifecycle.project import Project
from scout_lifecycle.reports import store
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.store import Scout, StoredFile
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
_TIMES_AND_SIZE = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size")


class Stock(NamedTuple):
    """The report files on disk. A stamp changes whenever its file does."""

    project: Project
    archived: list[StoredFile]
    runtime: list[StoredFile]
    paths: list[str]
    stamps: list[int]


def take_stock(project: Project) -> Stock:
    archived, runtime = store.archived_files(project), store.runtime_files(project)[0]
    paths = [file.path for file in archived + runtime]
    return Stock(project, archived, runtime, paths, _stamps(paths))


def refresh(database: Connection, stock: Stock) -> None:
    """Read only what has changed. With no change this costs one comparison."""
    whole = hash((crc32(os.fsencode("\0".join(stock.paths))), *stock.stamps))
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


def _stamps(paths: list[str]) -> list[int]:
    """Most of a search's time goes here, so the loop is left to `map`."""
    stamps: list[int] = []
    remaining = iter(paths)
    while len(stamps) < len(paths):
        try:
            stamps.extend(map(hash, map(_TIMES_AND_SIZE, map(os.stat, remaining))))
        except OSError:  # a broken link, or a file that has just been removed
            stamps.append(0)
    return stamps


def _last_stock(database: Connection) -> int | None:
    if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
        return None
    return max((stamp for (stamp,) in database.execute("SELECT stamp FROM stock")), default=0)


def _update(database: Connection, stock: Stock) -> None:
    # As bytes, since the name of an invalid report may be any.
    stamps: dict[bytes, int] = {}
    paths: dict[bytes, bytes] = {}
    for file, stamp in zip(stock.archived + stock.runtime, stock.stamps, strict=True):
        key = os.fsencode(file.id)
        paths[key] = os.fsencode(file.path)
        stamps[key] = hash((stamps.get(key, 0), crc32(paths[key]), stamp))
    for number, key, stamp in database.execute("SELECT number, id, stamp FROM stamps").fetchall():
        if stamps.get(key) == stamp:
            del stamps[key]
        else:
            for table in ("stamps", "scouts", "files"):
                database.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
            database.execute("DELETE FROM words WHERE rowid = ?", (number,))

    add_stamp = "INSERT INTO stamps (id, stamp, invalid_path) VALUES (?, ?, ?)"
    changed = {os.fsdecode(key): os.fsdecode(paths[key]) for key in stamps}
    for scout in progress(_read(stock, changed), len(changed), "Indexing scouts"):
        key = scout.report["id"].encode()
        number = database.execute(add_stamp, (key, stamps.pop(key), None)).lastrowid
        _add(database, number, scout, stock.project)
    database.executemany(add_stamp, ((key, stamp, paths[key]) for key, stamp in stamps.items()))


def _read(stock: Stock, paths: dict[str, str]) -> Iterator[Scout]:
    """The valid ones. Loading the schema engine for one new scout would double prep's cost."""
    from scout_lifecycle.evidence.sightings import as_committed

    archived = {file.id for file in stock.archived}
    unchecked = []
    for scout_id, path in paths.items():
        if report := as_committed(stock.project, scout_id, path):
            yield Scout(report, path, scout_id in archived)
        else:
            unchecked.append(scout_id)
    if unchecked:
        yield from store.scouts(stock.project, unchecked)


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
    return {posixpath.normpath(name.replace("\\", "/")) for name in names}
