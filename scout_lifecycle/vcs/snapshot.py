"""A project's files as the index or a commit holds them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.vcs.git import Git, literal

LINK_MODE = "120000"
_MANY = 20  # past this, one listing of the folder is quicker than matching pathspecs


class Entry(NamedTuple):
    mode: str
    oid: str
    sparse: bool = False  # left out of the work tree by a sparse checkout
    unmerged: bool = False


class Change(NamedTuple):
    """One copy of a file, before and after an edit. None means that there is no such copy."""

    name: str
    before: bytes | None
    after: bytes | None = None
    entry: Entry | None = None  # in an index, what the file was


class Snapshot:
    """Names are relative to `root`. With no revision, this is the index that `git` uses."""

    def __init__(self, git: Git, root: Path, revision: str = "") -> None:
        self.git = git
        self.root = root
        self.revision = revision
        self.prefix = git.prefix_of(root)

    def at(self, revision: str) -> "Snapshot":
        return Snapshot(self.git, self.root, revision)

    def own(self, names: Iterable[str]) -> list[str]:
        """Of names from the top of the work tree, those below `root`, made relative to it."""
        return [name.removeprefix(self.prefix) for name in names if name.startswith(self.prefix)]

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content of those of the files that are there."""
        names = list(names)
        blobs = zip(names, self._contents(names, self._specs(names)), strict=True)
        return {name: blob for name, blob in blobs if blob is not None}

    def oids(self, names: Sequence[str]) -> dict[str, str]:
        """The ids of those of the files that are there."""
        oids = self.git.oids(self._specs(names))
        return {name: oid for name, oid in zip(names, oids, strict=True) if oid}

    def contents(self, entries: dict[str, Entry]) -> Iterator[tuple[str, bytes]]:
        """The content of listed files, one at a time."""
        blobs = self._contents(list(entries), [entry.oid for entry in entries.values()])
        for name, blob in zip(entries, blobs, strict=True):
            yield name, blob or b""

    def entries(self, names: Iterable[str]) -> dict[str, Entry]:
        """The files with these names or in these folders."""
        wanted = set(names)
        if not wanted:
            return {}
        if len(wanted) > _MANY:
            listed = self._list({name.partition("/")[0] for name in wanted})
            return {name: entry for name, entry in listed.items() if _is_among(name, wanted)}
        return self._list(wanted)

    def _contents(self, names: Sequence[str], specs: Sequence[str]) -> Iterator[bytes | None]:
        """As a checkout would give them: behind LFS or git-crypt, the blob is not the file."""
        paths = [self.prefix + name for name in names]
        filtered = self.git.filtered(paths)
        for path, spec, blob in zip(paths, specs, self.git.blobs(specs), strict=True):
            if blob is not None and path in filtered:
                # A batch would not do, since it gives each size as it is before the filter.
                blob = self.git.run("cat-file", "--filters", f"--path={path}", spec)
            yield blob

    def _specs(self, names: Sequence[str]) -> list[str]:
        # The stage number keeps a name like "1:a" from being read as one.
        return [f"{self.revision or ':0'}:{self.prefix}{name}" for name in names]

    def _list(self, names: set[str]) -> dict[str, Entry]:
        pathspecs = [literal(self.prefix + name) for name in names]
        command = ("ls-tree", "-r", self.revision) if self.revision else ("ls-files", "-st")
        entries = {}
        for record in self.git.names(*command, "-z", "--", *pathspecs):
            facts, _, name = record.partition("\t")
            if self.revision:
                mode, _, oid = facts.split()
                entry = Entry(mode, oid)
            else:
                tag, mode, oid, stage = facts.split()
                entry = Entry(mode, oid, sparse=tag == "S", unmerged=stage != "0")
            entries[name.removeprefix(self.prefix)] = entry
        return entries


def staged_changes(git: Git, *within: str) -> dict[str, str]:
    """What the next commit does to each file that it changes, as a letter such as A, M or D."""
    options = ("--name-status", "--no-renames", "--no-relative", "--ignore-submodules", "-z")
    records = git.names("diff", "--cached", *options, "--", *map(literal, within))
    return dict(zip(records[1::2], records[::2], strict=True))


def _is_among(name: str, wanted: set[str]) -> bool:
    while name and name not in wanted:
        name = name.rpartition("/")[0]
    return bool(name)
