"""The closes that a commit message records."""

import re
from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.features.registry import Verdict

# What git is asked to look for, to pass over all other commits.
GREP = "^feature[-:]close"

_VERDICTS: dict[str, Verdict] = {"PASS": "PASS", "FAIL": "FAIL"}


class Close(NamedTuple):
    slug: str
    verdict: Verdict | None  # None: the line cannot be read, and nothing is guessed
    line: str


def closes_in(message: str) -> list[Close]:
    """One close for each slug: the last that the message gives."""
    closes = {}
    if "close" not in message.lower():  # the usual case, on every commit
        return []
    for match in re.finditer(r"(?im)^(feature-close:|feature:close[ \t])(.*)", message):
        words = match[2].split()
        slug, verdict = _command(words) if "-" not in match[1] else _trailer(words)
        slug = slug.strip("`'\"").lower()
        readable = _VERDICTS.get(verdict.strip("`'\"").upper())
        if not schemas.allows("feature_slug", slug):
            readable = None
        if words:
            closes[slug] = Close(slug, readable, match[0].strip()[:200])
    return list(closes.values())


def _trailer(words: list[str]) -> tuple[str, str]:
    slug, *rest = words or [""]
    return slug, " ".join(rest).removeprefix("--verdict=") or "PASS"


def _command(words: list[str]) -> tuple[str, str]:
    """Other words may follow, as when a server adds "(#12)" to a subject."""
    # AIOSON takes the project's folder first, and a flag's value may follow a space.
    line = re.sub(r"(--feature|--verdict) ", r"\1=", " ".join(w for w in words if w != "."))
    feature = re.search(r"--feature=(\S*)", line) or re.search(r"(?<!\S)([^\s-]\S*)", line)
    if not feature:
        return "", ""
    rest = line[: feature.start()] + line[feature.end() :]
    # Anything like a verdict must be read as one, so that no FAIL passes for the default.
    verdict = re.search(r"(?i)verdict\W*(\S*)|^\W*(pass|fail)(?:ed)?\b|=(fail)", rest)
    return feature[1], verdict[verdict.lastindex or 0] if verdict else "PASS"
