"""A project's files as the index or a commit holds them."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs import listing
from scout_lifecycle.vcs.git import Git, literal
from scout_lifecycle.vcs.listing import Entry

_PLAIN_NAMES = ("--name-status", "--no-renames", "--no-relative", "--ignore-submodules", "-z")
STAGED_CHANGES = ("diff", "--cached", *_PLAIN_NAMES, "--")
_MOST_PATHSPECS = 20  # With more names, listing their whole folders is quicker.


class Snapshot:
    """Names are relative to `root`. With no revision, this is the index that `git` uses.

    Content is as a checkout would give it: behind LFS or git-crypt, the blob is not the file.
    """

    def __init__(self, git: Git, root: Path, revision: str = "") -> None:
        self.git = git
        self.root = root
        self.revision = revision
        self.prefix = git.prefix_of(root)

    def at(self, revision: str) -> "Snapshot":
        return Snapshot(self.git, self.root, revision)

    def names_below_root(self, names: Iterable[str]) -> list[str]:
        """Of names from the top of the work tree, those below `root`, made relative to it."""
        return [name.removeprefix(self.prefix) for name in names if name.startswith(self.prefix)]

    def start_reading(self, names: Sequence[str]) -> None:
        """Start git in the background, so that a later `read` of these names need not wait."""
        self.git.start_blobs_early(self._specs(names))

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content of those of the files that are there."""
        names = list(names)
        specs = dict(zip(names, self._specs(names), strict=True))
        blobs = zip(specs, self.git.blobs(list(specs.values())), strict=True)
        contents = {name: blob for name, blob in blobs if blob is not None}
        # A blob that equals its file was not filtered, so most commits need not ask git.
        for name in self._filtered(n for n in contents if contents[n] != self._on_disk(n)):
            contents[name] = self._through_filter(name, specs[name])
        return contents

    def oids(self, names: Sequence[str]) -> dict[str, str]:
        """The ids of those of the files that are there."""
        oids = self.git.oids(self._specs(names))
        return {name: oid for name, oid in zip(names, oids, strict=True) if oid}

    def contents(self, entries: dict[str, Entry]) -> Iterator[tuple[str, bytes]]:
        """The content of listed files, one at a time."""
        filtered = set(self._filtered(entries))
        blobs = self.git.blobs([entry.oid for entry in entries.values()])
        for (name, entry), blob in zip(entries.items(), blobs, strict=True):
            yield name, self._through_filter(name, entry.oid) if name in filtered else blob or b""

    def entries(self, names: Iterable[str]) -> dict[str, Entry]:
        """The files with these names or in these folders."""
        wanted = {self.prefix + name for name in names}
        if not wanted:
            return {}
        if not self.revision and all(".aioson/" in name for name in wanted):
            pathspecs = [listing.OURS]  # One answer then serves every step of a close.
        else:
            pathspecs = list(map(literal, _folders_around(wanted)))
        listed = listing.entries(self.git, revision=self.revision, pathspecs=pathspecs)
        return {name.removeprefix(self.prefix): listed[name] for name in _among(listed, wanted)}

    def _filtered(self, names: Iterable[str]) -> list[str]:
        return self.names_below_root(self.git.filtered([self.prefix + name for name in names]))

    def _through_filter(self, name: str, spec: str) -> bytes:
        # `cat-file --batch` cannot do this, since it gives each size from before the filter.
        return self.git.run("cat-file", "--filters", f"--path={self.prefix}{name}", spec)

    def _on_disk(self, name: str) -> bytes | None:
        path = self.root / name
        return files.read_if_present(path) if os.path.isfile(path) else None

    def _specs(self, names: Sequence[str]) -> list[str]:
        # The stage number keeps a name like "1:a" from being read as one.
        return [f"{self.revision or ':0'}:{self.prefix}{name}" for name in names]


def staged_changes(git: Git, *within: str) -> dict[str, str]:
    """What the next commit does to each file that it changes, as a letter such as A, M or D."""
    records = git.names(*STAGED_CHANGES, *map(literal, within))
    return dict(zip(records[1::2], records[::2], strict=True))


def _folders_around(names: set[str]) -> set[str]:
    """The innermost folders that hold these names, and are few enough to ask git for."""
    while len(names) > _MOST_PATHSPECS and any("/" in name for name in names):
        names = {name.rpartition("/")[0] or name for name in names}
    return names


def _among(names: Collection[str], wanted: set[str]) -> list[str]:
    """Those of the names that are wanted, or lie in a wanted folder, in order."""
    from bisect import bisect_left  # An ordinary commit lists nothing.

    in_order, found = sorted(names), wanted.intersection(names)
    for folder in wanted:
        start = bisect_left(in_order, f"{folder}/")
        end = bisect_left(in_order, f"{folder}0")  # That is the next character after the slash.
        found.update(in_order[start:end])
    return sorted(found)
