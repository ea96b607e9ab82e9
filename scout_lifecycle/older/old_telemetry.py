"""The table of events that release 0.1 made."""

import sqlite3

# That release spelt the foreign key exactly so, which tells its table from AIOSON's.
_KEY_WITHOUT_CASCADE = "run_key TEXT NOT NULL REFERENCES agent_runs (run_key),"


def add_cascade(database: sqlite3.Connection) -> None:
    """Mend such a table, which fails AIOSON's `runtime:prune`.

    SQLite cannot alter a key, so the table is made again. It keeps its rows, its next id, and the
    columns, indexes and triggers that AIOSON has added since.
    """
    query = """SELECT sql FROM sqlite_master WHERE tbl_name = 'agent_events' AND sql IS NOT NULL
               ORDER BY type != 'table'"""
    table, *additions = (sql for (sql,) in database.execute(query))
    if _KEY_WITHOUT_CASCADE not in table:
        return
    for statement in (
        "CREATE TEMP TABLE old_events AS SELECT * FROM agent_events",
        "CREATE TEMP TABLE old_id AS SELECT * FROM sqlite_sequence WHERE name = 'agent_events'",
        "DROP TABLE agent_events",
        table.replace(_KEY_WITHOUT_CASCADE, f"{_KEY_WITHOUT_CASCADE[:-1]} ON DELETE CASCADE,"),
        "INSERT INTO sqlite_sequence SELECT * FROM old_id",
        "INSERT INTO agent_events SELECT * FROM old_events",
        *additions,
    ):
        database.execute(statement)
