"""What agents were offered and have opened, so that none hears a title twice and `summary` counts.

Unlike the index, the log cannot be worked out again. It holds ids, and none of a scout's words.
One log serves all the projects and work trees of a repository.
"""

from __future__ import annotations

import os
import sqlite3
import time

from scout_lifecycle.helpers import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    # The subject of "not kept" is a reason, "listed" has none, and the others have a scout's id.
    Event = Literal["listed", "offered", "opened", "not kept"]

_NAME = "hook-log.sqlite"
_KEPT_SECONDS = 30 * 24 * 60 * 60
_WAIT_SECONDS = 0.5
_SUBJECTS = "SELECT subject FROM events WHERE listener = ? AND event = ?"
_START = """
    PRAGMA synchronous = OFF;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS events (
        listener, event, subject, seconds, PRIMARY KEY (listener, event, subject)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS events_by_age ON events (seconds);
    CREATE TABLE IF NOT EXISTS totals (
        event, subject, times, PRIMARY KEY (event, subject)) WITHOUT ROWID;
"""


class HookLog:
    """The log, for a `with` block. Other hooks wait while it is open.

    Where it cannot be written, as in an agent's sandbox, it forgets what it is told.
    """

    def __init__(self, root: str) -> None:
        try:
            self._database = _open(log_path(root))
        except (OSError, sqlite3.Error):
            self._database = _begin(":memory:")

    def __enter__(self) -> HookLog:
        return self

    def __exit__(self, _type: object, failure: object, _traceback: object) -> bool:
        """A read-only log or a full disk shows only at a write, which is then given up."""
        try:
            if failure is None:
                self._database.commit()
        except sqlite3.Error:
            pass
        self._database.close()
        return isinstance(failure, sqlite3.Error)

    def subjects(self, listener: str, event: Event) -> set[str]:
        return {subject for (subject,) in self._database.execute(_SUBJECTS, (listener, event))}

    def add(self, listener: str | None, event: Event, subjects: Iterable[str]) -> None:
        now = time.time()
        run = self._database.execute
        run("DELETE FROM events WHERE seconds < ?", (now - _KEPT_SECONDS,))
        for subject in subjects:
            key = event, subject
            run("INSERT OR IGNORE INTO totals VALUES (?, ?, 0)", key)
            run("UPDATE totals SET times = times + 1 WHERE event = ? AND subject = ?", key)
            if listener is not None:
                run("REPLACE INTO events VALUES (?, ?, ?, ?)", (listener, *key, now))

    def forget(self, listener: str) -> None:
        self._database.execute("DELETE FROM events WHERE listener = ?", (listener,))

    def rename(self, old: str, new: str) -> None:
        query = "UPDATE OR REPLACE events SET listener = ? WHERE listener = ?"
        self._database.execute(query, (new, old))


def note_opened(root: str | os.PathLike[str], scout_id: str) -> None:
    """Count a scout whose brief was printed."""
    with HookLog(os.fspath(root)) as log:
        log.add(None, "opened", [scout_id])


def note_not_kept(root: str | os.PathLike[str], reason: str) -> None:
    """Count an answer that was not kept. The reason must not quote the answer or its task."""
    with HookLog(os.fspath(root)) as log:
        log.add(None, "not kept", [reason])


def subjects(root: str, listener: str, event: Event) -> list[str]:
    """As `HookLog.subjects`, but this makes no log, and no other hook wait."""
    return [subject for (subject,) in _read(log_path(root), _SUBJECTS, listener, event)]


def totals(root: str, event: Event) -> dict[str, int]:
    """How often the event has happened to each subject."""
    query = "SELECT subject, times FROM totals WHERE event = ?"
    return dict(_read(log_path(root), query, event))


def times_recalled(root: str) -> dict[str, int]:
    """How often the hook of version 0.2.0 gave each scout to an agent."""
    path = os.path.join(root, roots.RUNTIME, "scout-recalled.sqlite")
    return dict(_read(path, "SELECT id, times FROM totals"))


def log_path(root: str) -> str:
    top = roots.folders_up_to_top(root)[-1]
    folder = roots.local_dir(top) or os.path.join(root, roots.RUNTIME)
    return os.path.join(folder, _NAME)


def _read(path: str, query: str, *values: str) -> list[Any]:
    """Reading makes no log, and one that is damaged has no rows."""
    if not os.path.isfile(path):
        return []
    try:
        database = sqlite3.connect(path, timeout=_WAIT_SECONDS)
        try:
            return database.execute(query, values).fetchall()
        finally:
            database.close()
    except sqlite3.Error:
        return []


def _open(path: str) -> sqlite3.Connection:
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        os.mkdir(folder)  # Outside git, this fails unless the root is a project.
    try:
        return _begin(path)
    except sqlite3.OperationalError:  # It is locked or read-only, which is no reason to lose it.
        raise
    except sqlite3.DatabaseError:  # It is damaged, so a new one is started.
        os.unlink(path)
        return _begin(path)


def _begin(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        database.executescript(_START)
    except sqlite3.Error:
        database.close()
        raise
    return database
