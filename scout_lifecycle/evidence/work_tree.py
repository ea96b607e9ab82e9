"""Read the files that findings name, and only inside the project."""

import os
from pathlib import Path

from scout_lifecycle.evidence.file_text import FileText, Unreadable, decode
from scout_lifecycle.helpers import files
from scout_lifecycle.reports.cited import name_within


class WorkTree:
    def __init__(self, root: Path) -> None:
        self._inside = os.path.join(os.path.realpath(root), "")
        self._names: dict[str, str | None] = {}
        self._last_read: tuple[str, FileText | Unreadable] | None = None

    def name(self, cited: str) -> str | None:
        """A file's plain name in the project, with links followed. None if it lies outside."""
        if cited not in self._names:
            self._names[cited] = name_within(cited, self._inside, self._inside)
        return self._names[cited]

    def read(self, cited: str) -> FileText | Unreadable:
        """Only the last file stays in memory, so callers go file by file."""
        name = self.name(cited)
        if name is None:
            return Unreadable("the file is outside the project")
        if self._last_read is None or self._last_read[0] != name:
            try:
                self._last_read = name, decode(files.read_if_present(self._inside + name))
            except OSError as error:
                return Unreadable(f"the file cannot be read ({error.strerror})")
        return self._last_read[1]

    def label(self, cited: str) -> str:
        return self.name(cited) or cited

    def has(self, cited: str) -> bool:
        name = self.name(cited)
        return name is not None and os.path.isfile(self._inside + name)

    def is_untouched_since(self, cited: str, seconds: float) -> bool:
        try:
            status = os.stat(self._inside + self.label(cited))
        except OSError:
            return False
        return max(status.st_mtime, status.st_ctime) < seconds
