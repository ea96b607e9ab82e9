"""Write a project's index: its scouts from the store, and what git and the code say of them."""

import json
import os
import posixpath
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

from scout_lifecycle.evidence.sources import Sources
from scout_lifecycle.evidence.traces import traces_in
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import RUNTIME, SETTINGS_SCHEMAS, Project
from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import (
    INDEX_FILE,
    Index,
    IndexUnavailableError,
    stamps_of,
    use_file,
)
from scout_lifecycle.reports.check import Report, completed_seconds
from scout_lifecycle.reports.fields import name_within, plain_path
from scout_lifecycle.store.scouts import Store, StoredReport, archive_folders, record_name
from scout_lifecycle.vcs import checkouts

# Of the archive folders and runtime reports, the hook looks only at those changed most recently.
# It learns of other changes from git's index, which each pull, checkout and `git add` rewrites.
_MOST_RECENT_PATHS = 300
_TRACED_AT_ONCE = 1000
_UNTRACED = "SELECT scout FROM untraced JOIN scouts USING (scout)"
_RELEVANCE = ("low", "medium", "high")


class Indexer:
    """Brings one index up to date. It lists the store once, and only if it has to."""

    def __init__(self, index: Index, project: Project) -> None:
        self.index = index  # A caller may replace it with a later connection to the same index.
        self._started = time.time_ns()
        self.project = project
        self.store = Store(project)
        self._file_name = cache(lambda cited: name_within(cited, index.root, index.root))

    def update(self) -> None:
        """Read the scouts that are new or changed, and forget those that are gone."""
        index = self.index
        if not index.has_all_reports():
            index.rows("PRAGMA cache_size = -50000")  # 50 MB, since rows come in no key order.
            with index.writing():
                self._update_scouts()
                self._watch_store()
        if not index.is_current("projects"):
            store = self.store
            below = checkouts.nested_roots(store.git, store.root) if store.has_git else []
            with index.writing() as database:
                database.execute("DELETE FROM projects_below")
                index.insert("projects_below", [(os.fsencode(root),) for root in below])
                index.watch("projects", self._git_index_stamp())

    def prepare_hook(self) -> None:
        """Do beforehand all that the agent hook would need git for."""
        index = self.index
        self.store.back_up()
        self.update()
        newest = f"{_UNTRACED} ORDER BY seconds DESC LIMIT {_TRACED_AT_ONCE}"
        while scouts := index.column(newest):
            self._add_traces(scouts)
        self.check(self._citing_lost_files())
        self._note_tracked_files()
        index.watch("hook", self._git_index_stamp())

    def backlog(self) -> int:
        """How much work `prepare_hook` has, counted in scouts to read."""
        work = len(self.index.column(_UNTRACED)) + len(self._citing_lost_files())
        if not self.index.has_all_reports():
            saved = self._saved_stamps()
            work += len({scout_id for scout_id, _ in self._stamps.items() ^ saved.items()})
            work += len(saved) // 100 if self._has_words_to_erase(saved) else 0
        return work

    def check(self, scouts: Collection[int]) -> None:
        """Check the findings of these scouts as `scout evidence` does, and note where they are."""
        if not scouts:
            return
        from scout_lifecycle.evidence.check import check_scouts

        index, by_number = self.index, self._scouts(scouts)
        # The stamps come first, so that an edit during the check cannot go unnoticed.
        for number in scouts:
            index.rows("SELECT stamp_of(file) FROM places WHERE scout = ?", number)
        judgements = check_scouts(self.project, list(by_number.values()), hints=False)
        holding = [judgement for judgement in judgements if judgement.holds]
        number_of = {scout.id: number for number, scout in by_number.items()}
        with index.writing() as database:
            reset = "UPDATE places SET holds = 0, stamp = stamp_of(file) WHERE scout = ?"
            database.executemany(reset, [(number,) for number in scouts])
            database.executemany(
                """REPLACE INTO places
                   SELECT ?1, scout, finding, ?2, 1, stamp_of(?1), trace, priority FROM places
                   WHERE scout = ?3 AND finding = ?4 LIMIT 1""",
                [(j.file, j.line, number_of[j.claim.id], j.claim.number) for j in holding],
            )

    def _update_scouts(self) -> None:
        index, saved = self.index, self._saved_stamps()
        must_erase = self._has_words_to_erase(saved)
        for scout_id, stamp in saved.items():
            if self._stamps.get(scout_id) != stamp:
                self._remove(scout_id)
        for scout_id, stamp in self._stamps.items():
            if saved.get(scout_id) != stamp:
                self._add(self.store.get(scout_id), stamp)
        if must_erase:  # Deleting a row leaves its words in a full-text index until this is done.
            for table in ("questions", "texts"):
                index.rows(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        index.rows("DELETE FROM watches WHERE name = 'hook'")
        # Version 0.1.0 kept an index too, from which nothing would ever erase a deleted scout.
        with suppress(OSError, Refusal):
            self.project.path(f"{RUNTIME}/scout-search-1.sqlite").unlink()

    def _has_words_to_erase(self, saved: Collection[str]) -> bool:
        """Whether a scout that git never had is gone. It may have been deleted for a secret."""
        query = "SELECT 1 FROM scouts WHERE scout = ? AND NOT archived"
        gone = (scout_id for scout_id in saved if scout_id not in self._stamps)
        return any(self.index.rows(query, self.index.number_of(scout_id)) for scout_id in gone)

    def _saved_stamps(self) -> dict[str, int]:
        rows = self.index.rows("SELECT id, stamp FROM stored")
        return {os.fsdecode(scout_id): stamp for scout_id, stamp in rows}

    @cached_property
    def _report_stamps(self) -> dict[str, int]:
        return self._stamped(copy.path for copies in self.store.copies.values() for copy in copies)

    @cached_property
    def _stamps(self) -> dict[str, int]:
        """For each id in the store, a stamp of all that its rows are made from."""
        # A runtime record is written with its report, but an archived one may come in later.
        records = stamps_of(
            (record_name(copy.path) for copy in self.store.archived_copies), self._started
        )
        stamps = {
            copy.id: stamp for copy, stamp in zip(self.store.archived_copies, records, strict=True)
        }
        for scout_id, copies in self.store.copies.items():
            for copy in copies:
                place = crc32(copy.path.encode(errors="surrogatepass"))
                facts = stamps.get(scout_id, 0), place, self._report_stamps[copy.path], copy.retired
                stamps[scout_id] = hash(facts)
        return {scout_id: stamps[scout_id] for scout_id in self.store.copies}

    def _watch_store(self) -> None:
        settings_files = (os.path.join(self.index.root, name) for name in SETTINGS_SCHEMAS)
        stamps = self._stamped([*self.store.watched_paths(), *settings_files]) | self._report_stamps
        self.index.watch("reports", stamps)
        folders = {folder for _, folder in archive_folders(self.project)}
        archived = {copy.path for copy in self.store.archived_copies}
        others = folders.union(self._report_stamps) - archived
        newest_first = sorted(others, key=lambda path: -stamps.get(path, 0))
        left_out = archived.union(newest_first[_MOST_RECENT_PATHS:])
        self.index.watch("recent", {path: stamps[path] for path in stamps if path not in left_out})

    def _git_index_stamp(self) -> dict[str, int]:
        store = self.store
        path = store.git.git_dir / "index" if store.has_git else store.root / ".git"
        return self._stamped([str(path)])

    def _stamped(self, paths: Iterable[str]) -> dict[str, int]:
        paths = list(paths)
        return dict(zip(paths, stamps_of(paths, self._started), strict=True))

    def _remove(self, scout_id: str) -> None:
        number = self.index.number_of(scout_id)
        for table in ("stored", "scouts", "looked_at", "explanations", "places", "untraced"):
            self.index.rows(f"DELETE FROM {table} WHERE scout = ?", number)
        for table in ("questions", "texts"):
            self.index.rows(f"DELETE FROM {table} WHERE rowid = ?", number)

    def _add(self, scout: StoredReport, stamp: int) -> None:
        # Ids and paths are kept as bytes, since an invalid report may have any name.
        invalid_path = os.fsencode(scout.path) if scout.problems else None
        self.index.insert("stored", [(None, os.fsencode(scout.id), stamp, invalid_path)])
        if scout.problems:
            return
        (number,) = self.index.column("SELECT last_insert_rowid()")
        report, files = scout.report, _files_looked_at(scout.report)
        facts = ("id", "feature_slug", "status", "confidence", "completed_at", "question")
        row = (
            *(number, completed_seconds(report), len(words.keywords(report["question"]))),
            *(*map(report.get, facts), report["recommendation"], len(report["findings"])),
            *(scout.archived, scout.retired, os.fsencode(scout.path)),
        )
        self.index.insert("scouts", [row])
        self.index.insert("looked_at", [(file, number) for file in files])
        self._add_findings(number, scout)
        if not scout.retired:
            self._add_words(number, report, files)

    def _add_findings(self, number: int, scout: StoredReport) -> None:
        findings, seconds = scout.report["findings"], int(completed_seconds(scout.report))
        traces = traces_in(scout.evidence_record, findings)
        is_recalled = not scout.retired and scout.report["status"] != "error"
        places = []
        for position, (finding, trace) in enumerate(zip(findings, traces, strict=True)):
            # A more relevant finding comes first, and among equals a newer one.
            priority = _RELEVANCE.index(finding["relevance"]) * 10**12 + seconds
            if file := self._file_name(finding["file"]):
                place = file, number, position, int(finding["line"])
                places.append((*place, False, None, trace, priority if is_recalled else None))
        self.index.insert("places", places)
        explanations = [finding["explanation"] for finding in findings]
        self.index.insert("explanations", [(number, json.dumps(explanations))])
        if is_recalled and None in traces:
            self.index.insert("untraced", [(number,)])

    def _add_words(self, number: int, report: Report, files: Iterable[str]) -> None:
        findings = "\n".join(f"{f['evidence']}\n{f['explanation']}" for f in report["findings"])
        slug, excerpt = report.get("feature_slug", ""), report["parent_session_excerpt"]
        other = "\n".join([report["id"], slug, excerpt, *files])
        texts = report["question"], report["recommendation"], findings, other
        row = number, *map(words.searchable, texts)
        self.index.insert("questions (rowid, question)", [row[:2]])
        self.index.insert("texts (rowid, question, recommendation, findings, other)", [row])

    def _add_traces(self, scouts: Collection[int]) -> None:
        """Get from git's history what the scouts saw, where no evidence record tells it."""
        from scout_lifecycle.evidence.records import traces_of

        by_number = self._scouts(scouts)
        traced = zip(by_number, traces_of(self.project, list(by_number.values())), strict=True)
        with self.index.writing() as database:
            database.executemany(
                "UPDATE places SET trace = ? WHERE scout = ? AND finding = ?",
                [(t, number, n) for number, traces in traced for n, t in enumerate(traces)],
            )
            database.executemany("DELETE FROM untraced WHERE scout = ?", [(n,) for n in scouts])

    def _citing_lost_files(self) -> list[int]:
        """The scouts whose findings were not yet looked for since their file disappeared."""
        scouts: set[int] = set()
        query = """SELECT scout FROM places
                   WHERE file = ? AND stamp IS NOT stamp_of(file) AND priority IS NOT NULL"""
        for file in self._cited_files():
            if not os.path.exists(os.path.join(self.index.root, file)):
                scouts.update(self.index.column(query, file))
        return sorted(scouts)

    def _note_tracked_files(self) -> None:
        """Git ignores no file that it tracks, so the hook need not ask about those."""
        store = self.store
        in_git = set(
            store.index.names_below_root(store.git.names("ls-files", "-z")) if store.has_git else ()
        )
        tracked = [(file,) for file in self._cited_files() if file in in_git]
        with self.index.writing() as database:
            database.execute("DELETE FROM tracked")
            self.index.insert("tracked", tracked)

    def _cited_files(self) -> list[str]:
        return self.index.column("SELECT DISTINCT file FROM places")

    def _scouts(self, numbers: Iterable[int]) -> dict[int, StoredReport]:
        """The store's scouts with these numbers, apart from any that has just gone or changed."""
        query = "SELECT id FROM scouts WHERE scout = ?"
        ids = {number: i for number in numbers for i in self.index.column(query, number)}
        scouts = {n: self.store.get(i) for n, i in ids.items() if i in self.store.copies}
        return {number: scout for number, scout in scouts.items() if not scout.problems}


def erase_deleted_scouts(project: Project) -> None:
    """Take the words of scouts that are gone out of the project's index now, if it has one."""
    if (path := project.root / INDEX_FILE).exists():
        try:
            use_file(str(project.root), lambda index: Indexer(index, project).update(), 2)
        except IndexUnavailableError:
            path.unlink(missing_ok=True)


def private_files(root: str, files: Iterable[str]) -> set[str]:
    """Those of a project's files that may hold secrets, and of which recall says nothing."""
    return Sources(Path(root)).private(files)


def _files_looked_at(report: Report) -> set[str]:
    scope = report["scope"]
    names = {*scope.get("files_resolved", scope.get("paths", ())), *report["files_inspected"]}
    names.update(finding["file"] for finding in report["findings"])
    return set(map(_plain_name, names))


@cache
def _plain_name(cited: str) -> str:
    return posixpath.normpath(plain_path(cited))
