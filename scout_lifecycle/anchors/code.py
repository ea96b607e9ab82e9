"""A project's files at one moment, by their names from its root."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs.git import Git, line_joined, literal

if TYPE_CHECKING:
    from scout_lifecycle.definitions import Outline

# A short id saves room. And a partial clone never downloads a blob that is asked for by one.
BLOB_ID_LENGTH = 12

_SUBMODULE = "160000"
_REGULAR_FILE = "100"
# `git grep` reads each file once for every word. Past this many, reading all files is quicker.
_MOST_WORDS_TO_GREP = 50


class Code(ABC):
    """Each file is read once, so all answers are of the same moment."""

    def __init__(self, root: Path, git: Git | None) -> None:
        self.root = root
        self.git = git
        self._folder = git.prefix_of(root) if git else ""
        self._contents: dict[str, bytes | None] = {}
        self._outlines: dict[str, Outline] = {}
        self._blob_ids: dict[str, str] = {}
        self._old_blobs: dict[str, bytes | None] = {}

    @abstractmethod
    def names(self) -> list[str]:
        """The files that are tracked, or untracked but not ignored."""

    @abstractmethod
    def _read(self, name: str) -> bytes | None: ...

    @abstractmethod
    def _blob_id(self, name: str) -> str: ...

    @abstractmethod
    def _grep_scope(self) -> str:
        """The argument that makes `git grep` search these files."""

    def read(self, name: str) -> bytes | None:
        """None for a file that is missing, unreadable, too large or outside the project."""
        if name not in self._contents:
            self._contents[name] = _within_limit(self._read(name))
        return self._contents[name]

    def outline(self, name: str) -> "Outline":
        """A file that cannot be read has an empty outline."""
        from scout_lifecycle.definitions import outline

        if name not in self._outlines:
            self._outlines[name] = outline(name, self.read(name) or b"")
        return self._outlines[name]

    def blob_id(self, name: str) -> str:
        """The start of the id that git gives this content. Empty if there is no such file."""
        if name not in self._blob_ids:
            self._blob_ids[name] = self._blob_id(name)[:BLOB_ID_LENGTH]
        return self._blob_ids[name]

    def old_blob(self, blob_id: str) -> bytes | None:
        self.load_old_blobs([blob_id])
        return self._old_blobs.get(blob_id)

    def load_old_blobs(self, blob_ids: Collection[str]) -> None:
        """Read these with one git process, ahead of the calls of `old_blob`."""
        wanted = sorted(set(blob_ids) - self._old_blobs.keys() - {""})
        if self.git:
            contents = map(_within_limit, self.git.blobs(wanted))
            self._old_blobs.update(zip(wanted, contents, strict=True))

    def that_may_hold(self, words: Collection[str]) -> list[str]:
        """The files that have one of the words, and perhaps others."""
        if not words:
            return []
        if not self.git or len(words) > _MOST_WORDS_TO_GREP:
            return self.names()
        options = ("--no-recurse-submodules", "--no-color", "-I", "-l", "-z", "-w", "-F", "-f", "-")
        scope = self._grep_scope()
        grep = ("grep", *options, scope, "--", literal(self._folder or "."))
        found = self.git.names(*grep, stdin=line_joined(words), ok=(0, 1))
        return [name.removeprefix(f"{scope}:").removeprefix(self._folder) for name in found]


class WorkTree(Code):
    """The files on disk, those of submodules too."""

    def names(self) -> list[str]:
        return self._names

    @cached_property
    def _names(self) -> list[str]:
        if not self.git:
            return sorted(_visible_files(self.root))
        listed = _listed_files(self.git, self._folder)
        return sorted({name.removeprefix(self._folder) for name in listed})

    def _read(self, name: str) -> bytes | None:
        path = self.root / name
        try:
            return files.read(path) if files.is_inside(path, self.root) else None
        except (OSError, ValueError):  # A name with a NUL raises ValueError.
            return None

    def _blob_id(self, name: str) -> str:
        content = self.read(name)
        if content is None:
            return ""
        if self.git and b"\r\n" in content:  # Only git knows which line ends it would store.
            path = f"--path={self._folder}{name}"
            return self.git.text("hash-object", "--stdin", path, stdin=content)
        blob = b"blob %d\0%b" % (len(content), content)
        return hashlib.new(self._object_format, blob, usedforsecurity=False).hexdigest()

    @cached_property
    def _object_format(self) -> str:
        return self.git.text("rev-parse", "--show-object-format") if self.git else "sha1"

    def _grep_scope(self) -> str:
        return "--untracked"


class Revision(Code):
    """The files of a commit, or of the index if `revision` is empty."""

    git: Git

    def __init__(self, root: Path, git: Git, revision: str) -> None:
        super().__init__(root, git)
        self._revision = revision

    def names(self) -> list[str]:
        return list(self._ids)

    @cached_property
    def _ids(self) -> dict[str, str]:
        if self._revision:
            listing, id_column = ("ls-tree", "-r", "-z", self._revision), 2
        else:
            listing, id_column = ("ls-files", "--stage", "-z"), 1
        ids = {}
        for record in self.git.names(*listing, "--", literal(self._folder or ".")):
            entry, _, name = record.partition("\t")
            if entry.startswith(_REGULAR_FILE):
                ids[name.removeprefix(self._folder)] = entry.split()[id_column]
        return ids

    def _read(self, name: str) -> bytes | None:
        if name not in self._ids:
            return None
        (content,) = self.git.blobs([self._ids[name]])
        return content

    def _blob_id(self, name: str) -> str:
        return self._ids.get(name, "")

    def _grep_scope(self) -> str:
        return self._revision or "--cached"


def _within_limit(content: bytes | None) -> bytes | None:
    if content is None or len(content) > files.MAX_BYTES:
        return None
    return content


def _listed_files(git: Git, folder: str) -> Iterator[str]:
    scope = ("-z", "--", literal(folder or "."))
    untracked = git.names("ls-files", "--others", "--exclude-standard", *scope)
    yield from (name for name in untracked if not name.endswith("/"))
    for record in git.names("ls-files", "--stage", *scope):
        entry, _, name = record.partition("\t")
        if not entry.startswith(_SUBMODULE):
            yield name
        elif (git.top / name / ".git").exists():
            submodule = Git(git.top / name, git.standalone().env)
            yield from (f"{name}/{inner}" for inner in _listed_files(submodule, ""))


def _visible_files(root: Path) -> Iterator[str]:
    """With no git to say what is ignored, hidden files and folders are left out."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            if not name.startswith("."):
                yield Path(folder, name).relative_to(root).as_posix()
