"""What the agent hook has recalled, so that no agent hears it twice and `summary` can count it.

It is kept apart from the index, since it cannot be rebuilt. It holds no text of a report.
"""

from __future__ import annotations

import os
import sqlite3
import time

from scout_lifecycle.helpers import roots
from scout_lifecycle.reading.index import writable_path

LOG_FILE = f"{roots.RUNTIME}/scout-recalled.sqlite"
ADVICE = -1  # In place of a finding's index, this stands for the scout's advice.

_KEPT_SECONDS = 30 * 24 * 60 * 60
_WAIT_SECONDS = 0.5
_START = """
    PRAGMA synchronous = OFF;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS heard (
        listener, id, finding, seconds, PRIMARY KEY (listener, id, finding)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS heard_by_age ON heard (seconds);
    CREATE TABLE IF NOT EXISTS totals (id PRIMARY KEY, times) WITHOUT ROWID;
"""


class RecallLog:
    """What one agent in one session has heard. Its other hooks wait while the log is open."""

    def __init__(self, root: str, listener: str) -> None:
        self._listener = listener
        path = writable_path(root, LOG_FILE)
        try:
            self._database = _begin(path)
        except sqlite3.OperationalError as error:
            if "locked" in str(error):
                raise
            raise OSError(f"{LOG_FILE} cannot be written ({error})") from None
        except sqlite3.DatabaseError:  # The log is damaged, so a new one is started.
            os.unlink(path)
            self._database = _begin(path)
        query = "SELECT id, finding FROM heard WHERE listener = ?"
        self.heard: set[tuple[str, int]] = set(self._database.execute(query, (listener,)))

    def __enter__(self) -> RecallLog:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._database.commit()
        self._database.close()

    def add(self, findings: list[tuple[str, int]]) -> None:
        """Note these findings, each a scout's id and an index, as one recall of each scout."""
        now, database = time.time(), self._database
        database.execute("DELETE FROM heard WHERE seconds < ?", (now - _KEPT_SECONDS,))
        rows = [(self._listener, scout_id, finding, now) for scout_id, finding in findings]
        database.executemany("REPLACE INTO heard VALUES (?, ?, ?, ?)", rows)
        database.executemany(
            "INSERT INTO totals VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET times = times + 1",
            {(scout_id,) for scout_id, _ in findings},
        )


def times_recalled(root: str) -> dict[str, int]:
    """How often the hook has recalled each scout, by id. A log that cannot be read counts none."""
    path = os.path.join(root, LOG_FILE)
    if not os.path.isfile(path):
        return {}
    database = sqlite3.connect(path)
    try:
        return dict(database.execute("SELECT id, times FROM totals"))
    except sqlite3.DatabaseError:  # The hook will start a new log.
        return {}
    finally:
        database.close()


def _begin(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        database.executescript(_START)
    except sqlite3.Error:
        database.close()
        raise
    return database
