"""Which of the project's files an answer means by a path, which may be short or relative."""

import re
from collections import defaultdict
from collections.abc import Iterable

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.surveys.spellings import spellings

_MOST_NAMESAKES = 20  # A short name that fits more files than this means none of them.

_LEADING_DOTS = re.compile(r"^(?:.*\.\.\./|(?:\.\.?/)+|@/)")
_BASE_FOLDER = re.compile(r"(?i)\b(?:relative to|paths (?:are )?(?:all )?under) `?([^\s`]+)")


class NamedFiles:
    def __init__(self, text: str, code: Code, files_read: Iterable[str]) -> None:
        self._text = text
        self._by_last_word = defaultdict(list)
        for name in code.names():
            self._by_last_word[_last_word(name)].append(name)
        stated = [folder.strip("./") + "/" for folder in _BASE_FOLDER.findall(text)]
        self._base_folders = [*stated, ""]

        paths = dict.fromkeys(spelling.path for spelling in spellings(text))
        fitting = {path: self._fitting(path) for path in paths}
        self._known = set(files_read)
        self._known.update(names[0] for names in fitting.values() if len(names) == 1)
        self._candidates = {path: self._likely(path, names) for path, names in fitting.items()}

    def candidates(self, path: str) -> list[str]:
        """The files that a path may mean."""
        if path not in self._candidates:
            self._candidates[path] = self._likely(path, self._fitting(path))
        return self._candidates[path]

    def meant_by(self, path: str) -> str | None:
        """The only candidate, or else the one that the path spells out from a base folder."""
        names = self.candidates(path)
        if len(names) == 1:
            return names[0]
        return next((name for name in self._spelt_out(path) if name in names), None)

    def _fitting(self, path: str) -> list[str]:
        path = _LEADING_DOTS.sub("", path)
        names = []
        for name in self._by_last_word.get(_last_word(path), ()):
            if f"/{name}".endswith(f"/{path}"):
                names.append(name)
            elif name.endswith(f" {path}"):
                # A spelling stops at a space, so the rest of this part must be in the text.
                rest = name.removesuffix(path).rpartition("/")[2]
                if rest + path in self._text:
                    names.append(name)
        return names

    def _likely(self, path: str, fitting: list[str]) -> list[str]:
        """Of namesakes, those that are spelt out, named in full elsewhere or read, if any are."""
        spelt_out = self._spelt_out(path)
        likely = [name for name in fitting if name in self._known or name in spelt_out]
        if not likely and len(fitting) > _MOST_NAMESAKES:
            return []
        return likely or fitting

    def _spelt_out(self, path: str) -> list[str]:
        return [folder + path.removeprefix("./") for folder in self._base_folders]


def _last_word(path: str) -> str:
    return path.rpartition("/")[2].rpartition(" ")[2]
