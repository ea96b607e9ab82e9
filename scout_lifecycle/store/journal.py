"""The journal of what we have staged."""

from collections.abc import Iterable, Mapping

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs.snapshot import Snapshot


class Journal:
    """The scouts that we staged for a close or by a setting, and that no commit may have yet.

    No hook runs when a commit is aborted or a close is backed out. The journal lets the next
    commit tell our leftovers from what a person staged on purpose. One file serves all projects.
    """

    def __init__(self, index: Snapshot) -> None:
        self._index = index
        self._path = index.git.git_dir / "scout-staged.json"

    def entries(self) -> dict[str, str]:
        """The feature of each noted scout, by its file's name in the project."""
        known, prefix = self._read(), self._index.prefix
        return {name: known[prefix + name] for name in self._index.names_below_root(known)}

    def committed(self) -> list[str]:
        """The noted files that HEAD has."""
        return list(self._index.at("HEAD").oids(list(self.entries())))

    def add(self, slug_of: Mapping[str, str]) -> None:
        """Note files, by their names from the top of the work tree, each with its feature."""
        if slug_of:
            files.write(self._path, files.json_bytes({**self._read(), **slug_of}))

    def forget(self, names: Iterable[str]) -> None:
        """Drop these files, by their names in the project."""
        known = self._read()
        gone = {self._index.prefix + name for name in names}
        left = {name: slug for name, slug in known.items() if name not in gone}
        if not left:
            self._path.unlink(missing_ok=True)
        elif left != known:
            files.write(self._path, files.json_bytes(left))

    def _read(self) -> dict[str, str]:
        return files.read_json_as(self._path, {str: str}) or {}
