"""Copy a project's scouts from the store into its index. No code is read for this."""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from zlib import crc32

from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, SETTINGS_SCHEMAS, Project
from scout_lifecycle.reading.index import (
    INDEXES,
    Index,
    IndexUnavailableError,
    git_index_path,
    index_path,
    stamps_of,
    use_file,
)
from scout_lifecycle.store.model import Scout
from scout_lifecycle.store.scouts import Store, archive_folders, record_name
from scout_lifecycle.store.set_aside import set_aside, withdrawn_by_default_branch
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

# Of the scouts and the archive's folders, the hook looks only at those changed most recently. It
# learns of other changes from git's index, which each pull, checkout and `git add` rewrites.
_MOST_RECENT_PATHS = 100
_WAIT_SECONDS = 2
_OLD_INDEXES = ("scout-search-1.sqlite", "scout-index-1.sqlite")  # of versions 0.1.0 and 0.2.0


class Indexer:
    """Brings one index up to date. It lists the store once, and only if it has to."""

    def __init__(self, index: Index, project: Project) -> None:
        self.index = index
        self.store = Store(project)
        self._started = time.time_ns()

    def update(self, most_scouts: int | None = None) -> bool:
        """Read the scouts that are new or changed, and forget those that are gone.

        If that is more work than reading `most_scouts`, do nothing and return False.
        """
        index = self.index
        if not index.has_all_scouts():
            index.rows("PRAGMA cache_size = -50000")  # 50 MB, since rows come in no key order.
            # The store is listed under the lock, or a scout that was just deleted could come back.
            with index.writing():
                if most_scouts is not None and self._backlog() > most_scouts:
                    return False
                self._update_scouts()
                self._watch_store()
        if not index.is_current("git"):
            self._update_from_git()
        return True

    def git_stamps(self) -> dict[str, int]:
        """The stamps of git's index, and of the folders that change when a branch moves."""
        paths = [git_index_path(self.index.root)]
        if self.store.has_git:
            common = self.store.git.common_dir
            folders = [common / name for name in ("refs/heads", "refs/remotes", "reftable")]
            paths += map(str, [*folders, *common.glob("refs/remotes/*")])
        return self._stamped(paths)

    def _stamped(self, paths: Iterable[str]) -> dict[str, int]:
        paths = list(paths)
        return dict(zip(paths, stamps_of(paths, self._started), strict=True))

    # What has changed

    @cached_property
    def _saved_stamps(self) -> dict[str, int]:
        rows = self.index.rows("SELECT id, stamp FROM stored")
        return {os.fsdecode(scout_id): stamp for scout_id, stamp in rows}

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        return {scout_id: self.store.paths_of(scout_id) for scout_id in self.store.ids}

    @cached_property
    def _file_stamps(self) -> dict[str, int]:
        return self._stamped(path for paths in self._paths.values() for path in paths)

    @cached_property
    def _stamps(self) -> dict[str, int]:
        """For each id in the store, a stamp of all that its rows are made from."""
        store = self.store
        # A runtime evidence record is written with its report, but an archived one may come later.
        record_of = {copy.id: record_name(copy.path) for copy in store.archived_copies}
        record_stamps = self._stamped(record_of.values())
        stamps = {}
        for scout_id, paths in self._paths.items():
            facts = [int(scout_id in store.retired)]
            facts += [self._file_stamps[path] + crc32(os.fsencode(path)) for path in paths]
            if scout_id in record_of:
                facts.append(record_stamps[record_of[scout_id]])
            stamps[scout_id] = hash(tuple(facts))
        return stamps

    @cached_property
    def _changed(self) -> set[str]:
        """The ids that are new, changed or gone."""
        return {scout_id for scout_id, _ in self._stamps.items() ^ self._saved_stamps.items()}

    @cached_property
    def _must_erase(self) -> bool:
        """Whether a scout that git never had is gone. It may have been deleted for a secret."""
        query = "SELECT 1 FROM stored JOIN scouts USING (scout) WHERE stored.id = ? AND NOT shared"
        gone = self._changed - self._stamps.keys()
        return any(self.index.rows(query, os.fsencode(scout_id)) for scout_id in gone)

    def _backlog(self) -> int:
        """How much work an update is, counted in scouts to read."""
        erasing = len(self._saved_stamps) // 100 if self._must_erase else 0
        return len(self._changed) + erasing

    # Writing

    def _update_scouts(self) -> None:
        if not self._changed:
            return
        index, must_erase = self.index, self._must_erase
        affected = self._with_linked(self._changed)
        for scout_id in sorted(self._changed):
            self._remove(scout_id)
            if scout_id in self._stamps:
                self._add(self.store.get(scout_id))
        self._set_aside(affected | self._with_linked(self._changed))
        index.rows("DELETE FROM watches WHERE name = 'verdicts'")
        if must_erase:
            _erase_removed_words(index)
        _delete_old_indexes(self.store.project)

    def _remove(self, scout_id: str) -> None:
        query = "SELECT scout FROM stored WHERE id = ?"
        for number in self.index.column(query, os.fsencode(scout_id)):
            for table in ("stored", "scouts", "states", "links", "looked_at", "rests_on"):
                self.index.rows(f"DELETE FROM {table} WHERE scout = ?", number)
            for table in ("subjects", "texts"):
                self.index.rows(f"DELETE FROM {table} WHERE rowid = ?", number)

    def _add(self, scout: Scout) -> None:
        from scout_lifecycle.reading.index_rows import add_scout  # Most updates add nothing.

        # Ids and paths are kept as bytes, since an invalid scout may have any name.
        invalid_path = os.fsencode(scout.path) if scout.problems else None
        row = None, os.fsencode(scout.id), self._stamps[scout.id], invalid_path
        self.index.insert("stored", [row])
        if not scout.problems:
            (number,) = self.index.column("SELECT last_insert_rowid()")
            add_scout(self.index, number, scout)

    def _set_aside(self, ids: set[str]) -> None:
        """Note for each of these scouts whether it is set aside, which linked scouts bear on."""
        if not ids:
            return
        stored = self._with_linked(ids).intersection(self.store.ids)
        valid = [scout for scout in map(self.store.get, stored) if not scout.problems]
        reasons = set_aside(self.store, among=valid)
        self.index.database.executemany(
            "UPDATE states SET set_aside = ? WHERE scout = (SELECT scout FROM stored WHERE id = ?)",
            [(reasons.get(scout_id), os.fsencode(scout_id)) for scout_id in ids],
        )

    def _with_linked(self, ids: Collection[str]) -> set[str]:
        """These scouts, those that they replace or repeat, and those that do so to them."""
        linked = set(ids)
        for one, other in self.index.rows("SELECT id, other_id FROM links"):
            if one in ids or other in ids:
                linked.update((one, other))
        return linked

    def _watch_store(self) -> None:
        store = self.store
        settings = [str(store.root / name) for name in SETTINGS_SCHEMAS]
        stamps = self._stamped([*store.watched_paths(), *settings]) | self._file_stamps
        self.index.watch("scouts", stamps)

        many = {folder for _, folder in archive_folders(store.project)} | self._file_stamps.keys()
        newest_first = sorted(many, key=lambda path: stamps.get(path, 0), reverse=True)
        for path in newest_first[_MOST_RECENT_PATHS:]:
            stamps.pop(path, None)
        self.index.watch("recent", stamps)

    def _update_from_git(self) -> None:
        """Note which projects lie below this one, and what the default branch has withdrawn."""
        index, store = self.index, self.store
        below = checkouts.nested_roots(store.git, store.root) if store.has_git else []
        withdrawn = withdrawn_by_default_branch(store)
        with index.writing():
            index.rows("DELETE FROM projects_below")
            index.insert("projects_below", [(os.fsencode(root),) for root in below])
            query = "SELECT id FROM states JOIN scouts USING (scout) WHERE set_aside = 'withdrawn'"
            changed = withdrawn.symmetric_difference(index.column(query))
            # A scout that is marked here too is set aside for that reason, or is gone.
            self._set_aside(self._with_linked(changed - store.retracted - store.retired))
            index.watch("git", self.git_stamps())


def erase_deleted_scouts(project: Project) -> None:
    """Take the words of scouts that are gone out of the project's indexes, in every work tree."""

    def erase(index: Index) -> None:
        Indexer(index, project).update()
        _erase_removed_words(index)

    git = Git.find(project.root)
    _delete_old_indexes(project)
    if git is None:
        return
    own = Path(index_path(str(project.root)) or "")
    # The other work trees make their indexes anew. A killed writer leaves a journal too.
    pattern = f"{INDEXES}/{own.name.partition('-')[0]}-*.sqlite*"
    to_delete = {*git.common_dir.glob(pattern), *git.common_dir.glob(f"worktrees/*/{pattern}")}
    if own in to_delete:
        with suppress(IndexUnavailableError):
            use_file(str(project.root), erase, _WAIT_SECONDS)
            to_delete.remove(own)
    for path in to_delete:
        path.unlink(missing_ok=True)
    for other, _ in Store(project, git).in_other_work_trees:
        _delete_old_indexes(other)


def _erase_removed_words(index: Index) -> None:
    """Deleting a row leaves its words in a full-text index until this is done."""
    for table in ("subjects", "texts"):
        index.rows(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def _delete_old_indexes(project: Project) -> None:
    """Nothing would ever erase a deleted scout from these."""
    for name in _OLD_INDEXES:
        for suffix in ("", "-journal"):
            with suppress(OSError, Refusal):
                project.path(f"{RUNTIME}/{name}{suffix}").unlink()
