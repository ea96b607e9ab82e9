"""Keep each scout's last verdict in the index: whether it is stale, and how many findings hold.

A verdict stands until a file that the scout rests on changes. Only then does a parser load.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reading.index import (
    IS_IN_USE,
    Index,
    IndexUnavailableError,
    indexed_roots,
    sql_list,
    storable,
    use_file,
)

if TYPE_CHECKING:
    from scout_lifecycle.evidence.standing import Standing
    from scout_lifecycle.store.model import Scout

_JUDGED_AT_ONCE = 1000
_WAIT_SECONDS = 0.3
_GIT_STAMP = "(SELECT stamp FROM watches WHERE name = 'git')"


class Judged:
    """This is no `NamedTuple`, whose quoted types would take every search 2 ms to compile."""

    def __init__(self, number: int, folder: str, scout: "Scout", standing: "Standing") -> None:
        self.number = number
        self.folder = folder  # of its project
        self.scout = scout
        self.standing = standing


def refresh_verdicts(project: Project, ids: Collection[str]) -> None:
    """Refresh the verdicts on which the agent hook relies, of the scouts with these ids.

    This is for a command that has other work, so it makes no index.
    """
    from scout_lifecycle.reading.indexing import update

    def work(index: Index) -> None:
        update(index)
        query = f"SELECT scout, id FROM states JOIN entries USING (scout) WHERE {IS_IN_USE}"
        refresh(index, [number for number, scout_id in index.rows(query) if scout_id in ids])

    for root in indexed_roots(str(project.root)):
        # A project above may have bad settings, which its own commands report.
        with suppress(IndexUnavailableError, Refusal):
            use_file(root, work, _WAIT_SECONDS)


def note_verdict(scout: "Scout", standing: "Standing", started: int) -> None:
    """Keep a verdict in each index that has the scout. `started` is when its judging began."""
    own_folder = os.path.join(scout.project.root, "")

    def work(index: Index) -> None:
        index.reading_since = started
        folder = relative_name(index.root, own_folder)
        query = "SELECT scout FROM stored WHERE name = ?"
        numbers = index.column(query, storable(folder + scout.id))
        due = outdated(index, numbers) if index.is_current("git") else numbers
        for number in due:
            save(index, [Judged(number, folder, scout, standing)])

    for root in indexed_roots(str(scout.project.root)):
        with suppress(IndexUnavailableError):  # An agent's sandbox may forbid writing.
            use_file(root, work, _WAIT_SECONDS)


def refresh(index: Index, numbers: Iterable[int], *, in_background: bool = False) -> None:
    """Judge again those of these scouts whose verdict no longer stands."""
    due = outdated(index, numbers, look_for_lost=not in_background)
    for start in range(0, len(due), _JUDGED_AT_ONCE):
        batch = due[start : start + _JUDGED_AT_ONCE]
        save(index, list(judge(index, batch)))
    if due and not in_background:
        _warn_other_indexes(index)


def _warn_other_indexes(index: Index) -> None:
    """In a monorepo, several indexes have a scout. The hook will check the others' verdicts."""

    def warn(other: Index) -> None:
        other.rows("DELETE FROM watches WHERE name = 'verdicts'")

    others: set[str] = set()
    for store in index.stores.values():
        others.update(indexed_roots(str(store.root)))
    for root in others - {index.root}:
        with suppress(IndexUnavailableError):
            use_file(root, warn, _WAIT_SECONDS)


def outdated(index: Index, numbers: Iterable[int], *, look_for_lost: bool = True) -> list[int]:
    """Those of the scouts whose verdict no longer stands, the newest first.

    Code that was not found may turn up in any file, so it is looked for again once git's index
    has changed. That is too much work to do for every scout after each `git add`.
    """
    index.database.create_function("stamp_of", 1, cache(index.stamp_of_file))
    query = f"""SELECT scout FROM states WHERE scout IN {sql_list(numbers)} AND (
            findings_holding IS NULL OR (? AND lost_at != {_GIT_STAMP}) OR EXISTS (
                SELECT 1 FROM rests_on
                WHERE rests_on.scout = states.scout AND stamp IS NOT stamp_of(file)))
        ORDER BY seconds DESC"""
    return index.column(query, look_for_lost)


def judge(index: Index, numbers: Iterable[int]) -> Iterator[Judged]:
    """The scouts with these numbers, and how they stand today."""
    from scout_lifecycle.evidence.standing import standings

    query = f"SELECT name, scout FROM stored WHERE scout IN {sql_list(numbers)}"
    number_of = dict(index.rows(query))
    for folder, store in index.stores.items():
        scouts = {}
        for scout_id in store.ids:
            number = number_of.get(storable(folder + scout_id))
            # It may have become invalid since the index was brought up to date.
            if number and not store.get(scout_id).problems:
                scouts[number] = store.get(scout_id)
        judged = standings(store.project, list(scouts.values()))
        for number, standing in zip(scouts, judged, strict=True):
            yield Judged(number, folder, scouts[number], standing)


def save(index: Index, judged: Sequence[Judged]) -> None:
    """Keep verdicts that were reached after the index's `reading_since`."""
    # Findings are judged on first use, which must not be while other processes wait for the index.
    holding = {}
    for each in judged:
        holding[each.number] = sum(judgement.holds for judgement in each.standing.judgements)
    with index.writing():
        for each in judged:
            # Another process may have removed the scout, and none of it may come back.
            if index.rows("SELECT 1 FROM states WHERE scout = ?", each.number):
                _save_state(index, each, holding[each.number])
                _save_files(index, each)


def _save_state(index: Index, judged: Judged, holding: int) -> None:
    standing = judged.standing
    states: set[str] = {verdict.state for verdict in standing.followed.verdicts}
    states.update(judgement.state for judgement in standing.judgements)
    has_lost = "removed" in states or "gone" in states
    has_changed = has_lost or "changed" in states
    query = f"""UPDATE states SET stale = ?, has_changed = ?, findings_holding = ?,
        lost_at = CASE WHEN ? THEN {_GIT_STAMP} END WHERE scout = ?"""
    index.rows(query, standing.is_stale, has_changed, holding, has_lost, judged.number)


def _save_files(index: Index, judged: Judged) -> None:
    from scout_lifecycle.reading.index_rows import definitions_by_file

    number, folder, standing = judged.number, judged.folder, judged.standing
    today = [verdict.today or verdict.anchor for verdict in standing.followed.verdicts]
    counts = definitions_by_file(folder, standing.anchors._replace(definitions=today))
    for judgement in standing.judgements:
        counts.setdefault(storable(folder + judgement.file), 0)
    rows = [(file, number, count, index.stamp_of_file(file)) for file, count in counts.items()]
    index.rows("DELETE FROM rests_on WHERE scout = ?", number)
    index.insert("rests_on", rows)
