"""The earlier way to call `Redactor`, until its last callers have gone."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.redaction.withhold import Redactor
from scout_lifecycle.reports.check import Report
from scout_lifecycle.vcs.git import Git


class Copy(NamedTuple):
    report: Report
    withheld: list[str]


def shareable(git: Git, root: Path, reports: Sequence[Report]) -> list[Copy]:
    return [Copy(*copy[:2]) for copy in Redactor(git, root, list).reports(reports)]
