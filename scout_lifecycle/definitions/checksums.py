"""A definition's checksum has three parts, all in letters and digits.

The first tells whether it has changed. The others only help to find it again if it has: a sketch
tells how alike two definitions are, and a signature tells overloads apart.
"""

import zlib
from collections.abc import Sequence
from hashlib import blake2b
from operator import add

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

_EXACT, _SKETCH, _SIGNATURE = 6, 6, 2  # the length of each part


def checksum(tokens: Sequence[bytes], words: Sequence[bytes], signature: Sequence[bytes]) -> str:
    return digest(tokens, _EXACT) + _sketch(words) + digest(signature, _SIGNATURE)


def exact_part(checksum: str) -> str:
    return checksum[:_EXACT]


def signature_part(checksum: str) -> str:
    return checksum[_EXACT + _SKETCH :]


def resemblance(one: str, other: str) -> float:
    """How alike the definitions with these checksums are, from 0 to 1."""
    pairs = zip(one[_EXACT : _EXACT + _SKETCH], other[_EXACT:], strict=False)
    return sum(mine == theirs for mine, theirs in pairs) / _SKETCH


def digest(parts: Sequence[bytes], length: int) -> str:
    hashed = blake2b(b"\1".join(parts), digest_size=length).digest()
    return "".join(DIGITS[byte % len(DIGITS)] for byte in hashed)


def _sketch(words: Sequence[bytes]) -> str:
    """A MinHash: the more pairs of words two texts share, the more of their digits agree."""
    smallest: dict[int, int] = {}
    for hashed in sorted(map(zlib.crc32, map(add, words, words[1:]))):
        value, position = divmod(hashed, _SKETCH)
        smallest.setdefault(position, value)
        if len(smallest) == _SKETCH:
            break
    # Short code leaves some positions without a value. Each of those borrows one.
    spare = list(smallest.values()) or [0]
    values = (smallest.get(position, spare[position % len(spare)]) for position in range(_SKETCH))
    return "".join(DIGITS[value % len(DIGITS)] for value in values)
