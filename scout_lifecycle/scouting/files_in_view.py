"""Which files a reader has in mind at a line number that comes with no path."""

import re
from bisect import bisect_left

from scout_lifecycle.scouting.named_files import NamedFiles
from scout_lifecycle.surveys.layout import Layout
from scout_lifecycle.surveys.mentions import Mention
from scout_lifecycle.surveys.spellings import Spelling

_LONGEST_LEAD_IN = 300
_BARE_LINES_ARE_IN = re.compile(r"(?i)\bline (?:numbers|references)\b[^.\n]{0,40}\Z")


class FilesInView:
    def __init__(self, layout: Layout, files: NamedFiles, mentions: list[Mention]) -> None:
        self._layout = layout
        self._files = files
        self._mention_starts = {mention.start for mention in mentions}
        self._subjects = [path for path in files.paths if self._is_subject(path)]
        self._default = [path for path in files.paths if self._is_declared_default(path)]

    def at(self, mention: Mention) -> list[str]:
        """Those of the sentence, or else of the block or the section, that are long enough."""
        sentence = self._layout.sentence(mention.start)
        earlier = self._paths_within(sentence.start, mention.start)
        later = self._without_lines(self._paths_within(mention.end, sentence.end))
        subject = self._subject(mention)
        follows_a_place = bool(earlier) and self._has_lines(earlier[-1])

        if follows_a_place and self._layout.text.endswith(":", 0, mention.start):
            # "a.py:3, and again at :9" goes on in the same file.
            scopes = [earlier[-1:] + later, *self._wider_scopes(mention, subject)]
        elif subject and subject == self._default:
            scopes = [self._without_lines(earlier) + later + subject]
        else:
            own = earlier[-1:] if follows_a_place else earlier
            scopes = [own + later + subject] if own or later else []
            scopes += self._wider_scopes(mention, subject)
        for paths in scopes:
            if files := self._files.with_line(paths, mention.last):
                return files
        return []

    def _wider_scopes(self, mention: Mention, subject: list[Spelling]) -> list[list[Spelling]]:
        in_block = self._paths_within(self._layout.block(mention.start).start, mention.start)
        in_section = self._paths_within(self._layout.section(mention.start).start, mention.start)
        return [in_block + subject, in_section]

    def subject_at(self, mention: Mention) -> list[str]:
        """The file that heads this part of the answer, or that is declared for all bare numbers."""
        return self._files.with_line(self._subject(mention), mention.last)

    def _subject(self, mention: Mention) -> list[Spelling]:
        section = self._layout.section(mention.start)
        return _within(self._subjects, section.start, mention.start)[-1:] or self._default

    def _is_subject(self, path: Spelling) -> bool:
        line = self._layout.line(path.start)
        if line.is_code or line.cells or len(line.text) > _LONGEST_LEAD_IN:
            return False
        if len(self._paths_within(line.start, line.start + len(line.text))) > 1:
            return False
        words = line.text.strip()
        is_alone = words.strip("*`") == self._layout.text[path.start : path.end]
        is_bold = words.lstrip(" -+.0123456789").startswith("**") and words.endswith("**")
        start, end = self._layout.sentence(path.start)
        sentence = self._layout.text[start : min(end, line.start + len(line.text))]
        is_lead_in = sentence.rstrip("* \r").endswith(":") and not self._has_lines(path)
        return line.is_heading or is_alone or is_bold or is_lead_in

    def _is_declared_default(self, path: Spelling) -> bool:
        """As in "Bare line numbers refer to `pay.py`"."""
        before = self._layout.text[max(0, path.start - _LONGEST_LEAD_IN) : path.start]
        return bool(_BARE_LINES_ARE_IN.search(before)) and not self._has_lines(path)

    def _without_lines(self, paths: list[Spelling]) -> list[Spelling]:
        return [path for path in paths if not self._has_lines(path)]

    def _has_lines(self, path: Spelling) -> bool:
        right_after = range(path.end, path.end + len("#L") + 1)
        return not self._mention_starts.isdisjoint(right_after)

    def _paths_within(self, start: int, end: int) -> list[Spelling]:
        return _within(self._files.paths, start, end)


def _within(paths: list[Spelling], start: int, end: int) -> list[Spelling]:
    first = bisect_left(paths, start, key=lambda path: path.start)
    stop = bisect_left(paths, end, key=lambda path: path.start)
    return paths[first:stop]
