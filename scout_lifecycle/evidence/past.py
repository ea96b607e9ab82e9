"""What git knows of the files that findings name. Outside a repository it knows nothing."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from scout_lifecycle.evidence.claims import Claim
from scout_lifecycle.evidence.file_text import FileText, decode
from scout_lifecycle.evidence.sightings import Sighting, sight
from scout_lifecycle.helpers import clock
from scout_lifecycle.vcs import timeline
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.timeline import Rename


class NewNames:
    """The names that files went on to have."""

    def __init__(self, renames: Iterable[Rename]) -> None:
        self._by_old_name = defaultdict(list)
        for rename in renames:
            self._by_old_name[rename.old].append(rename)

    def of(self, name: str, since: float = -math.inf) -> list[str]:
        names = [name]
        for old in names:  # which grows as we go
            for rename in self._by_old_name.get(old, ()):
                if rename.seconds >= since and rename.new not in names:
                    names.append(rename.new)
        return names[1:]


class Past:
    """Each question costs a fixed number of git processes, however many claims it is about."""

    def __init__(self, root: Path, git: Git | None = None) -> None:
        self._git = git or Git.find(root)
        self.folder = self._git.prefix_of(root) if self._git else ""

    def commits_at(self, times: Sequence[float]) -> list[str | None]:
        return timeline.commits_at(self._git, times) if self._git else [None] * len(times)

    def sightings(self, versions: Mapping[tuple[str, str], list[Claim]]) -> dict[Claim, Sighting]:
        """Look for claims, each in its (file, commit). Only those that are there come back: the
        scout may have seen the others in an edit that was never committed."""
        order = sorted(versions)
        specs = [f"{commit}:{self.folder}{name}" for name, commit in order]
        blobs = zip(order, self._git.blobs(specs) if self._git else (), strict=False)
        found, last_content, source = {}, None, decode(None)
        for version, content in blobs:
            if content != last_content:  # most commits leave a file as it was
                last_content, source = content, decode(content)
            for claim in versions[version]:
                if isinstance(source, FileText) and (sighting := sight(claim, source)).line:
                    found[claim] = sighting
        return found

    def new_names(self, since: float) -> NewNames:
        if not self._git or not self._git.commit_id("HEAD"):
            return NewNames(())
        # Looking back a day further allows for clocks that disagree.
        (start,) = self.commits_at([since - clock.DAY])
        committed = timeline.committed_renames(self._git, self.folder, start)
        return NewNames(committed + timeline.renames_since(self._git, self.folder, "HEAD"))

    def private(self, names: Iterable[str]) -> set[str]:
        """Those of the files whose lines we never print, since they may hold secrets: what git
        ignores or keeps for itself, and with no git to ask, every hidden file."""
        names = set(names)
        if not self._git:
            return {name for name in names if "/." in f"/{name}"}
        unshared = self._git.unshared(self.folder + name for name in names)
        return {name for name in names if self.folder + name in unshared}
