"""Which of the project's files an answer means by a path, which may be short or relative."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.surveys.spellings import Spelling, is_surely_file, spellings

ELSEWHERE = ""  # stands for a file that the answer names and that we cannot find

_MOST_NAMESAKES = 20  # A short name that fits more files than this means none of them.
_LEADING_DOTS = re.compile(r"^(?:.*\.\.\./|(?:\.\.?/)+|@/)")
_BASE_FOLDER = re.compile(r"(?i)\b(?:relative to|paths (?:are )?(?:all )?under) `?([^\s`]+)")


class NamedFiles:
    def __init__(self, text: str, code: Code, files_read: Iterable[str]) -> None:
        self._text = text
        self._code = code
        # In a monorepo, a path may start at the top of the work tree.
        self._folder = code.git.prefix_of(code.root) if code.git else ""
        self._by_last_word = defaultdict(list)
        for name in code.names():
            self._by_last_word[_last_word(name)].append(name)
        stated = [folder.strip("./") + "/" for folder in _BASE_FOLDER.findall(text)]
        self._base_folders = [*dict.fromkeys(stated), ""]
        self._fitting = cache(self._find_fitting)
        self.candidates = cache(self._find_candidates)
        self.meant_by = cache(self._find_meant)

        self.paths = [s for s in spellings(text) if self.is_file(s.path)]
        self._known = set(files_read)
        for spelling in self.paths:
            if len(self._fitting(spelling.path)) == 1:
                self._known.update(self._fitting(spelling.path))

    def is_file(self, path: str) -> bool:
        """Whether a word names a file, of this project or not."""
        return bool(self._fitting(path)) or is_surely_file(path)

    def with_line(self, paths: Iterable[Spelling], line: int) -> list[str]:
        """The files that these paths may mean, but for those that are too short."""
        files = []
        for path in dict.fromkeys(spelling.path for spelling in paths):
            meant = self.meant_by(path)
            files += [meant] if meant else self.candidates(path) or [ELSEWHERE]
        return [file for file in dict.fromkeys(files) if self.has_line(file, line)]

    def has_line(self, file: str, line: int) -> bool:
        return file == ELSEWHERE or line <= len(self._code.outline(file).lines)

    def _find_meant(self, path: str) -> str | None:
        """The only candidate, or else the one that the path spells out from a base folder."""
        names = self.candidates(path)
        if len(names) == 1:
            return names[0]
        return next((name for name in self._spelt_out(path) if name in names), None)

    def _find_candidates(self, path: str) -> list[str]:
        """Of namesakes, those that are spelt out, named in full elsewhere or read, if any are."""
        fitting = self._fitting(path)
        spelt_out = self._spelt_out(path)
        likely = [name for name in fitting if name in self._known or name in spelt_out]
        if not likely and len(fitting) > _MOST_NAMESAKES:
            return []
        return likely or fitting

    def _find_fitting(self, path: str) -> list[str]:
        path = _LEADING_DOTS.sub("", path)
        names = []
        for name in self._by_last_word.get(_last_word(path), ()):
            if f"/{self._folder}{name}".endswith(f"/{path}"):
                names.append(name)
            elif name.endswith(f" {path}"):
                # A spelling stops at a space, so the rest of this part must be in the text.
                rest = name.removesuffix(path).rpartition("/")[2]
                if rest + path in self._text:
                    names.append(name)
        return [name for name in names if not self._is_link_out(name)]

    def _is_link_out(self, name: str) -> bool:
        """A tracked link may lead to an ignored file, whose text must not be anchored."""
        path = self._code.root / name
        if not os.path.islink(path):
            return False
        target = relative_name(self._code.root, os.path.realpath(path))
        return target not in self._by_last_word.get(_last_word(target), ())

    def _spelt_out(self, path: str) -> list[str]:
        path = path.removeprefix("./").removeprefix(self._folder)
        return [folder + path for folder in self._base_folders]


def _last_word(path: str) -> str:
    return path.rpartition("/")[2].rpartition(" ")[2]
