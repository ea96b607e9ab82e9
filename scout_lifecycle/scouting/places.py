"""Look an answer up in the code: the file of each line number, and the definitions it names.

A number gets a file only where that is beyond doubt: its path is given, or a name beside it stands
on that line, or the text around it names one file alone. The brief rewrites a number that has a
file, so a wrong one corrupts the answer, while a missing one is only marked.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.anchors.model import Place
from scout_lifecycle.definitions import Outline
from scout_lifecycle.problems import Refusal
from scout_lifecycle.scouting.named_definitions import named_definitions
from scout_lifecycle.scouting.named_files import NamedFiles, words_in
from scout_lifecycle.surveys.layout import Layout
from scout_lifecycle.surveys.mentions import Mention, labels, mentions
from scout_lifecycle.surveys.spellings import Spelling, identifiers, is_surely_file, readable

_ELSEWHERE = ""  # stands for a file that the answer names and that we cannot find
_MOST_OF_EACH = 2000
_REACH = 300  # A name stands beside a number if it is at most this many characters away.
_LINES_CHECKED = 10  # A long range holds many names by chance, so only its start is checked.
_SHORTEST_NAME = 3
_OWN_LINES = re.compile(r"`?[:#]L?\d")
_HEADING_OR_LIKE = re.compile(r"#+ .*|[-+ \d.]*\*\*.*\*\*|[^\s|]+")
_TABLE_RULES = ("|-", "| -", "|:", "| :")
_BARE_LINES_ARE_IN = re.compile(r"(?i)\bline (?:numbers|references)\b[^.\n]{0,40}")


class Found(NamedTuple):
    places: list[Place]  # one for each distinct mention that is beyond doubt
    named: list[tuple[str, str]]  # the file and the name of each definition that is named
    files: list[str]
    left_out: list[str]  # the line numbers that got no place, as the answer spells them


def find_places(text: str, code: Code, files_read: Iterable[str] = (), folder: str = "") -> Found:
    """An absolute path, in the text or in `files_read`, counts as a file of another project.

    `folder` is where the agent stood, from the project's root.
    """
    found = mentions(text)
    layout = Layout(readable(text))
    files = NamedFiles(layout.text, code, files_read, folder)
    names = set(identifiers(" ".join(layout.code_within(0, len(text)))))
    if max(len(found), len(files.paths), len(names)) > _MOST_OF_EACH:
        reason = f"it is past the limit of {_MOST_OF_EACH:,} line numbers, paths or names"
        message = f"the answer is not kept, since {reason}; capture it in parts"
        raise Refusal("too_large", message, reason=reason)

    binder = _Binder(layout, files, code)
    files_by_key = defaultdict(set)
    left_out = []
    for mention, label in zip(found, labels(text, found), strict=True):
        file = binder.file_of(mention)
        files_by_key[mention.first, mention.last, label].add(file)
        if not file and not mention.is_doubtful:
            left_out.append(f"{mention.path or ''}:{text[mention.start : mention.end]}")

    places = []
    for key, (file, *others) in files_by_key.items():
        if file and not others:
            places.append(Place(file, *key))
    all_files = dict.fromkeys([*files.meant_by(files.paths), *(place.file for place in places)])
    if not all_files:  # Each path fits several files, and the answer is about some of those.
        for spelling in files.paths:
            all_files |= dict.fromkeys(files.candidates(spelling.path))
    named = named_definitions(layout, files, places, code)
    return Found(places, named, list(all_files), list(dict.fromkeys(left_out)))


class _Binder:
    def __init__(self, layout: Layout, files: NamedFiles, code: Code) -> None:
        self._layout = layout
        self._files = files
        self._code = code
        self._subjects = set(filter(self._is_subject, files.paths))
        self._default: list[Spelling] = []  # as in "Bare line numbers refer to `pay.py`"
        for statement in _BARE_LINES_ARE_IN.finditer(layout.text):
            self._default += filter(self._lacks_lines, files.within(*statement.span()))

    def file_of(self, mention: Mention) -> str | None:
        path = mention.path
        if not path:
            return self._file_of_bare(mention)
        if not self._files.candidates(path) and not is_surely_file(path):
            return self._file_of_bare(mention._replace(is_doubtful=True))  # `Cart.add:12`
        return self._file_at(path, mention)

    def _file_at(self, path: str, mention: Mention) -> str | None:
        files = self._long_enough([Spelling(0, 0, path)], mention)
        # "utils.py" may be short for a file in a folder, even if the top has one of that name.
        namesakes = [Spelling(0, 0, name) for name in (path, *self._files.known_as(path))]
        likely = self._long_enough(namesakes, mention)
        # After a path, "53-57" and "(53)" can hardly be anything but lines.
        is_aside = self._layout.text.endswith("(", 0, mention.start)
        may_be_count = mention.is_doubtful and not mention.is_range and not is_aside
        if may_be_count or len(likely) > 1:
            confirmed = self._confirmed(likely, mention, self._names_beside(mention))
            if may_be_count or len(confirmed) == 1:
                return _only(confirmed)
        return _only(files)

    def _file_of_bare(self, mention: Mention) -> str | None:
        in_view = self._in_view(mention)
        names = self._names_beside(mention)
        if confirmed := self._confirmed(in_view, mention, names):
            return _only(confirmed)
        all_files = self._long_enough(self._files.paths, mention)
        if names and not any(self._files.has_one_of(names, file) for file in in_view):
            # Among many files, some name stands on some line by chance. So only one name counts.
            confirmed = self._confirmed(all_files, mention, names[:1])
            return None if _ELSEWHERE in in_view else _only(confirmed)
        return None if mention.is_doubtful else _only(in_view or all_files)

    # The files that a reader has in mind

    def _in_view(self, mention: Mention) -> list[str]:
        """The subject and those of the sentence, or else of the block or the section."""
        layout, within = self._layout, self._files.within
        sentence = layout.sentence(mention.start)
        in_section = within(layout.section(mention.start).start, mention.start)
        subject = [path for path in in_section if path in self._subjects][-1:] or self._default
        earlier = within(sentence.start, mention.start)
        has_colon = layout.text.endswith(":", 0, mention.start)
        if has_colon and earlier and not self._lacks_lines(earlier[-1]):
            # "a.py:3, and again at :9" goes on in the same file.
            earlier, subject = earlier[-1:], []
        later = list(filter(self._lacks_lines, within(mention.end, sentence.stop)))
        nearest = earlier + later or within(layout.block(mention.start).start, mention.start)
        files = self._long_enough(nearest + subject, mention)
        return files or self._long_enough(in_section, mention)

    def _is_subject(self, path: Spelling) -> bool:
        """Whether the path heads what follows, as the only one in a heading or the like."""
        line = self._layout.line(path.start)
        if line.stop - line.start > _REACH or self._files.within(line.start, line.stop) != [path]:
            return False
        if self._layout.is_fenced(path.start):
            return False
        words = self._layout.text[line].strip()
        sentence = self._layout.text[path.start : self._layout.sentence(path.start).stop]
        is_table_head = self._layout.text.startswith(_TABLE_RULES, line.stop)
        ends_in_colon = sentence.partition("\n")[0].rstrip("* \r").endswith(":")
        is_lead_in = ends_in_colon and self._lacks_lines(path)
        return is_table_head or is_lead_in or bool(_HEADING_OR_LIKE.fullmatch(words))

    def _lacks_lines(self, path: Spelling) -> bool:
        return not _OWN_LINES.match(self._layout.text, path.end)

    def _long_enough(self, paths: list[Spelling], mention: Mention) -> list[str]:
        """The files that these paths may mean, but for those that lack the line."""
        files = []
        for path in {spelling.path for spelling in paths}:
            for file in self._files.candidates(path) or [_ELSEWHERE]:
                if file == _ELSEWHERE or mention.last <= len(self._code.outline(file).lines):
                    files.append(file)
        return sorted(set(files))

    # What the code confirms

    def _confirmed(self, files: list[str], mention: Mention, names: list[str]) -> list[str]:
        """The files that define one of the names around that line, or else have one on it."""
        # In a file that has the number 30, "`timeout` (30)" need not mean line 30.
        values = [str(mention.first), str(mention.last)] if mention.is_doubtful else []
        defining, having = [], []
        for file in files:
            if not self._files.has_one_of(names, file) or self._files.has_one_of(values, file):
                continue
            outline = self._code.outline(file)
            if not _words_around(outline, mention.first).isdisjoint(names):
                defining.append(file)
            cited = outline.lines[mention.first - 1 : mention.last][:_LINES_CHECKED]
            if not words_in(b" ".join(cited)).isdisjoint(map(str.encode, names)):
                having.append(file)
        return defining or having

    def _names_beside(self, mention: Mention) -> list[str]:
        """The first name of each code span in the sentence, or else the block. Nearest first."""
        layout = self._layout
        if layout.is_fenced(mention.start):
            return _last_words(identifiers(layout.text[layout.line(mention.start)][:_REACH]))
        names = []
        for part in layout.sentence(mention.start), layout.block(mention.start):
            before = layout.code_within(max(part.start, mention.start - _REACH), mention.start)
            after = layout.code_within(mention.start, min(part.stop, mention.end + _REACH))
            for code in (*reversed(before), *after):
                names += identifiers(code)[:1]
            if names:
                break
        return _last_words(names)


def _words_around(outline: Outline, line: int) -> set[str]:
    """The words of the definitions that have this line. A class is too long to be evidence."""
    innermost = outline.around(line)
    if not innermost:
        return set()
    functions = [outer for outer in innermost.ancestors() if outer.kind == "function"]
    return {definition.word for definition in (innermost, *functions)}


def _last_words(names: list[str]) -> list[str]:
    words = [name.rpartition(".")[2] for name in names]
    return [word for word in words if len(word) >= _SHORTEST_NAME]


def _only(files: list[str]) -> str | None:
    return files[0] if len(files) == 1 and files[0] != _ELSEWHERE else None
