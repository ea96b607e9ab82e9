"""Keep each scout's last verdict in the index: whether it is stale, and how many findings hold.

A verdict stands until a file that the scout rests on changes. Only then does a parser load.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from scout_lifecycle.project import Project
from scout_lifecycle.reading.index import (
    IS_IN_USE,
    Index,
    IndexUnavailableError,
    index_path,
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


def refresh_verdicts(project: Project, ids: Collection[str] | None = None) -> None:
    """Refresh the verdicts on which the agent hook relies, of these scouts or of all.

    This is for a command that has other work, so it makes no index.
    """
    from scout_lifecycle.reading.indexing import update

    def work(index: Index) -> None:
        update(index)
        query = f"SELECT scout, id FROM states JOIN entries USING (scout) WHERE {IS_IN_USE}"
        refresh(index, [number for number, i in index.rows(query) if ids is None or i in ids])

    with suppress(IndexUnavailableError):
        if os.path.exists(index_path(str(project.root))):
            use_file(str(project.root), work, _WAIT_SECONDS)


def refresh(index: Index, numbers: Iterable[int], *, look_for_lost: bool = True) -> None:
    """Judge again those of these scouts whose verdict no longer stands, the newest first.

    Code that was not found may turn up in any file, so it is looked for again once git's index
    has changed. That is too much work to do for every scout after each `git add`.
    """
    index.database.create_function("stamp_of", 1, index.stamp)
    query = f"""SELECT scout FROM states WHERE scout IN {sql_list(numbers)} AND (
            findings_holding IS NULL OR (? AND lost_at != {_GIT_STAMP}) OR EXISTS (
                SELECT 1 FROM rests_on
                WHERE rests_on.scout = states.scout AND stamp IS NOT stamp_of(file)))
        ORDER BY seconds DESC"""
    due = index.column(query, look_for_lost)
    for start in range(0, len(due), _JUDGED_AT_ONCE):
        for folder, judged in judge(index, due[start : start + _JUDGED_AT_ONCE]):
            with index.writing():
                for number, _, standing in judged:
                    save(index, number, folder, standing)


def judge(
    index: Index, numbers: Iterable[int]
) -> Iterator[tuple[str, list[tuple[int, "Scout", "Standing"]]]]:
    """For each project's folder, its scouts with these numbers and how they stand today."""
    from scout_lifecycle.evidence.standing import standings

    query = f"""SELECT name, scout FROM stored JOIN states USING (scout)
        WHERE scout IN {sql_list(numbers)} ORDER BY seconds DESC"""
    names = index.rows(query)
    for folder, store in index.stores.items():
        ids = {storable(folder + scout_id): scout_id for scout_id in store.ids}
        scouts = {}
        for name, number in names:
            # Since the index was brought up to date, a scout may have gone or become invalid.
            if name in ids and not (scout := store.get(ids[name])).problems:
                scouts[number] = scout
        judged = standings(store.project, list(scouts.values())) if scouts else []
        yield folder, list(zip(scouts, scouts.values(), judged, strict=True))


def save(index: Index, number: int, folder: str, standing: "Standing") -> None:
    """Keep a verdict that was reached since the index was opened. The caller is writing."""
    from scout_lifecycle.reading.index_rows import definitions_by_file

    if not index.rows("SELECT 1 FROM states WHERE scout = ?", number):
        return  # Another process has removed the scout, and none of it may come back.
    verdicts, judgements = standing.followed.verdicts, standing.judgements
    holding = sum(judgement.holds for judgement in judgements)
    states = {verdict.state for verdict in verdicts} | {each.state for each in judgements}
    has_lost = bool(states & {"removed", "gone"})
    has_changed = has_lost or "changed" in states
    query = f"""UPDATE states SET stale = ?, has_changed = ?, findings_holding = ?,
        lost_at = CASE WHEN ? THEN {_GIT_STAMP} END WHERE scout = ?"""
    index.rows(query, standing.is_stale, has_changed, holding, has_lost, number)

    today = [verdict.today or verdict.anchor for verdict in verdicts]
    counts = definitions_by_file(folder, standing.anchors._replace(definitions=today))
    for judgement in judgements:
        counts.setdefault(storable(folder + judgement.file), 0)
    rows = [(file, number, count, index.stamp(file)) for file, count in counts.items()]
    index.rows("DELETE FROM rests_on WHERE scout = ?", number)
    index.insert("rests_on", rows)
