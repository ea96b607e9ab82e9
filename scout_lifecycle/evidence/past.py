"""What git knows of the cited files at the time of some scouts. Without git, it knows nothing.

Each question costs a fixed number of processes, however many claims it is about.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from scout_lifecycle.evidence.cited import CitedFiles
from scout_lifecycle.evidence.findings import Claim
from scout_lifecycle.evidence.quotes import FileText
from scout_lifecycle.helpers import clock
from scout_lifecycle.vcs import history


class Past:
    def __init__(self, today: CitedFiles, times: Mapping[str, float]) -> None:
        self.today = today
        self.times = times  # by scout id
        self._git = today.code.git
        self._folder = today.code.folder

    @cached_property
    def commits(self) -> dict[str, str | None]:
        """By scout id, the last commit at or before the scout's time."""
        if not self._git:
            return dict.fromkeys(self.times)
        commits = history.commits_at(self._git, list(self.times.values()))
        return dict(zip(self.times, commits, strict=True))

    def versions(
        self, wanted: Iterable[tuple[str, Claim]]
    ) -> Iterator[tuple[FileText, list[Claim]]]:
        """Each file in the commit of its claim's scout, with the claims that share that text."""
        by_blob = self._by_blob(wanted)
        if not self._git:
            return
        order = sorted(by_blob)
        contents = self._git.blobs([oid for _, oid in order])
        for (name, oid), content in zip(order, contents, strict=True):
            yield self.today.version(name, content), by_blob[name, oid]

    def _by_blob(self, wanted: Iterable[tuple[str, Claim]]) -> dict[tuple[str, str], list[Claim]]:
        """Most commits leave a file as it was, so each blob is read only once."""
        by_spec = defaultdict(list)
        for name, claim in wanted:
            if commit := self.commits[claim.id]:
                by_spec[name, f"{commit}:{self._folder}{name}"].append(claim)
        oids = self._git.oids([spec for _, spec in by_spec]) if self._git else []
        by_blob: dict[tuple[str, str], list[Claim]] = defaultdict(list)
        for (name, spec), oid in zip(by_spec, oids, strict=True):
            if oid:
                by_blob[name, oid] += by_spec[name, spec]
        return by_blob

    def later_names(self, name: str, since: float = -math.inf) -> list[str]:
        names = [name]
        for old in names:  # The list grows during the loop, which follows chains of renames.
            for rename in self._renames.get(old, ()):
                if rename.seconds >= since and rename.new not in names:
                    names.append(rename.new)
        return names[1:]

    @cached_property
    def _renames(self) -> dict[str, list[history.Rename]]:
        git, by_old_name = self._git, defaultdict(list)
        if git and git.commit_id("HEAD"):
            # Looking back a day further allows for clocks that disagree.
            (start,) = history.commits_at(git, [min(self.times.values()) - clock.DAY])
            committed = history.committed_renames(git, self._folder, start)
            for rename in committed + history.renames_since(git, self._folder, "HEAD"):
                by_old_name[rename.old].append(rename)
        return by_old_name
