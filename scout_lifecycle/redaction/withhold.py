"""Make the copy of a report, or of a line, that may enter shared history."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.redaction import credentials
from scout_lifecycle.redaction.shareable import _fitted, shareable
from scout_lifecycle.reports.check import Report
from scout_lifecycle.vcs.git import Git


class Redacted(NamedTuple):
    """A report as it may be archived."""

    report: Report
    withheld: list[str]  # The fields that lost text, such as `findings[0].evidence`.
    awaits_commit: bool  # A quote stands only in an uncommitted edit of a file that is not ignored.


class Redactor:
    """Withholds text for the project at `root`. The index is the one that `git` uses.

    `local_reports` gives every whole scout on this machine. It is called at most once.
    """

    def __init__(self, git: Git, root: Path, local_reports: Callable[[], Iterable[Report]]) -> None:
        self._git = git
        self._root = root
        self._local_reports = local_reports

    def reports(self, reports: Sequence[Report]) -> list[Redacted]:
        """A copy of each report. Pass them all at once: the work of asking git is shared."""
        return [Redacted(*copy, False) for copy in shareable(self._git, self._root, reports)]

    def lines(self, lines: Sequence[str]) -> list[str]:
        """Bullets or reasons, with their secrets withheld."""
        limits = {"minLength": 0, "maxLength": 10**9}
        return [_fitted(line, list(credentials.spans(line)), limits) for line in lines]
