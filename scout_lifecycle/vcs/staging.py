"""Put our edits into a commit and into the work tree, and nothing of the user's with them.

The index, the temporary index of `git commit PATH` and the work tree may each hold a different
copy of a file. An edit is a function of content, so each copy is changed on its own.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.helpers import files, locks
from scout_lifecycle.helpers.wording import command
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.checkouts import is_commit_of_paths
from scout_lifecycle.vcs.git import Git, literal, nul_joined
from scout_lifecycle.vcs.listing import LINK_MODE, Entry
from scout_lifecycle.vcs.snapshot import Snapshot

_INDEX_LOCK_SECONDS = 5
_FILES_WORTH_A_PACK = 300
_FOLLOW_UP_INDEX = f"scout-index-{os.getpid()}"

# pre-commit writes `patch<time>-<pid>`, and prek `<ms>-<pid>.patch`.
_PATCH_NAME = r"(?:patch)?\d+-(\d+)(?:\.patch)?"


class Edit(NamedTuple):
    """A change to each copy of a file that exists. With `new`, the file must join the commit."""

    name: str  # from the project's root
    change: Callable[[bytes], bytes | None] = lambda kept: kept  # A result of None removes it.
    new: bytes | None = None  # the content for every copy, if git does not track the file yet
    may_replace: Callable[[bytes], bool] = lambda _: False  # whether `new` may overwrite this copy


class _Change(NamedTuple):
    """One copy of a file, before and after an edit. None means that there is no such copy."""

    name: str  # from the top of the work tree
    before: bytes | None = None
    after: bytes | None = None
    entry: Entry | None = None  # the index entry before the edit, for a copy in an index


def deletion(name: str) -> Edit:
    return Edit(name, lambda _: None)


def stage(index: Snapshot, edits: Sequence[Edit], *, dry_run: bool = False) -> list[str]:
    """Make the edits, and return the changed files' names from the top. A refusal changes none."""
    if not edits:
        return []
    indexes = indexes_of(index.git)
    edits = [edit._replace(name=index.prefix + edit.name) for edit in edits]
    with staging_lock(index.git):
        on_disk, *staged = _plan_changes(indexes, edits)
        if not dry_run:
            _write(indexes, on_disk, staged)
    return list(dict.fromkeys(change.name for change in chain(on_disk, *staged)))


def unstage(git: Git, names: Sequence[str]) -> None:
    """Take files out of the next commit, and leave them in the work tree."""
    reset = ("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul")
    for index in indexes_of(git):
        _change_index(index, *reset, records=map(literal, names))


def staging_lock(git: Git) -> AbstractContextManager[None]:
    """Held from reading a file to writing it, so that two closes cannot undo each other."""
    return locks.exclusive(git.git_dir / "scout-lifecycle.lock")


def indexes_of(git: Git) -> list[Git]:
    """The index that becomes the commit, then the one that the user has afterwards, if another."""
    index = git.top / git.env.get("GIT_INDEX_FILE", "")
    if is_commit_of_paths(git):
        return [git, git.with_index(index.with_name("index.lock"))]
    if index.name == _FOLLOW_UP_INDEX:
        return [git, Git(git.top)]
    return [git]


# A commit of our own. An amend from a hook would recurse, sweep in other staged files and drop a
# signature.


@contextmanager
def follow_up_index(git: Git, parent: str) -> Iterator[Git]:
    """An index that holds `parent` alone. What is staged in it reaches the user's index too."""
    path = git.git_dir / _FOLLOW_UP_INDEX
    private = git.with_index(path)
    try:
        private.run("-c", "core.splitIndex=false", "read-tree", parent)
        yield private
    finally:
        path.unlink(missing_ok=True)


def commit_follow_up(private: Git, parent: str, message: str) -> str | None:
    """Commit that index if it differs, signed and signed off as the parent is."""
    tree = private.text("write-tree")
    header = private.run("cat-file", "commit", parent).partition(b"\n\n")[0]
    if header.startswith(f"tree {tree}".encode()):
        return None
    trailers = ("--encoding=UTF-8", "--format=%(trailers:key=Signed-off-by)", "--max-count=1")
    sign_offs = private.run("rev-list", *trailers, parent, "--").partition(b"\n")[2]
    body = (message.encode() + b"\n\n" + sign_offs).strip() + b"\n"
    sign = ["-S"] if b"\ngpgsig" in header else []
    commit_tree = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *sign)
    commit = private.text(*commit_tree, "-p", parent, tree, stdin=body)
    # HEAD moves last, so that a kill before this leaves the close staged for the next commit.
    private.run("update-ref", "-m", f"commit: {message.splitlines()[0]}", "HEAD", commit, parent)
    return commit


# Planning the changes


def _plan_changes(indexes: Sequence[Git], edits: Sequence[Edit]) -> list[list[_Change]]:
    """What the edits mean for the work tree, then for each index. This writes nothing."""
    git, names = indexes[0], [edit.name for edit in edits]
    layers = [_copies_on_disk(git, names), *(_copies_in(index, names) for index in indexes)]
    changes: list[list[_Change]] = [[] for _ in layers]
    new_names = []
    for edit, *copies in zip(edits, *layers, strict=True):
        is_new = edit.new is not None and not _is_tracked(copies)
        if is_new:
            _require_ours(git, edit, copies)
            new_names.append(edit.name)
        for its_changes, copy in zip(changes, copies, strict=True):
            after = edit.new if is_new else _changed(copy.before, edit)
            if after != copy.before:
                its_changes.append(_Change(edit.name, copy.before, after, copy.entry))
    _require_not_ignored(git, new_names)
    return changes


def _changed(content: bytes | None, edit: Edit) -> bytes | None:
    """A copy that is absent stays so: the user deleted it, or the checkout is sparse."""
    return None if content is None else edit.change(content)


def _copies_on_disk(git: Git, names: Sequence[str]) -> list[_Change]:
    """Through a link we would write one file and stage another, perhaps outside the project."""
    top, checked = str(git.top), {""}
    for name in names:
        while name not in checked:
            if os.path.islink(f"{top}/{name}"):
                raise _link_refusal(name)
            checked.add(name)
            name = name.rpartition("/")[0]
    return [_Change(name, files.read_if_present(f"{top}/{name}")) for name in names]


def _copies_in(index: Git, names: Sequence[str]) -> list[_Change]:
    snapshot = Snapshot(index, index.top)
    entries = snapshot.entries(names)
    for name, entry in entries.items():
        if entry.mode == LINK_MODE:
            raise _link_refusal(name)
        if entry.unmerged:  # Staging the file would resolve the conflict for one side.
            message = f"{name} has a merge conflict; resolve and stage it, then try again"
            raise Refusal("file_unmerged", message)
    blobs = dict(snapshot.contents(entries))
    return [_Change(name, blobs.get(name), entry=entries.get(name)) for name in names]


def _is_tracked(copies: Sequence[_Change]) -> bool:
    """`git add --intent-to-add` leaves an empty blob, which does not count."""
    on_disk, staged = copies[0].before, copies[1].before
    return bool(staged) or (staged is not None and not on_disk)


def _require_ours(git: Git, edit: Edit, copies: Sequence[_Change]) -> None:
    """A file that we add may replace only what we wrote ourselves."""
    if edit.new and all(edit.may_replace(copy.before) for copy in copies if copy.before):
        return
    _require_not_ignored(git, [edit.name])
    if copies[-1].before:
        message = f"{edit.name} is staged, and not part of this commit; commit it too"
    else:
        add = command("git", "add", f":/{edit.name}")
        message = f"{edit.name} is not tracked, and is not ours to add; run {add}, then try again"
    raise Refusal("file_untracked", message)


def _require_not_ignored(git: Git, names: list[str]) -> None:
    if ignored := git.ignored(names):
        name = min(ignored)
        rule = command("git", "check-ignore", "-v", name)
        message = f"git ignores {name}, so it cannot join a commit"
        raise Refusal("archive_ignored", f"{message}; narrow the rule that {rule} shows")


def _link_refusal(name: str) -> Refusal:
    message = f"{name} is a symbolic link, which may lead outside the project"
    return Refusal("path_outside_root", f"{message}; put a real file or folder in its place")


# Writing the changes


def _write(indexes: Sequence[Git], on_disk: list[_Change], staged: list[list[_Change]]) -> None:
    """The working copies come first, so that after a kill the next run finds and stages them."""
    git, written = indexes[0], []
    try:
        with _packing_new_files(git, staged[0]):
            for change in on_disk:
                written.append(change)
                _put(f"{git.top}/{change.name}", change.after)
        to_tracked_files = [change for change in staged[0] if change.entry]
        if to_tracked_files:
            _require_hidden_edits_fit(git, to_tracked_files)
        for index, changes in zip(indexes, staged, strict=True):
            if changes:
                _write_index(index, changes)
                _keep_sparse(index, changes)
    except (Refusal, OSError):
        for change in reversed(written):
            with suppress(OSError):
                _put(f"{git.top}/{change.name}", change.before)
        raise


@contextmanager
def _packing_new_files(git: Git, changes: Sequence[_Change]) -> Iterator[None]:
    """Have git store many new files in one pack meanwhile, so that staging need not store each."""
    new = {change.name: change.after for change in changes if change.after and not change.before}
    if len(new) < _FILES_WORTH_A_PACK:
        yield
        return
    for name in git.filtered(list(new)):  # Git must not hold these in the clear.
        del new[name]
    blobs = b"".join(b"blob\ndata %d\n%b\n" % (len(content), content) for content in new.values())
    fast_import = ("-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0")
    # Otherwise glibc hands memory back after each blob, which takes a third of git's time.
    git = Git(git.top, {**git.env, "MALLOC_TRIM_THRESHOLD_": "9000000"})
    with git.meanwhile(*fast_import, stdin=blobs):
        yield


def _put(path: str, content: bytes | None) -> None:
    if content is not None:
        files.write(path, content, sole_writer=True)
        return
    Path(path).unlink(missing_ok=True)
    with suppress(OSError):  # Git also removes the folders that a deletion leaves empty.
        os.removedirs(os.path.dirname(path))


def _write_index(git: Git, changes: Sequence[_Change]) -> None:
    """Change one index in one step. New files must be in the work tree already."""
    filtered = git.filtered([change.name for change in changes if change.before])
    options, new = [], []
    for name, before, after, entry in changes:
        if after is None:
            options += ["--force-remove", f"./{name}", "--no-force-remove"]
        elif entry and before:
            # Unfiltered content came straight from the blob, so git must not convert it again.
            how = f"--path={name}" if name in filtered else "--no-filters"
            oid = git.text("hash-object", "-w", how, "--stdin", stdin=after)
            options += ["--cacheinfo", f"{entry.mode},{oid},{name}"]
        else:
            new.append(name)
    # Compressing takes half of git's time here, and git does it anyway when it packs the objects.
    settings = ("-c", "core.safecrlf=false", "-c", "core.looseCompression=0")
    _change_index(git, *settings, "update-index", "--add", *options, "-z", "--stdin", records=new)


def _keep_sparse(git: Git, changes: Sequence[_Change]) -> None:
    """A rewritten entry loses its skip-worktree flag, and its absent file would look deleted."""
    kept = [change for change in changes if change.after is not None]
    sparse = [change.name for change in kept if change.entry and change.entry.sparse]
    if sparse:
        _change_index(git, "update-index", "--skip-worktree", "-z", "--stdin", records=sparse)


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


# A hook runner hides unstaged edits in a patch, and applies it after the hooks. If our change keeps
# it from applying, the runner crashes, and every unstaged edit vanishes from the work tree.


def hidden_patches(git: Git) -> list[Path]:
    """The patches in which a runner is hiding unstaged edits now, as far as we can tell."""
    patches = _runners_patches() or []
    if of_lefthook := _lefthook_patch(git):
        patches.append(of_lefthook)
    return patches


def _require_hidden_edits_fit(git: Git, changes: Sequence[_Change]) -> None:
    """Refuse unless the hidden edits to these files fit the work tree as it is now."""
    patches, remedy = _runners_patches(), "stage or stash that file"
    if patches is None:
        cause = f"the hook runner may be hiding edits to {changes[0].name}, and we cannot look"
        raise Refusal("unstaged_edits", f"{cause}; {remedy}")
    for change in changes:
        only = "--include=" + re.sub(r"[\\*?\[]", r"\\\g<0>", change.name)
        check = ("apply", "--check", "--whitespace=nowarn", only)
        fits = all(git.succeeds(*check, str(patch)) for patch in patches)
        if not fits or _shifts_lefthook_edit(git, change):
            cause = f"{change.name} has unstaged edits next to our change"
            raise Refusal("unstaged_edits", f"{cause}; {remedy}")


def _runners_patches() -> list[Path] | None:
    """The patches of the pre-commit or prek that started us, or None if we cannot tell."""
    if "PRE_COMMIT" not in os.environ:
        return []

    import psutil

    pre_commit, prek = _runners_homes()
    try:
        started = {str(parent.pid): parent.create_time() for parent in psutil.Process().parents()}
        if not started or not (pre_commit.is_dir() or prek.is_dir()):
            return None
        return [*_patches_in(pre_commit, started), *_patches_in(prek / "patches", started)]
    except (OSError, psutil.Error):
        return None


def _runners_homes() -> tuple[Path, Path]:
    """Where pre-commit keeps its files, and where prek does."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prek_cache = Path(os.environ.get("LOCALAPPDATA") or cache) if os.name == "nt" else cache
    pre_commit = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    prek = Path(os.environ.get("PREK_HOME") or prek_cache / "prek")
    return pre_commit, prek.expanduser()


def _patches_in(folder: Path, started: dict[str, float]) -> Iterator[Path]:
    """The patches of these processes. Pids are reused, so the time of each start counts too."""
    if not folder.is_dir():
        return
    for path in folder.iterdir():
        match = re.fullmatch(_PATCH_NAME, path.name)
        if match and match[1] in started and path.stat().st_mtime >= started[match[1]] - 60:
            yield path


def _lefthook_patch(git: Git) -> Path | None:
    patch = git.common_dir / "info/lefthook-unstaged.patch"
    return patch if "GIT_INDEX_FILE" in git.env and patch.exists() else None


def _shifts_lefthook_edit(git: Git, change: _Change) -> bool:
    """Whether a hidden edit lies below our change. lefthook's patch would then misplace it."""
    patch = _lefthook_patch(git)
    if patch is None or change.entry is None:
        return False
    before, after = (change.before or b"").split(b"\n"), (change.after or b"").split(b"\n")
    for last_line in _ends_of_hunks(patch, change.entry.oid):
        if last_line >= len(before) or before[:last_line] != after[:last_line]:
            return True
    return False


def _ends_of_hunks(patch: Path, oid: str) -> Iterator[int]:
    """lefthook's patch has no context lines, so git applies each hunk by its line number alone."""
    for section in patch.read_bytes().split(b"\ndiff --git "):
        blob = re.search(rb"(?m)^index ([0-9a-f]+)\.\.", section)
        if blob and oid.startswith(blob[1].decode()):
            for start, size in re.findall(rb"(?m)^@@ -(\d+)(?:,(\d+))?", section):
                yield int(start) + max(int(size or 1) - 1, 0)
