"""Small pieces that messages are made of."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache

from scout_lifecycle.helpers import roots
from scout_lifecycle.helpers.programs import find_program


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def some_of(names: Sequence[str]) -> str:
    """The first three of a list that may be long, such as `a, b, c and 9 more`."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def nearest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A bracketed hint to append to a sentence, or nothing."""
    match = nearest(word, choices)
    return f' (did you mean "{match}"?)' if match else ""


def display_path(path: "str | os.PathLike[str]") -> str:
    """A path as someone in the current folder would type it."""
    absolute = os.path.abspath(path)
    # Git runs hooks at the top of the work tree, and tells them in which folder the user stands.
    here = os.path.normpath(os.path.join(os.getcwd(), os.environ.get("GIT_PREFIX", "")))
    return absolute.removeprefix(os.path.join(here, "")).replace(os.sep, "/")


def command(*words: str) -> str:
    """A command line to paste into a shell, in backticks."""
    from shlex import join

    return f"`{join(words)}`"


def scout_command(*arguments: str) -> str:
    """A `scout` command line that runs as shown."""
    return command(*_scout_program(), *arguments)


@cache  # A run may suggest a command for each of thousands of scouts.
def _scout_program() -> list[str]:
    """The words that start this installation: plain `scout` if the PATH leads to it."""
    script = find_program("scout", [os.path.dirname(sys.executable)])
    folders = os.get_exec_path()
    if _is_runners_environment():  # The runner added it to the PATH, so the user's shell lacks it.
        folders = [folder for folder in folders if not folder.startswith(sys.prefix)]
    on_path = find_program("scout", folders)
    if on_path and (not script or os.path.samefile(on_path, script)):
        return ["scout"]
    if script is None:
        return [sys.executable, "-m", "scout_lifecycle"]
    script = script.replace(os.sep, "/")
    return ["git", "scout"] if _is_aliased(script) else [script]


def _is_aliased(script: str) -> bool:
    """Whether this clone's `git scout` starts the script, as it does after a first commit."""
    top = roots.folders_up_to_top(os.getcwd())[-1]
    try:
        with open(os.path.join(roots.git_dirs(top)[1], "config"), "rb") as config:
            return os.fsencode(f"exec {script}\n") in config.read()
    except OSError:
        return False


def _is_runners_environment() -> bool:
    """Whether pre-commit or prek installed this copy of the package, for its hooks alone."""
    parent, name = os.path.split(sys.prefix)
    return name.startswith("py_env") or os.path.basename(parent) == "hooks"


def total_cost(costs: Sequence[float | None]) -> float | None:
    """The sum of the costs, or None if there is none or any is unknown."""
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 6) if known and len(known) == len(costs) else None


def cost_in_words(costs: Sequence[float | None]) -> str:
    known = [cost for cost in costs if cost is not None]
    if not known:
        return "unknown"
    amount = sum(known)
    dollars = f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
    return dollars if len(known) == len(costs) else f"at least {dollars}"
