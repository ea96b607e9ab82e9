"""List and search scouts, and find what they say of a file, in a project and those below it."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, TypeVar, cast

from scout_lifecycle.helpers.files import is_inside
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project, inspect_project
from scout_lifecycle.reading import words
from scout_lifecycle.reading.index import (
    IS_IN_USE,
    Index,
    IndexUnavailableError,
    sql_list,
    storable,
    use_file,
    use_memory,
)
from scout_lifecycle.reading.matching import Matcher
from scout_lifecycle.reading.verdicts import Judge

T = TypeVar("T")

_MAX_QUERY_CHARACTERS = 1000
_MAX_LIMIT = 1_000_000
_MOST_RELATED = 3
_MOST_TRIED = 30  # of the best matches, for whether they are related
_SENTENCE_WORDS = 5  # From this many words on, a query is a question and not a list of conditions.
_WAIT_SECONDS = 2


class ListedScout(TypedDict):
    """One scout, as `scout list --json` gives it."""

    id: str
    kind: str
    title: str
    feature_slug: str | None
    status: str
    confidence: str
    completed_at: str
    question: str
    recommendation: str  # empty for a private scout
    findings_count: int
    findings_holding: int
    shared: bool
    archived: bool  # the older name of `shared`
    retired: bool
    private: bool
    stale: bool
    set_aside: str | None  # why it is not offered, whatever has become of its code
    path: str  # from the project that was asked, or absolute if the scout lies outside it


class Listing(NamedTuple):
    scouts: list[ListedScout]
    problems: list[Problem]  # a warning for each invalid scout that was left out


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
    paths = _real_paths(project, file) if file else None
    query = "SELECT scout FROM scouts WHERE ?1 IN ('', feature_slug) AND ?2 IN ('', status)"

    def listed(reader: _Reader) -> list[_Hit]:
        numbers = set(reader.index.column(query, storable(feature or ""), storable(status or "")))
        if paths:
            numbers &= reader.with_files_at("looked_at", paths)
        return reader.hits(dict.fromkeys(numbers, 0))

    hits, problems = _ask_each_project(project, listed)
    return Listing(_best_first(hits), problems)


def search_scouts(project: Project, text: str, limit: int = 20) -> SearchResult:
    """The scouts that match plain words best: those that have them all, or else some."""
    if not text.strip() or len(text.strip()) > _MAX_QUERY_CHARACTERS:
        message = f"give words of 1 to {_MAX_QUERY_CHARACTERS:,} characters in all"
        raise Refusal("input_invalid", message)
    if limit < 1 or limit > _MAX_LIMIT:
        raise Refusal("input_invalid", f"--limit is out of range; give 1 to {_MAX_LIMIT:,}")
    typed = words.words_of(text)
    wanted = words.without_filler(typed)
    has_all = words.has_all(wanted) or '""'
    needs_all = len(typed) < _SENTENCE_WORDS
    roots_with_all = set()

    def matching(reader: _Reader) -> list[_Hit]:
        matcher = Matcher(reader.index, words.with_parts(wanted))
        if reader.index.rows("SELECT 1 FROM texts(?) LIMIT 1", has_all):
            roots_with_all.add(reader.index.root)
            if needs_all:
                condition = "+scout IN (SELECT rowid FROM texts(?))"
                return reader.hits(matcher.best(condition, limit + 1, has_all))
        return reader.hits(matcher.best("1", limit + 1))

    hits, problems = _ask_each_project(project, matching)
    if needs_all and roots_with_all:
        hits = [hit for hit in hits if hit.root in roots_with_all]
    scouts = _outdated_last(_best_first(hits)[:limit])
    return SearchResult(scouts, problems, bool(roots_with_all), len(hits) > limit)


def related(project: Project, question: str, files: Sequence[str]) -> list[ListedScout]:
    """Up to three scouts that share one of the files, or seem to be about the question."""
    paths = [os.path.join(project.root, file) for file in files]

    def closest(reader: _Reader) -> list[_Hit]:
        index = reader.index
        matcher = Matcher(index, words.keywords(question))
        matches = matcher.best(IS_IN_USE)
        close = matcher.close_among(list(matches)[:_MOST_TRIED])
        shared_files: Counter[int] = Counter()
        for name in reader.names(paths):
            shared_files.update(index.column("SELECT scout FROM looked_at WHERE file = ?", name))
        candidates = sql_list({*close, *shared_files})
        query = f"SELECT scout FROM states WHERE scout IN {candidates} AND {IS_IN_USE}"
        # The words and the files each give a score of up to 1.
        best_match = max(matches.values(), default=1)
        scores = {}
        for scout in index.column(f"{query} ORDER BY seconds DESC"):
            share_of_files = shared_files[scout] / max(len(files), 1)
            scores[scout] = matches.get(scout, 0) / best_match + share_of_files
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_RELATED]
        return reader.hits({scout: scores[scout] for scout in best})

    hits, _ = _ask_each_project(project, closest)
    return _outdated_last(_best_first(hits)[:_MOST_RELATED])


def recall(project: Project, paths: Sequence[str]) -> Recalled:
    """The findings that hold today in these files or folders, by file and line."""
    real = []
    for given in paths:
        real += _real_paths(project, given)
        if not os.path.exists(real[-1]):
            raise Refusal("input_invalid", f"{given} does not exist; name a file or a folder")
    findings, problems = _ask_each_project(project, lambda reader: reader.findings_at(real))
    findings.sort(key=lambda finding: (finding["file"], finding["line"]))
    return Recalled(findings, problems)


class _Hit(NamedTuple):
    score: float  # the higher, the better
    seconds: float
    root: str
    entry: ListedScout


class _Reader:
    """Asks the index of one project, on behalf of that project or of one above it."""

    def __init__(self, index: Index, project: Project, asked: Project) -> None:
        self.index = index
        self._project = project
        self._asked = asked
        store = None
        if not (index.has_all_scouts() and index.is_current("git")):
            from scout_lifecycle.reading.indexing import Indexer

            indexer = Indexer(index, project)
            indexer.update()
            store = indexer.store
        self._judge = Judge(index, project, store)

    def hits(self, scores: dict[int, float]) -> list[_Hit]:
        """The rows of these scouts, with today's verdicts."""
        self._judge.refresh(scores)
        keys = list(ListedScout.__annotations__)
        columns = ", ".join("shared" if key == "archived" else key for key in keys)
        query = f"""SELECT scout, seconds, {columns} FROM states JOIN scouts USING (scout)
            WHERE scout IN {sql_list(scores)} AND findings_holding IS NOT NULL"""
        hits = []
        for scout, seconds, *row in self.index.rows(query):
            entry: dict[str, Any] = dict(zip(keys, row, strict=True))
            for flag in ("shared", "archived", "retired", "private", "stale"):
                entry[flag] = bool(entry[flag])
            entry["path"] = relative_name(self._asked.root, os.fsdecode(entry["path"]))
            hits.append(_Hit(scores[scout], seconds, self.index.root, cast(ListedScout, entry)))
        return hits

    def findings_at(self, paths: Sequence[str]) -> list[RecalledFinding]:
        from scout_lifecycle.evidence.check import check_scouts
        from scout_lifecycle.evidence.sources import Sources

        names = self.names(paths)
        if not names:
            return []
        # Code may have moved here from any file, so every scout's verdict is refreshed.
        in_use = self.index.column(f"SELECT scout FROM states WHERE {IS_IN_USE}")
        self._judge.refresh(in_use)
        numbers = self.with_files_at("rests_on", paths).intersection(in_use)
        scouts = sorted(self._judge.scouts(numbers).values(), key=lambda scout: -scout.seconds)
        reports = {scout.id: scout.report for scout in scouts}
        judgements = check_scouts(self._project, scouts, hints=False)
        private = Sources(self._project.root).private(judgement.file for judgement in judgements)
        findings = []
        for judgement in judgements:
            file, line = judgement.file, judgement.line
            if line and judgement.holds and file not in private and _is_at(file, names):
                report, number = reports[judgement.claim.id], judgement.claim.number
                finding = RecalledFinding(
                    id=report["id"],
                    index=number,
                    file=relative_name(self._asked.root, os.path.join(self.index.root, file)),
                    line=line,
                    explanation=report["findings"][number]["explanation"],
                    question=report["question"],
                    recommendation=report["recommendation"],
                )
                findings.append(finding)
        return findings

    def with_files_at(self, table: str, paths: Sequence[str]) -> set[int]:
        """The scouts that the table ties to one of these files, or to one in these folders."""
        names = self.names(paths)
        scouts = set()
        for file in self.index.column(f"SELECT DISTINCT file FROM {table}"):
            if _is_at(file, names):
                scouts.update(self.index.column(f"SELECT scout FROM {table} WHERE file = ?", file))
        return scouts

    def names(self, paths: Sequence[str]) -> set[str]:
        """Those of the paths that concern this project, as names in it. "" is the whole project."""
        inside = os.path.join(self.index.root, "")
        names = set()
        for path in paths:
            if inside.startswith(os.path.join(path, "")):
                names.add("")
            elif path.startswith(inside):
                names.add(storable(relative_name(inside, path)))
        return names


def _ask_each_project(
    project: Project, ask: Callable[[_Reader], list[T]]
) -> tuple[list[T], list[Problem]]:
    """The answers of a project and those below it, and a warning for each invalid scout."""

    def answer_of(one: Project) -> tuple[list[T], list[bytes], list[str]]:
        def work(index: Index) -> tuple[list[T], list[bytes], list[str]]:
            answers = ask(_Reader(index, one, project))
            invalid = index.column("SELECT invalid_path FROM stored WHERE invalid_path IS NOT NULL")
            return answers, invalid, index.projects_below()

        return _use_index(str(one.root), work)

    answers, invalid, below = answer_of(project)
    for root in below:
        its_answers, its_invalid, _ = answer_of(inspect_project(Path(root))[0])
        answers += its_answers
        invalid += its_invalid
    if not invalid:
        return answers, []
    from scout_lifecycle.store.scouts import skipped_warnings

    return answers, skipped_warnings(map(os.fsdecode, invalid))


def _use_index(root: str, work: Callable[[Index], T]) -> T:
    """Use the index's file, or memory where that is locked or cannot be written."""
    try:
        return use_file(root, work, _WAIT_SECONDS)
    except IndexUnavailableError:
        pass
    try:
        return use_memory(root, work)
    except sqlite3.OperationalError as error:
        message = f"SQLite cannot index the scouts ({error}); use a Python whose SQLite has FTS5"
        raise Refusal("search_unavailable", message) from None


def _best_first(hits: list[_Hit]) -> list[ListedScout]:
    hits = sorted(hits, key=lambda hit: (-hit.score, -hit.seconds, hit.entry["id"]))
    return [hit.entry for hit in hits]


def _outdated_last(entries: list[ListedScout]) -> list[ListedScout]:
    def is_outdated(entry: ListedScout) -> bool:
        return entry["stale"] or entry["set_aside"] in ("replaced", "repeats", "withdrawn")

    return sorted(entries, key=is_outdated)


def _is_at(file: str, names: Iterable[str]) -> bool:
    """Whether a file is one of these names, or lies below one."""
    return any(name in ("", file) or file.startswith(f"{name}/") for name in names)


def _real_paths(project: Project, given: str) -> list[str]:
    """A path as typed in the current folder or, if nothing is there, as reports spell it."""
    paths = [os.path.realpath(os.path.join(start, given)) for start in (".", project.root)]
    inside = [path for path in paths if is_inside(path, project.root)]
    if not inside:
        message = f"{given} is outside the project; name a file or folder in it"
        raise Refusal("path_outside_root", message)
    existing = [path for path in inside if os.path.exists(path)]
    return existing[:1] or inside
