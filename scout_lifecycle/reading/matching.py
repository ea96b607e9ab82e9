"""Rank scouts by how well they match some words. The offer, search and `related` all ask here.

A scout is matched on its title, its task, its text, its files and the names of its definitions.
"""

from __future__ import annotations

from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import Index, sql_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

_MOST_TERMS = 60
# Ranking takes time for each scout that has each term. Common terms say least, so they give way.
_MOST_OCCURRENCES = 12_000
# SQLite's score is lower for a better match. The numbers are the weights of the columns.
_SCORES = """
    SELECT rowid AS scout, -0.6 * bm25(subjects, 1, 0.5) AS score FROM subjects(?1)
    UNION ALL SELECT rowid, -bm25(texts, 3, 3, 1, 1) FROM texts(?1)"""


class Matcher:
    """Matches one index against terms, such as those of `words.keywords`."""

    def __init__(self, index: Index, terms: Sequence[str]) -> None:
        self._index = index
        self._queries = [words.has(term) for term in terms[:_MOST_TERMS]]

    def best(self, condition: str, limit: int = -1, *values: object) -> dict[int, float]:
        """The scouts that have any of the terms, each with its score, the best and newest first.

        The condition is SQL on the table `states`, and its values are ?2 and on.
        """
        telling = self._telling_queries()
        if not telling:
            return {}
        query = f"""SELECT scout, total FROM (
                SELECT scout, sum(score) AS total FROM ({_SCORES}) GROUP BY scout
            ) JOIN states USING (scout)
            WHERE {condition} ORDER BY total DESC, seconds DESC, scout LIMIT {limit}"""
        return dict(self._index.rows(query, " OR ".join(telling), *values))

    def close_among(self, scouts: Iterable[int]) -> list[int]:
        """Those of the scouts that have half of the terms, and at least two if there are two."""
        shared = dict.fromkeys(scouts, 0)
        query = f"SELECT rowid FROM texts(?) WHERE +rowid IN {sql_list(shared)}"
        for term in self._queries:
            for scout in self._index.column(query, term):
                shared[scout] += 1
        enough = max(len(self._queries) / 2, min(len(self._queries), 2))
        return [scout for scout, count in shared.items() if count >= enough]

    def _telling_queries(self) -> list[str]:
        """The queries for the rarest terms that some scout has, as many as are quick to rank."""
        counts = {}
        for query in self._queries:
            (counts[query],) = self._index.column("SELECT count(*) FROM texts(?)", query)
        telling: list[str] = []
        occurrences = 0
        for query in sorted(counts, key=counts.__getitem__):
            occurrences += counts[query]
            if telling and occurrences > _MOST_OCCURRENCES:
                break
            if counts[query]:
                telling.append(query)
        return telling
