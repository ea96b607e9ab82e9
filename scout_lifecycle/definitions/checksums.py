"""A definition's checksum has three parts, all in letters and digits.

The first tells whether it has changed. The others only help to find it again if it has: a sketch
tells how alike two definitions are, and a signature tells overloads apart.
"""

import zlib
from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

_EXACT = slice(0, 6)
_SKETCH = slice(6, 12)
_SIGNATURE = slice(12, 14)


def checksum(tokens: Sequence[bytes], words: Sequence[bytes], signature: Sequence[bytes]) -> str:
    sketch = _sketch(words, _length(_SKETCH))
    return digest(tokens, _length(_EXACT)) + sketch + digest(signature, _length(_SIGNATURE))


def exact_part(checksum: str) -> str:
    return checksum[_EXACT]


def signature_part(checksum: str) -> str:
    return checksum[_SIGNATURE]


def resemblance(one: str, other: str) -> float:
    """How alike the definitions with these checksums are, from 0 to 1."""
    pairs = zip(one[_SKETCH], other[_SKETCH], strict=False)
    return sum(mine == theirs for mine, theirs in pairs) / _length(_SKETCH)


def digest(parts: Sequence[bytes], length: int) -> str:
    hashed = blake2b(b"\1".join(parts), digest_size=length).digest()
    return "".join(DIGITS[byte % len(DIGITS)] for byte in hashed)


def _sketch(words: Sequence[bytes], length: int) -> str:
    """A MinHash: the more pairs of words two texts share, the more of their digits agree."""
    smallest: dict[int, int] = {}
    for hashed in sorted({zlib.crc32(first + second) for first, second in pairwise(words)}):
        value, position = divmod(hashed, length)
        smallest.setdefault(position, value)
    # Short code leaves some positions without a value. Each of those borrows one.
    spare = list(smallest.values()) or [0]
    values = (smallest.get(position, spare[position % len(spare)]) for position in range(length))
    return "".join(DIGITS[value % len(DIGITS)] for value in values)


def _length(part: slice) -> int:
    return int(part.stop - part.start)
