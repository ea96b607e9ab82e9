"""Some code, by the paths that findings cite. Nothing outside the project is read."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from scout_lifecycle.anchors.code import OUTSIDE, Code, WorkTree
from scout_lifecycle.evidence.findings import WITHHELD, Claim, FindingState, Judgement, found_at
from scout_lifecycle.evidence.quotes import FileText, Match, decode
from scout_lifecycle.reports.fields import name_within
from scout_lifecycle.vcs.git import Git

_MOST_BYTES_KEPT = 4_000_000  # A text that has been searched takes many times its size.


class CitedFiles:
    def __init__(self, code: Code) -> None:
        self.code = code
        inside = os.path.realpath(code.root)
        # A file's plain name in the project, with links followed. None if it lies outside.
        self.name = cache(lambda cited: name_within(cited, inside, inside))
        self._texts: dict[str, FileText] = {}
        self._bytes_kept = 0

    @classmethod
    def on_disk(cls, root: Path, git: Git | None = None) -> "CitedFiles":
        return cls(WorkTree(root, git or Git.find(root)))

    def label(self, cited: str) -> str:
        """As `name`, but a file outside the project keeps the path that was cited."""
        return self.name(cited) or cited

    def has(self, cited: str) -> bool:
        name = self.name(cited)
        return name is not None and self.code.read(name) is not None

    def why_unreadable(self, cited: str) -> str | None:
        name = self.name(cited)
        return self.code.why_unreadable(name) if name else OUTSIDE

    def read(self, cited: str) -> FileText:
        """Empty for a file that is missing or unreadable. Only the last few texts stay in memory,
        so callers go file by file."""
        name = self.label(cited)
        if name not in self._texts:
            if self._bytes_kept > _MOST_BYTES_KEPT:
                self._texts, self._bytes_kept = {}, 0
            self._texts[name] = decode(self.code.read(name) if self.has(cited) else None, name)
            self._bytes_kept += len(self._texts[name].content)
        return self._texts[name]

    def version(self, name: str, content: bytes | None) -> FileText:
        """Another version of a file. If it is the same, it is the very object that `read` gives."""
        text = self.read(name)
        return text if text.content == content else decode(content, name)

    def look_up(self, claim: Claim, cited: str) -> tuple[Judgement, Match | None]:
        """Judge a claim by its quote alone, as if the scout had just seen this file."""
        text = self.read(cited)
        reason = self.why_unreadable(cited) or (WITHHELD if claim.is_withheld else None)
        if not reason and (match := text.find(claim.quote, claim.line)):
            return found_at(claim, text.name, match.line), match
        reason = reason or text.why_inconclusive(claim.quote)
        state: FindingState = "unverified" if reason else "unfounded"
        return Judgement(claim, state, text.name, reason=reason), None

    def printable(self, judgements: Iterable[Judgement]) -> list[Judgement]:
        """The judgements whose lines we may print, sorted by file. That leaves out private files,
        and withheld quotes, whose lines may have a credential."""
        there = [j for j in judgements if self.has(j.file) and not j.claim.is_withheld]
        private = self.code.private({judgement.file for judgement in there})
        allowed = [judgement for judgement in there if judgement.file not in private]
        return sorted(allowed, key=lambda judgement: judgement.file)
