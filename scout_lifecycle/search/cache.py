"""Open the cache. It holds nothing that the reports do not, so it can always be made again."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, Project
from scout_lifecycle.search import index
from scout_lifecycle.search.stock import Stock

Answer = TypeVar("Answer")
Question = Callable[[sqlite3.Connection], Answer]

# Raise the number when the tables, or what goes into them, change.
CACHE = f"{RUNTIME}/scout-search-1.sqlite"
_WAIT_SECONDS = 2


class UnavailableError(Exception):
    """The cache is locked or cannot be written."""


def ask(project: Project, question: Question[Answer]) -> Answer:
    """Answer from the cache, or if that cannot be had, from a copy made in memory."""
    stock = Stock(project)
    if stock:
        with suppress(UnavailableError):
            return ask_on_disk(stock, question, _WAIT_SECONDS)
    try:
        return _answer(":memory:", stock, question, wait=0)
    except sqlite3.Error as error:
        message = f"SQLite cannot index the scouts ({error}); use a Python whose SQLite has FTS5"
        raise Refusal("search_unavailable", message) from None


def ask_on_disk(stock: Stock, question: Question[Answer], wait: float) -> Answer:
    try:
        stock.project.make_runtime_dir()
        path = stock.project.path(CACHE)
        try:
            return _answer(path, stock, question, wait)
        except sqlite3.DatabaseError as error:
            if "locked" in str(error):
                raise
        path.unlink(missing_ok=True)
        return _answer(path, stock, question, wait)
    except (sqlite3.Error, OSError, Refusal) as error:
        raise UnavailableError from error


def _answer(path: Path | str, stock: Stock, question: Question[Answer], wait: float) -> Answer:
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        index.refresh(database, stock)
        return question(database)
