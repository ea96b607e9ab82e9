"""What agents were offered and have opened, so that none hears a title twice and `summary` counts.

Unlike the index, the log cannot be worked out again. It holds ids, and none of a scout's words.
One log serves all the projects and work trees of a repository. Where it cannot be written, as in an
agent's sandbox, it forgets what it is told.
"""

from __future__ import annotations

import _sqlite3 as sqlite3  # The package around it only adds dates, which are slow to import.
import os
import time

from scout_lifecycle.helpers import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    Statement = tuple[str, tuple[object, ...]]  # a query and its parameters

_KEPT_SECONDS = 30 * 24 * 60 * 60
_WAIT_SECONDS = 0.5
_START_WRITING = """
    PRAGMA synchronous = OFF;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS offers (
        listener, id, seconds, PRIMARY KEY (listener, id)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS offers_by_age ON offers (seconds);
    CREATE TABLE IF NOT EXISTS totals (
        event, subject, times, PRIMARY KEY (event, subject)) WITHOUT ROWID;
"""
_OFFERED = "SELECT id FROM offers WHERE listener = ?"
_COUNT = """INSERT INTO totals VALUES (?, ?, 1)
    ON CONFLICT (event, subject) DO UPDATE SET times = times + 1"""


def offered_to(root: str, listener: str) -> set[str]:
    return {scout_id for (scout_id,) in _read(log_path(root), _OFFERED, listener)}


def note_offered(root: str, listener: str, ids: Iterable[str]) -> set[str]:
    """Note an offer, and return what the listener had until then, from any hook."""
    now = time.time()
    statements: list[Statement] = [(_OFFERED, (listener,))]
    statements.append(("DELETE FROM offers WHERE seconds < ?", (now - _KEPT_SECONDS,)))
    for scout_id in ids:
        statements.append(("REPLACE INTO offers VALUES (?, ?, ?)", (listener, scout_id, now)))
        statements.append((_COUNT, ("offered", scout_id)))
    return {scout_id for (scout_id,) in _write(root, *statements)}


def forget(root: str, listener: str) -> None:
    if offered_to(root, listener):
        _write(root, ("DELETE FROM offers WHERE listener = ?", (listener,)))


def rename(root: str, old: str, new: str) -> None:
    if offered_to(root, old):
        _write(root, ("UPDATE OR REPLACE offers SET listener = ? WHERE listener = ?", (new, old)))


def note_opened(root: str | os.PathLike[str], scout_id: str) -> None:
    """Count a scout whose brief was printed."""
    _write(os.fspath(root), (_COUNT, ("opened", scout_id)))


def note_not_kept(root: str | os.PathLike[str], reason: str) -> None:
    """Count an answer that was not kept. The reason must not quote the answer or its task."""
    _write(os.fspath(root), (_COUNT, ("not kept", reason)))


def totals(root: str, event: Literal["offered", "opened", "not kept"]) -> dict[str, int]:
    """How often the event has happened to each scout, or for each reason."""
    query = "SELECT subject, times FROM totals WHERE event = ?"
    return dict(_read(log_path(root), query, event))


def times_recalled(root: str) -> dict[str, int]:
    """How often the hook of version 0.2.0 gave each scout to an agent."""
    path = os.path.join(root, roots.RUNTIME, "scout-recalled.sqlite")
    return dict(_read(path, "SELECT id, times FROM totals"))


def log_path(root: str) -> str:
    top = roots.folders_up_to_top(root)[-1]
    folder = roots.local_dir(top) or os.path.join(root, roots.RUNTIME)
    return os.path.join(folder, "hook-log.sqlite")


def _read(path: str, query: str, *values: str) -> list[Any]:
    """Reading makes no log, and one that is damaged has no rows."""
    try:
        return _run(path, "", [(query, values)]) if os.path.isfile(path) else []
    except sqlite3.Error:
        return []


def _write(root: str, *statements: Statement) -> list[Any]:
    path = log_path(root)
    try:
        if not os.path.isdir(os.path.dirname(path)):
            os.mkdir(os.path.dirname(path))  # Outside git, this fails unless the root is a project.
        try:
            return _run(path, _START_WRITING, statements)
        except sqlite3.OperationalError:  # Being locked or read-only is no reason to lose it.
            return []
        except sqlite3.DatabaseError:  # It is damaged, so a new one is started.
            os.unlink(path)
            return _run(path, _START_WRITING, statements)
    except (OSError, sqlite3.Error):
        return []


def _run(path: str, start: str, statements: Iterable[Statement]) -> list[Any]:
    """The rows that the statements give. Other hooks wait until all have run."""
    database = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        database.executescript(start)
        rows = []
        for query, values in statements:
            rows += database.execute(query, values).fetchall()
        database.commit()
        return rows
    finally:
        database.close()
