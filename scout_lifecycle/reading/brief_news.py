"""The part of a brief that says what is new since a scout, and bears on its subject.

A release adds hundreds of definitions, and a list of them all is noise. So each is scored by how
much it has of the scout's own names and words, and only the best few are given.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scout_lifecycle.anchors.code import Code
from scout_lifecycle.evidence.standing import Standing
from scout_lifecycle.helpers.escape import code_span
from scout_lifecycle.reading import words
from scout_lifecycle.store.model import Scout
from scout_lifecycle.vcs import since

_MOST_DEFINITIONS = 8
_MOST_FILES = 6
_MOST_NAMES_SOUGHT = 60
_WIDEST_LINE = 110
# A name such as `run` or `Model` stands everywhere. One of several words is the subject's own.
_DISTINCT_NAME = r"[a-zA-Z\d]_[a-zA-Z]|[a-z][A-Z]"


class Item(NamedTuple):
    score: float
    file: str
    line: int
    name: str  # a new definition, or the scout's name that a new line uses
    remark: str


def news(scout: Scout, standing: Standing, code: Code) -> list[Item]:
    """New definitions in the scout's files, then other files that now use its names."""
    names = _distinct_names(standing)
    definitions = sorted(_new_definitions(scout, standing, names, code), reverse=True)
    users = sorted(_new_users(scout, standing, names, code), reverse=True)
    return [*definitions[:_MOST_DEFINITIONS], *users[:_MOST_FILES]]


def section(items: Sequence[Item]) -> str:
    lines = [f"- {item.file}:{item.line} {item.remark}" for item in items]
    return "\n".join(["## New since, and closest to the subject", "", *lines]) if items else ""


def _distinct_names(standing: Standing) -> set[str]:
    last_parts = (anchor.name.rpartition(".")[2] for anchor in standing.anchors.definitions)
    return {name for name in last_parts if name.isidentifier() and re.search(_DISTINCT_NAME, name)}


def _new_definitions(
    scout: Scout, standing: Standing, names: set[str], code: Code
) -> Iterator[Item]:
    subject = _stems(scout.title)
    used_by_changes = _words_in_changed_definitions(standing, code)
    for file, old_blob_id in standing.anchors.blobs.items():
        if old_blob_id == code.blob_id(file) or not (old := code.old_outline(file, old_blob_id)):
            continue
        outline = code.outline(file)
        added = outline.added_since(old)
        added_names = {definition.name for definition in added}
        for definition in added:
            owner, _, own_name = definition.name.rpartition(".")
            if owner in added_names:  # A new class stands for its members.
                continue
            lines = outline.lines[definition.first - 1 : definition.last]
            uses = names.intersection(_words_in(lines))
            score = 2 * len(subject & _stems(own_name)) + min(len(uses), 3)
            score += 2 if own_name in used_by_changes else 0
            score += 1 if owner in names else 0
            is_the_only_news = len(standing.anchors.blobs) <= 3 and len(added) <= 3
            if score >= 2 or is_the_only_news:
                remark = f"{code_span(definition.name)} is new"
                if definition.last > definition.first:
                    remark += f", to line {definition.last}"
                yield Item(score, file, definition.first, definition.name, remark)


def _words_in_changed_definitions(standing: Standing, code: Code) -> set[str]:
    found: set[str] = set()
    for verdict in standing.followed.verdicts:
        if verdict.state == "changed" and (today := verdict.today):
            found |= _words_in(code.outline(today.file).lines[today.first - 1 : today.last])
    return found


def _new_users(scout: Scout, standing: Standing, names: set[str], code: Code) -> Iterator[Item]:
    """For each file that uses one of the names and did not then, its most telling line."""
    if not (code.git and names):
        return
    folder = code.git.prefix_of(code.root)
    commit = since.commit_seen(code.git, folder, scout.seconds, standing.anchors.blobs)
    if commit is None:
        return
    sought = sorted(names, key=lambda name: (-scout.text.count(name), name))[:_MOST_NAMES_SOUGHT]
    uses = since.new_uses(code.git, folder, commit, sought)
    # A name that has turned up in many files says little about any one of them.
    files_with = Counter(use.name for use in uses)
    by_file = defaultdict(list)
    for use in uses:
        if use.file not in standing.anchors.blobs:
            weight = math.log(2 + scout.text.count(use.name)) / files_with[use.name]
            by_file[use.file].append((weight, use))
    for file, weighted in by_file.items():
        _, best = max(weighted)
        score = sum(weight for weight, _ in weighted)
        if re.search(r"(?i)(?:^|[/_.])(?:tests?|specs?|docs?|examples?)[/_.]", file):
            score /= 10
        remark = f"now uses {code_span(best.name)}: {code_span(best.text[:_WIDEST_LINE])}"
        yield Item(score, file, best.line, best.name, remark)


def _words_in(lines: Sequence[bytes]) -> set[str]:
    return set(re.findall(r"\w+", b"\n".join(lines).decode(errors="replace")))


def _stems(text: str) -> set[str]:
    """The starts of the words, so that "retries" meets `retry_count`."""
    return {word[:4] for word in words.keywords(text) if len(word) > 2}
