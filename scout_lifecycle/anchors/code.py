"""A project's files at one moment, by their names from its root."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from scout_lifecycle.definitions import Outline, outline
from scout_lifecycle.helpers import files
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git, line_joined, literal

# A short id saves room. And a partial clone never downloads a blob that is asked for by one.
BLOB_ID_LENGTH = 12

_SUBMODULE = "160000"
_REGULAR_FILE = "100"
_SKIPPED = "S"
# `git grep` reads each file once for every word. Past this many, reading all files is quicker.
_MOST_WORDS_TO_GREP = 50


class Code(ABC):
    """Each file is read once, so all answers are of the same moment."""

    def __init__(self, root: Path, git: Git | None) -> None:
        self.root = root
        self.git = git
        self._folder = git.prefix_of(root) if git else ""
        self._contents: dict[str, bytes | None] = {}
        self._too_large: set[str] = set()
        self._outlines: dict[str, Outline] = {}
        self._old_outlines: dict[tuple[str, str], Outline] = {}
        self._blob_ids: dict[str, str] = {}
        self._old_blobs: dict[str, bytes | None] = {}

    @abstractmethod
    def names(self) -> list[str]:
        """The files that are tracked, or untracked but not ignored."""

    @abstractmethod
    def _read(self, name: str) -> bytes | None: ...

    def read(self, name: str) -> bytes | None:
        """None for a file that is missing, unreadable, too large or outside the project."""
        if name not in self._contents:
            content = self._read(name)
            self._contents[name] = _within_limit(content)
            if content and self._contents[name] is None:
                self._too_large.add(name)
        return self._contents[name]

    def is_unreadable(self, name: str) -> bool:
        """Whether the file is there, but is binary or too large to have lines for us."""
        content = self.read(name)
        if content is None:
            return name in self._too_large
        return bool(content) and not self.outline(name).lines

    def outline(self, name: str) -> Outline:
        """A file that cannot be read has an empty outline."""
        if name not in self._outlines:
            self._outlines[name] = outline(name, self.read(name) or b"")
        return self._outlines[name]

    def blob_id(self, name: str) -> str:
        """The start of the id that git gives this content. Empty if there is no such file."""
        if name not in self._blob_ids:
            self._blob_ids[name] = self._blob_id(name)[:BLOB_ID_LENGTH]
        return self._blob_ids[name]

    def old_outline(self, name: str, blob_id: str) -> Outline | None:
        """The file as it was, if git has that blob."""
        self.load_old_blobs([blob_id])
        content = self._old_blobs.get(blob_id)
        if content is None:
            return None
        if (name, blob_id) not in self._old_outlines:
            self._old_outlines[name, blob_id] = outline(name, content)
        return self._old_outlines[name, blob_id]

    def load_old_blobs(self, blob_ids: Collection[str]) -> None:
        """Read these with one git process, ahead of the calls of `old_outline`."""
        wanted = sorted(set(blob_ids) - self._old_blobs.keys() - {""})
        if self.git:
            contents = map(_within_limit, self.git.blobs(wanted))
            self._old_blobs.update(zip(wanted, contents, strict=True))

    def that_may_hold(self, words: Collection[str]) -> list[str]:
        """The files that have one of the words, and perhaps others."""
        if not words:
            return []
        scope = self._grep_scope()
        if not self.git or not scope or len(words) > _MOST_WORDS_TO_GREP:
            return self.names()
        options = ("--no-recurse-submodules", "--no-color", "-I", "-l", "-z", "-w", "-F", "-f", "-")
        grep = ("grep", *options, scope, "--", literal(self._folder or "."))
        found = self.git.names(*grep, stdin=line_joined(words), ok=(0, 1))
        return [name.removeprefix(f"{scope}:").removeprefix(self._folder) for name in found]

    def only_file_with(self, blob_id: str) -> str | None:
        names = self._names_by_blob.get(blob_id, [])
        if len(names) == 1 and self.blob_id(names[0]) == blob_id:
            return names[0]
        return None

    @cached_property
    def _names_by_blob(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, blob_id in self._ids_to_search().items():
            names[blob_id[:BLOB_ID_LENGTH]].append(name)
        return names

    def _ids_to_search(self) -> dict[str, str]:
        return {name: self.blob_id(name) for name in self.names()}

    def _grep_scope(self) -> str:
        """The argument that makes `git grep` search these files, if there is one."""
        return ""

    def _blob_id(self, name: str) -> str:
        """No filter runs, so an id that git holds is that of this very text in the clear."""
        content = self.read(name)
        if content is None:
            return ""
        if self.git and b"\r\n" in content:
            with_lf = self._hash(content.replace(b"\r\n", b"\n"))[:BLOB_ID_LENGTH]
            if self.git.oids([with_lf]) != [None]:
                return with_lf
        return self._hash(content)

    def _hash(self, content: bytes) -> str:
        blob = b"blob %d\0%b" % (len(content), content)
        return hashlib.new(_object_format(self.git), blob, usedforsecurity=False).hexdigest()


class Texts(Code):
    """Files whose contents are at hand."""

    def __init__(self, root: Path, git: Git | None, contents: Mapping[str, bytes]) -> None:
        super().__init__(root, git)
        self._given = contents

    def names(self) -> list[str]:
        return list(self._given)

    def _read(self, name: str) -> bytes | None:
        return self._given.get(name)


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

    def is_unreadable(self, name: str) -> bool:
        return super().is_unreadable(name) or self.is_left_out(name)

    def is_left_out(self, name: str) -> bool:
        """Whether the project has the file, and only a sparse checkout keeps it off the disk."""
        return self.read(name) is None and name in self._sparse_ids

    @cached_property
    def _sparse_ids(self) -> dict[str, str]:
        if not self.git or not checkouts.may_be_sparse(self.git):
            return {}
        ids = {}
        listing = ("ls-files", "-t", "--stage", "-z", "--", literal(self._folder or "."))
        for record in self.git.names(*listing):
            entry, _, name = record.partition("\t")
            flag, _, blob_id, _ = entry.split()
            if flag == _SKIPPED:
                ids[name.removeprefix(self._folder)] = blob_id
        return ids

    def _blob_id(self, name: str) -> str:
        return self._sparse_ids[name] if self.is_left_out(name) else super()._blob_id(name)

    def _ids_to_search(self) -> dict[str, str]:
        """The index knows the ids of tracked files, which spares reading them all."""
        staged = _listed_ids(self.git, self._folder, "") if self.git else {}
        return {name: staged.get(name) or self.blob_id(name) for name in self.names()}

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
        return _listed_ids(self.git, self._folder, self._revision)

    def _read(self, name: str) -> bytes | None:
        if name not in self._ids:
            return None
        (content,) = self.git.blobs([self._ids[name]])
        return content

    def _blob_id(self, name: str) -> str:
        return self._ids.get(name, "")

    def _grep_scope(self) -> str:
        return self._revision or "--cached"


@lru_cache(maxsize=8)
def _object_format(git: Git | None) -> str:
    return git.text("rev-parse", "--show-object-format") if git else "sha1"


def _within_limit(content: bytes | None) -> bytes | None:
    if content is None or len(content) > files.MAX_BYTES:
        return None
    return content


def _listed_ids(git: Git, folder: str, revision: str) -> dict[str, str]:
    """The blob id of each regular file in a commit, or in the index."""
    if revision:
        listing, id_column = ["ls-tree", "-r", "-z", revision], 2
    else:
        listing, id_column = ["ls-files", "--stage", "-z"], 1
    ids = {}
    for record in git.names(*listing, "--", literal(folder or ".")):
        entry, _, name = record.partition("\t")
        if entry.startswith(_REGULAR_FILE):
            ids[name.removeprefix(folder)] = entry.split()[id_column]
    return ids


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
