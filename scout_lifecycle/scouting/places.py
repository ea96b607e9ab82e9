"""Look an answer up in the code: the file of each line number, and the definitions it names.

A number gets a file only where that is beyond doubt. The brief rewrites a number that has a file,
so a wrong one corrupts the answer, while a missing one is only marked.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Place
from scout_lifecycle.problems import Refusal
from scout_lifecycle.scouting.files_in_view import FilesInView
from scout_lifecycle.scouting.named_definitions import NamedDefinitions
from scout_lifecycle.scouting.named_files import ELSEWHERE, NamedFiles
from scout_lifecycle.surveys.layout import Layout, Span
from scout_lifecycle.surveys.mentions import Mention, labels, mentions
from scout_lifecycle.surveys.spellings import identifiers, names_in, readable

_MOST_OF_EACH = 2000
_REACH = 300  # A name stands beside a number if it is at most this many characters away.
_LINES_CHECKED = 10  # A long range holds many names by chance, so only its start is checked.
_SHORTEST_NAME = 3


class Found(NamedTuple):
    places: list[Place]  # one for each distinct mention that is beyond doubt
    named: list[tuple[str, str]]  # the file and the name of each definition that is named
    files: list[str]
    left_out: list[str]  # the line numbers that got no place, as the answer spells them


def find_places(text: str, code: Code, files_read: Iterable[str] = ()) -> Found:
    """An absolute path, in the text or in `files_read`, counts as a file of another project."""
    found = mentions(text)
    layout = Layout(readable(text))
    named_files = NamedFiles(layout.text, code, files_read)
    names = names_in(text)
    if max(len(found), len(named_files.paths), len(names)) > _MOST_OF_EACH:
        reason = f"it is past the limit of {_MOST_OF_EACH:,} line numbers, paths or names"
        message = f"the answer is not kept, since {reason}; capture it in parts"
        raise Refusal("too_large", message, reason=reason)
    binder = _Binder(layout, named_files, FilesInView(layout, named_files, found), code)

    files_by_key = defaultdict(set)
    left_out = []
    for mention, label in zip(found, labels(text, found), strict=True):
        file = binder.file_of(mention)
        files_by_key[mention.first, mention.last, label].add(file)
        if not file and not mention.is_doubtful:
            left_out.append(f"{mention.path or ''}:{text[mention.start : mention.end]}")

    places = []
    for (first, last, label), (file, *others) in files_by_key.items():
        if file and not others:
            places.append(Place(file, first, last, label))

    meant = [named_files.meant_by(spelling.path) for spelling in named_files.paths]
    files = _distinct([*meant, *(place.file for place in places)])
    definitions = NamedDefinitions(layout, named_files, code)
    words_of = {file: _words(code.outline(file).lines) for file in files}
    named = []
    for name in names:
        word = name.rpartition(".")[2]
        named += definitions.meant_by(name, [file for file in files if word in words_of[file]])
    return Found(places, list(dict.fromkeys(named)), files, _distinct(left_out))


# The file of a line number


class _Binder:
    def __init__(self, layout: Layout, files: NamedFiles, in_view: FilesInView, code: Code) -> None:
        self._layout = layout
        self._files = files
        self._in_view = in_view
        self._code = code
        self._words_of = cache(lambda file: _words(code.outline(file).lines))

    def file_of(self, mention: Mention) -> str | None:
        if not mention.path:
            return self._file_of_bare(mention)
        if self._files.is_file(mention.path):
            return self._file_of_path(mention, mention.path)
        return self._file_of_bare(mention._replace(is_doubtful=True))  # `Cart.add:12`

    def _file_of_path(self, mention: Mention, path: str) -> str | None:
        meant = self._files.meant_by(path)
        fitting = [f for f in self._files.candidates(path) if self._files.has_line(f, mention.last)]
        # After a path, "53-57" and "(53)" can hardly be anything but lines.
        is_aside = self._layout.text.endswith("(", 0, mention.start)
        may_be_count = mention.is_doubtful and not mention.is_range and not is_aside
        if may_be_count or len(fitting) > 1:
            confirmed = self._confirmed(fitting, mention, self._names_beside(mention))
            if confirmed or may_be_count:
                fitting = confirmed
            if len(confirmed) == 1:
                return confirmed[0]
        if meant:
            return meant if meant in fitting else None
        return _only(fitting)

    def _file_of_bare(self, mention: Mention) -> str | None:
        in_view = self._in_view.at(mention)
        names = self._names_beside(mention)
        if confirmed := self._confirmed(in_view, mention, names):
            return _only(confirmed)
        if ELSEWHERE in in_view:
            return None

        # Among many files, some name stands on some line by chance. So only the nearest counts.
        all_files = self._files.with_line(self._files.paths, mention.last)
        nearest = self._nearest_name(mention)
        if confirmed := self._confirmed(all_files, mention, nearest):
            has_rival = any(self._has_one_of(nearest, file) for file in in_view)
            return None if has_rival else _only(confirmed)

        # No name settles it, so the text must leave no choice.
        file = _only(in_view or all_files)
        if not file or (names and not self._has_one_of(names, file)):
            return None
        if mention.is_doubtful and not self._is_range_of_subject(mention, file):
            return None
        return file

    def _is_range_of_subject(self, mention: Mention, file: str) -> bool:
        """Under a file's heading, "(655-662)" means its lines."""
        if not mention.is_range or self._may_be_value(mention, file):
            return False
        return self._in_view.subject_at(mention) == [file]

    def _confirmed(self, files: list[str], mention: Mention, names: set[str]) -> list[str]:
        """The files that define one of the names around that place, or else have one on it."""
        if not names:
            return []
        files = [f for f in files if f != ELSEWHERE and not self._may_be_value(mention, f)]
        defining = [file for file in files if self._is_in_definition(mention, file, names)]
        return defining or [file for file in files if self._is_on_line(mention, file, names)]

    def _is_on_line(self, mention: Mention, file: str, names: set[str]) -> bool:
        cited = self._code.outline(file).lines[mention.first - 1 : mention.last]
        return not names.isdisjoint(_words(cited[:_LINES_CHECKED]))

    def _is_in_definition(self, mention: Mention, file: str, names: set[str]) -> bool:
        if not self._has_one_of(names, file):
            return False  # This spares parsing the file.
        outline = self._code.outline(file)
        innermost = outline.around(mention.first)
        if not innermost:
            return False
        # A class is too long to be evidence.
        functions = [outer for outer in innermost.ancestors() if outer.kind == "function"]
        return any(definition.word in names for definition in (innermost, *functions))

    def _may_be_value(self, mention: Mention, file: str) -> bool:
        """In a file that has the number 30, "`timeout` (30)" need not mean line 30."""
        numbers = {str(mention.first), str(mention.last)}
        return mention.is_doubtful and self._has_one_of(numbers, file)

    def _has_one_of(self, names: set[str], file: str) -> bool:
        return not names.isdisjoint(self._words_of(file))

    def _names_beside(self, mention: Mention) -> set[str]:
        line = self._layout.line(mention.start)
        if line.is_code:
            return _last_parts(identifiers(line.text[:_REACH]))
        for span in self._layout.sentence(mention.start), self._layout.block(mention.start):
            before, after = self._names_around(mention, span)
            if before or after:
                return _last_parts(before + after)
        return set()

    def _nearest_name(self, mention: Mention) -> set[str]:
        before, after = self._names_around(mention, self._layout.sentence(mention.start))
        return _last_parts(before[-1:] or after[:1])

    def _names_around(self, mention: Mention, span: Span) -> tuple[list[str], list[str]]:
        before = Span(max(span.start, mention.start - _REACH), mention.start)
        after = Span(mention.start, min(span.end, mention.end + _REACH))
        return _first_names(self._layout, before), _first_names(self._layout, after)


def _first_names(layout: Layout, span: Span) -> list[str]:
    """The name that each piece of inline code starts with."""
    names = []
    for code in layout.code_within(span):
        names += identifiers(code)[:1]
    return names


def _last_parts(names: list[str]) -> set[str]:
    parts = (name.rpartition(".")[2] for name in names)
    return {part for part in parts if len(part) >= _SHORTEST_NAME}


def _words(lines: list[bytes]) -> set[str]:
    return set(re.findall(r"[\w$]+", b"\n".join(lines).decode(errors="replace")))


def _only(files: list[str]) -> str | None:
    return files[0] if len(files) == 1 and files[0] != ELSEWHERE else None


def _distinct(items: Iterable[str | None]) -> list[str]:
    return [item for item in dict.fromkeys(items) if item]
