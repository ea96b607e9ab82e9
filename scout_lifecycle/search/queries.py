"""The questions that the cache answers."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from sqlite3 import Connection
from typing import Any

from scout_lifecycle.search.words import phrase, storable, telling_words

Entry = dict[str, Any]  # one scout, as `scout list --json` gives it

_COLUMNS = """id, feature_slug, status, confidence, completed_at, question, recommendation,
    findings_count, archived, path"""
_FIELDS = _COLUMNS.replace(",", "").split()
_SELECT = f"SELECT {_COLUMNS} FROM scouts"
_NEWEST_FIRST = "seconds DESC, id"


def filtered(
    database: Connection, feature: str | None, status: str | None, paths: Sequence[str]
) -> list[Entry]:
    """Newest first. With paths, those that looked at any of them or at a file below one."""
    conditions, values = ["1"], []
    for column, value in (("feature_slug", feature), ("status", status)):
        if value:
            conditions.append(f"{column} = ?")
            values.append(storable(value))
    if paths and "." not in paths:
        below = " OR ".join(["name = ? OR name > ? AND name < ?"] * len(paths))
        conditions.append(f"number IN (SELECT number FROM files WHERE {below})")
        # "0" is the character after "/".
        values += [storable(path) + end for path in paths for end in ("", "/", "0")]
    query = f"{_SELECT} WHERE {' AND '.join(conditions)} ORDER BY {_NEWEST_FIRST}"
    return _entries(database.execute(query, values))


def ranked(database: Connection, words: Sequence[str], limit: int) -> tuple[list[Entry], bool]:
    """The best scouts that have all the words, else some of them; and whether they have all."""
    query = f"""{_SELECT} JOIN (
        SELECT rowid AS number, bm25(words, 8, 4, 2, 1) AS score FROM words
        WHERE words MATCH ? ORDER BY score LIMIT ?
    ) USING (number) ORDER BY score, {_NEWEST_FIRST}"""
    phrases = list(dict.fromkeys(map(phrase, words)))
    if entries := _entries(database.execute(query, (" ".join(phrases), limit))):
        return entries, True
    return _entries(database.execute(query, (" OR ".join(phrases), limit))), False


def akin(database: Connection, question: str, files: Sequence[str], limit: int) -> list[Entry]:
    """Scouts that share a file, or half of the question's words: by both shares, then newest."""
    words = telling_words(question)
    on_word = "SELECT rowid FROM words WHERE question MATCH ?"
    shared_words = _times_found(database, on_word, map(phrase, words))
    on_file = "SELECT number FROM files WHERE name = ?"
    shared_files = _times_found(database, on_file, map(storable, files))
    enough = max(len(words) / 2, min(len(words), 2))
    per_word, per_file = 1 / (len(words) or 1), 1 / (len(files) or 1)
    scores = {
        number: shared_words.get(number, 0) * per_word + shared_files.get(number, 0) * per_file
        for number in {*shared_files, *(n for n, times in shared_words.items() if times >= enough)}
    }
    entries: list[Entry] = []
    for _, tied in groupby(sorted(scores, key=scores.__getitem__, reverse=True), scores.get):
        query = f"""{_SELECT} WHERE number IN ({",".join(map(str, tied))}) AND status != 'error'
                    ORDER BY {_NEWEST_FIRST} LIMIT ?"""
        entries += _entries(database.execute(query, (limit - len(entries),)))
        if len(entries) == limit:
            break
    return entries


def invalid(database: Connection) -> list[str]:
    """The paths of the reports that were left out."""
    rows = database.execute("SELECT invalid_path FROM stamps WHERE invalid_path IS NOT NULL")
    return [os.fsdecode(path) for (path,) in rows]


def _times_found(database: Connection, query: str, values: Iterable[str]) -> Counter[int]:
    return Counter(number for value in values for (number,) in database.execute(query, (value,)))


def _entries(rows: Iterable[Sequence[Any]]) -> list[Entry]:
    entries = [dict(zip(_FIELDS, row, strict=True)) for row in rows]
    for entry in entries:
        entry["archived"] = bool(entry["archived"])
    return entries
