"""Which of the project's files an answer means by a path, which may be short or relative."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.surveys.spellings import Spelling, is_surely_file, spellings

_MOST_NAMESAKES = 20  # A short name that fits more files than this means none of them.
_LEADING_DOTS = re.compile(r"^(?:.*\.\.\./|(?:\.\.?/)+|@/)")
_BASE_FOLDER = re.compile(r"(?i)\b(?:relative to|paths (?:are )?(?:all )?under) `?([^\s`]+)")
_ONLY_WORDS = bytes(b if b > 127 or chr(b).isalnum() or b in b"_$" else 32 for b in range(256))


class NamedFiles:
    def __init__(
        self, text: str, code: Code, files_read: Iterable[str], agents_folder: str
    ) -> None:
        self._text = text
        self._code = code
        self._read = set(files_read)
        self._agents_folder = agents_folder
        # In a monorepo, a path may start at the top of the work tree.
        self._folder = code.git.prefix_of(code.root) if code.git else ""
        self._by_last_word = defaultdict(list)
        for name in code.names():
            self._by_last_word[_last_word(name)].append(name)
        self._base_folders = [folder.strip("./") + "/" for folder in _BASE_FOLDER.findall(text)]
        self._fitting = cache(self._find_fitting)
        self.candidates = cache(self._find_candidates)
        self._words = cache(lambda file: words_in(code.read(file) or b""))

        self.paths = [s for s in spellings(text) if self._fitting(s.path) or is_surely_file(s.path)]
        self._named_in_full: set[str] = set()
        for spelling in self.paths:
            if len(self._fitting(spelling.path)) == 1:
                self._named_in_full.update(self._fitting(spelling.path))
        self._known = self._read | self._named_in_full

    def within(self, start: int, end: int) -> list[Spelling]:
        first = bisect_left(self.paths, start, key=lambda path: path.start)
        stop = bisect_left(self.paths, end, key=lambda path: path.start)
        return self.paths[first:stop]

    def meant_by(self, paths: Iterable[Spelling]) -> list[str]:
        """The files that these paths name beyond doubt."""
        choices = [self.candidates(spelling.path) for spelling in paths]
        return list(dict.fromkeys(files[0] for files in choices if len(files) == 1))

    def known_as(self, path: str) -> list[str]:
        """The files that the path fits, and that are named in full or were read."""
        return [name for name in self._fitting(path) if name in self._known]

    def has_one_of(self, words: Iterable[str], file: str) -> bool:
        return any(word.encode() in self._words(file) for word in words)

    def _find_candidates(self, path: str) -> list[str]:
        """Of namesakes, the one that is spelt out, or else those named in full or read."""
        fitting = self._fitting(path)
        from_project = path.removeprefix("./").removeprefix(self._folder)
        for folder in self._base_folders:
            if folder + from_project in fitting:
                return [folder + from_project]
        if self._was_read_in_another_project(path) and not self._read.intersection(fitting):
            return []
        if from_project in fitting:
            return self._at_top_or_nearer(from_project, fitting)
        if known := self.known_as(path):
            return known
        return fitting if len(fitting) <= _MOST_NAMESAKES else []

    def _was_read_in_another_project(self, path: str) -> bool:
        """The files that were read in the rest of a monorepo have absolute paths."""
        top = f"{self._code.git.top.as_posix()}/" if self._code.git else "/"
        return any(file.startswith(top) and file.endswith(f"/{path}") for file in self._read)

    def _at_top_or_nearer(self, name: str, fitting: list[str]) -> list[str]:
        """A file's whole name may also be short for a namesake where the agent stood or read.

        An answer that spells that namesake out tells the two apart itself.
        """
        fitting = [file for file in fitting if file not in self._named_in_full]
        nearer = f"{self._agents_folder}/{name}"
        if nearer in fitting:
            both = [name, nearer]
            return [file for file in both if file in self._read] or both
        return [name] if name in self._read else [name, *sorted(self._read.intersection(fitting))]

    def _find_fitting(self, path: str) -> list[str]:
        path = _LEADING_DOTS.sub("", path)
        names = []
        for name in self._by_last_word.get(_last_word(path), ()):
            # A spelling stops at a space, so the rest of that part must be in the text.
            rest = name.removesuffix(path).rpartition("/")[2]
            has_space = name.endswith(f" {path}") and rest + path in self._text
            if has_space or f"/{self._folder}{name}".endswith(f"/{path}"):
                names.append(name)
        return [name for name in names if not self._is_link_out(name)]

    def _is_link_out(self, name: str) -> bool:
        """A tracked link may lead to an ignored file, whose text must not be anchored."""
        path = self._code.root / name
        if not os.path.islink(path):
            return False
        target = relative_name(self._code.root, os.path.realpath(path))
        return target not in self._by_last_word.get(_last_word(target), ())


def words_in(code: bytes) -> set[bytes]:
    return set(code.translate(_ONLY_WORDS).split())


def _last_word(path: str) -> str:
    return path.rpartition("/")[2].rpartition(" ")[2]
