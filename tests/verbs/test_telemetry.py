"""The telemetry tables, as AIOSON's `runtime:prune` needs them."""

import sqlite3
from contextlib import closing

import pytest

from tests.verbs.agent import actions, prep

# The table of our first release, to the letter.
OLD_EVENTS = """CREATE TABLE IF NOT EXISTS agent_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run_key TEXT NOT NULL REFERENCES agent_runs (run_key), event_type TEXT NOT NULL,
        message TEXT NOT NULL DEFAULT '', payload_json TEXT, created_at TEXT NOT NULL)"""
FOREIGN_EVENTS = """CREATE TABLE agent_events (
    id INTEGER PRIMARY KEY, run_key TEXT NOT NULL, event_type TEXT, message TEXT,
    payload_json TEXT, created_at TEXT, FOREIGN KEY (run_key) REFERENCES agent_runs (run_key))"""
SCHEMA = "SELECT name, sql FROM sqlite_master WHERE name != 'agent_events' ORDER BY name"


@pytest.fixture
def database(repo):
    prep(repo, parent_session_id="first")
    path = repo.path / ".aioson/runtime/aios.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


def events_left_by_pruning(database):
    database.executescript("PRAGMA foreign_keys = ON; DELETE FROM agent_runs")
    return database.execute("SELECT * FROM agent_events").fetchall()


def test_deleting_a_run_takes_its_events_and_recording_goes_on(repo, database):
    assert events_left_by_pruning(database) == []
    prep(repo)
    assert actions(repo) == ["prepared"]


def test_a_table_of_the_first_release_is_mended_and_loses_nothing(repo, database):
    database.executescript(f"""
        DROP TABLE agent_events; {OLD_EVENTS};
        ALTER TABLE agent_events ADD COLUMN theirs TEXT;
        CREATE INDEX by_run ON agent_events (run_key);
        CREATE TABLE tasks (title TEXT);
        CREATE VIEW latest AS SELECT max(id) FROM agent_events;
        INSERT INTO agent_events VALUES
            (3, 'sub-task-scout-anchor', 'sub_task', 'é', '{{"action": "pruned"}}', 'then', NULL),
            (5, 'a run that is gone', 'note', '007', NULL, 'then', 'kept'),
            (9, 'sub-task-scout-anchor', 'note', '', NULL, 'then', NULL);
        DELETE FROM agent_events WHERE id = 9;
        CREATE TRIGGER noted AFTER INSERT ON agent_events
            BEGIN INSERT INTO tasks VALUES (new.message); END;
    """)
    rows, schema = (database.execute(q).fetchall() for q in ("SELECT * FROM agent_events", SCHEMA))
    prep(repo)
    *kept, added = database.execute("SELECT * FROM agent_events")
    assert (kept, added[0], database.execute(SCHEMA).fetchall()) == (rows, 10, schema)
    assert database.execute("SELECT * FROM tasks").fetchall() == [("prepared",)]
    assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert events_left_by_pruning(database) == [rows[1]]


def test_a_table_that_is_not_ours_is_left_as_it_is(repo, database):
    database.executescript(f"DROP TABLE agent_events; {FOREIGN_EVENTS}")
    prep(repo)
    table = database.execute("SELECT sql FROM sqlite_master WHERE name = 'agent_events'")
    assert (table.fetchone(), actions(repo)) == ((FOREIGN_EVENTS,), ["prepared"])


def test_an_unreadable_event_hides_no_other(repo, database):
    for payload in (None, "{", "[1]", b"\xff"):
        database.execute(
            "INSERT INTO agent_events VALUES (NULL, 'r', 'sub_task', '', ?, 'then')", (payload,)
        )
    prep(repo)
    assert actions(repo) == ["prepared", "prepared"]
