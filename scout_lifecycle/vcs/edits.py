"""Work out what a set of edits means for each index and for the work tree. Writes nothing."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.snapshot import LINK_MODE, Entry, Snapshot


class Edit(NamedTuple):
    """A change to one file. Each copy of the file gets it apart, so no copy's edits spread."""

    name: str  # from the top of the work tree
    change: Callable[[bytes], bytes | None]  # for a tracked file; None removes it
    new: bytes | None = None  # for a file that git does not track yet
    is_ours: Callable[[bytes], bool] = lambda _: False  # may `new` replace this untracked file?


class Change(NamedTuple):
    name: str
    before: bytes | None
    after: bytes | None
    entry: Entry | None = None  # in an index, what the file was


class Changes(NamedTuple):
    work_tree: list[Change]
    indexes: list[list[Change]]


def work_out(indexes: Sequence[Git], edits: Sequence[Edit]) -> Changes:
    """The first index is the one that becomes the commit."""
    git = indexes[0]
    _require_no_links(git, [edit.name for edit in edits])
    copies = [_copies_in(index, edits) for index in indexes]
    changes = Changes([], [[] for _ in indexes])
    untracked = []
    for edit in edits:
        on_disk = files.read_if_present(f"{git.top}/{edit.name}")
        in_indexes = [copy.get(edit.name, Change(edit.name, None, None)) for copy in copies]
        # `git add --intent-to-add` leaves an empty blob, which is nobody's text yet.
        is_tracked = in_indexes[0].before is not None and bool(in_indexes[0].before or not on_disk)
        if not is_tracked:
            untracked.append(edit.name)
            _require_ours(git, edit, on_disk, [copy.before for copy in in_indexes])
        layers = zip(
            (changes.work_tree, *changes.indexes),
            (Change(edit.name, on_disk, None), *in_indexes),
            strict=True,
        )
        for layer, copy in layers:
            if is_tracked and copy.before is None:
                continue  # the user's deletion, or a sparse checkout
            after = edit.change(copy.before or b"") if is_tracked else edit.new
            if after != copy.before:
                layer.append(copy._replace(after=after))
    _require_not_ignored(git, untracked)
    return changes


def _copies_in(index: Git, edits: Sequence[Edit]) -> dict[str, Change]:
    snapshot = Snapshot(index, index.top)
    entries = snapshot.entries(edit.name for edit in edits)
    for name, entry in entries.items():
        if entry.mode == LINK_MODE:
            raise _link(name)
        if entry.unmerged:  # staging it would settle the conflict for one side
            message = f"{name} has a merge conflict; resolve and stage it, then try again"
            raise Refusal("file_unmerged", message)
    return {n: Change(n, blob, None, entries[n]) for n, blob in snapshot.contents(entries)}


def _require_ours(git: Git, edit: Edit, on_disk: bytes | None, staged: list[bytes | None]) -> None:
    theirs = [copy for copy in (on_disk, *staged) if copy and not edit.is_ours(copy)]
    if edit.new is not None and not theirs:
        return
    _require_not_ignored(git, [edit.name])
    if any(staged):
        message = f"{edit.name} is staged, and not part of this commit; commit it too"
    else:
        add = command("git", "add", f":/{edit.name}")
        message = f"{edit.name} is not tracked, and is not ours to add; run {add}, then try again"
    raise Refusal("file_untracked", message)


def _require_not_ignored(git: Git, names: list[str]) -> None:
    if name := min(git.ignored(names), default=None):
        rule = command("git", "check-ignore", "-v", name)
        message = f"git ignores {name}, so it cannot join a commit"
        raise Refusal("archive_ignored", f"{message}; narrow the rule that {rule} shows")


def _require_no_links(git: Git, names: list[str]) -> None:
    """Through a link we would write one file and stage another, perhaps outside the project."""
    checked = {""}
    for name in names:
        while name not in checked:
            if os.path.islink(f"{git.top}/{name}"):
                raise _link(name)
            checked.add(name)
            name = name.rpartition("/")[0]


def _link(name: str) -> Refusal:
    message = f"{name} is a symbolic link, which may lead outside the project"
    return Refusal("path_outside_root", f"{message}; put a real file or folder in its place")
