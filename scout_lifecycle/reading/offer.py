"""Offer an agent the titles of the scouts that may save it work. The agent chooses among them.

A *listener* is any string that stands for one agent in one session, and `folder` is where it works,
in a git repository. This runs on every file that an agent reads, so what a rarer path needs is
imported there.
"""

from __future__ import annotations

import os
import time
from functools import partial

from scout_lifecycle.helpers import roots
from scout_lifecycle.reading import hook_log, offer_text
from scout_lifecycle.reading.index import (
    IS_OFFERED,
    Index,
    IndexLockedError,
    sql_list,
    storable,
    use_file,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Literal

    Occasion = Literal["explorer", "start", "prompt"]
    Titles = dict[str, str]  # by a scout's id, its line in an offer; the best come first

# An agent gets a list when it starts, and a hint at a later prompt or a file read.
# With what the hook adds to a task, the lists must stay within 8,000 and 2,500 characters.
_EXPLORERS_CHARACTERS = 7850
_LIST_CHARACTERS = 2490
_HINT_CHARACTERS = 500
_MOST_IN_A_HINT = 3
_MOST_IN_A_LIST = 400  # No more lines than this can fit.
_MOST_TRIED = 10
_A_LIST = ""  # Among the ids that a listener was offered, this says that it has had a list.
_ENDING = 6  # An id that we make ends in a dash and this many random hex digits.
_MOST_OF_A_PROMPT = 2000  # A prompt says early what it wants, and the rest is often a pasted log.
_LOCK_SECONDS = 0.3
_CATCH_UP_SECONDS = 0.6
_EXPLORERS_SECONDS = 2  # An explorer gets only one list, and is about to spend far longer.


def offer(
    folder: str, listener: str, occasion: Occasion, text: str, *, in_task: bool = False
) -> str | None:
    """What to tell an agent that is given this prompt or task, if anything.

    A "prompt" is a "start" for a listener that has had no list yet.
    """
    root = _root_around(folder)
    if not _may_have_scouts(root) and not _has_projects_below(root):
        return None
    request = text[:_MOST_OF_A_PROMPT]
    is_explorer = occasion == "explorer"
    deadline = time.monotonic() + (_EXPLORERS_SECONDS if is_explorer else _CATCH_UP_SECONDS)
    known = hook_log.offered_to(root, listener) if occasion == "prompt" else set()
    if _A_LIST in known:
        titles = _ask(root, partial(_close_to, request, len(known) + _MOST_TRIED), deadline)
        return _hint(root, listener, offer_text.ON_PROMPT, titles, known)

    opening = offer_text.IN_TASK if in_task else offer_text.IN_SESSION
    room = _EXPLORERS_CHARACTERS if is_explorer else _LIST_CHARACTERS
    titles = _ask(root, partial(_list, request, opening, room), deadline)
    if not titles:
        return None
    hook_log.note_offered(root, listener, [_A_LIST, *titles])
    return offer_text.framed(opening, list(titles.values()))


def offer_for_files(folder: str, listener: str, paths: Iterable[str]) -> str | None:
    """What to tell an agent that has seen the files at these real paths, if anything."""
    root = _root_around(folder)
    top = roots.folders_up_to_top(root)[-1]
    files_by_root: dict[str, list[str]] = {}
    for path in paths:
        for project, file in _projects_with(top, path):
            files_by_root.setdefault(project, []).append(storable(file))
    known = hook_log.offered_to(root, listener)
    most = len(known) + _MOST_IN_A_HINT
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    titles: Titles = {}
    # An outer project ranks the scouts of the inner ones too, once git knows of those. So its
    # titles go first, but it is asked last, since making its index may use up the time.
    for project in sorted(filter(_may_have_scouts, files_by_root), reverse=True):
        choose = partial(_resting_on, files_by_root[project], most)
        titles = _ask(project, choose, deadline) | titles
    return _hint(root, listener, offer_text.ON_FILE, titles, known)


def forget(folder: str, listener: str) -> None:
    """After a compaction, an agent no longer has what it was offered."""
    hook_log.forget(_root_around(folder), listener)


def same_listener(folder: str, old: str, new: str) -> None:
    """Note that the listener that was called `old` is the one called `new`."""
    hook_log.rename(_root_around(folder), old, new)


def _hint(root: str, listener: str, opening: str, titles: Titles, known: set[str]) -> str | None:
    """An offer of the best few titles that are new to the listener."""
    new: Titles = {}
    for scout_id, line in titles.items():
        if scout_id not in known and len(new) < _MOST_IN_A_HINT:
            new[scout_id] = line
    chosen = _that_fit(new, opening, _HINT_CHARACTERS)
    if chosen:  # Another hook may have given some of them a moment ago.
        known = hook_log.note_offered(root, listener, chosen)
    lines = [line for scout_id, line in chosen.items() if scout_id not in known]
    return offer_text.framed(opening, lines) if lines else None


def _that_fit(titles: Titles, opening: str, room: int) -> Titles:
    room -= len(offer_text.framed(opening, []))
    fitting = {}
    for scout_id, line in titles.items():
        room -= len(line) + 1
        if room < 0:
            break
        fitting[scout_id] = line
    return fitting


# Which scouts of an index to offer


def _ask(root: str, choose: Callable[[Index], Titles], deadline: float) -> Titles:
    """Choose from a project's index, unless that cannot be brought up to date in time."""

    def work(index: Index) -> Titles:
        if index.is_current("recent") and index.is_current("verdicts"):
            return choose(index)
        from scout_lifecycle.reading.catch_up import catch_up

        return choose(index) if catch_up(index, deadline) else {}

    try:
        return use_file(root, work, _LOCK_SECONDS)
    except IndexLockedError:  # Another process is writing, and the agent must not wait.
        return {}


def _list(request: str, opening: str, room: int, index: Index) -> Titles:
    """As many titles as fit: the best matches, and then the newest."""
    from scout_lifecycle.reading.matching import Matcher
    from scout_lifecycle.reading.words import keywords

    best = Matcher(index, keywords(request)).best(IS_OFFERED, _MOST_IN_A_LIST)
    query = f"SELECT scout FROM states WHERE {IS_OFFERED} ORDER BY seconds DESC, scout DESC LIMIT ?"
    newest = index.column(query, _MOST_IN_A_LIST - len(best))
    titles = _titles(index, [*best, *newest])
    if _that_fit(titles, opening, room) == titles:
        return titles
    return _that_fit(_with_short_ids(index, titles), opening, room)


def _with_short_ids(index: Index, titles: Titles) -> Titles:
    """Make room for more titles. `scout show` takes an id's ending, if no other id ends so."""
    from collections import Counter

    ids_with = Counter(index.column("SELECT substr(name, ?) FROM stored", -_ENDING))
    shorter = dict(titles)
    for scout_id, line in titles.items():
        ending = scout_id.rpartition("-")[2]
        # A word at the end of a chosen id may also start another, which `scout show` would find.
        is_random = len(ending) == _ENDING and set(ending) <= set("0123456789abcdef")
        if is_random and ids_with[ending] == 1:
            shorter[scout_id] = ending + line.removeprefix(scout_id)
    return shorter


def _close_to(request: str, most: int, index: Index) -> Titles:
    from scout_lifecycle.reading.matching import Matcher
    from scout_lifecycle.reading.words import keywords

    matcher = Matcher(index, keywords(request))
    best = matcher.best(IS_OFFERED, most)
    return _titles(index, matcher.close_among(list(best)))


def _resting_on(files: list[str], most: int, index: Index) -> Titles:
    query = f"""SELECT scout FROM rests_on JOIN states USING (scout)
        WHERE file IN ({", ".join("?" * len(files))}) AND {IS_OFFERED}
        GROUP BY scout ORDER BY sum(definitions) DESC, seconds DESC, scout DESC LIMIT {most}"""
    return _titles(index, index.column(query, *files))


def _titles(index: Index, numbers: list[int]) -> Titles:
    query = f"""SELECT scout, id, title, completed_at, has_changed
        FROM states JOIN entries USING (scout) WHERE scout IN {sql_list(numbers)}"""
    facts_of = {number: facts for number, *facts in index.rows(query)}
    titles = {}
    for number in numbers:
        if number in facts_of:  # Another process may just have removed the scout.
            scout_id, *facts = facts_of[number]
            titles[scout_id] = offer_text.title_line(scout_id, *facts)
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


def _has_projects_below(top: str) -> bool:
    from scout_lifecycle.store.scouts import open_stores

    return len(open_stores(top)) > 1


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
    return roots.is_work_tree_top(folder) and roots.git_dirs(folder)[1] == roots.git_dirs(top)[1]
