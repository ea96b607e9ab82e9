"""Ask whether git already has a quote or a word, so that archiving it leaks nothing new."""

import os
import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.evidence.quotes import FileText, decode
from scout_lifecycle.helpers import files
from scout_lifecycle.reports.check import Report
from scout_lifecycle.reports.fields import MARKER, SHORT_MARKER, has_marker, name_within, plain_path
from scout_lifecycle.vcs.blobs import Blob, BlobsInGit
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.staging import hidden_patches

_OUR_FILES = (
    r"(?:^|/)\.aioson/(?:runtime/|surveys/|context/(?:re\w+-scouts/|.*/(?:scouts/|dossier\.md$)))"
    r"|(?:^|/)scouts/[^/]+\.evidence$"
)
# A setting can put reports in any folder, so they are also known by a key that only they have.
_REPORT_KEY = b'"parent_session_excerpt"'

# What stands around and between the pieces of a quote. None of it can be a secret.
_FRAMING = (
    r"(?im)^[ \t`]{0,20}(?:lines? |L)?\d{1,5}(?:-L?\d{1,5})?\b"  # line numbers
    r"|^```[a-z+]{1,10}$"
    r"|\.\.\.|[^\w\0-\x7f]"  # cuts, and signs such as `→`
    r"""|\\[nrt]|&(?:lt|gt|amp|quot|apos|#39|#x27);|[\n\t&<>"']"""  # what may have been escaped
    rf"|{re.escape(MARKER)}"
)
_COMMENT = r"(?<=\s)(?:#|//|--|/\*|<!--|<-|←|⟵|—)"

_SIGNS = string.punctuation.encode() + bytes(range(33))  # with spaces and control characters
_SIGNS_TO_SPACES = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))


class Quote(NamedTuple):
    file: str
    line: int
    text: str


# For each quote that git lacks, what it lacks: all of it, or the comment that it adds at its end.
Missing = dict[Quote, str]


def quotes_of(report: Report) -> list[Quote]:
    return [Quote(f["file"], int(f["line"]), f["evidence"]) for f in report["findings"]]


class TextInGit:
    """The text that git has at one moment. Ask about many quotes or words at once."""

    def __init__(self, git: Git, root: Path) -> None:
        self.git = git
        self.root = root
        self._files = BlobsInGit(git)
        self._names_meant = cache(lambda cited: _names_meant(cited, root, git.top))

    def not_in_index(self, quotes: Iterable[Quote]) -> Missing:
        """Nearly every quote is in the index, which spares a walk through history."""
        markers = (MARKER, SHORT_MARKER)
        missing = {quote: quote.text for quote in quotes if quote.text not in markers}
        by_name = self._by_name(missing)
        staged = {name: self._files.staged([name]) for name in by_name}
        return _not_in(self._versions(staged, by_name), missing)

    def not_in_history(self, missing: Missing) -> Missing:
        by_name = self._by_name(missing)
        return _not_in(self._versions(self._files.versions(by_name), by_name), missing)

    def in_uncommitted_edits(self, missing: Missing) -> set[Quote]:
        """The quotes of which git will have more once today's edits are committed."""
        still_missing = _not_in(self._edits(self._by_name(missing)), missing)
        return {quote for quote in missing if still_missing.get(quote) != missing[quote]}

    def words_not_in_git(self, words: Collection[str]) -> set[str]:
        """Those of the words, or phrases, that no tracked file has in its text or its name."""
        # A word's longest token must be a whole token of the file, so `hunter22` is no `hunter2`.
        by_token = defaultdict(set)
        for word in words:
            longest_token = max(_tokens(_encoded(word)), key=len, default=b"")
            by_token[longest_token].add(word)
        for content in self._tracked_texts(list(filter(None, by_token))):
            for token in by_token.keys() & set(_tokens(content)):
                by_token[token] = {w for w in by_token[token] if _encoded(w) not in content}
                if not by_token[token]:
                    del by_token[token]
            if not by_token:
                break
        return set().union(*by_token.values())

    def _tracked_texts(self, tokens: list[bytes]) -> Iterator[bytes]:
        if not tokens:
            return
        yield os.fsencode("\n".join(name for name in self._files.index if ".aioson/" not in name))
        for blob, content in self._files.read(self._files.that_may_hold(tokens)):
            if not _is_our_file(blob.name, content):
                yield content

    def _by_name(self, quotes: Iterable[Quote]) -> dict[str, list[Quote]]:
        """The quotes under each file that they may mean."""
        by_name = defaultdict(list)
        for quote in quotes:
            for name in self._names_meant(quote.file):
                by_name[name].append(quote)
        return by_name

    def _versions(
        self, blobs: dict[str, list[Blob]], quotes: dict[str, list[Quote]]
    ) -> Iterator["_Version"]:
        wanted = defaultdict(list)
        for name in quotes:
            for blob in blobs[name]:
                wanted[blob].append(quotes[name])
        for blob, content in self._files.read(wanted):
            yield _Version(blob.name, content, chain(*wanted[blob]))

    def _edits(self, quotes: dict[str, list[Quote]]) -> Iterator["_Version"]:
        """The new text of the quoted files, where it is neither staged nor ignored."""
        if not quotes:
            return
        for name in self._files.edited().intersection(quotes):
            path = self.git.top / name
            if os.path.isfile(path) and os.access(path, os.R_OK):
                yield _Version(name, files.read(path), quotes[name])
        # A hook runner moves unstaged edits into a patch while its hooks run.
        for patch in hidden_patches(self.git):
            if new_side := b"".join(re.findall(rb"(?m)^[ +](.*\n)", patch.read_bytes())):
                for name in quotes.keys() & self._files.patched_by(patch):
                    yield _Version(name, new_side, quotes[name])


def _not_in(versions: Iterable["_Version"], missing: Missing) -> Missing:
    """What is still missing when these versions have been searched."""
    missing = dict(missing)
    for version in versions:
        if _is_our_file(version.name, version.content):
            continue
        for quote in version.quotes:
            if missing[quote]:
                missing[quote] = min(missing[quote], version.lacks(quote), key=len)
    return {quote: part for quote, part in missing.items() if part}


class _Version:
    """One version of a file, and the quotes that may come from it."""

    def __init__(self, name: str, content: bytes, quotes: Iterable[Quote]) -> None:
        self.name = name
        self.content = content
        self.quotes = quotes

    def lacks(self, quote: Quote) -> str:
        """Nothing of the quote, a comment at its end, or all of it."""
        if _encoded(quote.text) in self.content:
            return ""
        comments = [comment.start() for comment in re.finditer(_COMMENT, quote.text)]
        for end in (len(quote.text), *reversed(comments)):
            text = quote.text[:end]
            if self._has_words(text, quote.file) and self._matches(text, quote.line):
                return quote.text[end:]
        return quote.text

    def _has_words(self, text: str, file: str) -> bool:
        """Whether each piece stands here letter for letter.

        The matcher forgives a model's habits, which must not let a word through that is not here.
        """
        for place in (file, file.rpartition("/")[2]):  # As in `pay.py:42: send(key)`.
            if place in text:
                text = re.sub(rf"(?m)^{re.escape(place)}:(?=\d)", "", text)
        pieces = [_encoded(piece).translate(None, _SIGNS) for piece in re.split(_FRAMING, text)]
        return all(piece in self._letters for piece in pieces)

    def _matches(self, text: str, line: int) -> bool:
        if has_marker(text):  # What redaction has left of a quote may be too little to match.
            return True
        match = self._text.find(text, line)
        return match is not None and not match.added

    @cached_property
    def _letters(self) -> bytes:
        return self.content.translate(None, _SIGNS)

    @cached_property
    def _text(self) -> FileText:
        return decode(self.content, self.name)


def _names_meant(cited: str, root: Path, top: Path) -> list[str]:
    """The files that a cited path may mean.

    A scout may cite from the top of a monorepo, or by an absolute path in a work tree that is gone
    by now. So each ending of the path is tried too. A wrong guess can only find text that git has.
    """
    parts = os.path.normpath(plain_path(cited)).split(os.sep)
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    names = dict.fromkeys([name_within(cited, str(root), str(top)) or "", *endings])
    return list(filter(_could_be_tracked, names))


def _could_be_tracked(name: str) -> bool:
    return name.isprintable() and {"", ".", ".."}.isdisjoint(name.split("/"))


def _is_our_file(name: str, content: bytes) -> bool:
    """Our own files do not count, or else one leak would excuse the next."""
    return bool(re.search(_OUR_FILES, name)) or (name.endswith(".json") and _REPORT_KEY in content)


def _tokens(content: bytes) -> list[bytes]:
    return content.translate(_SIGNS_TO_SPACES).split()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
