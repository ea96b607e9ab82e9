"""What a project has gained since the commit that a scout saw."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs.git import Git, literal

_CANDIDATES = 5
_MOST_UNTRACKED = 200
_NOT_OURS = ":(exclude,glob)**/.aioson/**"
# These lines name a thing without doing anything with it.
_COMMENT_OR_IMPORT = r"""\s*(?:#|//|/?\*|import |from \S+ import |use |['"]?\w+['"]?,?$)"""


class Use(NamedTuple):
    file: str
    name: str
    line: int
    text: str


def commit_seen(git: Git, folder: str, seconds: float, blobs: Mapping[str, str]) -> str | None:
    """Of the last commits before a time, the latest that has the most of these blobs."""
    before = (f"--min-age={max(int(seconds), 0)}", f"--max-count={_CANDIDATES}")
    commits = git.text("rev-list", *before, "--ignore-missing", "HEAD", "--").split()
    if len(commits) < 2:
        return next(iter(commits), None)
    known = {name: blob for name, blob in blobs.items() if blob}
    ids = iter(git.oids([f"{commit}:{folder}{name}" for commit in commits for name in known]))
    matches = {}
    for commit in commits:
        matches[commit] = sum((next(ids) or "").startswith(blob) for blob in known.values())
    return max(commits, key=matches.__getitem__)


def new_uses(git: Git, folder: str, commit: str, names: Sequence[str]) -> list[Use]:
    """The first use of each name in each file of the work tree that lacked it at the commit."""
    scope = ("-z", "--", literal(folder or "."), _NOT_OURS)
    changed = git.names("diff-index", "--name-only", "--diff-filter=d", commit, *scope)
    changed += git.names("ls-files", "--others", "--exclude-standard", *scope)[:_MOST_UNTRACKED]
    by_name = {name.encode(): name for name in names}
    having = {}
    for file in changed:
        path = git.top / file
        content = files.read(path) if os.path.isfile(path) and not path.is_symlink() else b""
        if b"\0" not in content and (found := [n for n in by_name if n in content]):
            having[file] = content, found
    uses = []
    for file, old in zip(having, git.blobs([f"{commit}:{file}" for file in having]), strict=True):
        content, found = having[file]
        for name in found:
            if name not in (old or b"") and (first := next(_lines_using(name, content), None)):
                uses.append(Use(file.removeprefix(folder), by_name[name], *first))
    return uses


def _lines_using(name: bytes, content: bytes) -> Iterator[tuple[int, str]]:
    word = re.compile(rf"(?<![\w`]){re.escape(name.decode())}(?![\w`])")
    for number, line in enumerate(content.split(b"\n"), 1):
        if name in line:
            text = line.decode(errors="replace")
            if word.search(text) and not re.match(_COMMENT_OR_IMPORT, text):
                yield number, text.strip()
