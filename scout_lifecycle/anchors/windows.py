"""Runs of neighbouring lines, found again by a checksum."""

import zlib
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from scout_lifecycle.anchors.syntax import block_comment_lines, syntax_of
from scout_lifecycle.definitions import Outline
from scout_lifecycle.definitions.checksums import DIGITS

_PRIME = 2**61 - 1
_BASE = 0x1F3D5B79A2C4E687
_SAME_QUOTES = bytes.maketrans(b"'", b'"')


class Windows:
    """Lines with text, counted from 0. A rolling hash gives any run's checksum in one step."""

    def __init__(self, lines: Mapping[int, bytes], checksum_length: int) -> None:
        self.numbers = list(lines)
        self.texts = list(lines.values())
        self._length = checksum_length
        self._sums = [0]
        for text in self.texts:
            self._sums.append((self._sums[-1] + zlib.crc32(text) + 1) * _BASE % _PRIME)
        self._by_height: dict[int, dict[int, list[int]]] = {}

    def checksum(self, start: int, height: int) -> str:
        value = self._value(start, height, pow(_BASE, height, _PRIME))
        return "".join(
            DIGITS[value // len(DIGITS) ** at % len(DIGITS)] for at in range(self._length)
        )

    def find(self, checksum: str, height: int) -> list[int]:
        """The start of each run of this height that has this checksum."""
        if height not in self._by_height:
            starts = defaultdict(list)
            power = pow(_BASE, height, _PRIME)
            for start in range(len(self.texts) - height + 1):
                starts[self._value(start, height, power)].append(start)
            self._by_height[height] = starts
        value = sum(DIGITS.find(digit) * len(DIGITS) ** at for at, digit in enumerate(checksum))
        return self._by_height[height].get(value, [])

    def is_unique(self, start: int, height: int) -> bool:
        return len(self.find(self.checksum(start, height), height)) == 1

    def _value(self, start: int, height: int, power: int) -> int:
        rolled = (self._sums[start + height] - self._sums[start] * power) % _PRIME
        return int(rolled % len(DIGITS) ** self._length)


@lru_cache(maxsize=16)
def commented_out(file: str, outline: Outline) -> set[int]:
    """The lines of block comments, in a file that we have no grammar for."""
    return set() if outline.language else block_comment_lines(outline.content, syntax_of(file))


def lines_with_text(file: str, outline: Outline, numbers: range) -> dict[int, bytes]:
    """Each is `plain`, and reads otherwise once a block comment has closed around it."""
    commented = commented_out(file, outline)
    lines = {}
    for number in numbers:
        if text := plain(outline.lines[number - 1]):
            lines[number] = b"\0" + text if number in commented else text
    return lines


def plain(line: bytes) -> bytes:
    """A line without its spacing, its kind of quotation marks and its last comma."""
    return b" ".join(line.split()).translate(_SAME_QUOTES).removesuffix(b",")
