"""The SQLite index of one project's scouts in one work tree. All of it can be worked out again.

The agent hook reads the index on every file read, so this module imports next to nothing. Writing
to it is the job of `indexing` and `verdicts`.

A *stamp* is a number that changes whenever a file does. A *watch* is a named list of paths with
their stamp, which lets a reader see that nothing has changed without listing or reading anything.
"""

from __future__ import annotations

import os
import sqlite3
import time
from zlib import crc32

from scout_lifecycle.helpers import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Literal, TypeVar

    T = TypeVar("T")
    # "scouts" covers every scout and its folder, and "recent" is the hook's quicker check.
    # "git" and "verdicts" say that work which depends on git's index and branches has been done.
    Watch = Literal["scouts", "recent", "git", "verdicts"]

INDEXES = os.path.join("scout", "indexes")
_VERSION = 3  # Raise this when the tables change, or the words that go into them.
_TOKENIZER = "tokenize = 'porter unicode61'"
_TABLES = (
    "TABLE watches (name TEXT PRIMARY KEY, stamp INTEGER, paths BLOB)",
    "TABLE projects_below (root BLOB)",
    # Every id in the store, valid or not. The other tables call a scout by its number here.
    "TABLE stored (scout INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB UNIQUE, stamp, invalid_path)",
    "INDEX invalid ON stored (invalid_path) WHERE invalid_path IS NOT NULL",
    """TABLE scouts (scout INTEGER PRIMARY KEY, id, kind, title, feature_slug, status, confidence,
       completed_at, question, recommendation, findings_count, shared, private, retired, path)""",
    # The rows are short, so that thousands of them are quick to rank. From `stale` on they have the
    # scout's last verdict. `findings_holding` is null until it has had one. If some of its code
    # was not found, `lost_at` is the stamp that git's index had then.
    """TABLE states (scout INTEGER PRIMARY KEY, seconds, set_aside, stale DEFAULT 0,
       has_changed DEFAULT 0, findings_holding, lost_at)""",
    "INDEX by_age ON states (seconds)",
    # A scout, and another that it replaces or repeats.
    "TABLE links (scout INTEGER, id TEXT, other_id TEXT)",
    "TABLE looked_at (file TEXT, scout INTEGER, PRIMARY KEY (file, scout)) WITHOUT ROWID",
    "INDEX looked_at_by_scout ON looked_at (scout)",
    # A verdict stands while each file that the scout rests on has this stamp.
    """TABLE rests_on (file TEXT, scout INTEGER, definitions INTEGER, stamp,
       PRIMARY KEY (file, scout)) WITHOUT ROWID""",
    "INDEX rests_on_by_scout ON rests_on (scout, stamp)",
    # Subjects are also ranked apart, or the length of a scout would drown its title.
    f"VIRTUAL TABLE subjects USING fts5 (title, task, {_TOKENIZER})",
    f"VIRTUAL TABLE texts USING fts5 (text, {_TOKENIZER})",
)
# These are conditions on `states`.
IS_IN_USE = "set_aside IS NULL"
IS_OFFERED = f"{IS_IN_USE} AND NOT stale"

_SECOND = 10**9  # in nanoseconds
_SQLITE_INTEGERS = 2**63


class IndexUnavailableError(Exception):
    """The index has no file that can be read and written."""


class IndexLockedError(IndexUnavailableError):
    """Another process is writing the index."""


class Index:
    """An open index. Files are named from the project's root, and paths are absolute."""

    def __init__(self, root: str, database: sqlite3.Connection) -> None:
        self.root = root
        self.database = database
        database.isolation_level = None
        database.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
        if self._is_empty():
            with self.writing():
                if self._is_empty():  # Another process may have made the tables while we waited.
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
        saved = self.rows("SELECT stamp, paths FROM watches WHERE name = ?", watch)
        return any(stamp == hash(stamps_of(paths.split(b"\0"))) for stamp, paths in saved)

    def has_all_scouts(self) -> bool:
        # The short "recent" watch comes first, since it shows most changes.
        return self.is_current("recent") and self.is_current("scouts")

    def watch(self, watch: Watch, stamps: dict[str, int]) -> None:
        """Note that the index agrees with these paths while they have these stamps."""
        paths = os.fsencode("\0".join(stamps))
        self.rows(
            "REPLACE INTO watches VALUES (?, ?, ?)", watch, hash(tuple(stamps.values())), paths
        )

    def projects_below(self) -> list[str]:
        return list(map(os.fsdecode, self.column("SELECT root FROM projects_below")))

    def _is_empty(self) -> bool:
        return not self.rows("SELECT 1 FROM sqlite_master LIMIT 1")


def index_path(root: str) -> str | None:
    """The index lies in the work tree's own git folder, and goes with it. Outside git it has none.

    The name depends on the root, since an index says nothing of a copy of the project.
    """
    top = roots.folders_up_to_top(root)[-1]
    if not roots.is_work_tree_top(top):
        return None
    project, place = (crc32(os.fsencode(name)) for name in (root.removeprefix(top), root))
    name = f"{project:08x}-{place:08x}-{_VERSION}.sqlite"
    return os.path.join(roots.git_dirs(top)[0], INDEXES, name)


def git_index_path(root: str) -> str:
    """Git rewrites this file at each commit, pull, checkout and `git add`."""
    top = roots.folders_up_to_top(root)[-1]
    if not roots.is_work_tree_top(top):
        return os.path.join(root, ".git")  # It changes when a repository is made.
    return os.path.join(roots.git_dirs(top)[0], "index")


def use_file(root: str, work: Callable[[Index], T], wait_seconds: float) -> T:
    """Do some work with the project's index file, which is made anew if it is damaged."""
    path = index_path(root)
    if path is None:
        raise IndexUnavailableError(f"{root} is not in a git repository")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise IndexUnavailableError(f"{path} cannot be made ({error})") from error
    try:
        return _use(root, path, work, wait_seconds)
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise IndexLockedError(f"{path} is locked") from error
    try:
        os.unlink(path)
        return _use(root, path, work, wait_seconds)
    except (sqlite3.DatabaseError, OSError) as error:
        raise IndexUnavailableError(f"{path} cannot be written ({error})") from error


def use_memory(root: str, work: Callable[[Index], T]) -> T:
    """Do some work with an index that starts empty, and is not kept."""
    return _use(root, ":memory:", work, 0)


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


def sql_list(numbers: Iterable[int]) -> str:
    """Numbers to follow SQL's `IN`. An older SQLite takes no more than 999 parameters."""
    return f"({', '.join(map(str, numbers))})"


def storable(text: str) -> str:
    """SQLite takes only UTF-8 with no NUL, and a command line or a file name may hold any bytes."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def _use(root: str, path: str, work: Callable[[Index], T], wait_seconds: float) -> T:
    database = sqlite3.connect(path, timeout=wait_seconds)
    try:
        return work(Index(root, database))
    finally:
        database.close()


def _is_recent(file_time: int, since: int) -> bool:
    # Some file systems keep only whole seconds, or every second one.
    tick = _SECOND // 60 if file_time % _SECOND else 2 * _SECOND
    is_in_future = file_time >= time.time_ns() + tick
    return file_time > since - tick and not is_in_future
