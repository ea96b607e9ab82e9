"""Whether an answer draws on files that git does not share, and what it repeats of them."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from scout_lifecycle.project import Project
from scout_lifecycle.redaction import possible_secrets
from scout_lifecycle.redaction.local_files import LocalFile, LocalFiles
from scout_lifecycle.redaction.paths import without_home_folders
from scout_lifecycle.redaction.spans import WordFinder
from scout_lifecycle.redaction.text_in_git import TextInGit
from scout_lifecycle.redaction.word_shapes import is_path
from scout_lifecycle.vcs.git import Git

# Every answer is compared with the private files that it does not name, up to these limits.
_MOST_FILES = 200
_LARGEST_FILE = 32_000

_SHORTEST_LINE = 8
_LONGEST_LINE = 2000
_MOST_LINES_ALIKE = 50
_SETTING = r"""["']?[\w.-]+["']? ?[=:] ?["']?([^\s"']{6,}?)["']?,?"""
_A_FEW_PLAIN_WORDS = r"[A-Za-z ,.]{,24}:?"


class Privacy(NamedTuple):
    """The files that an answer names or repeats, by their names from the project's root."""

    private: list[str]  # ignored, outside the repository, encrypted or hidden
    untracked: list[str]
    copied: list[str]  # the lines and values that it repeats of them, and that git lacks


def privacy_of(project: Project, text: str, files_read: Iterable[str] = ()) -> Privacy:
    """`text` is the answer as the agent gave it. A file that it read counts only if repeated."""
    git = Git.around(project.root)
    local_files = LocalFiles(git, project.root)
    named = local_files.named_in(text)

    repeated = {}
    for file in named | local_files.called(files_read):
        repeated[file] = repeated_from([file], text)
    for file in islice(filter(_is_small, local_files.private()), _MOST_FILES):
        if file not in repeated:
            repeated[file] = set(_repeated_beyond_chance(file, text))
    copied = TextInGit(git, project.root).words_not_in_git(set().union(*repeated.values()))

    private, untracked = set(), set()
    for file, pieces in repeated.items():
        if file not in named and not pieces & copied:
            continue
        if file.is_private:
            private.add(without_home_folders(file.name))
        else:
            untracked.add(file.name)
    return Privacy(sorted(private), sorted(untracked), sorted(copied))


def repeated_from(files: Collection[LocalFile], text: str) -> set[str]:
    """The lines and the values of the files that stand in a text. Git may have some of them too."""
    if not files:
        return set()
    words = frozenset(_words(text))
    pieces: set[str] = set()
    for file in files:
        examined: Counter[frozenset[str]] = Counter()
        for line in dict.fromkeys(_lines_of(file.read())):
            # Finding a line's values is slow, and a log has thousands with the same few words.
            shared = words.intersection(_words(line))
            if shared and examined[shared] < _MOST_LINES_ALIKE:
                examined[shared] += 1
                pieces.update(possible_secrets.in_withheld_quote(line))
                pieces.update(filter(_is_telling, (line.strip(), _tidied(line))))
    return {piece for piece, _ in WordFinder(pieces).find(text)}


def _repeated_beyond_chance(file: LocalFile, text: str) -> Iterator[str]:
    """Only whole lines and settings count, since the agent may never have seen this file."""
    content = file.read()
    if content.split() == text.split():  # The answer itself was saved in an ignored file.
        return
    for line in map(_tidied, content.splitlines()):
        is_distinct = _is_telling(line) and not re.fullmatch(_A_FEW_PLAIN_WORDS, line)
        if is_distinct and _stands_in(line, text):
            yield line
        setting = re.fullmatch(_SETTING, line)
        if setting and _stands_in(setting[1], text):
            yield from {setting[1]}.intersection(possible_secrets.in_withheld_quote(line))


def _lines_of(content: str) -> Iterator[str]:
    """A very long line, as of minified JSON, comes in parts."""
    for line in content.splitlines():
        yield from line.split(",") if len(line) > _LONGEST_LINE else [line]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]{3,}", text)


def _tidied(line: str) -> str:
    return " ".join(line.split()).removeprefix("export ")


def _is_telling(line: str) -> bool:
    """Whether a line says more than a name or a path does."""
    is_name = line.rstrip(",:;").isidentifier()
    return len(line) >= _SHORTEST_LINE and bool(_words(line)) and not (is_name or is_path(line))


def _stands_in(piece: str, text: str) -> bool:
    """Whether the text has the piece, other than as part of a longer word."""
    return piece in text and bool(re.search(rf"(?a)(?<!\w){re.escape(piece)}(?!\w)", text))


def _is_small(file: LocalFile) -> bool:
    return os.path.getsize(file.path) <= _LARGEST_FILE
