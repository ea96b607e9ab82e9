"""Put our edits into a commit and into the work tree, and nothing of the user's with them.

The index, the temporary index of `git commit PATH` and the work tree may each hold a different
copy of a file. An edit is a function of content, so each copy is changed on its own.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import files, locks
from scout_lifecycle.helpers.wording import command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.checkouts import is_commit_of_paths
from scout_lifecycle.vcs.git import Git, literal, nul_joined
from scout_lifecycle.vcs.snapshot import LINK_MODE, Change, Snapshot

_INDEX_LOCK_SECONDS = 5

# pre-commit writes `patch<time>-<pid>`, and prek `<ms>-<pid>.patch`.
_PATCH_NAME = r"(?:patch)?\d+-(\d+)(?:\.patch)?"


class Edit(NamedTuple):
    """A file that must be part of the commit: `change` applied to each copy, or else `new`."""

    name: str  # from the top of the work tree
    change: Callable[[bytes], bytes | None]  # for a tracked file; a result of None removes it
    new: bytes | None = None  # the content for a file that git does not track yet
    may_replace: Callable[[bytes], bool] = lambda _: False  # whether `new` may overwrite this copy


class Correction(NamedTuple):
    """A change to each copy of a file that exists, tracked or not. It adds no copy."""

    name: str
    change: Callable[[bytes], bytes | None]


class _Changes(NamedTuple):
    work_tree: list[Change]
    indexes: list[list[Change]]  # the first is the one that becomes the commit


def staging_lock(git: Git) -> AbstractContextManager[None]:
    """Hold this from reading the index to writing it, so that two closes cannot undo each other."""
    return locks.exclusive(git.git_dir / "scout-lifecycle.lock")


def indexes_of(git: Git) -> list[Git]:
    """The index that becomes the commit, then the one that `git commit PATH` installs after it."""
    if not is_commit_of_paths(git):
        return [git]
    temporary = git.top / git.env["GIT_INDEX_FILE"]
    return [git, git.with_index(temporary.with_name("index.lock"))]


def stage(git: Git, edits: Sequence[Edit | Correction], *, dry_run: bool = False) -> list[str]:
    """Make the edits and return the names of the files that changed. On a refusal, none did."""
    indexes = indexes_of(git)
    changes = _plan_changes(indexes, edits)
    if not dry_run:
        with _changed_work_tree(git, changes):
            for index, its_changes in zip(indexes, changes.indexes, strict=True):
                _write_index(index, its_changes)
    return list(dict.fromkeys(change.name for change in chain(changes.work_tree, *changes.indexes)))


def unstage(git: Git, names: Sequence[str]) -> None:
    """Take files out of the next commit, and leave them in the work tree."""
    reset = ("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul")
    for index in indexes_of(git):
        _change_index(index, *reset, records=map(literal, names))


def commit_follow_up(git: Git, parent: str, edits: Sequence[Edit], message: str) -> str | None:
    """Commit the edits alone on top of `parent`, and return the commit, if they change anything.

    An amend from a hook would recurse, sweep in other staged files and drop a signature.
    """
    private_file = git.git_dir / "scout-index"  # The caller's staging lock guards this file.
    private = git.with_index(private_file)
    try:
        private.run("-c", "core.splitIndex=false", "read-tree", parent)
        changes = _plan_changes([private, git], edits)
        committed, staged = changes.indexes
        if not committed:
            return None
        with _changed_work_tree(git, changes):
            _write_index(private, committed)
            commit = _commit_like(git, parent, private.text("write-tree"), message)
            _write_index(git, staged)
    finally:
        private_file.unlink(missing_ok=True)
    # HEAD moves last, so that a kill before this leaves the close staged for the next commit.
    git.run("update-ref", "-m", f"commit: {message.splitlines()[0]}", "HEAD", commit, parent)
    return commit


# Planning the changes


def _plan_changes(indexes: Sequence[Git], edits: Sequence[Edit | Correction]) -> _Changes:
    """What the edits mean for the work tree and for each index. This writes nothing."""
    git, names = indexes[0], [edit.name for edit in edits]
    _require_no_links(git, names)
    staged = [_copies_in(index, names) for index in indexes]
    changes = _Changes([], [[] for _ in indexes])
    layers, new_names = [changes.work_tree, *changes.indexes], []
    for edit in edits:
        on_disk = Change(edit.name, files.read_if_present(f"{git.top}/{edit.name}"))
        in_indexes = [copies.get(edit.name, Change(edit.name, None)) for copies in staged]
        # `git add --intent-to-add` leaves an empty blob, which does not count as tracked.
        staged_content = in_indexes[0].before
        is_tracked = staged_content is not None and bool(staged_content or not on_disk.before)
        new = None
        if isinstance(edit, Edit) and not is_tracked:
            new = _new_content(git, edit, on_disk, in_indexes)
            new_names.append(edit.name)
        for layer, copy in zip(layers, (on_disk, *in_indexes), strict=True):
            # A copy that is absent stays so: the user deleted it, or the checkout is sparse.
            after = new or (None if copy.before is None else edit.change(copy.before))
            if after != copy.before:
                layer.append(copy._replace(after=after))
    _require_not_ignored(git, new_names)
    return changes


def _copies_in(index: Git, names: Sequence[str]) -> dict[str, Change]:
    snapshot = Snapshot(index, index.top)
    entries = snapshot.entries(names)
    for name, entry in entries.items():
        if entry.mode == LINK_MODE:
            raise _link_refusal(name)
        if entry.unmerged:  # Staging the file would resolve the conflict for one side.
            message = f"{name} has a merge conflict; resolve and stage it, then try again"
            raise Refusal("file_unmerged", message)
    blobs = snapshot.contents(entries)
    return {name: Change(name, blob, entry=entries[name]) for name, blob in blobs}


def _new_content(git: Git, edit: Edit, on_disk: Change, staged: Sequence[Change]) -> bytes:
    """The content of a file that we add. It may replace only what we wrote ourselves."""
    existing = (copy.before for copy in (on_disk, *staged))
    if edit.new is not None and all(edit.may_replace(content) for content in existing if content):
        return edit.new
    _require_not_ignored(git, [edit.name])
    if any(copy.before for copy in staged):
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
                raise _link_refusal(name)
            checked.add(name)
            name = name.rpartition("/")[0]


def _link_refusal(name: str) -> Refusal:
    message = f"{name} is a symbolic link, which may lead outside the project"
    return Refusal("path_outside_root", f"{message}; put a real file or folder in its place")


# Writing the changes


@contextmanager
def _changed_work_tree(git: Git, changes: _Changes) -> Iterator[None]:
    """Write the working copies, and put them back unless the block succeeds.

    They are written before the index, so that after a kill the next run finds and stages them.
    """
    written = []
    try:
        for change in changes.work_tree:
            written.append(change)
            _put(git.top / change.name, change.after)
        if to_tracked_files := [change for change in changes.indexes[0] if change.entry]:
            _require_hidden_edits_fit(git, to_tracked_files)
        yield
    except (Refusal, OSError):
        for change in reversed(written):
            with suppress(OSError):
                _put(git.top / change.name, change.before)
        raise


def _put(path: Path, content: bytes | None) -> None:
    if content is not None:
        files.write(path, content, sole_writer=True)
        return
    path.unlink(missing_ok=True)
    with suppress(OSError):  # Git also removes the folders that a deletion leaves empty.
        os.removedirs(path.parent)


def _write_index(git: Git, changes: Sequence[Change]) -> None:
    """Change one index in one step. New files must be in the work tree already."""
    if not changes:
        return
    rewritten, removed, new, sparse = [], [], [], []
    for change in changes:
        if change.after is None:
            removed.append(f"./{change.name}")
            continue
        if change.before:
            rewritten.append(change)
        else:
            new.append(change.name)
        if change.entry and change.entry.sparse:
            sparse.append(change.name)
    options = _options_to_rewrite(git, rewritten)
    if removed:
        options += ["--force-remove", *removed, "--no-force-remove"]
    # Compressing takes half of git's time here, and git does it anyway when it packs the objects.
    settings = ("-c", "core.safecrlf=false", "-c", "core.looseCompression=0")
    update = (*settings, "update-index", "--add", *options, "-z", "--stdin")
    _change_index(git, *update, records=new)
    # A rewritten entry loses its skip-worktree flag, and its absent file would look deleted.
    if sparse:
        _change_index(git, "update-index", "--skip-worktree", "-z", "--stdin", records=sparse)


def _options_to_rewrite(git: Git, changes: Sequence[Change]) -> list[str]:
    """Store each new content as a blob, and give the options that put those in the index."""
    filtered = git.filtered([change.name for change in changes])
    options = []
    for name, _, after, entry in changes:
        assert entry and after is not None
        # Unfiltered content came straight from the blob, so git must not convert it again.
        how = f"--path={name}" if name in filtered else "--no-filters"
        oid = git.text("hash-object", "-w", how, "--stdin", stdin=after)
        options += ["--cacheinfo", f"{entry.mode},{oid},{name}"]
    return options


def _change_index(git: Git, *arguments: str, records: Iterable[str]) -> None:
    """Run git, and retry while the index is locked, as it briefly is by editors and other jobs."""
    stdin, give_up = nul_joined(records), time.monotonic() + _INDEX_LOCK_SECONDS
    while True:
        try:
            git.run(*arguments, stdin=stdin)
            return
        except Refusal as refusal:
            if ".lock" not in refusal.message or time.monotonic() > give_up:
                raise
        time.sleep(0.05)


def _commit_like(git: Git, parent: str, tree: str, message: str) -> str:
    """A child of `parent` that is signed, and signed off, as the parent is."""
    header = git.run("cat-file", "commit", parent).partition(b"\n\n")[0]
    trailers = ("--encoding=UTF-8", "--format=%(trailers:key=Signed-off-by)", "--max-count=1")
    sign_offs = git.run("rev-list", *trailers, parent, "--").partition(b"\n")[2].strip()
    body = b"\n\n".join(filter(None, (message.encode(), sign_offs))) + b"\n"
    sign = ["-S"] if b"\ngpgsig" in header else []
    commit_tree = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *sign)
    return git.text(*commit_tree, "-p", parent, tree, stdin=body)


# A hook runner hides unstaged edits in a patch, and applies it after the hooks. If our change keeps
# it from applying, the runner crashes, and every unstaged edit vanishes from the work tree.


def hidden_patches(git: Git) -> list[Path]:
    """The patches in which a runner is hiding unstaged edits now, as far as we can tell."""
    return [*(_runners_patches() or ()), *filter(None, [_lefthook_patch(git)])]


def _require_hidden_edits_fit(git: Git, changes: Sequence[Change]) -> None:
    """Refuse unless the hidden edits to these files fit the work tree as it is now.

    The message names the cause. The remedy depends on the hook, which adds it.
    """
    names = [change.name for change in changes]
    patches = _runners_patches()
    if patches is None:
        message = f"the hook runner may be hiding edits to {names[0]}, and we cannot look"
        raise Refusal("unstaged_edits", message)
    clashing = [name for patch in patches for name in names if not _applies(git, patch, name)]
    clashing += [change.name for change in changes if _shifts_lefthook_edit(git, change)]
    if clashing:
        raise Refusal("unstaged_edits", f"{clashing[0]} has unstaged edits next to our change")


def _applies(git: Git, patch: Path, name: str) -> bool:
    only = "--include=" + re.sub(r"[\\*?\[]", r"\\\g<0>", name)
    return git.succeeds("apply", "--check", "--whitespace=nowarn", only, str(patch))


def _runners_patches() -> list[Path] | None:
    """The patches of the pre-commit or prek that started us, or None if we cannot tell."""
    if "PRE_COMMIT" not in os.environ:
        return []

    import psutil

    pre_commit, prek = _runners_homes()
    patches = []
    try:
        started = {str(parent.pid): parent.create_time() for parent in psutil.Process().parents()}
        if not started or not (pre_commit.is_dir() or prek.is_dir()):
            return None
        for folder in (pre_commit, prek / "patches"):
            names = os.listdir(folder) if folder.is_dir() else []
            patches += [folder / name for name in names if _is_from(started, folder / name)]
    except (OSError, psutil.Error):
        return None
    return patches


def _runners_homes() -> tuple[Path, Path]:
    """Where pre-commit keeps its files, and where prek does."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prek_cache = Path(os.environ.get("LOCALAPPDATA") or cache) if os.name == "nt" else cache
    pre_commit = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    prek = Path(os.environ.get("PREK_HOME") or prek_cache / "prek")
    return pre_commit, prek.expanduser()


def _is_from(started: dict[str, float], path: Path) -> bool:
    """Whether a file is a patch of one of these processes. Pids are reused, so times count too."""
    match = re.fullmatch(_PATCH_NAME, path.name)
    if not match or match[1] not in started:
        return False
    return path.stat().st_mtime >= started[match[1]] - 60


def _lefthook_patch(git: Git) -> Path | None:
    patch = git.common_dir / "info/lefthook-unstaged.patch"
    return patch if "GIT_INDEX_FILE" in git.env and patch.exists() else None


def _shifts_lefthook_edit(git: Git, change: Change) -> bool:
    """Whether a hidden edit lies below our change. lefthook's patch would then misplace it."""
    patch = _lefthook_patch(git)
    if patch is None or change.entry is None:
        return False
    before, after = (change.before or b"").split(b"\n"), (change.after or b"").split(b"\n")
    pairs = zip(before[:-1], after, strict=False)
    untouched = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    # The patch has no context lines, so git applies each hunk by its line number alone.
    for section in patch.read_bytes().split(b"\ndiff --git "):
        blob = re.search(rb"(?m)^index ([0-9a-f]+)\.\.", section)
        if not blob or not change.entry.oid.startswith(blob[1].decode()):
            continue
        for start, size in re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))?", section):
            last_line = int(start) + max(int(size or 1) - 1, 0)
            if last_line > untouched:
                return True
    return False
