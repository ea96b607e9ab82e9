"""A project's SQLite index of its scouts. It holds nothing that cannot be worked out again.

The agent hook reads the index on every file read, so this module imports next to nothing. Writing
to it takes the store and git, and is the job of `indexing`.

A *stamp* is a number that changes whenever a file does. A *watch* is a named list of paths with
their stamp, which lets a reader see that nothing has changed without listing or reading anything.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from functools import cache

from scout_lifecycle.helpers import roots
from scout_lifecycle.reading import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Literal, TypeVar

    T = TypeVar("T")
    # "reports" covers every report and its folder, and "recent" is the hook's quicker check.
    # "projects" and "hook" say that work which depends on git's index has been done.
    Watch = Literal["reports", "recent", "projects", "hook"]

# Raise the number when the tables change, or the words or traces that go into them.
INDEX_FILE = f"{roots.RUNTIME}/scout-index-1.sqlite"

_TABLES = (
    "TABLE watches (name TEXT PRIMARY KEY, root BLOB, stamp INTEGER, paths BLOB)",
    "TABLE projects_below (root BLOB)",
    # Every id in the store, valid or not. The other tables call a scout by its number here.
    "TABLE stored (scout INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB UNIQUE, stamp, invalid_path)",
    "INDEX invalid ON stored (invalid_path) WHERE invalid_path IS NOT NULL",
    """TABLE scouts (scout INTEGER PRIMARY KEY, seconds, telling_words, id, feature_slug, status,
       confidence, completed_at, question, recommendation, findings_count, archived, retired,
       path)""",
    "TABLE looked_at (file TEXT, scout INTEGER, PRIMARY KEY (file, scout)) WITHOUT ROWID",
    "INDEX looked_at_by_scout ON looked_at (scout)",
    "TABLE explanations (scout INTEGER PRIMARY KEY, json_list)",
    # A finding has a place in the file that it cites, and one in each file that it has moved to.
    # `line` is where it was last seen there, and `holds` counts while the file has that `stamp`.
    # `priority` is null for a scout that is never recalled.
    """TABLE places (file TEXT, scout INTEGER, finding INTEGER, line INTEGER, holds, stamp, trace,
       priority, PRIMARY KEY (file, scout, finding)) WITHOUT ROWID""",
    "INDEX places_by_scout ON places (scout, finding, holds, stamp)",
    "TABLE untraced (scout INTEGER PRIMARY KEY)",
    "TABLE tracked (file TEXT PRIMARY KEY) WITHOUT ROWID",
    # Questions are also ranked apart, or the length of a report would drown its question.
    f"VIRTUAL TABLE questions USING fts5 (question, tokenize = '{words.TOKENIZER}')",
    f"""VIRTUAL TABLE texts USING fts5 (question, recommendation, findings, other,
        tokenize = '{words.TOKENIZER}')""",
)

_SECOND = 10**9  # in nanoseconds
_SQLITE_INTEGERS = 2**63


class IndexUnavailableError(Exception):
    """The index file cannot be read or written."""


class IndexLockedError(IndexUnavailableError):
    """Another process is writing the index."""


class Index:
    """An open index. Files are named from the project's root, and paths are absolute."""

    def __init__(self, root: str, database: sqlite3.Connection) -> None:
        self.root = root
        self.database = database
        # A file keeps the stamp that it had when this connection first asked.
        self.stamp_of = cache(lambda file: stamps_of([os.path.join(root, file)], time.time_ns())[0])
        database.isolation_level = None
        database.create_function("stamp_of", 1, self.stamp_of)
        database.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
        self.is_new = not self.rows("SELECT 1 FROM sqlite_master LIMIT 1")
        if self.is_new:
            with self.writing():  # Another process may have made the tables while we waited.
                if not self.rows("SELECT 1 FROM sqlite_master LIMIT 1"):
                    for table in _TABLES:
                        database.execute(f"CREATE {table}")

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.database.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self.database.execute(query, values)]

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self.database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def writing(self) -> sqlite3.Connection:
        """Start a transaction, for a `with` block to end."""
        self.database.execute("BEGIN IMMEDIATE")
        return self.database

    def is_current(self, watch: Watch) -> bool:
        # The paths are absolute, so a watch says nothing in a copy of the project's folder.
        query = "SELECT stamp, paths FROM watches WHERE name = ? AND root = ?"
        saved = self.rows(query, watch, os.fsencode(self.root))
        return any(stamp == hash(stamps_of(paths.split(b"\0"))) for stamp, paths in saved)

    def has_all_reports(self) -> bool:
        # The short "recent" watch comes first, since it shows most changes.
        return self.is_current("recent") and self.is_current("reports")

    def watch(self, watch: Watch, stamps: dict[str, int]) -> None:
        """Note that the index agrees with these paths while they have these stamps."""
        paths = os.fsencode("\0".join(stamps))
        row = watch, os.fsencode(self.root), hash(tuple(stamps.values())), paths
        self.rows("REPLACE INTO watches VALUES (?, ?, ?, ?)", *row)

    def projects_below(self) -> list[str]:
        return list(map(os.fsdecode, self.column("SELECT root FROM projects_below")))

    def number_of(self, scout_id: str) -> int | None:
        query = "SELECT scout FROM stored WHERE id = ?"
        return next(iter(self.column(query, os.fsencode(scout_id))), None)

    def explanation(self, scout: int, finding: int) -> str:
        (listed,) = self.column("SELECT json_list FROM explanations WHERE scout = ?", scout)
        return str(json.loads(listed)[finding])

    def scouts_asking(self, word: str) -> set[int]:
        """The scouts, apart from retired ones, whose question has this word in any form."""
        return set(self.column("SELECT rowid FROM questions(?)", words.has(word)))


def use_file(root: str, work: Callable[[Index], T], wait_seconds: float) -> T:
    """Do some work with the project's index file, which is made anew if it is damaged."""
    path = writable_path(root, INDEX_FILE)
    try:
        return _use(root, path, work, wait_seconds)
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise IndexLockedError(f"{INDEX_FILE} is locked") from error
    try:
        os.unlink(path)
        return _use(root, path, work, wait_seconds)
    except (sqlite3.DatabaseError, OSError) as error:
        raise IndexUnavailableError(f"{INDEX_FILE} cannot be written ({error})") from error


def writable_path(root: str, name: str) -> str:
    """The path of one of the project's databases, which no link may lead out of the project."""
    path = os.path.join(root, name)
    if not os.path.realpath(path).startswith(os.path.join(root, "")):
        raise IndexUnavailableError(f"{name} leads out of the project through a symbolic link")
    return path


def stamps_of(paths: Iterable[str | bytes], since: int | None = None) -> tuple[int, ...]:
    """A stamp for each path. It is higher for a later change, and 0 where there is nothing.

    For stamps that will be saved, `since` is when reading the paths began, in nanoseconds. A path
    that has changed since then, or so shortly before that a second change could get the same file
    time, gets a stamp that will never match.
    """
    stamps = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            stamps.append(0)
            continue
        modified, changed = status.st_mtime_ns, status.st_ctime_ns
        if since and (_is_recent(modified, since) or _is_recent(changed, since)):
            changed = time.time_ns() + _SECOND
        stamps.append((modified + changed + status.st_size) % _SQLITE_INTEGERS)
    return tuple(stamps)


def _use(root: str, path: str, work: Callable[[Index], T], wait_seconds: float) -> T:
    database = sqlite3.connect(path, timeout=wait_seconds)
    try:
        return work(Index(root, database))
    finally:
        database.close()


def _is_recent(file_time: int, since: int) -> bool:
    # Some file systems keep only whole seconds, or every second one.
    tick = _SECOND // 60 if file_time % _SECOND else 2 * _SECOND
    return since - tick < file_time < time.time_ns() + tick
