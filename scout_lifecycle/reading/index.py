"""The SQLite index of the scouts of a project and those below it. All of it can be made again.

The agent hook reads the index on every file read, so this module imports next to nothing. Writing
to it is the job of `indexing` and `verdicts`.

A *stamp* is a number that changes whenever a file does. A *watch* is a named list of paths with
their stamp, which lets a reader see that nothing has changed without listing or reading anything.
"""

from __future__ import annotations

import _sqlite3 as sqlite3  # The package around it only adds dates, which are slow to import.
import os
import time
from functools import cache, cached_property
from zlib import crc32

from scout_lifecycle.helpers import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Literal, TypeVar

    from scout_lifecycle.store.scouts import Store

    T = TypeVar("T")
    # "scouts" covers every scout and its folder, and "recent" is the hook's quicker check.
    # "git" and "verdicts" say that work which depends on git's index and branches has been done.
    Watch = Literal["scouts", "recent", "git", "verdicts"]

INDEXES = os.path.join("scout", "indexes")
_VERSION = 4  # Raise this when the tables change, or the words that go into them.
_TOKENIZER = "tokenize = 'porter unicode61'"
# A scout's *name* is its id, after the folder of its project. Other tables give its number.
_TABLES = (
    "TABLE watches (name TEXT PRIMARY KEY, stamp INTEGER, paths BLOB)",
    "TABLE projects_below (root BLOB)",
    "TABLE withdrawn (name TEXT)",
    "TABLE invalid (scout INTEGER PRIMARY KEY, path BLOB)",
    # Every scout in the stores, valid or not, and what bears on whether it is set aside.
    """TABLE stored (scout INTEGER PRIMARY KEY AUTOINCREMENT, name, stamp,
       own_reason, replaces, repeats)""",
    """TABLE entries (scout INTEGER PRIMARY KEY, id, kind, title, feature_slug, status, confidence,
       completed_at, question, recommendation, findings_count, shared, private, retired, path)""",
    # The rows are short, so that thousands of them are quick to rank. From `stale` on they have the
    # scout's last verdict. `findings_holding` is null until it has had one. If some of its code
    # was not found, `lost_at` is the stamp that git's index had then.
    """TABLE states (scout INTEGER PRIMARY KEY, seconds, set_aside, stale DEFAULT 0,
       has_changed DEFAULT 0, findings_holding, lost_at)""",
    "INDEX by_age ON states (seconds)",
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
    """An open index. Files are named from its root, and paths are absolute."""

    def __init__(self, root: str, database: sqlite3.Connection) -> None:
        self.root = root
        self.database = database
        self.reading_since = time.time_ns()
        self.stamp = cache(self._stamp)
        database.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
        if self._is_empty():
            with self.writing():
                if self._is_empty():  # Another process may have made the tables while we waited.
                    for table in _TABLES:
                        database.execute(f"CREATE {table}")

    @cached_property
    def stores(self) -> dict[str, Store]:
        """The store of each project, by its folder. That is empty, or ends in a slash."""
        from pathlib import Path

        from scout_lifecycle.project import open_project
        from scout_lifecycle.store.scouts import Store

        stores = {"": Store(open_project(self.root))}
        for root in map(os.fsdecode, self.column("SELECT root FROM projects_below")):
            stores[roots.relative_name(self.root, root) + "/"] = Store(Path(root))
        return stores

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

    def stamp_of_file(self, file: str) -> int:
        return self.stamp(os.path.join(self.root, file))

    def watch(self, watch: Watch, paths: Sequence[str]) -> None:
        """Note that the index agrees with these paths, until one of them changes."""
        stamp = hash(tuple(map(self.stamp, paths)))
        joined = os.fsencode("\0".join(paths))
        self.rows("REPLACE INTO watches VALUES (?, ?, ?)", watch, stamp, joined)

    def is_current(self, watch: Watch) -> bool:
        saved = self.rows("SELECT stamp, paths FROM watches WHERE name = ?", watch)
        if not saved:
            return False
        stamp, paths = saved[0]
        stamps = []
        for path in paths.split(b"\0"):
            try:
                stamps.append(_stamp_of(os.stat(path)))
            except OSError:
                stamps.append(0)
        return hash(tuple(stamps)) == int(stamp)

    def _stamp(self, path: str) -> int:
        """A stamp to save with what has been read from a file after `reading_since`.

        If the file has changed since then, or so shortly before that a second change could get the
        same file time, the stamp is one that will never match.
        """
        try:
            status = os.stat(path)
        except OSError:
            return 0
        if self._is_recent(status.st_mtime_ns) or self._is_recent(status.st_ctime_ns):
            return 2 * (time.time_ns() + _SECOND)
        return _stamp_of(status)

    def _is_recent(self, file_time: int) -> bool:
        # Some file systems keep only whole seconds, or every second one.
        tick = _SECOND // 60 if file_time % _SECOND else 2 * _SECOND
        return self.reading_since - tick < file_time < time.time_ns() + tick

    def _is_empty(self) -> bool:
        return not self.rows("SELECT 1 FROM sqlite_master LIMIT 1")


def index_path(root: str) -> str:
    """The index lies in the work tree's own git folder, and goes with it.

    The name depends on the root, since an index says nothing of a copy of the project.
    """
    top = roots.folders_up_to_top(root)[-1]
    if not roots.is_work_tree_top(top):
        raise IndexUnavailableError(f"{root} is not in a git repository")
    name = f"{crc32(os.fsencode(root)):08x}-{_VERSION}.sqlite"
    return os.path.join(roots.git_dirs(top)[0], INDEXES, name)


def indexed_roots(root: str) -> list[str]:
    """Those of a project and the folders above it that have an index, which may cover it."""
    folders = roots.folders_up_to_top(root)
    if not roots.is_work_tree_top(folders[-1]):
        return []
    return [folder for folder in folders if os.path.exists(index_path(folder))]


def use_file(root: str, work: Callable[[Index], T], wait_seconds: float) -> T:
    """Do some work with the project's index file, which is made anew if it is damaged."""
    path = index_path(root)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise IndexUnavailableError(f"{path} cannot be made ({error})") from error
    try:
        return use(root, path, work, wait_seconds)
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise IndexLockedError(f"{path} is locked") from error
    try:
        os.unlink(path)
        return use(root, path, work, wait_seconds)
    except (sqlite3.DatabaseError, OSError) as error:
        raise IndexUnavailableError(f"{path} cannot be written ({error})") from error


def use(root: str, path: str, work: Callable[[Index], T], wait_seconds: float = 0) -> T:
    """Do some work with the index at this path. At ":memory:" it starts empty, and is not kept."""
    database = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)
    try:
        return work(Index(root, database))
    finally:
        database.close()


def sql_list(numbers: Iterable[int]) -> str:
    """Numbers to follow SQL's `IN`. An older SQLite takes no more than 999 parameters."""
    return f"({', '.join(map(str, numbers))})"


def storable(text: str) -> str:
    """SQLite takes only UTF-8 with no NUL, and a command line or a file name may hold any bytes."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def _stamp_of(status: os.stat_result) -> int:
    """It is higher for a later change."""
    return (status.st_mtime_ns + status.st_ctime_ns + status.st_size) % _SQLITE_INTEGERS
