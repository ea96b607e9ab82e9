"""What every reader sees of a scout, whether it is stored as a survey or as a report."""

from collections.abc import Container, Iterable
from typing import Literal, Protocol

from scout_lifecycle.problems import Problem
from scout_lifecycle.project import Project
from scout_lifecycle.reports.check import Report

Kind = Literal["survey", "report"]
# How far a local scout has come on its way to git.
# A commit has "passed over" a survey that was no longer worth sharing.
SharingState = Literal["new", "reminded", "passed over", "staged"]


class Origin(Protocol):
    """Where a scout was found: the work tree, the index or a commit."""

    @property
    def project(self) -> Project: ...

    @property
    def retracted(self) -> Container[str]: ...

    @property
    def retired(self) -> Container[str]: ...

    @property
    def archived_ids(self) -> Container[str]: ...


class Scout(Protocol):
    """One copy of a scout. Its file is read on first use. Ask for `problems` before its content."""

    kind: Kind
    id: str
    path: str
    _source: Origin

    @property
    def project(self) -> Project:
        """The project in this work tree, also for a scout that ran in another."""
        return self._source.project

    @property
    def retracted(self) -> bool:
        return self.id in self._source.retracted

    @property
    def retired(self) -> bool:
        return self.id in self._source.retired

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the file."""

    @property
    def title(self) -> str:
        """One line to choose the scout by."""

    @property
    def text(self) -> str:
        """What the scout found, as Markdown."""

    @property
    def task(self) -> str:
        """What it was asked. Only the machine on which a survey ran knows that."""

    @property
    def seconds(self) -> float:
        """When it was finished, in seconds since the epoch."""

    @property
    def feature_slug(self) -> str | None:
        """The feature that a valid scout names."""

    @property
    def shared(self) -> bool:
        """Whether the project's own folders have it, in this copy or another."""

    @property
    def private(self) -> bool:
        """Whether it draws on a file that git does not share, and is not shared itself."""

    @property
    def needs_id(self) -> bool:
        """Whether it enters git only when a person names it."""

    @property
    def replaces(self) -> str | None:
        """The id of the scout that it brings up to date."""

    @property
    def state(self) -> SharingState:
        """How far this machine's copy has come."""

    @property
    def repeats(self) -> str | None:
        """The id of the scout to which it adds nothing."""
        return None

    @property
    def report(self) -> Report:
        """The scout with the keys of a report, which is how `--json` gives both kinds."""


def marked_ids(file_names: Iterable[str]) -> set[str]:
    """The ids that the files in a folder of marks stand for."""
    return {name.removesuffix(".md") for name in file_names if name.endswith(".md")}
