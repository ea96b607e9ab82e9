"""Look up an answer's citations in the project: which file is meant, and which of its lines."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import NamedTuple

from scout_lifecycle.evidence.quotes import LONGEST_QUOTE, FileText, decode
from scout_lifecycle.helpers import files
from scout_lifecycle.reports.fields import name_within
from scout_lifecycle.scouting.answers import Citation
from scout_lifecycle.vcs.git import Git

_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_LONGEST_RANGE = 300  # Only this many lines of a range are searched for the one to quote.
_LONGEST_LINE = 2000
_WRAPPED_LINES = 4  # An answer may join a statement that the file spreads over this many lines.
_SHORT_RANGE = 10
_DEFINITION = re.compile(
    r"\s*(?:\w+ )*(?:(?:def|class|func|function|fn|fun)\b|\w+ \w+\(.*\{\s*$|\w+ = .*=> \{\s*$)"
)
_COMMENT = re.compile(r"""\s*(?:#\s|#$|//|/\*|\*\s|--\s|<!--|"{3}|'{3})""")

# Every answer is compared with the files that git ignores, up to these limits.
_IGNORED_FILES, _IGNORED_BYTES, _IGNORED_FOLDERS, _FILES_OF_A_FOLDER = 200, 32_000, 200, 50
# Tools fill these folders with text that an answer may share by chance, so they are skipped.
_GENERATED = re.compile(
    r"node_modules|bower_components|vendor|Pods|site-packages|\.?venv|build|dist|out|target|obj"
    r"|coverage|htmlcov|__pycache__|.*\.egg-info|\.(?:aioson|\w*cache|[tn]ox|next|nuxt|gradle|yarn)"
)


class CitedLine(NamedTuple):
    file: str
    line: int
    text: str


class ProjectFiles:
    """The files that an answer may name. Names are relative to the project's root."""

    def __init__(self, root: Path, git: Git) -> None:
        self._root = str(root)
        self._git = git
        self._prefix = git.prefix_of(root)
        self._by_base_name = _by_base_name(git.names(*_UNTRACKED, "--cached"))
        ignored = git.names(*_UNTRACKED, "--ignored", "--directory")
        self.small_ignored = list(islice(_small_files(git.top, ignored), _IGNORED_FILES))
        self._ignored_by_base_name = _by_base_name([*ignored, *self.small_ignored])
        self._extensions = {os.path.splitext(name)[1] for name in self._by_base_name} - {""}
        self._named: dict[str, list[str]] = {}
        self.private: dict[str, list[str]] = {}  # paths of ignored and outside files, by spelling
        self.text = cache(self._read)

    def is_file(self, word: str) -> bool:
        """Whether a word of an answer is the name of a file, here or elsewhere."""
        if len(word) > 500 or "\0" in word:
            return False
        path = word.replace("\\", "/")
        extension = os.path.splitext(path)[1]
        is_path = re.fullmatch(r"\S*/\S*\.[A-Za-z]\w*|~/\S+|\.env\S*", path)
        has_known_extension = extension in self._extensions and " " not in path
        return bool(is_path) or has_known_extension or self._is_known(path)

    def look_up(self, spellings: Iterable[str], with_lines: Iterable[str]) -> None:
        """Work out which files these are. Those that git does not share go into `private`."""
        # The agent has read a file whose lines it cites, so one that we do not know may lie in an
        # ignored folder. Those can be huge, and are searched only then.
        unknown = {re.split(r"[/\\]", s)[-1] for s in with_lines if not self._is_known(s)} - {""}
        if patterns := ["*" + re.sub(r"[*?[]", r"\\\g<0>", name) for name in sorted(unknown)]:
            ignored = self._git.names(*_UNTRACKED, "--ignored", "--", *patterns)
            self._ignored_by_base_name |= _by_base_name(ignored)
        exact = {spelt: name_within(spelt, self._root, str(self._git.top)) for spelt in spellings}
        fitting = {spelt: self._fitting(spelt, name) for spelt, name in exact.items()}
        unshared = self._git.private_files(n for names in fitting.values() for n in names if n)
        for spelt, names in fitting.items():
            shared = [name for name in names if name and name not in unshared]
            if names and not shared:
                outside = self._path(spelt)
                self.private[spelt] = [str(self._git.top / n) if n else outside for n in names]
            self._named[spelt] = [
                name.removeprefix(self._prefix) for name in shared if name.startswith(self._prefix)
            ]

    def meant_by(self, spelling: str) -> list[str]:
        """The project's files that a spelling fits, of those that `look_up` was given."""
        return [name for name in self._named.get(spelling, ()) if self.text(name)]

    def place_of(self, quote: str, name: str, line: int) -> CitedLine | None:
        """Where a report's quote stands in a file. With no quote, the line is taken on trust."""
        text = self.text(name)
        if text and quote.strip():
            match = text.find(quote, max(1, min(line, len(text.lines))))
            line = match.line if match else 0
        if not (text and 0 < line <= len(text.lines)):
            return None
        return CitedLine(name, line, text.lines[line - 1].strip())

    def _fitting(self, spelling: str, exact: str | None) -> Sequence[str | None]:
        """The files that fit, by their names from the top of the work tree. None is outside it."""
        path = spelling.replace("\\", "/")
        if self._on_disk(path):
            return [exact]
        for index in (self._by_base_name, self._ignored_by_base_name):
            if names := self._ending_in(path, index):
                top = str(self._git.top)
                return [name_within(name, top, top) for name in names]  # It may be a link.
        # A missing file can still be ignored or outside, but `console.log` and `/api/a.json` are
        # not files at all.
        top_folder = re.match(r"/[^/]+/", path)
        if re.match(r"~/|/Users/|[A-Z]:/", path) or (top_folder and os.path.isdir(top_folder[0])):
            return [None]
        if exact is None:
            return []
        return [exact] if "/" in path or path.startswith(".") else []

    def _is_known(self, spelling: str) -> bool:
        path = spelling.replace("\\", "/")
        indexes = (self._by_base_name, self._ignored_by_base_name)
        return any(self._ending_in(path, index) for index in indexes) or self._on_disk(path)

    def _on_disk(self, path: str) -> bool:
        return os.path.isfile(self._path(path))

    def _path(self, spelling: str) -> str:
        return os.path.join(self._root, os.path.expanduser(spelling))

    def _ending_in(self, path: str, index: dict[str, list[str]]) -> list[str]:
        end = "/" + re.sub(r"^(?:.*(?:\.\.\.|…)/|(?:\.\.?/)+|[@~]/)", "", path)
        names = [n for n in index.get(end.rpartition("/")[2], ()) if f"/{n}".endswith(end)]
        return [name for name in names if name.startswith(self._prefix)] or names

    def _read(self, name: str) -> FileText | None:
        path = os.path.join(self._root, name)
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            return None
        text = decode(files.read(path), name)
        return text if isinstance(text, FileText) else None


def find_place(citation: Citation, project_files: ProjectFiles) -> CitedLine | None:
    """The line to quote for a citation. None if the file lacks the place or the quoted code."""
    if not citation.files or citation.files[0] in project_files.private:
        return None
    meant = [project_files.meant_by(spelling) for spelling in citation.files]
    # Of several files with one short name, the answer means the one that it names in full.
    likeliest = next((m for m in meant if len(m) == 1 and m[0] in meant[0]), meant[0])
    places = {
        name: place
        for name in dict.fromkeys(chain(*meant))
        if (place := _place_in(name, project_files, citation))
    }
    # The likeliest file is taken on trust. Any other must show the code that the answer names.
    showing = [[n for n in names if n in places and places[n][1]] for names in (likeliest, *meant)]
    trusted = [] if citation.is_doubtful else [name for name in likeliest if name in places]
    choices = next(filter(None, showing), trusted)
    return places[choices[0]][0] if len(choices) == 1 else None


# Choosing a line


def _place_in(
    name: str, project_files: ProjectFiles, citation: Citation
) -> tuple[CitedLine, bool] | None:
    """The best line in one file, and whether the cited lines show code that the answer names."""
    text = project_files.text(name)
    assert text
    lines = ["", *text.lines]  # The padding makes a line's number its index.
    code = _code_lines(citation.code)
    cited = citation.lines or _only_place_of(code, lines)
    numbers = [n for n in cited[:_LONGEST_RANGE] if n < len(lines) and re.search(r"\w", lines[n])]
    if not numbers or (citation.may_be_length and cited.start >= 0.9 * len(text.lines)):
        return None
    shows_a_name = any(_overlap(name, lines[n]) > 0.5 for name in citation.names for n in numbers)
    quoted = _lines_with(code, lines, cited)
    at_the_place = [number for number in numbers if number in quoted]
    if code and not at_the_place:
        # The place may be a function that the code lies in, or lie in a function that it names.
        called = re.fullmatch(r"(?:\w+\.)*(\w+)\(\)", citation.code)
        is_inside = called and any(called[1] in _words(line) for line in lines)
        is_snippet = "\n" in citation.code
        if quoted and not (is_inside or is_snippet):  # The answer is a few lines off.
            numbers = [min(sorted(quoted), key=lambda number: abs(number - cited.start))]
        elif not is_inside:
            body = range(cited.start, cited.start + _LONGEST_RANGE)
            is_in_body = _DEFINITION.match(lines[numbers[0]]) and _lines_with(code, lines, body)
            if not (shows_a_name and (quoted or is_in_body)):
                return None
    scores = _scores(citation, {n: lines[n] for n in at_the_place or numbers})
    best = max(scores, key=scores.__getitem__)
    quote = lines[best].strip()
    # If the answer singles out no line, an edit to any may falsify it, so all of them are quoted.
    is_about_all = not at_the_place and (scores[best] <= 0 or _DEFINITION.match(quote))
    if is_about_all and len(cited) <= _SHORT_RANGE:
        quotes = accumulate(f"{line.strip()}\n" for line in lines[best : numbers[-1] + 1])
        quote = max((q.strip() for q in quotes if len(q) <= LONGEST_QUOTE), key=len, default=quote)
    return CitedLine(name, best, quote), bool(at_the_place) or shows_a_name


@lru_cache(4096)
def _words(code: str) -> list[str]:
    return re.findall(r"\w+|[<>!=]=", code[:_LONGEST_LINE])


def _code_lines(code: str) -> list[list[str]]:
    """The words of each quoted line, without the comments and the cuts that a model adds."""
    lines = [re.sub(r"\s(?:#|//|<-|←)\s.*", "", line) for line in code.split("\n")]
    statements = [line for line in lines if not _COMMENT.match(line)] or lines
    # A function is often named with its module or class, which its own line does not have.
    unqualified = (re.sub(r"^(?:\w+\.)+(?=\w+\()", "", line) for line in statements)
    return [words for words in map(_words, unqualified) if words][:_LONGEST_RANGE]


def _statement_at(words: Sequence[str], lines: Sequence[str], start: int) -> range:
    """The lines from `start` that hold these words in order. A model may leave words out."""
    if words[0] not in lines[start] or words[0] not in _words(lines[start]):
        return range(0)
    position = 0
    for number in range(start, min(start + _WRAPPED_LINES + len(words) // 2, len(lines))):
        for word in _words(lines[number]):
            position += word == words[position]
            if position == len(words):
                return range(start, number + 1)
        next_line = "".join(lines[number + 1 : number + 2])
        is_open = re.search(r"[(\[{,=+|&\\]\s*$", lines[number])
        if not is_open and not re.match(r"\s*[.)\]}]", next_line):
            break  # The statement ends here.
    return range(0)


def _lines_with(code: Sequence[Sequence[str]], lines: Sequence[str], cited: range) -> set[int]:
    """The lines around a place that hold the quoted code, or none if most of it is not there."""
    reach = len(code) + _WRAPPED_LINES
    below = 10 * reach if len(code) > 1 else reach  # A snippet may skip lines.
    around = range(max(1, cited.start - reach), min(cited.stop + below, len(lines)))
    starts = around[: 2 * _LONGEST_RANGE]
    spans = [{n for start in starts for n in _statement_at(words, lines, start)} for words in code]
    return set().union(*spans) if 2 * sum(map(bool, spans)) > len(code) else set()


def _only_place_of(code: Sequence[Sequence[str]], lines: Sequence[str]) -> range:
    """Where a snippet that has no line number stands, if its longest line stands only once."""
    longest = max(code, key=len, default=None)
    spans = [s for n in range(len(lines)) if longest and (s := _statement_at(longest, lines, n))]
    if len(spans) != 1:
        return range(0)
    return range(max(1, spans[0].start - len(code) + 1), spans[0].stop + len(code) - 1)


def _overlap(name: str, line: str) -> float:
    """How much of a piece of code that the answer mentions stands in this line."""
    wanted = set(_words(re.sub(r"^(?:\w+\.)+", "", name)))
    return len(wanted.intersection(_words(line))) / len(wanted) if wanted else 0


@lru_cache(4096)
def _stems(text: str) -> set[str]:
    """The starts of words and of the parts of names, so that "retries" meets `retryCount`."""
    parts = re.findall(r"[A-Z]{3,}|[^\W\d_][^\W\d_A-Z]{2,}", text[:_LONGEST_LINE])
    return {part[:4].lower() for part in parts}


def _scores(citation: Citation, lines: dict[int, str]) -> dict[int, float]:
    """How much each line has of the code and the words that the answer uses."""
    used = _stems(re.sub(r"\S+/\S+", "", citation.words)) - {"the", "and", "for", "with", "line"}
    stems = {number: _stems(line) & used for number, line in lines.items()}
    lines_with = Counter(stem for shared in stems.values() for stem in shared)

    def score(number: int) -> float:
        line = lines[number]
        named = sum(_overlap(n, line) ** 2 * 8 / (2 + i) for i, n in enumerate(citation.names))
        worded = sum(1 / lines_with[stem] for stem in sorted(stems[number]))
        return (named + worded) / 4 - 0.1 if _COMMENT.match(line) else named + worded

    return {number: score(number) for number in lines}


# Listing files


def _small_files(top: Path, ignored: Iterable[str]) -> Iterator[str]:
    """The small files among and below these names, the nearest first. Folders end in "/"."""
    names = [n for n in ignored if not any(map(_GENERATED.fullmatch, n.split("/")[:-1]))]
    names.sort(key=lambda name: (name.endswith("/"), name.count("/")))
    folders_left = _IGNORED_FOLDERS
    for name in names:  # The list grows as folders are opened.
        path = os.path.join(top, name)
        if not os.access(path, os.R_OK):
            continue
        if os.path.isfile(path) and os.path.getsize(path) <= _IGNORED_BYTES:
            yield name
        elif name.endswith("/") and folders_left:
            folders_left -= 1
            _, folders, file_names = next(os.walk(path), ("", [], []))
            if {".git", "pyvenv.cfg", "conda-meta"}.isdisjoint([*folders, *file_names]):
                names += [name + file for file in sorted(file_names)[:_FILES_OF_A_FOLDER]]
                names += [f"{name}{f}/" for f in sorted(folders) if not _GENERATED.fullmatch(f)]


def _by_base_name(names: Iterable[str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name in dict.fromkeys(names):  # Git lists a file with a conflict once for each side.
        if not name.endswith("/"):
            index[name.rpartition("/")[2]].append(name)
    return index
