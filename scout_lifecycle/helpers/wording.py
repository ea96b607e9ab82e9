"""Small pieces that messages are made of."""

import os
import sys
from collections.abc import Iterable
from functools import cache


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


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
    return absolute.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")


def command(*words: str) -> str:
    """A command line to paste into a shell, in backticks."""
    from shlex import join

    return f"`{join(words)}`"


def scout_command(*arguments: str) -> str:
    """A `scout` command line that runs as shown."""
    return command(*_scout_program(), *arguments)


@cache  # a run may suggest a command for each of thousands of scouts
def _scout_program() -> list[str]:
    """How the reader can start this very installation."""
    from shutil import which

    folder = os.path.dirname(sys.executable)
    script = which("scout", path=folder)
    on_path = which("scout")
    # A hook's PATH is not the user's: runners put a private environment in front.
    in_hook = "PRE_COMMIT" in os.environ or "GIT_INDEX_FILE" in os.environ
    if not in_hook and on_path and (not script or os.path.samefile(on_path, script)):
        return ["scout"]
    return [script.replace(os.sep, "/")] if script else [sys.executable, "-m", "scout_lifecycle"]
