"""Offer an agent the titles of the scouts that may save it work. The agent chooses among them.

A *listener* is any string that stands for one agent in one session, and `folder` is where it works.
This runs on every file that an agent reads, so what a rarer path needs is imported there.
"""

from __future__ import annotations

import os
import time
from functools import partial

from scout_lifecycle.helpers import roots
from scout_lifecycle.reading import offer_text
from scout_lifecycle.reading.hook_log import HookLog, subjects
from scout_lifecycle.reading.index import (
    IS_OFFERED,
    Index,
    IndexLockedError,
    IndexUnavailableError,
    sql_list,
    storable,
    use_file,
    use_memory,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Literal

    Occasion = Literal["explorer", "start", "prompt"]
    # An agent gets a list when it starts, and a hint at a later prompt or a file read.
    Size = Literal["long list", "list", "hint"]
    # A scout's score, its time, its id, and its line in an offer. The highest is the best.
    Title = tuple[float, float, str, str]
    # The titles that an index gives, and the roots of the projects below its own.
    Answer = tuple[list[Title], list[str]]
    # Gives the scouts of an index that are worth offering, by number, each with its score.
    Choice = Callable[[Index], dict[int, float]]

# With what the hook adds to a task, the lists must stay within 8,000 and 2,500 characters.
_MOST_CHARACTERS = {"long list": 7850, "list": 2490, "hint": 500}
_MOST_IN_A_HINT = 3
_MOST_IN_A_LIST = 400  # No more lines than this can fit.
_MOST_TRIED = 10
_ENDING = 6  # An id that we make ends in a dash and this many random hex digits.
_MOST_OF_A_PROMPT = 2000  # A prompt says early what it wants, and the rest is often a pasted log.
_MOST_IN_MEMORY = 100  # With no index file, each event reads all scouts again.
_LOCK_SECONDS = 0.3
_CATCH_UP_SECONDS = 0.6  # for all the projects of a monorepo together
_EXPLORERS_SECONDS = 2  # An explorer gets only one list, and is about to spend far longer.


def offer(
    folder: str, listener: str, occasion: Occasion, text: str, *, in_task: bool = False
) -> str | None:
    """What to tell an agent that is given this prompt or task, if anything.

    A "prompt" is a "start" for a listener that has had no list yet.
    """
    root = _root_around(folder)
    request = text[:_MOST_OF_A_PROMPT]
    if occasion == "prompt" and subjects(root, listener, "listed"):
        most = len(subjects(root, listener, "offered")) + _MOST_TRIED
        titles = _titles_at_and_below(root, partial(_close_to, request, most), _CATCH_UP_SECONDS)
        return _give(root, listener, "hint", offer_text.ON_PROMPT, titles)
    wait = _EXPLORERS_SECONDS if occasion == "explorer" else _CATCH_UP_SECONDS
    endings: list[bytes] = []  # of the ids in every project that is asked, offered or not

    def choose(index: Index) -> dict[int, float]:
        endings.extend(index.column("SELECT substr(id, ?) FROM stored", -_ENDING))
        return _best_then_newest(request, index)

    titles = _titles_at_and_below(root, choose, wait)
    size: Size = "long list" if occasion == "explorer" else "list"
    opening = offer_text.IN_TASK if in_task else offer_text.IN_SESSION
    whole_list = offer_text.framed(opening, [line for *_, line in titles])
    if len(whole_list) > _MOST_CHARACTERS[size]:
        titles = _with_short_ids(titles, endings)
    return _give(root, listener, size, opening, titles)


def offer_for_files(folder: str, listener: str, paths: Iterable[str]) -> str | None:
    """What to tell an agent that has seen the files at these real paths, if anything."""
    root = _root_around(folder)
    top = roots.folders_up_to_top(root)[-1]
    if not roots.is_work_tree_top(top):
        top = root
    files_by_root: dict[str, list[str]] = {}
    for path in paths:
        for project, file in _projects_with(top, path):
            files_by_root.setdefault(project, []).append(file)
    most = len(subjects(root, listener, "offered")) + _MOST_IN_A_HINT
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    titles = []
    for project, files in files_by_root.items():
        if _may_have_scouts(project):
            titles += _ask(project, partial(_resting_on, files, most), deadline)[0]
    return _give(root, listener, "hint", offer_text.ON_FILE, titles)


def forget(folder: str, listener: str) -> None:
    """After a compaction, an agent no longer has what it was offered."""
    root = _root_around(folder)
    if subjects(root, listener, "offered"):
        with HookLog(root) as log:
            log.forget(listener)


def same_listener(folder: str, old: str, new: str) -> None:
    """Note that the listener that was called `old` is the one called `new`."""
    root = _root_around(folder)
    if subjects(root, old, "offered"):
        with HookLog(root) as log:
            log.rename(old, new)


def _give(root: str, listener: str, size: Size, opening: str, titles: list[Title]) -> str | None:
    """The offer, with the best titles that fit. A hint has only those that are new to the agent."""
    if not titles:
        return None
    is_hint = size == "hint"
    room = _MOST_CHARACTERS[size] - len(offer_text.framed(opening, []))
    lines: dict[str, str] = {}
    # The log stays open, so that two hooks at the same moment do not give the same title.
    with HookLog(root) as log:
        known = log.subjects(listener, "offered") if is_hint else set()
        for _, _, scout_id, line in sorted(titles, reverse=True):
            if scout_id in known:
                continue
            room -= len(line) + 1
            if room < 0 or (is_hint and len(lines) == _MOST_IN_A_HINT):
                break
            lines[scout_id] = line
        log.add(listener, "offered", lines)
        if not is_hint:
            log.add(listener, "listed", [""])
    return offer_text.framed(opening, list(lines.values())) if lines else None


def _with_short_ids(titles: list[Title], endings: list[bytes]) -> list[Title]:
    """Make room for more titles. `scout show` takes an id's ending, if no other id ends so."""
    from collections import Counter

    ids_with = Counter(endings)
    shorter = []
    for score, seconds, scout_id, line in titles:
        ending = scout_id.rpartition("-")[2]
        # A word at the end of a chosen id may also start another, which `scout show` would find.
        is_random = len(ending) == _ENDING and set(ending) <= set("0123456789abcdef")
        is_unique = ids_with[ending.encode()] == 1
        name = ending if is_random and is_unique else scout_id
        shorter.append((score, seconds, scout_id, name + line.removeprefix(scout_id)))
    return shorter


# Which scouts of one index to offer


def _best_then_newest(request: str, index: Index) -> dict[int, float]:
    from scout_lifecycle.reading.matching import Matcher
    from scout_lifecycle.reading.words import keywords

    best = Matcher(index, keywords(request)).best(IS_OFFERED, _MOST_IN_A_LIST)
    newest = f"SELECT scout FROM states WHERE {IS_OFFERED} ORDER BY seconds DESC LIMIT ?"
    return dict.fromkeys(index.column(newest, _MOST_IN_A_LIST - len(best)), 0.0) | best


def _close_to(request: str, most: int, index: Index) -> dict[int, float]:
    from scout_lifecycle.reading.matching import Matcher
    from scout_lifecycle.reading.words import keywords

    matcher = Matcher(index, keywords(request))
    best = matcher.best(IS_OFFERED, most)
    return {scout: best[scout] for scout in matcher.close_among(list(best))}


def _resting_on(files: list[str], most: int, index: Index) -> dict[int, float]:
    query = f"""SELECT scout, sum(definitions) AS total FROM rests_on JOIN states USING (scout)
        WHERE file IN ({", ".join("?" * len(files))}) AND {IS_OFFERED}
        GROUP BY scout ORDER BY total DESC, seconds DESC LIMIT {most}"""
    return dict(index.rows(query, *map(storable, files)))


def _titles_at_and_below(root: str, choose: Choice, seconds_to_wait: float) -> list[Title]:
    deadline = time.monotonic() + seconds_to_wait
    if _may_have_scouts(root):
        titles, below = _ask(root, choose, deadline)
    else:
        titles, below = [], _projects_below(root)
    for nested in filter(_may_have_scouts, below):
        titles += _ask(nested, choose, deadline)[0]
    return titles


def _ask(root: str, choose: Choice, deadline: float) -> Answer:
    """Ask one project's index, unless that cannot be brought up to date in time."""

    def from_file(index: Index) -> Answer:
        if not (index.is_current("recent") and index.is_current("verdicts")):
            from scout_lifecycle.reading.catch_up import catch_up

            if not catch_up(index, deadline):
                return [], []
        return _titles(index, choose(index)), index.projects_below()

    def from_memory(index: Index) -> Answer:
        from scout_lifecycle.reading.catch_up import index_everything

        index_everything(index, _MOST_IN_MEMORY)
        return _titles(index, choose(index)), index.projects_below()

    try:
        return use_file(root, from_file, _LOCK_SECONDS)
    except IndexLockedError:  # Another process is writing, and the agent must not wait.
        return [], []
    except IndexUnavailableError:
        return use_memory(root, from_memory)


def _titles(index: Index, scores: dict[int, float]) -> list[Title]:
    query = f"""SELECT scout, seconds, id, title, completed_at, has_changed
        FROM states JOIN scouts USING (scout) WHERE scout IN {sql_list(scores)}"""
    titles = []
    for scout, seconds, scout_id, *facts in index.rows(query):
        titles.append((scores[scout], seconds, scout_id, offer_text.title_line(scout_id, *facts)))
    return titles


# Which projects to ask


def _root_around(folder: str) -> str:
    """The project in which an agent works. A submodule that is none counts as its parent's."""
    root = roots.nearest_root(folder)
    above = os.path.dirname(root)
    if above == root or _may_have_scouts(root):
        return root
    parent_top = roots.folders_up_to_top(above)[-1]
    if os.path.exists(os.path.join(parent_top, ".gitmodules")):
        return _root_around(above)
    return root


def _may_have_scouts(root: str) -> bool:
    """A repository needs no `.aioson/` for its surveys, which lie in its git folder."""
    if roots.is_project(root):
        return True
    local = roots.local_dir(root) if roots.is_work_tree_top(root) else None
    return local is not None and os.path.isdir(os.path.join(local, "surveys"))


def _projects_below(top: str) -> list[str]:
    """The projects of a work tree whose top is not one itself."""
    if not roots.is_work_tree_top(top):
        return []
    from scout_lifecycle.store.scouts import open_stores

    return [str(store.root) for store in open_stores(top)[1:]]


def _projects_with(top: str, path: str) -> Iterator[tuple[str, str]]:
    """The root of each project of this work tree whose scouts may cite a file, and its name there.

    A file of another work tree stands for the one of the same name here.
    """
    folder = os.path.dirname(path)
    while folder != top and not _is_same_repository(folder, top):
        if os.path.dirname(folder) == folder:
            return
        folder = os.path.dirname(folder)
    here = os.path.join(top, os.path.relpath(path, folder))
    root = here
    while root != top:
        root = os.path.dirname(root)
        yield root, roots.relative_name(root, here)


def _is_same_repository(folder: str, top: str) -> bool:
    if not (roots.is_work_tree_top(folder) and roots.is_work_tree_top(top)):
        return False
    return roots.git_dirs(folder)[1] == roots.git_dirs(top)[1]
