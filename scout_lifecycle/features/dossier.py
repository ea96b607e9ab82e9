"""Find, add and remove bullets in a dossier, and leave every other byte as it is."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.features.bullets import HEADING, bullets
from scout_lifecycle.helpers import text
from scout_lifecycle.problems import Refusal
from scout_lifecycle.reports.check import Report

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# People and formatters put markup around an id, and escape its underscores.
_BULLET = r"[ \t>]*(?:[-*+]|\d+[.)])[ \t]+[*`]*([A-Za-z0-9][\w.\\-]*)[*`]*:"
_PROBE = "- probe:"


class Bullet(NamedTuple):
    id: str
    start: int  # index of its first line
    end: int


class Outline(NamedTuple):
    bullets: list[Bullet]
    section_end: int | None  # the line after the last section of ours; None if there is none
    ends_in_list: bool


def bullets_in(content: bytes, name: str) -> list[Bullet]:
    return _outline(text.decode(content, name), name).bullets


def with_bullets(content: bytes, name: str, reports: Iterable[Report]) -> bytes:
    """The dossier with a bullet for each of the scouts that has none."""
    whole = text.decode(content, name)
    outline = _outline(whole, name)
    present = {bullet.id for bullet in outline.bullets}
    new = bullets(report for report in reports if report["id"] not in present)
    if not new:
        return content
    if not outline.ends_in_list:
        _require_closed_blocks(_inserted(whole, outline, [_PROBE]), outline, name)
    return text.encode(_inserted(whole, outline, new))


def without_bullets(content: bytes, name: str, ids: Collection[str]) -> bytes:
    lines = text.split_lines(text.decode(content, name))
    for bullet in reversed(bullets_in(content, name)):
        # Only its own paragraph: what else the item holds is a person's note.
        if bullet.id in ids:
            del lines[bullet.start : bullet.end]
    return text.encode("".join(lines))


def _inserted(whole: str, outline: Outline, new: list[str]) -> str:
    lines = text.split_lines(whole)
    at = len(lines) if outline.section_end is None else outline.section_end
    if outline.section_end is None:
        gap = [""] if lines and lines[-1].strip("\ufeff \t\r\n") else []
        new = [*gap, f"## {HEADING}", "", *new]
    else:
        while not lines[at - 1].strip():
            at -= 1
        new = [*([] if outline.ends_in_list else [""]), *new]
        new += [""] if at < len(lines) and lines[at].strip() else []
    end = text.line_end(lines[at - 1] if at and lines[at - 1][-1] in "\r\n" else whole)
    before = "".join(lines[:at])
    before += end if before.lstrip("\ufeff") and before[-1] not in "\r\n" else ""
    return "".join([before, *(line + end for line in new), *lines[at:]])


def _require_closed_blocks(probed: str, before: Outline, name: str) -> None:
    if len(_outline(probed, name).bullets) == len(before.bullets):
        message = f"{name} ends inside a code fence or an HTML comment, which would hide a bullet"
        raise Refusal("dossier_unclosed", f"{message}; close it")


@lru_cache(maxsize=4)  # the index and the work tree mostly hold the same text
def _outline(whole: str, name: str) -> Outline:
    lines = _without_front_matter(text.split_lines(whole.removeprefix("\ufeff")))
    tokens = _block_parser().parse("".join(lines))
    found, section_end, ends_in_list, inside = [], None, False, False
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        start = token.map[0]
        if token.level == 0 and token.tag in ("h1", "h2"):
            section_end = start if inside else section_end
            title = " ".join(tokens[index + 1].content.split()).strip("*_: ")
            inside = token.tag == "h2" and title.lower() == HEADING.lower()
        if not inside:
            continue
        if token.level == 0:
            section_end, ends_in_list = len(lines), token.type == "bullet_list_open"
        if token.type == "list_item_open" and (item := re.match(_BULLET, lines[start])):
            found.append(Bullet(item[1].replace("\\", ""), start, _item_end(tokens, index)))
    return Outline(found, section_end, ends_in_list)


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "reference"])


def _item_end(tokens: "list[Token]", item: int) -> int:
    """Where the item's first paragraph ends; an editor may have wrapped it."""
    span = tokens[item + 1].map or tokens[item].map
    assert span
    return span[1]


def _without_front_matter(lines: list[str]) -> list[str]:
    if lines and lines[0].rstrip() == "---" and len(lines) > 1 and re.match(r"\w+:|# ", lines[1]):
        for index, line in enumerate(lines[1:], 2):
            if line.rstrip() == "---":
                return ["\n"] * index + lines[index:]
    return lines
