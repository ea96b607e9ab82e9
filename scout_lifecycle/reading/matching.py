"""Rank scouts by how well they match some words. The offer, search and `related` all ask here.

A scout is matched on its title, its task, its text, its files and the names of its definitions.
"""

from __future__ import annotations

import math

from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import Index, sql_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_TERMS = 60
# Ranking takes time for each scout that has each term. Common terms say least, so they give way.
_MOST_OCCURRENCES = 12_000
# SQLite's score is lower for a better match. Its numbers are the weights of the columns.
_SUBJECT_SCORES = "SELECT rowid AS scout, -? * bm25(subjects, 1, 0.5) AS score FROM subjects(?)"
_TEXT_SCORES = "SELECT rowid, -bm25(texts, 3) FROM texts(?)"
_TERM_SCORES = "SELECT rowid, ? FROM texts(?)"


class Matcher:
    """Matches one index against terms, such as those of `words.keywords`."""

    def __init__(self, index: Index, terms: Sequence[str]) -> None:
        self._index = index
        (self._total,) = index.column("SELECT count(*) FROM states")
        self._counts: dict[str, int] = {}  # for the query of each term, how many scouts have it
        for query in map(words.has, terms[:_MOST_TERMS]):
            (self._counts[query],) = index.column("SELECT count(*) FROM texts(?)", query)

    def best(self, condition: str, limit: int = -1, *values: object) -> dict[int, float]:
        """The scouts that have any of the terms, each with its score, the best and newest first.

        The condition is SQL on the table `states`, and the values are its parameters.
        """
        telling = self._telling_queries()
        if not telling:
            return {}
        has_any = " OR ".join(telling)
        # A few words name a subject. A long request shares some word with many titles by chance.
        subject_weight = max(6 / len(self._counts), 0.6)
        scores = [_SUBJECT_SCORES, _TEXT_SCORES]
        parameters: list[object] = [subject_weight, has_any, has_any]
        # BM25 gives a long text next to nothing for a term, so each term also scores its rarity.
        for term in telling:
            scores.append(_TERM_SCORES)
            parameters += [math.log(self._total / self._counts[term]), term]
        query = f"""SELECT scout, total FROM (
                SELECT scout, sum(score) AS total FROM ({" UNION ALL ".join(scores)}) GROUP BY scout
            ) JOIN states USING (scout)
            WHERE {condition} ORDER BY total DESC, seconds DESC, scout LIMIT {limit}"""
        return dict(self._index.rows(query, *parameters, *values))

    def close_among(self, scouts: Sequence[int]) -> list[int]:
        """Those of the scouts that seem to be about the terms, and do not merely have one or two.

        Either the title and the task have half of the terms. Or the whole scout has a third of
        them, and these are so rare that no more than one scout would have them all by chance.
        """
        total = self._total
        terms = len(self._counts)
        at_least = min(terms, 2)
        in_subject = self._terms_in("subjects", scouts)
        in_text = self._terms_in("texts", scouts)
        close = []
        for scout in scouts:
            by_chance = total * math.prod(self._counts[query] / total for query in in_text[scout])
            has_subject = len(in_subject[scout]) >= max(terms / 2, at_least)
            has_text = len(in_text[scout]) >= max(terms / 3, at_least)
            if has_subject or (has_text and by_chance <= 1):
                close.append(scout)
        return close

    def _terms_in(self, table: str, scouts: Sequence[int]) -> dict[int, list[str]]:
        """For each scout, the queries that find it in this table."""
        found: dict[int, list[str]] = {scout: [] for scout in scouts}
        # The plus sign has SQLite run each query once, and not once for each scout.
        among = f"SELECT rowid FROM {table}(?) WHERE +rowid IN {sql_list(scouts)}"
        for query in self._counts:
            for scout in self._index.column(among, query):
                found[scout].append(query)
        return found

    def _telling_queries(self) -> list[str]:
        """The queries for the rarest terms that some scout has, as many as are quick to rank."""
        telling: list[str] = []
        occurrences = 0
        for query, count in sorted(self._counts.items(), key=lambda item: item[1]):
            occurrences += count
            if telling and occurrences > _MOST_OCCURRENCES:
                break
            if count:
                telling.append(query)
        return telling
