"""Find a program and pass it arguments, in a way that the project's own files cannot subvert."""

import os
import sys
from collections.abc import Iterable, Sequence

from scout_lifecycle.problems import Refusal

_BATCH_SUFFIXES = (".bat", ".cmd")


def find_program(name: str, folders: Iterable[str] | None = None) -> str | None:
    """The absolute path of a program in one of `folders`, which default to the PATH.

    The current folder is never searched, as it would be by Windows, by `shutil.which` there, and
    through a relative entry of the PATH anywhere.
    """
    suffixes = (".exe", ".com", *_BATCH_SUFFIXES) if sys.platform == "win32" else ("",)
    names = [name] if name.lower().endswith(suffixes) else [name + suffix for suffix in suffixes]
    if folders is None:
        folders = os.get_exec_path()
    for folder in filter(os.path.isabs, folders):
        for candidate in names:
            path = os.path.join(folder, candidate)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def for_subprocess(words: Sequence[str]) -> list[str] | str:
    """A command as `subprocess` must be given it, for each word to arrive as one argument.

    npm installs programs on Windows as batch files. Those are run by cmd.exe, which would start a
    second command at an `&` that is not in quotes, and for which `subprocess` does not quote.
    """
    if sys.platform == "win32" and words[0].lower().endswith(_BATCH_SUFFIXES):
        return " ".join(_quoted_for_batch(word, words[0]) for word in words)
    return list(words)


def _quoted_for_batch(word: str, program: str) -> str:
    if set(word) & set('"%\r\n'):
        what = f"the batch file {program} cannot be given {word!r}"
        raise Refusal("input_invalid", f'{what}; leave out line breaks, " and %')
    # A backslash just before the closing quote would escape it.
    backslashes = word.removeprefix(word.rstrip("\\"))
    return f'"{word}{backslashes}"'


def this_program() -> str | None:
    """The `scout` of this installation, spelled so that sh can start it on Windows too."""
    folders = [os.path.dirname(sys.executable), os.path.dirname(sys.argv[0]), *os.get_exec_path()]
    program = find_program("scout", folders)
    return program and program.replace(os.sep, "/")
