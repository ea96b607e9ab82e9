"""The files that findings name: as they are today, and as git knows them to have been."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeVar

from scout_lifecycle.evidence.findings import Claim
from scout_lifecycle.evidence.following import follow_from
from scout_lifecycle.evidence.lines import HashedLines, checksum
from scout_lifecycle.evidence.quotes import FileText, Unreadable, decode
from scout_lifecycle.evidence.traces import Trace, name_sum
from scout_lifecycle.helpers import clock, files
from scout_lifecycle.reports.fields import name_within
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git

if TYPE_CHECKING:
    from scout_lifecycle.anchors.code import WorkTree

Item = TypeVar("Item")

_NO_LINES = HashedLines(b"", "")
_MOST_BYTES_KEPT = 4_000_000  # A text that has been searched takes many times its size.
_MOST_WORDS = 50  # With more, `git grep` is slower than reading the files ourselves.


class Sources:
    """One project's files. Nothing outside it is read. Without git, there are no earlier versions.

    Each question to git costs a fixed number of processes, however many claims it is about.
    """

    def __init__(self, root: Path, git: Git | None = None) -> None:
        self.root = root
        self.git = git or Git.find(root)
        self.folder = self.git.prefix_of(root) if self.git else ""
        self._inside = os.path.join(os.path.realpath(root), "")
        self._names: dict[str, str | None] = {}
        self._changed_at: dict[str, float] = {}
        self._texts: dict[str, FileText | Unreadable] = {}
        self._bytes_kept = 0

    def name(self, cited: str) -> str | None:
        """A file's plain name in the project, with links followed. None if it lies outside."""
        if cited not in self._names:
            self._names[cited] = name_within(cited, self._inside, self._inside)
        return self._names[cited]

    def label(self, cited: str) -> str:
        """As `name`, but a file outside the project keeps the path that was cited."""
        return self.name(cited) or cited

    def has(self, cited: str) -> bool:
        name = self.name(cited)
        return name is not None and os.path.isfile(self._inside + name)

    def read(self, cited: str) -> FileText | Unreadable:
        """Today's text. Only the last few files stay in memory, so callers go file by file."""
        name = self.name(cited)
        if name is None:
            return Unreadable("the file is outside the project")
        if name not in self._texts:
            try:
                content = files.read_if_present(self._inside + name) or b""
            except OSError as error:
                return Unreadable(f"the file cannot be read ({error.strerror})")
            if not content and self._work_tree.is_left_out(name):
                return Unreadable("the file is not in this sparse checkout")
            if self._bytes_kept > _MOST_BYTES_KEPT:
                self._texts, self._bytes_kept = {}, 0
            self._texts[name] = decode(content, name)
            self._bytes_kept += len(content)
        return self._texts[name]

    @cached_property
    def _work_tree(self) -> "WorkTree":
        from scout_lifecycle.anchors.code import WorkTree

        return WorkTree(self.root, self.git)

    def hashed(self, cited: str) -> HashedLines:
        """Today's lines, or none if the file cannot be read."""
        text = self.read(cited)
        return text.hashed if isinstance(text, FileText) else _NO_LINES

    def is_untouched_since(self, cited: str, seconds: float) -> bool:
        if cited not in self._changed_at:
            try:
                status = os.stat(self._inside + self.label(cited))
                self._changed_at[cited] = max(status.st_mtime, status.st_ctime)
            except (OSError, ValueError):  # A name with a NUL raises ValueError.
                self._changed_at[cited] = math.inf
        return self._changed_at[cited] < seconds

    def private(self, names: Iterable[str]) -> set[str]:
        """Those of the files whose lines we never print, since they may hold secrets: what git
        ignores or keeps for itself, and with no git to ask, every hidden file."""
        names = set(names)
        if not self.git:
            return {name for name in names if "/." in f"/{name}"}
        unshared = self.git.private_files(self.folder + name for name in names)
        return {name for name in names if self.folder + name in unshared}

    def commits_at(self, times: Mapping[str, float]) -> dict[str, str]:
        """By scout id, the last commit at or before the scout's time, where there is one."""
        if not self.git:
            return {}
        commits = history.commits_at(self.git, list(times.values()))
        return {key: commit for key, commit in zip(times, commits, strict=True) if commit}

    def versions(
        self, wanted: Iterable[tuple[str, str, Item]]
    ) -> Iterator[tuple[FileText, list[Item]]]:
        """Read each (file, revision, item) from git, and give each text with its items, file by
        file. A text that equals today's is the very object that `read` gives."""
        by_version = defaultdict(list)
        for name, revision, item in wanted:
            by_version[name, revision].append(item)
        if not self.git or not by_version:
            return
        # Most commits leave a file as it was, so each blob is read only once.
        oids = self.git.oids([f"{revision}:{self.folder}{name}" for name, revision in by_version])
        by_blob: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for (name, _), oid, items in zip(by_version, oids, by_version.values(), strict=True):
            if oid:
                by_blob[name, oid] += items
        order = sorted(by_blob)
        contents = self.git.blobs([oid for _, oid in order])
        for (name, oid), content in zip(order, contents, strict=True):
            text = self.read(name)
            if isinstance(text, Unreadable) or text.content != content:
                text = decode(content, name)
            if isinstance(text, FileText):
                yield text, by_blob[name, oid]

    def renames(self, since: float) -> "Renames":
        if not self.git or not self.git.commit_id("HEAD"):
            return Renames(())
        # Looking back a day further allows for clocks that disagree.
        (start,) = history.commits_at(self.git, [since - clock.DAY])
        committed = history.committed_renames(self.git, self.folder, start)
        return Renames(committed + history.renames_since(self.git, self.folder, "HEAD"))

    def other_places(
        self,
        traces: Mapping[Claim, Trace],
        origins: Mapping[Claim, HashedLines] | None = None,
        needles: Collection[str] = (),
    ) -> dict[Claim, dict[str, int]]:
        """For each claim, the other files of its kind that clearly have its code, with the line.

        `origins` is what is left in the cited files; see `follow_from`. Given `needles`, only files
        with one of these texts are searched.
        """
        by_first_line = defaultdict(list)
        for claim, trace in traces.items():
            by_first_line[trace.first_line].append(claim)
        places: dict[Claim, dict[str, int]] = defaultdict(dict)
        for name in self._files_to_search(traces, needles):
            lines = self.hashed(name)
            for first_line in by_first_line.keys() & lines.sums:
                for claim in by_first_line[first_line]:
                    cited = self.label(claim.file)
                    if name == cited or _kinds(name).isdisjoint(_kinds(cited)):
                        continue
                    origin = origins[claim] if origins else _NO_LINES
                    if line := follow_from(lines, traces[claim], origin):
                        places[claim][name] = line
        return places

    def earlier_copies(
        self,
        places: Mapping[Claim, Collection[str]],
        traces: Mapping[Claim, Trace],
        times: Mapping[str, float],
    ) -> dict[Claim, set[str]]:
        """Of the `other_places` of each claim, those that had its code when the scout ran. Where
        neither the record nor a commit can tell, that is all of them."""
        unknown = [claim for claim in places if traces[claim].copies is None]
        commits = self.commits_at({claim.id: times[claim.id] for claim in unknown})
        copies, asked = {}, []
        for claim, names in places.items():
            recorded = traces[claim].copies
            if recorded is not None:
                copies[claim] = {name for name in names if name_sum(name) in recorded}
            elif claim.id in commits:
                copies[claim] = set()
                asked += [(name, commits[claim.id], (name, claim)) for name in names]
            else:
                copies[claim] = set(names)
        for text, pairs in self.versions(asked):
            for name, claim in pairs:
                if follow_from(text.hashed, traces[claim], _NO_LINES):
                    copies[claim].add(name)
        return copies

    def _files_to_search(
        self, traces: Mapping[Claim, Trace], needles: Collection[str]
    ) -> list[str]:
        if not self.git or not traces:
            return []
        if not needles:
            by_claim = [_search_words(claim, trace) for claim, trace in traces.items()]
            needles = set().union(*by_claim) if all(by_claim) else ()
        narrowed = needles if len(needles) <= _MOST_WORDS else ()
        kinds = set().union(*(_kinds(self.label(claim.file)) for claim in traces))
        names = history.searchable_files(self.git, self.folder, narrowed)
        # Links are left out, since a link would give one file a second name.
        return [n for n in names if not kinds.isdisjoint(_kinds(n)) and self.name(n) == n]


class Renames:
    """The names that files went on to have."""

    def __init__(self, renames: Sequence[history.Rename]) -> None:
        self._by_old_name = defaultdict(list)
        for rename in renames:
            self._by_old_name[rename.old].append(rename)

    def of(self, name: str, since: float = -math.inf) -> list[str]:
        names = [name]
        for old in names:  # The list grows during the loop, which follows chains of renames.
            for rename in self._by_old_name.get(old, ()):
                if rename.seconds >= since and rename.new not in names:
                    names.append(rename.new)
        return names[1:]


def _search_words(claim: Claim, trace: Trace) -> list[str]:
    """Words of the quote, of which a file with the traced lines has at least one: the rarest, or
    else the two longest, since one may be the model's own."""
    if claim.is_withheld:
        return []
    words = sorted(set(re.findall(r"(?a)\w+", claim.quote)), key=lambda word: (-len(word), word))
    return [word for word in words if checksum(word.encode()) == trace.rare_word] or words[:2]


@cache
def _kinds(name: str) -> set[str]:
    """A file's extension and stem. Code is followed only to a file that shares one of them."""
    path = PurePosixPath(name)
    return {path.suffix, path.stem}
