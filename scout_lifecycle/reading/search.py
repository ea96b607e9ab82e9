"""List and search scouts, and find what they say of a file, in a project and those below it."""

import os
from _sqlite3 import OperationalError  # `index` says why this is not from `sqlite3`.
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict, TypeVar, cast

from scout_lifecycle.helpers.files import is_inside
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import Project
from scout_lifecycle.reading import verdicts, words
from scout_lifecycle.reading.index import (
    IS_IN_USE,
    Index,
    IndexUnavailableError,
    sql_list,
    storable,
    use,
    use_file,
)
from scout_lifecycle.reading.matching import Matcher

T = TypeVar("T")

_MAX_QUERY_CHARACTERS = 1000
_MAX_LIMIT = 1_000_000
_MOST_RELATED = 3
_MOST_TRIED = 30  # of the best matches, for whether they are related
_SENTENCE_WORDS = 5  # From this many words on, a query is a question and not a list of conditions.
_WAIT_SECONDS = 2
_MOST_ASKED = 10
_LAST_NUMBER = "SELECT max(scout) FROM stored"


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
    names = _names_in(project, file) if file else None
    query = """SELECT scout FROM states JOIN entries USING (scout)
        WHERE ?1 IN ('', feature_slug) AND ?2 IN ('', status) ORDER BY seconds DESC, id"""

    def listed(index: Index) -> Listing:
        numbers = index.column(query, storable(feature or ""), storable(status or ""))
        if names:
            wanted = _with_files_at(index, "looked_at", names)
            numbers = [number for number in numbers if number in wanted]
        return Listing(_entries(index, numbers), _warnings(index))

    return ask_index(project, listed)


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

    def matching(index: Index) -> SearchResult:
        matcher = Matcher(index, words.with_parts(wanted))
        all_words = bool(index.rows("SELECT 1 FROM texts(?) LIMIT 1", has_all))
        if all_words and len(typed) < _SENTENCE_WORDS:
            best = matcher.best("+scout IN (SELECT rowid FROM texts(?))", limit + 1, has_all)
        else:
            best = matcher.best("1", limit + 1)
        scouts = sorted(_entries(index, list(best)[:limit]), key=_is_outdated)
        return SearchResult(scouts, _warnings(index), all_words, more=len(best) > limit)

    return ask_index(project, matching)


def related(project: Project, question: str, files: Sequence[str]) -> list[ListedScout]:
    """Up to three scouts that share one of the files, or seem to be about the question."""
    paths = {os.path.join(project.root, file) for file in files}

    def closest(index: Index) -> list[ListedScout]:
        matcher = Matcher(index, words.keywords(question))
        matches = matcher.best(IS_IN_USE)
        close = matcher.close_among(list(matches)[:_MOST_TRIED])
        shared_files: Counter[int] = Counter()
        for path in paths:
            name = storable(relative_name(project.root, path))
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
        return sorted(_entries(index, best), key=_is_outdated)

    return ask_index(project, closest)


def recall(project: Project, paths: Sequence[str]) -> Recalled:
    """The findings that hold today in these files or folders, by file and line."""
    from scout_lifecycle.anchors.code import WorkTree
    from scout_lifecycle.vcs.git import Git

    names = []
    for given in paths:
        names += _names_in(project, given)
        if not os.path.exists(project.root / names[-1]):
            raise Refusal("input_invalid", f"{given} does not exist; name a file or a folder")

    def recalled(index: Index) -> Recalled:
        # Code may have moved here from any file, so every scout's verdict is refreshed.
        in_use = index.column(f"SELECT scout FROM states WHERE {IS_IN_USE}")
        verdicts.refresh(index, in_use)
        numbers = _with_files_at(index, "rests_on", names).intersection(in_use)
        findings: list[RecalledFinding] = []
        scouts = verdicts.judge(index, numbers)
        for judged in sorted(scouts, key=lambda each: each.scout.seconds, reverse=True):
            findings += _holding(judged, names)
        return Recalled(findings, _warnings(index))

    findings, problems = ask_index(project, recalled)
    code = WorkTree(project.root, Git.find(project.root))
    private = code.private(finding["file"] for finding in findings)
    findings = [finding for finding in findings if finding["file"] not in private]
    findings.sort(key=lambda finding: (finding["file"], finding["line"]))
    return Recalled(findings, problems)


def ask_index(project: Project, ask: Callable[[Index], T]) -> T:
    """Ask the index once it is up to date. If its file is locked or read-only, it is in memory."""

    def work(index: Index) -> T:
        # The short "recent" watch comes first, since it shows most changes.
        if not all(index.is_current(watch) for watch in ("recent", "git", "scouts")):
            from scout_lifecycle.reading.indexing import update

            update(index)
        # Another process may index a changed scout anew meanwhile, under another number.
        for _ in range(_MOST_ASKED):
            last_number = index.rows(_LAST_NUMBER)
            answer = ask(index)
            if index.rows(_LAST_NUMBER) == last_number:
                break
        return answer

    with suppress(IndexUnavailableError):
        return use_file(str(project.root), work, _WAIT_SECONDS)
    try:
        return use(str(project.root), ":memory:", work)
    except OperationalError as error:
        message = f"SQLite cannot index the scouts ({error}); use a Python whose SQLite has FTS5"
        raise Refusal("search_unavailable", message) from None


def _entries(index: Index, numbers: Sequence[int]) -> list[ListedScout]:
    """These scouts in this order, with today's verdicts."""
    verdicts.refresh(index, numbers)
    keys = list(ListedScout.__annotations__)
    columns = ", ".join("shared" if key == "archived" else key for key in keys)
    query = f"""SELECT scout, {columns} FROM states JOIN entries USING (scout)
        WHERE scout IN {sql_list(numbers)} AND findings_holding IS NOT NULL"""
    entries = {}
    for number, *row in index.rows(query):
        entry = dict(zip(keys, row, strict=True))
        for flag in ("shared", "archived", "retired", "private", "stale"):
            entry[flag] = bool(entry[flag])
        entry["path"] = os.fsdecode(entry["path"])
        entries[number] = cast(ListedScout, entry)
    return [entries[number] for number in numbers if number in entries]


def _holding(judged: verdicts.Judged, names: Collection[str]) -> Iterator[RecalledFinding]:
    """A scout's findings that hold in these files or folders."""
    report = judged.scout.report
    for judgement in judged.standing.judgements:
        file, number = judged.folder + judgement.file, judgement.claim.number
        if judgement.line and judgement.holds and _is_at(file, names):
            yield RecalledFinding(
                id=report["id"],
                index=number,
                file=file,
                line=judgement.line,
                explanation=report["findings"][number]["explanation"],
                question=report["question"],
                recommendation=report["recommendation"],
            )


def _warnings(index: Index) -> list[Problem]:
    invalid = index.column("SELECT path FROM invalid")
    if not invalid:
        return []
    from scout_lifecycle.store.lookup import skipped_warnings

    return skipped_warnings(map(os.fsdecode, invalid))


def _is_outdated(entry: ListedScout) -> bool:
    return entry["stale"] or entry["set_aside"] in ("replaced", "repeats", "withdrawn")


def _with_files_at(index: Index, table: str, names: Collection[str]) -> set[int]:
    """The scouts that the table ties to one of these files, or to one in these folders."""
    scouts = set()
    for file in index.column(f"SELECT DISTINCT file FROM {table}"):
        if _is_at(file, names):
            scouts.update(index.column(f"SELECT scout FROM {table} WHERE file = ?", file))
    return scouts


def _is_at(file: str, names: Collection[str]) -> bool:
    """Whether a file is one of these names, or lies below one."""
    if "." in names:
        return True
    path = storable(file) + "/"
    return any(path.startswith(storable(name) + "/") for name in names)


def _names_in(project: Project, given: str) -> list[str]:
    """A path as typed in the current folder or, if nothing is there, as reports spell it."""
    paths = [os.path.realpath(os.path.join(start, given)) for start in (".", project.root)]
    inside = [path for path in paths if is_inside(path, project.root)]
    if not inside:
        message = f"{given} is outside the project; name a file or folder in it"
        raise Refusal("path_outside_root", message)
    existing = [path for path in inside if os.path.exists(path)]
    meant = existing[:1] or inside
    return [os.path.relpath(path, project.root).replace(os.sep, "/") for path in meant]
