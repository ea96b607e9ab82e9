"""The closes that a commit message records.

A close is a whole line: `Feature-Close: SLUG` or `feature:close SLUG`. With other words on it, the
line is prose that happened to wrap there, and it records nothing.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.store.registry import Verdict

# Every message with a close matches this, in any case, so git can pass over all other commits.
GREP = "feature[-:]close"

_CLOSE = r"(?i)(?:feature-close[ \t]*:|(feature:close)[ \t])(.*)"
_VERDICTS: dict[str, Verdict] = {"pass": "PASS", "fail": "FAIL"}
_FLAGS_WITH_VALUES = r"(?<!\S)(--(?:feature|slug|verdict|notes|residual))\s+(?!--)"
_DRY_RUN_FLAGS = ("--dry-run", "--preflight", "--explain", "--help")
_QUOTES = "`'\""
_MAX_LINE = 2000  # A longer line is prose.

_GIT_SQUASH = "Squashed commit of the following:"
_MAX_SQUASH_DEPTH = 10  # squashes of squashes
_GIT_SQUASH_HEADERS = ("Author:", "Date:", "Merge:")


class Close(NamedTuple):
    slug: str
    verdict: Verdict | None  # None: the line only starts like a close, and records nothing
    line: str
    folder: str = ""  # the project's, if the line names one


def closes_in(message: str) -> list[Close]:
    """One close for each slug: the newest that the message gives, or else its last mention."""
    if "close" not in message.lower():  # This is the usual case, on every commit.
        return []
    found = list(_oldest_first([line.rstrip() for line in message.split("\n")]))
    recorded = {(close.folder, close.slug): close for close in found if close.verdict}
    slugs = {close.slug for close in recorded.values()}
    mentions = {close.slug: close for close in found if close.slug not in slugs}
    return [*recorded.values(), *mentions.values()]


def _oldest_first(lines: list[str], depth: int = 0) -> Iterator[Close]:
    own, squashed = _split_git_squash(lines)
    for commit in reversed(squashed) if depth < _MAX_SQUASH_DEPTH else ():
        yield from _oldest_first(commit, depth + 1)
    has_starred_subjects = _is_github_squash(own)
    for line in own:
        if close := _close_on(line.removeprefix("* ")):
            is_list_item = line.startswith("* ") and not has_starred_subjects
            yield close._replace(verdict=None) if is_list_item else close


def _split_git_squash(lines: list[str]) -> tuple[list[str], list[list[str]]]:
    """A message's own lines, and the messages that git's squash put in it, newest first."""
    own: list[str] = []
    squashed: list[list[str]] = []
    inside = False
    for line in lines:
        if line == _GIT_SQUASH or (inside and re.fullmatch("commit [0-9a-f]{7,64}", line)):
            inside = True
            squashed.append([])
        elif inside and (not line or line.startswith("    ")):
            squashed[-1].append(line[4:])
        elif not (inside and line.startswith(_GIT_SQUASH_HEADERS)):
            inside = False
            own.append(line)
    return own, squashed


def _is_github_squash(lines: list[str]) -> bool:
    """Its subject ends with the pull request's number, or its body starts with a lone `* ` line."""
    subject, _, body = "\n".join(lines).strip().partition("\n")
    return bool(re.search(r"\(#\d+\)$", subject) or re.match(r"\n\* .*(\n\n|$)", body))


def _close_on(line: str) -> Close | None:
    start = re.match(_CLOSE, line[:_MAX_LINE])
    if not start:
        return None
    rest = re.sub(_FLAGS_WITH_VALUES, r"\1=", re.sub(r"\([#!]\d+\)", " ", start[2]))
    slug, folder, verdicts, is_prose = "", "", set(), len(line) > _MAX_LINE
    for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", rest):
        flag, _, value = word.lower().partition("=")
        if flag in ("--feature", "--slug"):
            # AIOSON takes the project's folder first, so a word before the flag was that.
            is_prose |= bool(slug and folder)
            slug, folder = value, folder or slug
        elif flag == "--verdict":
            verdicts.add(value.strip(_QUOTES))
        elif re.match(r"--[a-z]", flag):
            # A misspelt `--verdit=FAIL` must not leave the default, which is PASS.
            is_misspelt = "fail" in word.lower() and flag not in ("--notes", "--residual")
            is_prose |= is_misspelt or flag in _DRY_RUN_FLAGS
        elif start[1] and not folder and (word == "." or (not slug and "/" in word)):
            folder = word
        elif slug:
            verdicts.add(word.lower().strip(_QUOTES))
        else:
            slug = word
    slug = slug.strip(_QUOTES).lower()
    is_prose |= len(verdicts) > 1 or slug.endswith(".") or not schemas.allows("feature_slug", slug)
    verdict = None if is_prose else _VERDICTS.get(verdicts.pop() if verdicts else "pass")
    slug = slug.rstrip(f".,;:!?){_QUOTES}")
    return Close(slug, verdict, line[:200], folder.strip(_QUOTES)) if slug else None
