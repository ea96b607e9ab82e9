"""The text that git already holds: blobs as they are stored, before any smudge filter.

The index and the remote-tracking refs count, and where there is no remote, the default branch. An
unpushed commit does not, since an amend or a squash may drop it. Names are relative to the top of
the work tree.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.vcs import checkouts, listing
from scout_lifecycle.vcs.git import Git, line_joined, literal

_RAW = ("-r", "-z", "--raw", "--no-abbrev")


class Blob(NamedTuple):
    name: str
    oid: str


class _Change(NamedTuple):
    commit: str
    status: str
    oids: list[str]  # The blob after the change and the one before it, where they exist.
    names: list[str]  # A rename has the old name and the new one.


class BlobsInGit:
    """Each question starts a few git processes, however many names or words it is about."""

    def __init__(self, git: Git) -> None:
        self._git = git

    @cached_property
    def index(self) -> dict[str, str]:
        """The blob of each tracked file."""
        entries = listing.entries(self._git).items()
        return {name: entry.oid for name, entry in entries if entry.mode != listing.SUBMODULE_MODE}

    def staged(self, names: Iterable[str]) -> list[Blob]:
        return [Blob(name, self.index[name]) for name in names if name in self.index]

    def versions(self, names: Collection[str]) -> dict[str, list[Blob]]:
        """For each name, the blobs that it has had, and those of the files that it was renamed to.

        An edit that is committed together with a rename never has a blob under the old name.
        """
        own: dict[str, list[Blob]] = {}
        renamed_to = defaultdict(set)
        asked = set(names)
        while asked:
            changes = self._history(asked)
            own |= self._blobs_by_name(asked, changes)
            for old, new in self._renames(changes):
                if old in asked:  # The same commits may have renamed other files too.
                    renamed_to[old].add(new)
            asked = {new for old in asked for new in renamed_to[old]} - own.keys()
        return {name: _with_later_names(name, own, renamed_to) for name in names}

    def that_may_hold(self, words: Collection[bytes]) -> list[Blob]:
        """The tracked files that have one of the words, and perhaps others."""
        would_download = checkouts.may_be_sparse(self._git) and self._is_partial_clone
        if would_download or len(words) > listing.MOST_WORDS_TO_GREP:
            return self.staged(self.index)
        return self.staged(
            listing.files_with(self._git, list(map(os.fsdecode, words)), revision="")
        )

    def read(self, blobs: Collection[Blob]) -> Iterator[tuple[Blob, bytes]]:
        """Their contents. What a partial clone has not downloaded is left out, never fetched."""
        if blobs and self._is_partial_clone:
            options = ("--objects", "--ignore-missing", "--missing=allow-any", "--stdin")
            asked = line_joined(blob.oid for blob in blobs)
            present = set(self._git.text("rev-list", *options, stdin=asked).split())
            blobs = [blob for blob in blobs if blob.oid in present]
        for blob, content in zip(blobs, self._git.blobs([b.oid for b in blobs]), strict=True):
            if content is not None:
                yield blob, content

    def edited(self) -> set[str]:
        """The files that `git add --all` would change or add."""
        options = ("-z", "--modified", "--others", "--exclude-standard")
        return set(self._git.names("ls-files", *options))

    def patched_by(self, patch: Path) -> list[str]:
        """The files that a patch changes."""
        records = self._git.names("apply", "--numstat", "-z", str(patch))
        return [record.split("\t", 2)[-1] for record in records]

    def _blobs_by_name(self, names: set[str], changes: list[_Change]) -> dict[str, list[Blob]]:
        blobs = {name: self.staged([name]) for name in names}
        for _, _, oids, (name,) in changes:
            blobs[name] += [Blob(name, oid) for oid in oids]
        return blobs

    def _history(self, names: set[str]) -> list[_Change]:
        """Every change to these files, also on the side of a merge that was thrown away."""
        paths = line_joined(["--", *(literal(name) for name in names)])
        walk = ("--full-history", "--ignore-missing", *self._held_tips, "--stdin")
        # These undo the settings that would change which diffs `git log` prints, or how.
        plain = ("--root", "--no-renames", "--no-show-signature", "--no-color", "--format=%H")
        log = ("-c", "log.follow=false", "log", "--diff-merges=separate", *_RAW, *plain, *walk)
        changes = _changes(self._git.names(*log, stdin=paths))
        return [change for change in changes if change.names[0] in names]

    @cached_property
    def _held_tips(self) -> list[str]:
        """The arguments of `git log` for the commits that will stay as they are."""
        git, wanted = self._git, r"^remote\..*\.url$|^init\.defaultbranch$"
        records = git.names("config", "-z", "--get-regexp", wanted, ok=(0, 1))
        settings = dict(record.partition("\n")[::2] for record in records)
        branches = {"main", "master", settings.pop("init.defaultbranch", "main")}
        has_remote = bool(settings)
        if has_remote:
            return ["--remotes"]
        tips = {f"refs/heads/{branch}" for branch in branches}
        current = f"refs/heads/{checkouts.current_branch(git)}"
        in_commit = "GIT_INDEX_FILE" in git.env
        if current in tips and (git.is_amending or (in_commit and checkouts.is_amend())):
            tips = (tips - {current}) | {"HEAD^@"}  # An amend leaves only the parents.
        return ["--remotes", *tips]

    def _renames(self, changes: Collection[_Change]) -> list[list[str]]:
        """The renames that are staged, and those of the commits that removed a file for good."""
        of_gone_files = [change for change in changes if change.names[0] not in self.index]
        if not of_gone_files or self._is_partial_clone:  # Finding a rename reads blobs.
            return []
        options = (*_RAW, "--find-renames", "--diff-filter=R")
        commits = line_joined({change.commit for change in of_gone_files if change.status == "D"})
        records = self._git.names("diff-tree", "--stdin", "-m", *options, stdin=commits)
        if self._git.commit_id("HEAD"):
            records += self._git.names("diff-index", "--cached", *options, "HEAD", "--")
        return [change.names for change in _changes(records)]

    @cached_property
    def _is_partial_clone(self) -> bool:
        return any(self._git.common_dir.glob("objects/pack/*.promisor"))


def _with_later_names(
    name: str, own: dict[str, list[Blob]], renamed_to: dict[str, set[str]]
) -> list[Blob]:
    lineage = [name]
    for member in lineage:
        lineage += sorted(renamed_to[member].difference(lineage))
    return [blob for member in lineage for blob in dict.fromkeys(own[member])]


def _changes(records: list[str]) -> Iterator[_Change]:
    """Parse git's raw diff format, in which a commit's id comes before its changes."""
    commit, remaining = "", iter(records)
    for record in remaining:
        if ":" not in record:
            commit = record.strip()
            continue
        *modes, before, after, status = record.strip("\n:").split()
        sides = zip(modes, (before, after), strict=True)
        oids = [oid for mode, oid in sides if mode not in ("000000", listing.SUBMODULE_MODE)]
        names = [next(remaining) for _ in range(2 if status.startswith("R") else 1)]
        yield _Change(commit, status, oids[::-1], names)
