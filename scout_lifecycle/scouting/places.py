"""Look an answer up in the code: the file of each line number, and the definitions it names.

A number gets a file only where that is beyond doubt. The brief rewrites a number that has a file,
so a wrong one corrupts the answer, while a missing one is only marked.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Place
from scout_lifecycle.problems import Refusal
from scout_lifecycle.scouting.cited_lines import CitedLine as CitedLine
from scout_lifecycle.scouting.cited_lines import ProjectFiles as ProjectFiles
from scout_lifecycle.scouting.cited_lines import find_place as find_place
from scout_lifecycle.scouting.named_files import NamedFiles
from scout_lifecycle.surveys.layout import Layout, Span
from scout_lifecycle.surveys.mentions import Mention, labels, mentions
from scout_lifecycle.surveys.spellings import (
    Spelling,
    identifiers,
    is_surely_file,
    names_in,
    readable,
    spellings,
)

MOST_MENTIONS = 2000
_REACH = 300  # A name stands beside a number if it is at most this many characters away.
_LINES_CHECKED = 10  # A long range holds many names by chance, so only its start is checked.
_MOST_NAMESAKES = 3

_ELSEWHERE = ""  # stands for a file that the answer names and the project lacks
_BARE_LINES_ARE_IN = re.compile(r"(?i)\bline (?:numbers|references)\b[^.\n]{0,40}\Z")


class Found(NamedTuple):
    places: list[Place]  # one for each distinct mention that is beyond doubt
    named: list[tuple[str, str]]  # the file and the name of each definition that is named
    files: list[str]
    left_out: list[str]  # the line numbers that got no place, as the answer spells them


def find_places(text: str, code: Code, files_read: Iterable[str] = ()) -> Found:
    """Paths in the text and in `files_read` must not be absolute."""
    found = mentions(text)
    answer = _Answer(readable(text), found, code, files_read)

    files_by_key = defaultdict(set)
    left_out = []
    for mention, label in zip(found, labels(text, found), strict=True):
        file = answer.file_of(mention)
        files_by_key[mention.first, mention.last, label].add(file)
        if not file and not mention.is_doubtful:
            left_out.append(f"{mention.path or ''}:{text[mention.start : mention.end]}")

    places = []
    for (first, last, label), (file, *others) in files_by_key.items():
        if file and not others:
            places.append(Place(file, first, last, label))
    files = _distinct([*answer.named_files(), *(place.file for place in places)])
    return Found(places, answer.named_definitions(files), files, _distinct(left_out))


class _Answer:
    def __init__(
        self, text: str, found: list[Mention], code: Code, files_read: Iterable[str]
    ) -> None:
        self._text = text
        self._code = code
        self._layout = Layout(text)
        self._files = NamedFiles(text, code, files_read)
        self._lines = cache(self._read_lines)
        self._paths = [s for s in spellings(text) if self._is_file(s.path)]
        if len(found) + len(self._paths) > 2 * MOST_MENTIONS:
            limit = f"{2 * MOST_MENTIONS:,} mentions of files and lines"
            raise Refusal("too_large", f"the answer is past the limit of {limit}; keep it in parts")
        self._mention_starts = {mention.start for mention in found}
        self._subjects = [path for path in self._paths if self._is_subject(path)]
        self._default = [path for path in self._paths if self._is_declared_default(path)]
        self._all_files = self._files_of(self._paths)

    def named_files(self) -> list[str]:
        meant = (self._files.meant_by(spelling.path) for spelling in self._paths)
        return [file for file in meant if file]

    # The file of a line number

    def file_of(self, mention: Mention) -> str | None:
        if mention.path:
            return self._file_of_path(mention, mention.path)
        return self._file_of_bare(mention)

    def _file_of_path(self, mention: Mention, path: str) -> str | None:
        candidates = self._long_enough(self._files.candidates(path), mention)
        meant = self._files.meant_by(path)
        if mention.is_doubtful or len(candidates) != 1:
            if confirmed := self._confirmed(candidates, mention):
                return meant if meant in confirmed else _only(confirmed)
            if mention.is_doubtful and not self._is_range_or_aside(mention):
                return None
        if meant:
            return meant if meant in candidates else None
        return _only(candidates)

    def _file_of_bare(self, mention: Mention) -> str | None:
        candidates = self._long_enough(self._all_files, mention)
        in_view = self._files_in_view(mention)
        if confirmed := self._confirmed(in_view, mention):
            return _only(confirmed)
        if _ELSEWHERE in in_view:
            return None
        if confirmed := self._confirmed(candidates, mention):
            return _only(confirmed)

        # No name settles it, so the text must leave no choice.
        if mention.is_doubtful:
            is_range = mention.first != mention.last
            is_on_subject = in_view == self._files_of(self._subject(mention))
            return _only(in_view) if is_range and is_on_subject else None
        file = _only(in_view or candidates)
        if file and self._lacks_every_name(file, mention):
            return None
        return file

    def _is_range_or_aside(self, mention: Mention) -> bool:
        """After a path, "(53-57)" and "(53)" can hardly be anything but lines."""
        is_aside = self._text[: mention.start].endswith("(")
        return is_aside or mention.first != mention.last

    def _files_in_view(self, mention: Mention) -> list[str]:
        """The files that a reader has in mind at a bare number, of those that are long enough."""
        sentence = self._layout.sentence(mention.start)
        subject = self._subject(mention)
        earlier = self._paths_within(sentence.start, mention.start)
        later = self._paths_within(mention.end, sentence.end)
        if earlier and self._has_lines(earlier[-1]):
            earlier = earlier[-1:]
            if self._text[: mention.start].endswith(":"):
                subject = []  # "a.py:3, and again at :9" goes on in the same file.
        scopes = [
            earlier + [path for path in later if not self._has_lines(path)],
            self._paths_within(self._layout.block(mention.start).start, mention.start),
            subject or self._paths_within(self._layout.section(mention.start).start, mention.start),
        ]
        for paths in scopes:
            if self._long_enough(self._files_of(paths), mention):
                return self._long_enough(self._files_of(paths + subject), mention)
        return []

    def _subject(self, mention: Mention) -> list[Spelling]:
        """The path that heads this part of the answer, or that is declared for all bare numbers."""
        section = self._layout.section(mention.start)
        above = [path for path in self._subjects if path.start < mention.start]
        if above and above[-1].start >= section.start:
            return above[-1:]
        return self._default

    def _is_subject(self, path: Spelling) -> bool:
        line = self._layout.line(path.start)
        if line.is_code or line.cells or len(line.text) > _REACH:
            return False
        if len(self._paths_within(line.start, line.start + len(line.text))) > 1:
            return False
        is_alone = line.text.strip(" *`\r") == self._text[path.start : path.end]
        is_label = line.text.lstrip(" -+.0123456789").startswith("**") and line.text.endswith("**")
        is_lead_in = line.text.rstrip(" *\r").endswith(":") and not self._has_lines(path)
        return line.is_heading or is_alone or is_label or is_lead_in

    def _is_declared_default(self, path: Spelling) -> bool:
        """As in "Bare line numbers refer to `pay.py`"."""
        before = self._text[max(0, path.start - _REACH) : path.start]
        return bool(_BARE_LINES_ARE_IN.search(before)) and not self._has_lines(path)

    def _has_lines(self, path: Spelling) -> bool:
        return not self._mention_starts.isdisjoint(range(path.end, path.end + 3))

    def _paths_within(self, start: int, end: int) -> list[Spelling]:
        return [path for path in self._paths if path.start in range(start, end)]

    def _is_file(self, path: str) -> bool:
        return bool(self._files.candidates(path)) or is_surely_file(path)

    def _files_of(self, paths: list[Spelling]) -> list[str]:
        files = []
        for spelling in paths:
            meant = self._files.meant_by(spelling.path)
            files += [meant] if meant else self._files.candidates(spelling.path) or [_ELSEWHERE]
        return _distinct(files)

    def _long_enough(self, files: list[str], mention: Mention) -> list[str]:
        return [f for f in files if f == _ELSEWHERE or mention.last <= len(self._lines(f))]

    # What the code says of the names beside a number

    def _confirmed(self, files: list[str], mention: Mention) -> list[str]:
        """The files in which a name beside the number stands at that place."""
        names = self._names_beside(mention)
        if not names:
            return []
        return [f for f in files if f != _ELSEWHERE and self._shows_a_name(f, mention, names)]

    def _shows_a_name(self, file: str, mention: Mention, names: set[str]) -> bool:
        lines = self._lines(file)
        words = _words(lines[mention.first - 1 : mention.last][:_LINES_CHECKED])
        if not names.isdisjoint(words):
            return True
        definition = self._code.outline(file).around(mention.first)
        if not definition or _last_part(definition.name) not in names:
            return False
        is_its_value = str(mention.first) in _words(lines[definition.first - 1 : definition.last])
        return not (mention.is_doubtful and is_its_value)

    def _lacks_every_name(self, file: str, mention: Mention) -> bool:
        names = self._names_beside(mention)
        return bool(names) and names.isdisjoint(_words(self._lines(file)))

    def _names_beside(self, mention: Mention) -> set[str]:
        line = self._layout.line(mention.start)
        if line.is_code:
            names = identifiers(line.text[:_REACH])
        else:
            names = self._names_within(self._layout.sentence(mention.start), mention)
            names = names or self._names_within(self._layout.block(mention.start), mention)
        return {part for part in map(_last_part, names) if len(part) > 2}

    def _names_within(self, span: Span, mention: Mention) -> list[str]:
        near = range(max(span.start, mention.start - _REACH), min(span.end, mention.end + _REACH))
        names = []
        for start, end in self._layout.inline_code:
            if start in near:
                names += identifiers(self._text[start:end])[:1]
        return names

    def _read_lines(self, file: str) -> list[bytes]:
        content = self._code.read(file) or b""
        return content.removesuffix(b"\n").split(b"\n") if content else []

    # The definitions that the answer names

    def named_definitions(self, files: list[str]) -> list[tuple[str, str]]:
        named = []
        for name in names_in(self._text):
            fitting = list(self._definitions_called(name, files))
            if len(fitting) > 1:
                fitting = [(file, full) for file, full in fitting if self._is_beside(name, file)]
            if len(fitting) <= _MOST_NAMESAKES:
                named += fitting
        return list(dict.fromkeys(named))

    def _definitions_called(self, name: str, files: list[str]) -> Iterator[tuple[str, str]]:
        # A capital starts a class's name, while `agent.run` starts with a variable or a module.
        ending = name if name[0].isupper() else _last_part(name)
        for file in files:
            for definition in self._code.outline(file).named(_last_part(name)):
                if f".{definition.name}".endswith(f".{ending}"):
                    yield file, definition.name

    def _is_beside(self, name: str, file: str) -> bool:
        """Whether some sentence has both the name and the file."""
        for path in self._paths:
            if self._files.meant_by(path.path) == file:
                start, end = self._layout.sentence(path.start)
                if name in names_in(self._text[start:end]):
                    return True
        return False


def _words(lines: list[bytes]) -> set[str]:
    return set(re.findall(r"[\w$]+", b"\n".join(lines).decode(errors="replace")))


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _only(files: list[str]) -> str | None:
    return files[0] if len(files) == 1 and files[0] != _ELSEWHERE else None


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
