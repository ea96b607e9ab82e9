"""List and search scouts, and find what they say of a file, in a project and those below it."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, TypeVar, cast

from scout_lifecycle.helpers.files import is_inside
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, inspect_project
from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import INDEX_FILE, Index, IndexUnavailableError, use_file

if TYPE_CHECKING:
    from scout_lifecycle.reading.indexing import Indexer

T = TypeVar("T")

_MAX_QUERY_CHARACTERS = 1000
_MAX_LIMIT = 1_000_000
_MOST_RELATED = 3
_SENTENCE_WORDS = 5  # From this many words on, a query is a question and not a list of conditions.
_WAIT_SECONDS = 2
_HOLDS = "holds AND stamp = stamp_of(file)"


class ListedScout(TypedDict):
    """One scout, as `scout list --json` gives it."""

    id: str
    feature_slug: str | None
    status: str
    confidence: str
    completed_at: str
    question: str
    recommendation: str
    findings_count: int
    archived: bool
    retired: bool
    path: str  # from the project that was asked, or absolute if the report lies outside it
    findings_holding: int


class Listing(NamedTuple):
    scouts: list[ListedScout]
    problems: list[Problem]  # a warning for each invalid report that was left out


class SearchResult(NamedTuple):
    scouts: list[ListedScout]
    problems: list[Problem]
    all_words: bool  # whether any scout has all the words
    more: bool  # whether the limit left some out


class RecalledFinding(TypedDict):
    id: str
    index: int
    file: str  # from the project that was asked
    line: int
    explanation: str
    question: str
    recommendation: str


class Recalled(NamedTuple):
    findings: list[RecalledFinding]
    problems: list[Problem]


def list_scouts(
    project: Project,
    *,
    feature: str | None = None,
    status: str | None = None,
    file: str | None = None,
) -> Listing:
    """The scouts, newest first. `file` keeps those that looked at that file or into that folder."""
    paths = _real_paths(project, file) if file else [str(project.root)]
    query = f"""SELECT scout, 0 AS score FROM scouts
        WHERE (?2 = '' OR feature_slug = ?2) AND (?3 = '' OR status = ?3)
        AND (?1 = '[""]' OR scout IN (SELECT scout FROM {_at_or_below("looked_at")}))"""
    filters = _storable(feature or ""), _storable(status or "")
    readers = _readers(project)
    hits = [hit for reader in readers for hit in reader.hits(query, reader.names(paths), *filters)]
    return Listing(_entries(project, hits), _skipped_warnings(readers))


def search_scouts(project: Project, text: str, limit: int = 20) -> SearchResult:
    """The scouts that match plain words best: those that have them all, or else some."""
    if not 0 < len(text.strip()) <= _MAX_QUERY_CHARACTERS:
        message = f"give words of 1 to {_MAX_QUERY_CHARACTERS:,} characters in all"
        raise Refusal("input_invalid", message)
    if not 1 <= limit <= _MAX_LIMIT:
        raise Refusal("input_invalid", f"--limit is out of range; give 1 to {_MAX_LIMIT:,}")
    readers = _readers(project)
    typed = words.words_of(text)
    wanted = words.without_filler(typed)
    has_all, has_any = words.has_all(wanted) or '""', words.has_any(wanted) or '""'
    all_words = any(reader.rows("SELECT 1 FROM texts(?) LIMIT 1", has_all) for reader in readers)
    match = has_all if all_words and len(typed) < _SENTENCE_WORDS else has_any
    query = """SELECT scout, sum(score) AS score FROM (
            SELECT rowid AS scout, 2 * bm25(questions, 4) AS score, 0 AS fits FROM questions(?1)
            UNION ALL SELECT rowid, bm25(texts, 0, 2, 1, 0.5), 1 FROM texts(?2)
        ) GROUP BY scout HAVING max(fits) ORDER BY score LIMIT ?3"""
    hits = [hit for reader in readers for hit in reader.hits(query, has_any, match, limit + 1)]
    entries = _gone_last(_entries(project, hits, limit))
    return SearchResult(entries, _skipped_warnings(readers), all_words, len(hits) > limit)


def related(project: Project, question: str, files: Sequence[str]) -> list[ListedScout]:
    """Up to three scouts that share one of the files, or half of the question's keywords."""
    keywords = words.keywords(question)
    enough = max(len(keywords) / 2, min(len(keywords), 2))
    paths = [os.path.join(project.root, file) for file in files]
    on_files = "SELECT scout FROM json_each(?) JOIN looked_at ON file = value"
    query = """SELECT scout, value AS score FROM json_each(?)
        JOIN scouts ON scout = CAST(key AS INTEGER) WHERE status != 'error' AND NOT retired"""
    hits = []
    for reader in _readers(project):
        asking = reader.ask(lambda index: [index.scouts_asking(word) for word in keywords])
        shared_words = Counter(chain.from_iterable(asking))
        shared_files = Counter(scout for (scout,) in reader.rows(on_files, reader.names(paths)))
        close = shared_files.keys() | {s for s, number in shared_words.items() if number >= enough}
        n_words, n_files = len(keywords) or 1, len(files) or 1
        # The best hit has the lowest score, as in SQLite's own ranking.
        scores = {s: -shared_words[s] / n_words - shared_files[s] / n_files for s in close}
        hits += reader.hits(query, json.dumps(scores), limit=_MOST_RELATED)
    return _gone_last(_entries(project, hits, _MOST_RELATED))


def recall(project: Project, paths: Sequence[str]) -> Recalled:
    """The findings that hold today in these files or folders, by file and line."""
    real = []
    for given in paths:
        real += _real_paths(project, given)
        if not os.path.exists(real[-1]):
            raise Refusal("input_invalid", f"{given} does not exist; name a file or a folder")
    readers = _readers(project)
    findings = []
    for reader in readers:
        if (names := reader.names(real)) != "[]":
            findings += reader.ask(reader.recall, names, project)
    findings.sort(key=lambda finding: (finding["file"], finding["line"]))
    return Recalled(findings, _skipped_warnings(readers))


class _Hit(NamedTuple):
    score: float  # the lower, the better
    seconds: float
    scout: int
    entry: ListedScout
    reader: "_Reader"


class _Reader:
    """Asks one project's index, or a copy in memory where the file is locked or read-only."""

    def __init__(self, project: Project) -> None:
        self.project, self.root = project, str(project.root)
        self._in_memory: Index | None = None
        self._is_updated = False
        self._last_indexer: Indexer | None = None  # It is kept because it has listed the store.

    def ask(self, work: Callable[..., T], *arguments: object) -> T:
        """Call `work(index, *arguments)`, after bringing the index up to date once."""

        def when_updated(index: Index) -> T:
            if index.is_new or not self._is_updated:
                if not (index.has_all_reports() and index.is_current("projects")):
                    self._indexer(index).update()
                self._is_updated, index.is_new = True, False
            return work(index, *arguments)

        if self._in_memory is None:
            if self._is_worth_a_file():
                with suppress(IndexUnavailableError):
                    return use_file(self.root, when_updated, _WAIT_SECONDS)
            self._in_memory = _index_in_memory(self.root)
        return when_updated(self._in_memory)

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.ask(Index.rows, query, *values)

    def hits(self, scores: str, *values: object, limit: int = -1) -> list[_Hit]:
        """The best of the scouts to which a query gives a `score`."""
        keys = list(ListedScout.__annotations__)[:-1]
        query = f"""SELECT score, seconds, scout, {", ".join(keys)} FROM ({scores})
            JOIN scouts USING (scout) ORDER BY score, seconds DESC, id LIMIT {limit}"""
        return [
            _Hit(score, seconds, scout, cast(ListedScout, dict(zip(keys, row, strict=True))), self)
            for score, seconds, scout, *row in self.rows(query, *values)
        ]

    def names(self, paths: Sequence[str]) -> str:
        """Those of the paths that concern this project, as a JSON list. "" is the whole project."""
        inside = os.path.join(self.root, "")
        if any(inside.startswith(os.path.join(path, "")) for path in paths):
            return '[""]'
        names = {path.removeprefix(inside) for path in paths if path.startswith(inside)}
        return json.dumps([_storable(name).replace(os.sep, "/") for name in names])

    def recall(self, index: Index, names: str, asked: Project) -> list[RecalledFinding]:
        from scout_lifecycle.reading.indexing import private_files

        # Code may have moved here from any file, so the findings of every scout are checked.
        query = "SELECT scout, findings_count FROM scouts WHERE status != 'error' AND NOT retired"
        self.count_holding(index, dict(index.rows(query)))
        query = f"""SELECT scout, finding, file, line, scouts.id, question, recommendation
            FROM {_at_or_below("places")} JOIN scouts USING (scout)
            WHERE {_HOLDS} AND priority IS NOT NULL
            GROUP BY scout, finding ORDER BY priority DESC, scout, finding"""
        rows = index.rows(query, names)
        private = private_files(self.root, (row[2] for row in rows))
        return [
            RecalledFinding(
                id=scout_id,
                index=finding,
                file=relative_name(asked.root, os.path.join(self.root, file)),
                line=line,
                explanation=index.explanation(scout, finding),
                question=question,
                recommendation=advice,
            )
            for scout, finding, file, line, scout_id, question, advice in rows
            if file not in private
        ]

    def count_holding(self, index: Index, counts: dict[int, int]) -> dict[int, int]:
        """How many findings of each scout hold, given how many it has. One that held still does
        while its file is unchanged, and the others are checked again."""
        query = f"""SELECT scout, count(DISTINCT finding) FROM places
            WHERE scout IN (SELECT value FROM json_each(?)) AND {_HOLDS} GROUP BY scout"""
        holding = dict(index.rows(query, json.dumps(list(counts))))
        if unchecked := [scout for scout in counts if holding.get(scout, 0) < counts[scout]]:
            self._indexer(index).check(unchecked)
            holding.update(dict.fromkeys(unchecked, 0))
            holding.update(index.rows(query, json.dumps(unchecked)))
        return holding

    def _indexer(self, index: Index) -> "Indexer":
        # A search of an unchanged project needs neither the store nor git.
        from scout_lifecycle.reading.indexing import Indexer

        if self._last_indexer is None or index.is_new:
            self._last_indexer = Indexer(index, self.project)
        self._last_indexer.index = index
        return self._last_indexer

    def _is_worth_a_file(self) -> bool:
        """In a project that has no scouts, reading writes nothing."""
        if os.path.exists(os.path.join(self.root, INDEX_FILE)):
            return True
        from scout_lifecycle.store.scouts import Store

        if not Store(self.project).copies:
            return False
        with suppress(OSError, Refusal):  # If this fails, `use_file` does too, and memory is used.
            self.project.make_runtime_dir()
        return True


def _readers(project: Project) -> list[_Reader]:
    top = _Reader(project)
    below = top.ask(Index.projects_below)
    return [top, *(_Reader(inspect_project(Path(root))[0]) for root in below)]


def _index_in_memory(root: str) -> Index:
    try:
        return Index(root, sqlite3.connect(":memory:"))
    except sqlite3.OperationalError as error:
        message = f"SQLite cannot index the scouts ({error}); use a Python whose SQLite has FTS5"
        raise Refusal("search_unavailable", message) from None


def _entries(project: Project, hits: list[_Hit], limit: int | None = None) -> list[ListedScout]:
    """The best hits of all projects. Only these have their findings checked."""
    hits = sorted(hits, key=lambda hit: (hit.score, -hit.seconds, hit.entry["id"]))[:limit]
    for reader in {hit.reader for hit in hits}:
        entries = {hit.scout: hit.entry for hit in hits if hit.reader is reader}
        counts = {scout: entry["findings_count"] for scout, entry in entries.items()}
        holding = reader.ask(reader.count_holding, counts)
        for scout, entry in entries.items():
            entry["archived"], entry["retired"] = bool(entry["archived"]), bool(entry["retired"])
            entry["path"] = relative_name(project.root, os.fsdecode(entry["path"]))
            entry["findings_holding"] = holding.get(scout, 0)
    return [hit.entry for hit in hits]


def _gone_last(entries: list[ListedScout]) -> list[ListedScout]:
    """Move the scouts that have findings, none of which holds, to the end."""
    return sorted(entries, key=lambda e: e["findings_count"] > 0 and not e["findings_holding"])


def _skipped_warnings(readers: Sequence[_Reader]) -> list[Problem]:
    query = "SELECT invalid_path FROM stored WHERE invalid_path IS NOT NULL"
    paths = [os.fsdecode(path) for reader in readers for (path,) in reader.rows(query)]
    if not paths:
        return []
    from scout_lifecycle.store.scouts import skipped_warnings

    return skipped_warnings(paths)


def _at_or_below(table: str) -> str:
    """SQL for the rows of a table whose file is one of the names in ?1, or lies below one."""
    # The range lets SQLite use its key. "0" is the character after "/".
    return f"""json_each(?1) JOIN {table}
        ON file >= value AND file < CASE value WHEN '' THEN char(0x10FFFF) ELSE value || '0' END
        AND (value IN ('', file) OR file > value || '/')"""


def _real_paths(project: Project, given: str) -> list[str]:
    """A path as typed in the current folder or, if nothing is there, as reports spell it."""
    paths = [os.path.realpath(os.path.join(start, given)) for start in (".", project.root)]
    inside = [path for path in paths if is_inside(path, project.root)]
    if not inside:
        message = f"{given} is outside the project; name a file or folder in it"
        raise Refusal("path_outside_root", message)
    return [path for path in inside if os.path.exists(path)][:1] or inside


def _storable(argument: str) -> str:
    """SQLite takes only UTF-8 with no NUL, and a command line may hold any bytes."""
    return argument.encode(errors="replace").decode().replace("\0", " ")
