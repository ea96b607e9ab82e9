"""Tell from an agent's shell command which files and briefs it was shown.

This runs after every command of an agent, so it imports next to nothing.
"""

from __future__ import annotations

import os
import re

ANY_BRIEF = "*"

_PRINTERS = {"cat", "nl", "sed", "awk", "head", "tail", "less", "more", "bat", "Get-Content"}
_SEPARATORS = {";", "|", "&", "(", ")", "\n"}
_REDIRECTIONS = {"<", ">"}
_QUOTED = r"""(["'])(?s:(.*?))(?:\1|\Z)"""
_WORD = r"""[;|&()\n<>]|(?:"[^"]*"?|'[^']*'?|\\ |[^\s;|&()<>])+"""
_MOST_CHARACTERS = 4000  # A longer command is most likely a here-document.


def files_shown(command: str, folder: str, *, has_moved: bool = False) -> list[str]:
    """The real paths of the files that a command prints.

    It started in `folder`. If the shell `has_moved`, that is where it ended instead.
    """
    if not any(printer in command for printer in _PRINTERS):
        return []
    paths = []
    here = folder
    for program, *arguments in _simple_commands(command):
        if program == "cd" and arguments:
            target = os.path.expanduser(arguments[-1])
            is_done = has_moved and _leads_to(target, folder)
            here = folder if is_done else os.path.join(here, target)
        elif os.path.basename(program) in _PRINTERS:
            paths += _files_among(_inputs(arguments), here)
    return paths


def briefs_shown(command: str) -> list[str]:
    """The ids that a command gives to `scout show`. One that the shell works out is `ANY_BRIEF`."""
    if "scout" not in command:
        return []
    ids = []
    for words in _simple_commands(command):
        for index, word in enumerate(words):
            rest = words[index + 1 :]
            if os.path.basename(word) == "scout" and rest[:1] == ["show"]:
                ids += [ANY_BRIEF] if "xargs" in words else _inputs(rest[1:])[:1]
    return [given if re.fullmatch(r"[\w.-]+", given) else ANY_BRIEF for given in ids]


def _files_among(words: list[str], folder: str) -> list[str]:
    paths = [os.path.join(folder, os.path.expanduser(word)) for word in words]
    return [os.path.realpath(path) for path in paths if os.path.isfile(path)]


def _leads_to(target: str, folder: str) -> bool:
    last_name = os.path.basename(os.path.normpath(target))
    return last_name in (os.path.basename(folder), os.pardir)


def _inputs(arguments: list[str]) -> list[str]:
    """The arguments that are no options, up to the first redirection."""
    words = []
    for word in arguments:
        if word in _REDIRECTIONS:
            break
        if word and not word.startswith("-"):
            words.append(word)
    return words


def _simple_commands(command: str) -> list[list[str]]:
    """Each program that a command starts, with its arguments."""
    commands: list[list[str]] = [[]]
    for word in _words(command[:_MOST_CHARACTERS]):
        if word in _SEPARATORS:
            commands.append([])
        elif _starts_a_script(commands[-1]):
            commands += _simple_commands(word)
        else:
            commands[-1].append(word)
    return [words for words in commands if words]


def _starts_a_script(words: list[str]) -> bool:
    """Whether the next word is a command of its own, as after `bash -lc`."""
    return len(words) == 2 and words[0].endswith("sh") and words[1] in ("-c", "-lc")


def _words(command: str) -> list[str]:
    """Split a command much as a shell does."""
    words = re.findall(_WORD, command.replace("\\\n", " "))
    return [re.sub(_QUOTED, r"\2", word).replace("\\ ", " ") for word in words]
