"""A trace: the few checksums by which some lines are recognised in a later version of their file.

It holds no code, so it can be archived. It needs no history, so every clone reaches the same
verdict. A *twin* is another spot in the file that has the same lines.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scout_lifecycle.evidence.lines import checksum

MOST_COPIES = 20
MOST_BLOCKS = 8
SUM = "[0-9a-f]{6}"

_NUMBER = "-?[0-9]{1,7}"
_NEIGHBOUR = f"{_NUMBER}[=~]{SUM}"  # The sign is `=` if the line was unique.
# The parts, between slashes: the lines themselves, `neighbours`, `twins`, `enclosing` and `copies`.
TRACE = (
    rf"(?:{_NUMBER} ){{7}}(?:{SUM} ){{4}}[0-9a-f]{{8}}"
    rf"/(?:{_NEIGHBOUR}(?: {_NEIGHBOUR}){{0,30}})?"
    rf"/(?:{_NUMBER}(?: {_NUMBER}){{0,3}})?"
    rf"/(?:{SUM}(?: {SUM}){{0,{MOST_BLOCKS - 1}}})?"
    rf"(?:/(?:{SUM}(?: {SUM}){{0,{MOST_COPIES - 1}}})?)?"
)


class Neighbour(NamedTuple):
    """A line near the traced ones."""

    gap: int  # how far below their first it stood (above, if negative), not counting blank lines
    sum: int
    is_unique: bool  # It stood only once in the file.


class Trace(NamedTuple):
    line: int
    height: int  # in lines that are not blank
    size: int  # in tokens
    offset: int  # of the rare word among the tokens
    rank: int  # among the twins, from 0
    total: int  # the number of twins, plus one
    is_continued: bool  # The statement went on below these lines.
    # These five are checksums. A re-wrapping may bring `before` and `after` onto the same line.
    first_line: int
    rare_word: int  # the word of these lines that is rarest in the file
    before: int  # the tokens on either side, or 0 where there are none
    after: int
    tokens: int
    neighbours: tuple[Neighbour, ...] = ()
    twins: tuple[int, ...] = ()  # the gaps to the nearest ones
    enclosing: tuple[int, ...] = ()  # the checksums of the lines that open the blocks around
    # The checksums of the names of other files that had the same code. None if nobody looked.
    copies: tuple[int, ...] | None = None

    @classmethod
    def parse(cls, text: str) -> "Trace":
        """Read text that matches `TRACE`."""
        own, neighbours, twins, enclosing, *copies = map(str.split, text.split("/"))
        line, height, size, offset, rank, total, is_continued = map(int, own[:7])
        first_line, rare_word, before, after, tokens = _from_hex(own[7:])
        return cls(
            *(line, height, size, offset, rank, total, is_continued == 1),
            *(first_line, rare_word, before, after, tokens),
            neighbours=tuple(map(_parse_neighbour, neighbours)),
            twins=tuple(map(int, twins)),
            enclosing=_from_hex(enclosing),
            copies=_from_hex(copies[0]) if copies else None,
        )

    def __str__(self) -> str:
        numbers = self.line, self.height, self.size, self.offset, self.rank, self.total
        sums = _in_hex([self.first_line, self.rare_word, self.before, self.after])
        parts = [
            f"{' '.join(map(str, numbers))} {self.is_continued:d} {sums} {self.tokens:08x}",
            " ".join(f"{n.gap}{'=' if n.is_unique else '~'}{n.sum:06x}" for n in self.neighbours),
            " ".join(map(str, self.twins)),
            _in_hex(self.enclosing),
        ]
        if self.copies is not None:
            parts.append(_in_hex(self.copies))
        return "/".join(parts)

    @property
    def adjacent(self) -> list[Neighbour]:
        """The neighbours within two lines."""
        return [n for n in self.neighbours if n.gap in range(-2, self.height + 2)]

    def neighbour_at(self, gap: int) -> int | None:
        """The checksum of the line that stood there, if it was recorded."""
        return next((neighbour.sum for neighbour in self.neighbours if neighbour.gap == gap), None)

    def may_follow(self, tokens: list[bytes]) -> bool:
        return self.before != 0 and self.before in [edge_sum(tokens[-n:]) for n in (1, 2, 3)]

    def may_precede(self, tokens: list[bytes]) -> bool:
        return self.after != 0 and self.after in [edge_sum(tokens[:n]) for n in (1, 2, 3)]

    def with_copies(self, names: Iterable[str]) -> "Trace":
        sums = tuple(sorted(map(name_sum, names)))
        return self._replace(copies=sums if len(sums) <= MOST_COPIES else None)

    def may_have_stood_in(self, name: str) -> bool:
        return self.copies is None or name_sum(name) in self.copies

    @property
    def lines_around(self) -> set[int]:
        """The checksums of the neighbours and the enclosing lines."""
        return {*self.enclosing, *(neighbour.sum for neighbour in self.neighbours)}

    def without(self, line_sums: set[int]) -> "Trace":
        """Without anything that comes from these of the lines around."""
        kept = tuple(neighbour for neighbour in self.neighbours if neighbour.sum not in line_sums)
        gaps = {neighbour.gap for neighbour in kept}
        return self._replace(
            before=self.before if -1 in gaps else 0,
            after=self.after if self.height in gaps else 0,
            neighbours=kept,
            enclosing=tuple(head for head in self.enclosing if head not in line_sums),
        )


def name_sum(name: str) -> int:
    return checksum(name.encode(errors="surrogateescape"))


def edge_sum(tokens: Sequence[bytes]) -> int:
    """The checksum for `before` or `after`."""
    return checksum(b" ".join(token for token in tokens if token != b","))


def _parse_neighbour(text: str) -> Neighbour:
    gap, sign, digits = text[:-7], text[-7], text[-6:]
    return Neighbour(int(gap), int(digits, 16), sign == "=")


def _from_hex(words: Iterable[str]) -> tuple[int, ...]:
    return tuple(int(word, 16) for word in words)


def _in_hex(sums: Iterable[int]) -> str:
    return " ".join(f"{number:06x}" for number in sums)
