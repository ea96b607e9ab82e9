"""Events in the SQLite file that AIOSON also uses. Telemetry never fails a command."""

import json
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from scout_lifecycle import schemas
from scout_lifecycle.helpers import clock
from scout_lifecycle.helpers.files import parse_json_as
from scout_lifecycle.older import old_telemetry
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, Project

DATABASE = f"{RUNTIME}/aios.sqlite"
BUSY_SECONDS = 5
_RUN_KEY = "sub-task-scout-anchor"

# AIOSON adopts the file as it finds it, so the tables have every column that it expects.
_TABLES = (
    """CREATE TABLE IF NOT EXISTS agent_runs (
        run_key TEXT PRIMARY KEY, task_key TEXT, agent_name TEXT NOT NULL,
        agent_kind TEXT NOT NULL DEFAULT 'official', squad_slug TEXT, session_key TEXT,
        source TEXT NOT NULL DEFAULT 'direct', workflow_id TEXT, workflow_stage TEXT,
        parent_run_key TEXT, title TEXT, status TEXT NOT NULL, summary TEXT,
        used_skills_json TEXT, output_path TEXT, started_at TEXT NOT NULL,
        updated_at TEXT NOT NULL, finished_at TEXT)""",
    """CREATE TABLE IF NOT EXISTS agent_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run_key TEXT NOT NULL REFERENCES agent_runs (run_key) ON DELETE CASCADE,
        event_type TEXT NOT NULL,
        message TEXT NOT NULL DEFAULT '', payload_json TEXT, created_at TEXT NOT NULL)""",
)


def log(project: Project, action: str, **facts: Any) -> None:
    """Add one event, or drop it if the database is unusable. Facts that are None are left out."""
    payload = {"action": action, **{k: v for k, v in facts.items() if v is not None}}
    with suppress(sqlite3.Error, OSError, Refusal):
        project.make_runtime_dir()
        path = project.path(DATABASE)
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as database:
            _use_wal(database)
            _insert(database, payload)


def event_fields(values: dict[str, Any]) -> dict[str, str]:
    """The valid ones among the values of a request or a report that an event records."""
    keys = ("id", "feature_slug", "parent_session_id", "question")
    return {key: values[key] for key in keys if schemas.allows(key, values.get(key))}


def events(project: Project) -> list[dict[str, Any]]:
    """The payload of each event, oldest first, with its `created_at`. Empty if unreadable."""
    try:
        with closing(_open_existing(project.root / DATABASE)) as database:
            return list(_events(database).values())
    except sqlite3.Error:
        return []  # There is no database yet, or `write_error` says what is wrong with it.


def erase(project: Project, ids: Sequence[str]) -> str | None:
    """Delete the events about these scouts, with every trace. Return why not, if that failed."""
    path = project.root / DATABASE
    if not path.exists():
        return None
    try:
        with closing(_open_existing(path)) as database:
            doomed = [(row,) for row, event in _events(database).items() if event.get("id") in ids]
            if not doomed:
                return None
            database.executemany("DELETE FROM agent_events WHERE id = ?", doomed)
            # Deleted text lingers in the file's free space, and in the log beside it.
            database.execute("VACUUM")
            is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.Error as error:
        return str(error)
    return "another program is reading it" if is_busy else None


def write_error(project: Project) -> str | None:
    """Why an event could not be written now, if it could not."""
    path = project.root / DATABASE
    if not path.exists():
        return None
    try:
        with closing(_open_existing(path, wait=1)) as database:
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
            _insert(database, {"action": "probe"}, end="ROLLBACK")
    except sqlite3.Error as error:
        return str(error)
    return None if verdict == "ok" else str(verdict)


def _events(database: sqlite3.Connection) -> dict[int, dict[str, Any]]:
    """Each readable event of a scout, by its row."""
    query = """SELECT id, CAST(payload_json AS BLOB), created_at FROM agent_events
               WHERE event_type = 'sub_task' AND payload_json IS NOT NULL ORDER BY id"""
    readable = {}
    for row, text, created_at in database.execute(query):
        if payload := parse_json_as(text, dict):
            readable[row] = {**payload, "created_at": created_at}
    return readable


def _open_existing(path: Path, wait: float = BUSY_SECONDS) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=wait, isolation_level=None, uri=True)


def _use_wal(database: sqlite3.Connection) -> None:
    # Changing the journal mode ignores the busy timeout when two writers race to create the file.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _insert(database: sqlite3.Connection, payload: dict[str, Any], end: str = "COMMIT") -> None:
    now = clock.iso(time.time())
    database.execute("BEGIN IMMEDIATE")
    for table in _TABLES:
        database.execute(table)
    old_telemetry.add_cascade(database)
    database.execute(
        """INSERT OR IGNORE INTO agent_runs (run_key, agent_name, status, started_at, updated_at)
           VALUES (?, 'sub-task-scout', 'running', ?, ?)""",
        (_RUN_KEY, now, now),
    )
    database.execute(
        """INSERT INTO agent_events (run_key, event_type, message, payload_json, created_at)
           VALUES (?, 'sub_task', ?, ?, ?)""",
        (_RUN_KEY, payload["action"], json.dumps(payload), now),
    )
    database.execute(end)
