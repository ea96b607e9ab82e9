"""Short checksums, in letters and digits."""

import zlib
from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

_EXACT_LENGTH = 6
_SKETCH_LENGTH = 6


def digest(parts: Sequence[bytes], length: int = _EXACT_LENGTH) -> str:
    hashed = blake2b(b"\1".join(parts), digest_size=length).digest()
    return "".join(DIGITS[byte % len(DIGITS)] for byte in hashed)


def sketch(words: Sequence[bytes]) -> str:
    """A MinHash: the more two texts have in common, the more of their sketches' digits agree."""
    hashes = sorted({zlib.crc32(first + second) for first, second in pairwise(words)})
    smallest: dict[int, int] = {}
    for value in hashes:
        smallest.setdefault(value % _SKETCH_LENGTH, value // _SKETCH_LENGTH)
    # Short code leaves some digits without a hash. Each of those borrows one.
    spare = list(smallest.values()) or [0]
    values = (smallest.get(at, spare[at % len(spare)]) for at in range(_SKETCH_LENGTH))
    return "".join(DIGITS[value % len(DIGITS)] for value in values)


def resemblance(checksum: str, other: str) -> float:
    """How alike two definitions are, from 0 to 1, by the sketches that end their checksums."""
    pairs = zip(checksum[_EXACT_LENGTH:], other[_EXACT_LENGTH:], strict=False)
    return sum(mine == theirs for mine, theirs in pairs) / _SKETCH_LENGTH
