"""What the work tree has gained since the commit that a scout saw."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs.git import Git, literal
from scout_lifecycle.vcs.listing import NOT_OURS

_CANDIDATES = 5
_MOST_UNTRACKED = 200
# A name that so many of the changed files have belongs to the whole project, and to no subject.
_MOST_FILES_OF_A_NAME = 8


class Use(NamedTuple):
    file: str
    name: str
    line: int
    text: str


class Since:
    """Files are named from the project's root."""

    def __init__(self, git: Git, root: Path, commit: str) -> None:
        self._git = git
        self._root = root
        self._folder = git.prefix_of(root)
        self._commit = commit
        scope = ("-z", "--", literal(self._folder or "."), NOT_OURS)
        self._list_changed = ("diff-index", "--name-status", commit, *scope)
        self._list_untracked = ("ls-files", "--others", "--exclude-standard", *scope)
        git.start_early(self._list_changed, self._list_untracked)

    @classmethod
    def commit_seen(
        cls, git: Git, root: Path, seconds: float, blobs: Mapping[str, str]
    ) -> "Since | None":
        """Start from the latest of the last commits before a time that has most of these blobs."""
        before = (f"--min-age={max(int(seconds), 0)}", f"--max-count={_CANDIDATES}")
        commits = git.text("rev-list", *before, "--ignore-missing", "HEAD", "--").split()
        if len(commits) < 2:
            return cls(git, root, commits[0]) if commits else None
        known = {git.prefix_of(root) + name: blob for name, blob in blobs.items() if blob}
        ids = iter(git.oids([f"{commit}:{name}" for commit in commits for name in known]))
        matches = {}
        for commit in commits:
            matches[commit] = sum((next(ids) or "").startswith(blob) for blob in known.values())
        return cls(git, root, max(commits, key=matches.__getitem__))

    def added_files(self) -> list[str]:
        return [file for file, status in self._changed.items() if status == "A"]

    def new_uses(self, names: Sequence[str]) -> list[Use]:
        """The lines that have one of the names, and that their file did not have then."""
        names_in = self._files_with(names)
        old_blobs = self._git.blobs([f"{self._commit}:{self._folder}{file}" for file in names_in])
        uses = []
        for file, old in zip(names_in, old_blobs, strict=True):
            content = self._read(file)
            for name in names_in[file]:
                old_lines = set(_lines_with(name, old or b"").values())
                for number, text in _lines_with(name, content).items():
                    if text not in old_lines:
                        uses.append(Use(file, name, number, text))
        return uses

    def _files_with(self, names: Sequence[str]) -> dict[str, list[str]]:
        """By changed file, those of the names that it has, and that few others have."""
        contents = {file: self._read(file) for file in self._changed} if names else {}
        names_in = defaultdict(list)
        for name in names:
            word = name.encode()
            having = (file for file, content in contents.items() if word in content)
            first = list(islice(having, _MOST_FILES_OF_A_NAME + 1))
            if len(first) <= _MOST_FILES_OF_A_NAME:
                for file in first:
                    names_in[file].append(name)
        return names_in

    @cached_property
    def _changed(self) -> dict[str, str]:
        """Each file that may be modified or added, with git's letter for that."""
        records = self._git.names(*self._list_changed)
        changed = dict(zip(records[1::2], records[::2], strict=True))
        untracked = self._git.names(*self._list_untracked)
        changed |= dict.fromkeys(untracked[:_MOST_UNTRACKED], "A")
        return {name.removeprefix(self._folder): status for name, status in changed.items()}

    def _read(self, file: str) -> bytes:
        path = os.path.join(self._root, file)
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
        content = files.read(path) if is_readable and not os.path.islink(path) else b""
        return b"" if b"\0" in content else content


def _lines_with(name: str, content: bytes) -> dict[int, str]:
    """By number and without indentation, the lines that have a name as a whole word."""
    lines, number, counted = {}, 1, 0
    for match in re.finditer(re.escape(name.encode()) + rb"\b", content):
        start = content.rfind(b"\n", 0, match.start()) + 1
        if re.match(rb"\w", content[start : match.start()][-1:]):
            continue
        number += content.count(b"\n", counted, start)
        counted = start
        line = content[start : match.end() + 200].partition(b"\n")[0]
        lines[number] = line.decode(errors="replace").strip()
    return lines
