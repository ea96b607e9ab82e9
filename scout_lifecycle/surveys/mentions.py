"""Which stored place each of an answer's line numbers stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from zlib import crc32

from scout_lifecycle.anchors.model import Place
from scout_lifecycle.surveys.line_numbers import Mention, mentions, words_before

__all__ = ["Mention", "labels", "match_places", "mentions", "respell"]


def respell(numbers: str, first: int, last: int) -> str:
    """Other lines in the style of a mention's own text, such as "55-L58" or "3 to 14"."""
    if first == last:
        return str(first)
    between = re.sub(r"C\d+", "", numbers).strip("0123456789")
    return f"{first}{between or '-'}{last}"


def labels(text: str, found: Sequence[Mention]) -> list[str]:
    """What tells each mention from others with its numbers: its path, or the words before it.

    Only letters count, since a formatter changes the rest.
    """
    keys = []
    for mention in found:
        words = mention.path or "".join(words_before(text, mention.start)[-3:])
        keys.append((mention.first, mention.last, "".join(filter(str.isalnum, words))))
    totals = Counter(keys)
    seen: Counter[object] = Counter()
    result = []
    for mention, key in zip(found, keys, strict=True):
        # Bare twins may lie in different files, so their order counts too.
        seen[key] += 1
        order = "" if mention.path else f"{seen[key]}/{totals[key]}"
        checksum = crc32(f"{key[-1]} {order}".encode())
        result.append(f"{checksum:08x}"[:4])
    return result


def match_places(text: str, places: Sequence[Place]) -> list[tuple[Mention, Place | None]]:
    """Each mention with the place that was stored for it. One that was added since has None."""
    found = mentions(text)
    keys = [(m.first, m.last, label) for m, label in zip(found, labels(text, found), strict=True)]
    stored = {(place.first, place.last, place.label): place for place in places}
    unclaimed = defaultdict(list)
    for key in stored.keys() - set(keys):
        unclaimed[key[:2]].append(stored[key])
    unmatched = Counter(key[:2] for key in keys if key not in stored)

    matches = []
    for mention, key in zip(found, keys, strict=True):
        place = stored.get(key)
        # The words beside a number may have been edited. Then only one pairing must be possible.
        lines = key[:2]
        if not place and unmatched[lines] == 1 and len(unclaimed[lines]) == 1:
            place = _if_in_file(unclaimed[lines][0], mention.path)
        matches.append((mention, place))
    return matches


def _if_in_file(place: Place, path: str | None) -> Place | None:
    if path is None or f"/{place.file}".endswith(f"/{path}"):
        return place
    return None
