"""Copy scouts from the stores into the index. No code is read for this."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from scout_lifecycle.older import old_files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import SETTINGS_SCHEMAS, Project
from scout_lifecycle.reading.index import (
    INDEXES,
    Index,
    IndexUnavailableError,
    index_path,
    indexed_roots,
    sql_list,
    storable,
    use_file,
)
from scout_lifecycle.store.reports import evidence_name
from scout_lifecycle.store.scouts import Store, archive_folders
from scout_lifecycle.store.set_aside import superseded, withdrawn_by_default_branch
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

# Of the scouts and the archive's folders, the hook looks only at those changed most recently. It
# learns of other changes from git's index, which each pull, checkout and `git add` rewrites.
_MOST_RECENT_PATHS = 100
_WAIT_SECONDS = 2


def update(index: Index, most_scouts: float = float("inf")) -> bool:
    """Bring the index up to date, and say so, unless there are more than so many scouts to read."""
    index.rows("PRAGMA cache_size = -50000")  # 50 MB, since rows come in no key order.
    # The stores are listed under the lock, or a scout that was just deleted could come back.
    with index.writing():
        if not index.is_current("git"):
            _update_from_git(index)
        if index.is_current("recent") and index.is_current("scouts"):
            return True
        return _update_scouts(index, most_scouts)


def git_paths(index: Index) -> list[str]:
    """Git's index, and the folders that change when a branch moves."""
    git = Git.find(Path(index.root))
    if git is None:
        return []
    paths = [git.git_dir / "index", *git.common_dir.glob("refs/remotes/*")]
    paths += [git.common_dir / name for name in ("refs/heads", "refs/remotes", "reftable")]
    return list(map(str, paths))


def erase_deleted_scouts(project: Project) -> None:
    """Take the words of scouts that are gone out of every index.

    Those of this work tree are cleaned, so that its next offer is whole. The rest are made again.
    """

    def clean(index: Index) -> None:
        update(index)
        _erase_removed_words(index)

    store = Store(project)
    old_files.delete_indexes(project)
    if not store.has_git:
        return
    for other, _ in store.folders.other_projects:
        old_files.delete_indexes(other)
    projects = checkouts.nested_roots(store.git, store.git.top)
    cleaned = set()
    for root in {*indexed_roots(str(project.root)), *map(str, projects)}:
        if os.path.exists(index_path(root)):
            with suppress(IndexUnavailableError, Refusal):
                use_file(root, clean, _WAIT_SECONDS)
                cleaned.add(Path(index_path(root)))
    for git_folder in ("", "worktrees/*/"):
        # A killed writer leaves a journal too.
        for path in set(store.git.common_dir.glob(f"{git_folder}{INDEXES}/*.sqlite*")) - cleaned:
            # Windows deletes no file that is in use. That index erases them at its next update.
            with suppress(FileNotFoundError, PermissionError):
                path.unlink()


def _update_from_git(index: Index) -> None:
    """Note which projects lie below this one, and what the default branch has withdrawn."""
    root = Path(index.root)
    git = Git.find(root)
    below = list(map(os.fsencode, checkouts.nested_roots(git, root))) if git else []
    if below != index.column("SELECT root FROM projects_below"):
        index.rows("DELETE FROM projects_below")
        index.insert("projects_below", [(nested,) for nested in below])
        index.rows("DELETE FROM watches")

    withdrawn: set[str] = set()
    for folder, store in index.stores.items():
        for scout_id in withdrawn_by_default_branch(store):
            withdrawn.add(storable(folder + scout_id))
    if withdrawn != set(index.column("SELECT name FROM withdrawn")):
        index.rows("DELETE FROM withdrawn")
        index.insert("withdrawn", [(name,) for name in withdrawn])
        _set_aside(index)
    index.watch("git", git_paths(index))


def _update_scouts(index: Index, most_scouts: float) -> bool:
    today = dict(_stamped_scouts(index))
    saved = dict(index.rows("SELECT stamp, scout FROM stored"))
    new = sorted(today.keys() - saved.keys(), key=today.__getitem__)
    if len(new) > most_scouts:
        return False
    if today.keys() != saved.keys():
        from scout_lifecycle.reading.index_rows import add_scout  # Most updates add nothing.

        outdated = [saved[stamp] for stamp in saved.keys() - today.keys()]
        _remove(index, outdated, {scout_id for _, scout_id in today.values()})
        for stamp in new:
            folder, scout_id = today[stamp]
            add_scout(index, folder, index.stores[folder].get(scout_id), stamp)
        _set_aside(index)
        index.rows("DELETE FROM watches WHERE name = 'verdicts'")
        old_files.delete_indexes(index.stores[""].project)
    _watch_stores(index)
    return True


def _stamped_scouts(index: Index) -> Iterator[tuple[int, tuple[str, str]]]:
    """A stamp of all that each scout's rows are made from, with its project's folder and its id."""
    for folder, store in index.stores.items():
        # A runtime evidence record is written with its report, but an archived one may come later.
        record_of = {copy.id: evidence_name(copy.path) for copy in store.archived_copies}
        for scout_id in store.ids:
            facts = [int(scout_id in store.retired)]
            for path in store.paths_of(scout_id):
                facts += [index.stamp(path), crc32(os.fsencode(path))]
            if scout_id in record_of:
                facts.append(index.stamp(record_of[scout_id]))
            yield hash(tuple(facts)), (folder, scout_id)


def _remove(index: Index, numbers: list[int], ids_left: set[str]) -> None:
    listed = sql_list(numbers)
    unshared = index.column(f"SELECT id FROM entries WHERE scout IN {listed} AND NOT shared")
    for table in ("stored", "invalid", "entries", "states", "looked_at", "rests_on"):
        index.rows(f"DELETE FROM {table} WHERE scout IN {listed}")
    for table in ("subjects", "texts"):
        index.rows(f"DELETE FROM {table} WHERE rowid IN {listed}")
    # A scout that git never had may have been deleted for a secret.
    if not ids_left.issuperset(unshared):
        _erase_removed_words(index)


def _erase_removed_words(index: Index) -> None:
    """Deleting a row leaves its words in a full-text index until this is done."""
    for table in ("subjects", "texts"):
        index.rows(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def _set_aside(index: Index) -> None:
    """Note for each scout why it is not offered, which other scouts bear on."""
    reasons = dict.fromkeys(index.column("SELECT name FROM withdrawn"), "withdrawn")
    reasons.update(index.rows("SELECT name, own_reason FROM stored WHERE own_reason IS NOT NULL"))
    links = index.rows("SELECT name, replaces, repeats FROM stored")
    reasons.update(superseded([link for link in links if link[0] not in reasons]))
    query = "SELECT scout, name, set_aside FROM states JOIN stored USING (scout)"
    for number, name, before in index.rows(query):
        if reasons.get(name) != before:
            index.rows("UPDATE states SET set_aside = ? WHERE scout = ?", reasons.get(name), number)


def _watch_stores(index: Index) -> None:
    few: set[str] = set()  # The hook watches all of these, and the newest of the many.
    many: set[str] = set()
    for store in index.stores.values():
        few.update(store.watched_paths())
        few.update(str(store.root / name) for name in SETTINGS_SCHEMAS)
        many.update(folder for _, folder in archive_folders(store.project))
        for scout_id in store.ids:
            many.update(store.paths_of(scout_id))
    index.watch("scouts", sorted(few | many))
    newest = sorted(many, key=index.stamp)[-_MOST_RECENT_PATHS:]
    index.watch("recent", list(few - many) + newest)
