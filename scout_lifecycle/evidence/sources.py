"""Use `Code.private`."""

from collections.abc import Iterable
from pathlib import Path

from scout_lifecycle.anchors.code import WorkTree
from scout_lifecycle.vcs.git import Git


class Sources:
    def __init__(self, root: Path, git: Git | None = None) -> None:
        self._code = WorkTree(root, git or Git.find(root))

    def private(self, names: Iterable[str]) -> set[str]:
        return self._code.private(names)
