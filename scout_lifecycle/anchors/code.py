"""A project's files at one moment, by their names from its root."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from posixpath import basename, splitext
from typing import TYPE_CHECKING

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs import checkouts, listing
from scout_lifecycle.vcs.git import Git

if TYPE_CHECKING:
    from scout_lifecycle.definitions import Outline

# A short id saves room. And a partial clone never downloads a blob that is asked for by one.
BLOB_ID_LENGTH = 12
OUTSIDE = "the file is outside the project"


class Code(ABC):
    """Each file is read once, so all answers are of the same moment."""

    _revision: str | None = None  # a commit; empty for the index, and None for the disk

    def __init__(self, root: Path, git: Git | None) -> None:
        self.root = root
        self.git = git
        self.folder = git.prefix_of(root) if git else ""
        self._contents: dict[str, bytes | None] = {}
        self._obstacles: dict[str, str] = {}
        self._outline_of = cache(_outline)
        self._blob_ids: dict[str, str] = {}
        self._blobs: dict[str, bytes | None] = {}
        self._wanted_blobs: set[str] = set()

    @abstractmethod
    def names(self) -> list[str]:
        """The files that are tracked, or untracked but not ignored."""

    @abstractmethod
    def _read(self, name: str) -> bytes | None: ...

    def read(self, name: str) -> bytes | None:
        """None for a file that is missing, unreadable, too large or outside the project."""
        if name not in self._contents:
            content = self._read(name)
            if content and (obstacle := why_not_text(content)):
                self._obstacles[name] = obstacle
            self._contents[name] = _within_limit(content)
        return self._contents[name]

    def expect(self, names: Iterable[str]) -> None:  # noqa: B027
        """Say which files will be read, so that one git process can read them all."""

    def why_unreadable(self, name: str) -> str | None:
        """Why we cannot have the lines of a file, unless it is simply missing."""
        self.read(name)
        return self._obstacles.get(name)

    def outline(self, name: str) -> "Outline":
        """A file that cannot be read has an empty outline."""
        return self._outline_of(name, self.read(name) or b"")

    def blob_id(self, name: str) -> str:
        """The start of the id that git gives this content. Empty if there is no such file."""
        if name not in self._blob_ids:
            self._blob_ids[name] = self._blob_id(name)[:BLOB_ID_LENGTH]
        return self._blob_ids[name]

    def old_outline(self, name: str, blob_id: str) -> "Outline | None":
        """The file as it was, if git has that blob."""
        content = _within_limit(self._blob(blob_id))
        return None if content is None else self._outline_of(name, content)

    def load_old_blobs(self, blob_ids: Iterable[str]) -> None:
        """When any blob is first needed, one git process reads these too."""
        self._wanted_blobs.update(blob_ids)

    def that_may_hold(
        self, words: Collection[str], *, like: Iterable[str], whole_words: bool = True
    ) -> list[str]:
        """The files to which code may have gone from those in `like`, and that have one of the
        words. There may be others among them."""
        wanted_kinds = set().union(*map(kinds_of, like))
        names = self._with_any_of(words, whole_words) if wanted_kinds else []
        names = [name for name in names if kinds_of(name) & wanted_kinds]
        self.expect(names)
        return names

    def _with_any_of(self, words: Collection[str], whole_words: bool) -> list[str]:
        """Our own files are left out, since they quote the code."""
        if not self.git or not words or len(words) > listing.MOST_WORDS_TO_GREP:
            return [name for name in self.names() if ".aioson" not in name.split("/")]
        scope = self.folder, listing.NOT_OURS
        return listing.files_with(
            self.git, words, *scope, revision=self._revision, whole_words=whole_words
        )

    def only_file_with(self, blob_id: str) -> str | None:
        names = self._names_by_blob.get(blob_id, [])
        if len(names) == 1 and self.blob_id(names[0]) == blob_id:
            return names[0]
        return None

    def private(self, names: Iterable[str]) -> set[str]:
        """Those of the files whose lines we never print, since they may hold secrets: what git
        ignores or keeps for itself, and with no git to ask, every hidden file."""
        if not self.git:
            return {name for name in names if "/." in f"/{name}"}
        private = self.git.private_files(self.folder + name for name in names)
        return {name.removeprefix(self.folder) for name in private}

    @cached_property
    def _entries(self) -> Mapping[str, listing.Entry]:
        """What the commit has, or else the index."""
        return listing.entries(self.git, self.folder, self._revision or "") if self.git else {}

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {name: entry.oid for name, entry in self._entries.items() if entry.is_regular}

    @cached_property
    def _names_by_blob(self) -> dict[str, list[str]]:
        """Git knows the ids of tracked files, which spares reading them all."""
        names = defaultdict(list)
        for name in self.names():
            blob_id = self._ids.get(name) or self.blob_id(name)
            names[blob_id[:BLOB_ID_LENGTH]].append(name)
        return names

    def _blob(self, blob_id: str) -> bytes | None:
        if self.git and blob_id and blob_id not in self._blobs:
            wanted = sorted({blob_id, *self._wanted_blobs} - self._blobs.keys() - {""})
            self._blobs.update(zip(wanted, self.git.blobs(wanted), strict=True))
            self._wanted_blobs.clear()
        return self._blobs.get(blob_id)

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
        import hashlib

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
            return sorted(_unhidden_files(self.root))
        names = []
        for name in listing.visible_files(self.git, self.folder):
            folder = self.root / name
            if name in self._ids:
                names.append(name)
            elif name in self._entries and (folder / ".git").exists():
                submodule = WorkTree(folder, Git(folder, self.git.standalone().env))
                names += [f"{name}/{inner}" for inner in submodule.names()]
            elif not folder.is_dir():
                names.append(name)
        return names

    def _read(self, name: str) -> bytes | None:
        path = self.root / name
        if "\0" in name or not files.is_inside(path, self.root):
            self._obstacles[name] = OUTSIDE
            return None
        try:
            content = files.read_if_present(path)
        except OSError as error:
            self._obstacles[name] = f"the file cannot be read ({error.strerror})"
            return None
        if content is None and self._is_left_out(name):
            self._obstacles[name] = "the file is not in this sparse checkout"
        return content

    def _is_left_out(self, name: str) -> bool:
        if not self.git or not checkouts.may_be_sparse(self.git):
            return False
        return name in self._ids and self._entries[name].sparse

    def _blob_id(self, name: str) -> str:
        if self.read(name) is None and self._is_left_out(name):
            return self._ids[name]
        return super()._blob_id(name)


class Revision(Code):
    """The files of a commit, or of the index if `revision` is empty."""

    git: Git

    def __init__(self, root: Path, git: Git, revision: str) -> None:
        super().__init__(root, git)
        self._revision = revision

    def names(self) -> list[str]:
        return list(self._ids)

    def expect(self, names: Iterable[str]) -> None:
        self.load_old_blobs(map(self._blob_id, names))

    def _read(self, name: str) -> bytes | None:
        return self._blob(self._blob_id(name))

    def _blob_id(self, name: str) -> str:
        return self._ids.get(name, "")


def why_not_text(content: bytes) -> str | None:
    if len(content) > files.MAX_BYTES:
        return f"the file is larger than {files.SIZE_LIMIT}"
    if content.count(b"\n") > files.MAX_LINES:
        return f"the file is longer than the limit of {files.MAX_LINES:,} lines"
    return "the file is binary or UTF-16" if b"\0" in content else None


@lru_cache(maxsize=4096)
def kinds_of(name: str) -> set[str]:
    """A file's stem and extension. Code is followed only to a file that shares one of them."""
    return set(splitext(basename(name)))


def _outline(name: str, content: bytes) -> "Outline":
    from scout_lifecycle.definitions import outline  # To check a quote takes no outline.

    return outline(name, content)


@lru_cache(maxsize=8)
def _object_format(git: Git | None) -> str:
    return git.text("rev-parse", "--show-object-format") if git else "sha1"


def _within_limit(content: bytes | None) -> bytes | None:
    return None if content and len(content) > files.MAX_BYTES else content


def _unhidden_files(root: Path) -> Iterator[str]:
    """With no git to say what is ignored, hidden files and folders are left out."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for name in names:
            if not name.startswith("."):
                yield Path(folder, name).relative_to(root).as_posix()
