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
        if not self.is_first_known:
            return False
        return all(version.blob_id(name) == code.blob_id(name) for version in self.likely)


class Step(NamedTuple):
    seconds: int
    commit: str


class _Files:
    """Successive commits have most files in common, so each is read and parsed only once."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.content = lru_cache(_FILES_IN_MEMORY)(self._read)
        self.outline = lru_cache(_FILES_IN_MEMORY)(outline)

    def _read(self, blob_id: str) -> bytes | None:
        (content,) = self._git.blobs([blob_id])
        return content


class _Commit(Revision):
    def __init__(self, root: Path, git: Git, files: _Files, commit: str) -> None:
        super().__init__(root, git, commit)
        self._files = files

    def outline(self, name: str) -> Outline:
        return self._files.outline(name, self.read(name) or b"")

    def _read(self, name: str) -> bytes | None:
        return self._files.content(self._ids[name]) if name in self._ids else None


class History:
    """What one work tree has held."""

    def __init__(self, root: Path) -> None:
        self._git = Git.around(root)
        self._today = WorkTree(root, self._git)
        open_commit = partial(_Commit, root, self._git, _Files(self._git))
        self._revision = lru_cache(_COMMITS_IN_MEMORY)(open_commit)
        self._commit_id = cache(self._git.commit_id)
        self._commits_of = cache(self._read_commits)
        self._checkouts = self._log("--walk-reflogs", "--date=unix", "--format=%gd %H", "HEAD")

    def versions(self, transcript: Transcript, seconds: float) -> Versions:
        # A folder that is gone may have been a work tree, whose reflog went with it.
        before, later = _around(self._checkouts, seconds)
        is_known = bool(before) and os.path.isdir(transcript.folder)
        if not is_known:
            before, later = _around(self._commits_of(transcript.branch), seconds)
        if transcript.commit.isalnum() and (recorded := self._commit_id(transcript.commit)):
            before, is_known = [recorded], True
        commits = dict.fromkeys([*before, *later])
        return Versions([*map(self._revision, commits), self._today], is_known)

    def _read_commits(self, branch: str) -> list[Step]:
        tip = self._commit_id(f"refs/heads/{branch}") if branch.isprintable() else None
        return self._log("--first-parent", "--format=%ct %H", tip or "HEAD")

    def _log(self, *arguments: str) -> list[Step]:
        """The oldest first. A branch with no commit yet has no log."""
        log = self._git.text("log", "--no-show-signature", *arguments, "--", ok=(0, 128))
        steps = [Step(int(time), commit) for time, commit in re.findall(r"(\d+)}? (\w+)", log)]
        steps.reverse()  # Steps of one second keep their order.
        return sorted(steps, key=lambda step: step.seconds)


def _around(steps: list[Step], seconds: float) -> tuple[list[str], list[str]]:
    """The last commit up to this time, if there is one, and the next few."""
    index = bisect_right(steps, seconds, key=lambda step: step.seconds)
    before = steps[:index][-1:]
    later = steps[index : index + _LATER_COMMITS]
    return [step.commit for step in before], [step.commit for step in later]
