"""The code as a sub-agent saw it. No transcript has all of it, so the likely versions are tried."""

import os
import re
from bisect import bisect_right
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.agent_hooks.importing.sights import Lines, agrees
from scout_lifecycle.anchors.code import Code, Revision, WorkTree
from scout_lifecycle.definitions import Outline, outline
from scout_lifecycle.scouting.transcripts import Transcript
from scout_lifecycle.vcs.git import Git

_LATER_COMMITS = 3  # Edits that were not committed then are most likely in one of the next few.
_COMMITS_IN_MEMORY = 8
_FILES_IN_MEMORY = 300
# Successive commits have most files in common, so each is read and parsed only once.
_blob = lru_cache(_FILES_IN_MEMORY)(Git.blob)
_outline = lru_cache(_FILES_IN_MEMORY)(outline)

Log = list[tuple[int, str]]  # times with their commits, the oldest first


class Versions(NamedTuple):
    likely: list[Code]  # the oldest first; the last is today's work tree
    is_first_known: bool  # whether the first is the commit that was checked out

    def closest(self, seen: dict[str, Lines]) -> Code:
        """The oldest of the versions that have the most files as they were seen."""
        agreeing = {}
        for code in self.likely:
            agreeing[code] = sum(agrees(lines, code.read(name)) for name, lines in seen.items())
            if agreeing[code] == len(seen):
                break
        return max(agreeing, key=agreeing.__getitem__)

    def is_sure_of(self, name: str, seen: Lines | None, code: Code) -> bool:
        """A file that the transcript does not show must be the same in every version."""
        if seen:
            return agrees(seen, code.read(name))
        blob_ids = {version.blob_id(name) for version in self.likely}
        return self.is_first_known and len(blob_ids) == 1


class _Commit(Revision):
    def outline(self, name: str) -> Outline:
        return _outline(name, self.read(name) or b"")

    def _read(self, name: str) -> bytes | None:
        return _blob(self.git, self._ids[name]) if name in self._ids else None


class History:
    """What one work tree has held."""

    def __init__(self, root: Path) -> None:
        self._git = Git.around(root)
        self._today = WorkTree(root, self._git)
        self._revision = lru_cache(_COMMITS_IN_MEMORY)(partial(_Commit, root, self._git))
        self._commit_id = cache(self._git.commit_id)
        self._log = cache(self._read_log)

    def versions(self, transcript: Transcript, seconds: float) -> Versions:
        log = self._log("--walk-reflogs", "--date=unix", "--format=%gd %H", "HEAD")
        # A folder that is gone may have been a work tree, whose reflog went with it.
        is_known = bool(log) and log[0][0] <= seconds and os.path.isdir(transcript.folder)
        if not is_known:
            log = self._log("--first-parent", "--format=%ct %H", self._tip_of(transcript.branch))
        index = bisect_right(log, seconds, key=lambda step: step[0])
        first = log[index - 1][1] if index else None
        if transcript.commit.isalnum() and (recorded := self._commit_id(transcript.commit)):
            first, is_known = recorded, True
        later = [commit for _, commit in log[index : index + _LATER_COMMITS]]
        commits = dict.fromkeys([first, *later] if first else later)
        return Versions([*map(self._revision, commits), self._today], is_known)

    def _tip_of(self, branch: str) -> str:
        tip = self._commit_id(f"refs/heads/{branch}") if branch.isprintable() else None
        return tip or "HEAD"

    def _read_log(self, *arguments: str) -> Log:
        """A branch with no commit yet has no log."""
        output = self._git.text("log", "--no-show-signature", *arguments, "--", ok=(0, 128))
        log = [(int(time), commit) for time, commit in re.findall(r"(\d+)}? (\w+)", output)]
        log.reverse()  # Steps of one second keep their order.
        return sorted(log, key=lambda step: step[0])
