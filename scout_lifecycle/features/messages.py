"""The closes that commit messages record, and whether the registry shows them.

A close is a whole line: `Feature-Close: SLUG` or `feature:close SLUG`. With other words on it, the
line is prose that happened to wrap there, and it records nothing.
"""

import re
from collections.abc import Iterator, Sequence
from posixpath import normpath
from typing import NamedTuple

from scout_lifecycle import schemas
from scout_lifecycle.helpers.wording import display_path, scout_command
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.project import REGISTRY
from scout_lifecycle.store.registry import PassOrFail, Registry
from scout_lifecycle.store.scouts import Store
from scout_lifecycle.vcs import history
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.history import Commit

# Every message with a close matches this, in any case, so git can pass over all other commits.
_GREP = "feature[-:]close"

_CLOSE = r"(?ai)(?:feature-close[ \t]*:|(feature:close)[ \t])(.*)"
_VERDICTS: dict[str, PassOrFail] = {"pass": "PASS", "fail": "FAIL"}
_FLAGS_WITH_VALUES = r"(?<!\S)(--(?:feature|slug|verdict|notes|residual))\s+(?!--)"
_PULL_REQUEST_NUMBER = r"\([#!]\d+\)"
_WORD = r"""(?:"[^"]*"|'[^']*'|\S)+"""
_DRY_RUN_FLAGS = ("--dry-run", "--preflight", "--explain", "--help")
_QUOTES = "`'\""
_MAX_LINE = 2000  # A longer line is prose.

_GIT_SQUASH = "Squashed commit of the following:"
_MAX_SQUASH_DEPTH = 10  # A squash may hold earlier squashes.
_GIT_SQUASH_HEADERS = ("Author:", "Date:", "Merge:")


class Close(NamedTuple):
    slug: str
    verdict: PassOrFail | None  # None: the line only starts like a close, and records nothing
    line: str
    folder: str = ""  # the project's, if the line names one


def closes_in(message: str) -> list[Close]:
    """One close for each slug: the newest that the message gives, or else its last mention."""
    closes = list(_oldest_first([line.rstrip() for line in message.split("\n")]))
    recorded = {(close.folder, close.slug): close for close in closes if close.verdict}
    slugs = {close.slug for close in recorded.values()}
    mentions = {close.slug: close for close in closes if close.slug not in slugs}
    return [*recorded.values(), *mentions.values()]


def closing_commits(git: Git) -> list[Commit]:
    return history.commits(git, "--date-order", "-i", "-E", f"--grep={_GREP}")


def stores_with_feature(stores: Sequence[Store], close: Close) -> list[Store]:
    """The projects that have a row for the feature, or of those the one that the close names."""
    having = [store for store in stores if close.slug in store.registry.slugs]
    named = f"{normpath(close.folder)}/".lower()
    return [store for store in having if store.index.prefix.lower() == named] or having


def unrecorded_closes(stores: Sequence[Store], commits: Sequence[Commit]) -> list[Problem]:
    """A problem for each feature whose latest close is unrecorded. Commits come newest first."""
    problems = []
    seen: set[tuple[Store, str]] = set()
    for commit in commits:
        for close in closes_in(commit.message):
            candidates = stores_with_feature(stores, close)
            if close.verdict is None or any((s, close.slug) in seen for s in candidates):
                continue
            seen.update((store, close.slug) for store in candidates)
            if not any(_was_recorded(s, close.slug, close.verdict, commit.oid) for s in candidates):
                problems += [unrecorded_close(store, close, commit.oid) for store in candidates]
    return problems


def unrecorded_close(store: Store, close: Close, commit_id: str) -> Problem:
    what = f'commit {commit_id[:7]} says "{close.line}", and the registry does not show it'
    remedy = f"run {close_command(store, close)}, then commit"
    line = next(row.line + 1 for row in store.registry.rows if row.slug == close.slug)
    return Problem("close_unrecorded", str(store.root / REGISTRY), what, remedy, line=line)


def close_command(store: Store, close: Close) -> str:
    verdict = ("--verdict", "FAIL") if close.verdict == "FAIL" else ()
    folder = (display_path(store.root),) if store.index.prefix else ()
    return scout_command("close", *folder, close.slug, *verdict)


# Parsing a message


def _oldest_first(lines: list[str], depth: int = 0) -> Iterator[Close]:
    own_lines, squashed = _split_git_squash(lines)
    if depth < _MAX_SQUASH_DEPTH:
        for commit in reversed(squashed):
            yield from _oldest_first(commit, depth + 1)
    has_starred_subjects = _is_github_squash(own_lines)
    for line in own_lines:
        if close := _close_on(line.removeprefix("* ")):
            is_list_item = line.startswith("* ") and not has_starred_subjects
            yield close._replace(verdict=None) if is_list_item else close


def _split_git_squash(lines: list[str]) -> tuple[list[str], list[list[str]]]:
    """A message's own lines, and the messages that git's squash put in it, newest first."""
    own_lines: list[str] = []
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
            own_lines.append(line)
    return own_lines, squashed


def _is_github_squash(lines: list[str]) -> bool:
    """Its subject ends with the pull request's number, or its body starts with a lone `* ` line."""
    subject, _, body = "\n".join(lines).strip().partition("\n")
    return bool(re.search(r"\(#\d+\)$", subject) or re.match(r"\n\* .*(\n\n|$)", body))


def _close_on(line: str) -> Close | None:
    start = re.match(_CLOSE, line[:_MAX_LINE])
    if not start:
        return None
    rest = re.sub(_PULL_REQUEST_NUMBER, " ", start[2])
    rest = re.sub(_FLAGS_WITH_VALUES, r"\1=", rest)
    folder, words, verdicts = _sort_words(rest.lower())
    if start[1] and not folder:  # Unlike the trailer, the command may name a folder.
        folder = _take_folder(words)
    slug, *others = words or [""]
    verdicts.update(others)
    is_slug = schemas.allows("feature_slug", slug) and not slug.endswith(".")
    verdict = None
    if is_slug and len(verdicts) <= 1 and len(line) <= _MAX_LINE:
        verdict = _VERDICTS.get(min(verdicts, default="pass"))
    slug = slug.rstrip(f".,;:!?){_QUOTES}")
    return Close(slug, verdict, line[:200], folder) if slug else None


def _sort_words(rest: str) -> tuple[str, list[str], set[str]]:
    """The folder before `--feature`, the plain words, and the verdicts that flags give or spoil."""
    folder, verdicts = "", set()
    words: list[str] = []
    for word in re.findall(_WORD, rest):
        flag, _, value = word.partition("=")
        if not re.match("--[a-z]", word):
            words.append(word.strip(_QUOTES))
        elif flag in ("--feature", "--slug"):
            if len(words) == 1:  # AIOSON takes the project's folder first.
                folder = words.pop()
            words.append(value.strip(_QUOTES))
        elif flag == "--verdict":
            verdicts.add(value.strip(_QUOTES))
        # A misspelt `--verdit=FAIL` must not leave the default, which is PASS.
        elif flag in _DRY_RUN_FLAGS or ("fail" in word and flag not in ("--notes", "--residual")):
            verdicts.add(flag)
    return folder, words, verdicts


def _take_folder(words: list[str]) -> str:
    if words and "/" in words[0]:
        return words.pop(0)
    return words.pop(words.index(".")) if "." in words else ""


# The registry's history


def _was_recorded(store: Store, slug: str, verdict: PassOrFail, commit_id: str) -> bool:
    """Whether the registry has shown the verdict at any time since that commit."""
    if store.registry.shows_verdict(slug, verdict):
        return True
    then = _registry_at(store, commit_id, slug)
    # A feature that had no row then was closed by its merge, and the row is for later work.
    had_no_row = slug not in then.slugs
    was_closed_since = slug in store.registry.closed and slug not in then.closed
    if had_no_row or was_closed_since or then.shows_verdict(slug, verdict):
        return True
    later = history.later_changes_to(store.git, commit_id, store.index.prefix + REGISTRY)
    return any(_registry_at(store, commit, slug).shows_verdict(slug, verdict) for commit in later)


def _registry_at(store: Store, commit: str, slug: str) -> Registry:
    """The registry as a commit has it. One that does not name the feature is not parsed."""
    snapshot = store.index.at(commit)
    content = snapshot.read([REGISTRY]).get(REGISTRY)
    # Git gives one answer for a file that is absent and for one whose object is lost.
    if content is None and snapshot.entries([REGISTRY]):
        cause = f"git cannot read {REGISTRY} as commit {commit[:7]} has it"
        raise Refusal("git_failed", f"{cause}; `git fsck` says why")
    return Registry(content if content and slug.encode() in content.lower() else None)
