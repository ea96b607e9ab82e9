"""Keep each scout's last verdict in the index: whether it is stale, and how many findings hold.

A verdict stands until a file that the scout rests on changes. Only then does a parser load.
"""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from scout_lifecycle.project import Project
from scout_lifecycle.reading.index import (
    IS_IN_USE,
    Index,
    IndexUnavailableError,
    git_index_path,
    index_path,
    sql_list,
    stamps_of,
    storable,
    use_file,
)

if TYPE_CHECKING:
    from scout_lifecycle.anchors.code import WorkTree
    from scout_lifecycle.evidence.standing import Standing
    from scout_lifecycle.store.model import Scout
    from scout_lifecycle.store.scouts import Store

_JUDGED_AT_ONCE = 1000
_WAIT_SECONDS = 0.3


def refresh_verdicts(
    project: Project, ids: Collection[str] | None = None, code: "WorkTree | None" = None
) -> None:
    """Refresh the verdicts on which the agent hook relies, of these scouts or of all.

    This is for a command that has other work, so it makes no index and adds no scout to one.
    `code` lets it keep what is parsed, and must not have read any file yet.
    """

    def refresh(index: Index) -> None:
        query = f"SELECT id, scout FROM states JOIN scouts USING (scout) WHERE {IS_IN_USE}"
        numbers = dict(index.rows(query))
        wanted = numbers.keys() if ids is None else numbers.keys() & ids
        Judge(index, project, code=code).refresh(numbers[scout_id] for scout_id in wanted)

    root = str(project.root)
    if os.path.exists(index_path(root) or ""):
        with suppress(IndexUnavailableError):
            use_file(root, refresh, _WAIT_SECONDS)


class Judge:
    """Brings the verdicts of one index up to date."""

    def __init__(
        self,
        index: Index,
        project: Project,
        store: "Store | None" = None,
        code: "WorkTree | None" = None,
    ) -> None:
        self._code = code
        self._index = index
        self._project = project
        self._store = store
        self._started = time.time_ns()
        self._stamp_of = cache(self._stamp_now)
        self._git_stamp = self._stamp_now(git_index_path(index.root))

    def refresh(self, numbers: Iterable[int], *, look_for_lost: bool = True) -> None:
        """Judge again those of these scouts whose verdict no longer stands, the newest first.

        Code that was not found may turn up in any file, so it is looked for again once git's index
        has changed. That is too much work to do for every scout after each `git add`.
        """
        self._index.database.create_function("stamp_of", 1, self._stamp_of)
        query = f"""SELECT scout FROM states WHERE scout IN {sql_list(numbers)} AND (
                findings_holding IS NULL OR (? AND lost_at != ?) OR EXISTS (
                    SELECT 1 FROM rests_on
                    WHERE rests_on.scout = states.scout AND stamp IS NOT stamp_of(file)))
            ORDER BY seconds DESC"""
        due = self._index.column(query, look_for_lost, self._git_stamp)
        for start in range(0, len(due), _JUDGED_AT_ONCE):
            self._judge(self.scouts(due[start : start + _JUDGED_AT_ONCE]))

    def scouts(self, numbers: Iterable[int]) -> dict[int, "Scout"]:
        """The store's scouts with these numbers, apart from any that has just gone or changed."""
        if self._store is None:  # A search of an unchanged project needs neither the store nor git.
            from scout_lifecycle.store.scouts import Store

            self._store = Store(self._project)
        stored = set(self._store.ids)
        scouts = {}
        query = f"SELECT scout, id FROM scouts WHERE scout IN {sql_list(numbers)}"
        for number, scout_id in self._index.rows(query):
            if scout_id in stored and not (scout := self._store.get(scout_id)).problems:
                scouts[number] = scout
        return scouts

    def _judge(self, by_number: dict[int, "Scout"]) -> None:
        from scout_lifecycle.evidence.standing import standings

        scouts = list(by_number.values())
        judged = standings(self._project, scouts, self._code)
        standing_of = dict(zip(by_number, judged, strict=True))
        with self._index.writing():
            # Another process may have removed a scout meanwhile, and none of it may come back.
            query = f"SELECT scout FROM states WHERE scout IN {sql_list(by_number)}"
            for number in self._index.column(query):
                self._save(number, standing_of[number])

    def _save(self, number: int, standing: "Standing") -> None:
        from scout_lifecycle.reading.index_rows import definitions_by_file

        verdicts, judgements = standing.followed.verdicts, standing.judgements
        holding = sum(judgement.holds for judgement in judgements)
        states = {verdict.state for verdict in verdicts} | {each.state for each in judgements}
        has_changed = bool(states & {"changed", "removed", "gone"})
        lost_at = self._git_stamp if states & {"removed", "gone"} else None
        query = """UPDATE states SET stale = ?, has_changed = ?, findings_holding = ?, lost_at = ?
            WHERE scout = ?"""
        self._index.rows(query, standing.is_stale, has_changed, holding, lost_at, number)

        today = [verdict.today or verdict.anchor for verdict in verdicts]
        counts = definitions_by_file(standing.anchors._replace(definitions=today))
        for judgement in judgements:
            counts.setdefault(storable(judgement.file), 0)
        rows = [(file, number, count, self._stamp_of(file)) for file, count in counts.items()]
        self._index.rows("DELETE FROM rests_on WHERE scout = ?", number)
        self._index.insert("rests_on", rows)

    def _stamp_now(self, file: str) -> int:
        """A file that changes while it is judged gets a stamp that will never match."""
        (stamp,) = stamps_of([os.path.join(self._index.root, file)], self._started)
        return stamp
