"""A feature's dossier: write a bullet for each scout, find it again, and take it out.

People and other tools write in the same file, so every byte that is not ours stays as it is.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from scout_lifecycle.helpers import clock, text
from scout_lifecycle.helpers.escape import YAML_WORDS, markdown
from scout_lifecycle.problems import Refusal
from scout_lifecycle.reports.check import Report, completed_seconds

if TYPE_CHECKING:
    from markdown_it.token import Token

    from scout_lifecycle.surveys.file import Survey

HEADING = "## Sub-task scouts"
_MAX_SENTENCE = 200

# AIOSON appends its own entries under these headings, and misfiles them when one is missing. It
# adds a second Code Map unless the first has this block.
_AIOSON_SECTIONS = (
    "## Why",
    "## What",
    "## Code Map",
    "```yaml\nfiles: []\nmodules: []\npatterns: []\n```",
    "## Rules & Design-Docs aplicáveis",
    "## Agent Trail",
    "## Revision Requests",
)
_NEW_DOSSIER = """\
---
feature_slug: {quoted_slug}
schema_version: "1.2"
created_by: dossier-init
created_at: {created}
status: {status}
classification: SMALL
last_updated_by: dossier-init
last_updated_at: {updated}
---

# {slug}"""

# People and formatters put markup around an id, and escape its underscores.
_BULLET_START = r"([\s>]*(?:[-*+]|\d+[.)])\s+)[*`]*([A-Za-z0-9][\w.\\-]*)[*`]*:"
_BULLET_END = r"\(confidence:\s+\w+,\s+\d+\s+findings?\)"

_ABBREVIATION = (
    r"(?i)(?:[^\W\d]\.)+[^\W\d]|p|p\.ex|ex|eg|ie|etc|vs|cf|viz|al|approx|aprox|incl|excl|esp"
    r"|resp|fig|pág|obs|mr|mrs|dr|sr|sra|inc|ltd"
)
# In these two, each choice starts with its sign, which lets the search skip all other text.
_ENCLOSED = r'`(?<!``)(`*)(?!`).+?(?<!`)`\1(?!`)|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|"[^"]*"|“[^”]*”'
_STOP = r"\.(?<!\.\.)(?= )|!(?<=\w!)(?= )|\?(?<=\w\?)(?= )|\u3002|\uff01|\uff1f"


class Bullet(NamedTuple):
    id: str
    start: int  # the index of its line
    lines: tuple[str, ...]  # without line ends; more than one only if a formatter wrapped it
    is_intact: bool  # whether it still ends as we wrote it, with the confidence and the count


class _Outline(NamedTuple):
    bullets: list[Bullet]
    section_end: int | None  # the index after our last section's last text; None if there is none
    ends_in_list: bool


def bullet(report: Report) -> str:
    """The line that stands for a scout."""
    sentence = first_sentence(report["recommendation"])
    if len(sentence) > _MAX_SENTENCE:
        sentence = sentence[: _MAX_SENTENCE - 1] + "…"
    return (
        f"- {report['id']}: {markdown(report['question'])} → {markdown(sentence)} "
        f"(confidence: {report['confidence']}, {len(report['findings'])} findings)"
    )


def survey_as_report(survey: "Survey") -> Report:
    """A survey in the form that a bullet is made from."""
    from scout_lifecycle.surveys.as_report import as_report  # Most closes have no survey.

    return as_report(survey)


def first_sentence(prose: str) -> str:
    """The shortest start of a text that makes sense alone, on one line."""
    prose = masked = " ".join(prose.split())
    spans = 1
    while spans:  # No sentence ends inside brackets, quotes or code, and brackets can nest.
        masked, spans = re.subn(_ENCLOSED, lambda span: "_" * len(span[0]), masked)
    for stop in re.finditer(_STOP, masked):
        sentence = prose[: stop.end()]
        last_word = masked[: stop.start()].rpartition(" ")[2]
        if stop[0] == "." and re.fullmatch(_ABBREVIATION, last_word):
            continue
        if stop[0] in "!?" and prose[stop.end() + 1].islower():  # Ruby has names like `valid?`.
            continue
        if sentence.count(" ") >= 2 or len(sentence) >= 16:  # "Yes." or "Not quite." says little.
            return sentence
    return prose


def new_dossier(
    slug: str, reports: Collection[Report], *, closed: bool, with_aioson_headings: bool = False
) -> bytes:
    """A dossier that AIOSON can open. Its times are the scouts', so every clone writes the same."""
    times = [completed_seconds(report) for report in reports]
    # YAML would read "2024" as a number, and "no" as false.
    is_plain = slug[0].isalpha() and slug not in YAML_WORDS
    opening = _NEW_DOSSIER.format(
        quoted_slug=slug if is_plain else f'"{slug}"',
        created=clock.iso(min(times)),
        updated=clock.iso(max(times)),
        status="closed" if closed else "active",
        slug=slug,
    )
    sections = _AIOSON_SECTIONS if with_aioson_headings else ()
    bullets = "".join(f"{line}\n" for line in _sorted_bullets(reports))
    return "\n\n".join([opening, *sections, HEADING, bullets]).encode()


def is_new_dossier(content: bytes, slug: str, reports: Collection[Report]) -> bool:
    """Whether the file holds only what we write for some of these scouts, at once or bit by bit."""
    ours = new_dossier(slug, reports, closed=True, with_aioson_headings=True)
    others = set(content.splitlines()) - {*ours.splitlines(), b"status: active"}
    times = (b"created_at: ", b"last_updated_at: ")
    return b"\n- " in content and all(line.startswith(times) for line in others)


def bullets_in(content: bytes, name: str) -> list[Bullet]:
    """The scouts' bullets. `name` is the file's, for a refusal's message."""
    return _outline(text.decode(content, name)).bullets


def with_bullets(content: bytes, name: str, reports: Iterable[Report]) -> bytes:
    """The dossier with a bullet for each of the scouts that has none."""
    source = text.decode(content, name)
    outline = _outline(source)
    present = {item.id for item in outline.bullets}
    new = _sorted_bullets(report for report in reports if report["id"] not in present)
    if not new:
        return content
    heading = [] if outline.section_end else [HEADING, ""]
    if not outline.ends_in_list:
        with_first = _outline(_inserted(source, outline, [*heading, new[0]]))
        if len(with_first.bullets) == len(outline.bullets):
            cause = f"{name} ends inside a code fence or an HTML comment, which would hide a bullet"
            raise Refusal("dossier_unclosed", f"{cause}; close it")
    return text.encode(_inserted(source, outline, heading + new))


def without_bullets(content: bytes, name: str, ids: Collection[str]) -> bytes:
    """The dossier without these scouts' bullets. A note below one or at its end stays."""
    unescaped = content.replace(b"\\", b"")
    if not any(scout_id.encode() in unescaped for scout_id in ids):  # Nothing need be parsed.
        return content
    lines = text.split_lines(text.decode(content, name))
    for item in reversed(bullets_in(content, name)):
        if item.id in ids:
            span = slice(item.start, item.start + len(item.lines))
            ours = "".join(lines[span])
            note = re.split(_BULLET_END, ours)[-1] if item.is_intact else ""
            marker = re.split(_BULLET_START, ours, maxsplit=1)[1]
            lines[span] = [marker + note.lstrip()] if note.strip(". \t\r\n") else []
    return text.encode("".join(lines))


def with_bullet_lines(content: bytes, name: str, replacements: Mapping[str, str]) -> bytes:
    """The dossier with some of the `lines` of its bullets replaced. Line ends stay."""
    lines = text.split_lines(text.decode(content, name))
    for item in bullets_in(content, name):
        for index, old in enumerate(item.lines, item.start):
            lines[index] = replacements.get(old, old) + lines[index][len(old) :]
    return text.encode("".join(lines))


def _sorted_bullets(reports: Iterable[Report]) -> list[str]:
    return [bullet(r) for r in sorted(reports, key=lambda r: (completed_seconds(r), r["id"]))]


def _inserted(source: str, outline: _Outline, new: list[str]) -> str:
    """The text with new lines at the end of our section, set apart from all but a list."""
    lines = text.split_lines(source)
    at = outline.section_end or len(lines)
    before, after = "".join(lines[:at]), "".join(lines[at:])
    line_above = lines[at - 1].removeprefix("\ufeff") if at else ""
    has_line_end = line_above.endswith(("\r", "\n"))
    end = text.line_end(line_above if has_line_end else source)
    if line_above and not has_line_end:
        before += end
    if line_above.strip() and not outline.ends_in_list:
        before += end
    if after and lines[at].strip():
        after = end + after
    return before + end.join(new) + end + after


@lru_cache(maxsize=4)  # The index and the work tree mostly hold the same text.
def _outline(source: str) -> _Outline:
    lines = _without_front_matter(text.split_lines(source.removeprefix("\ufeff")))
    items: list[Bullet] = []
    section_end, ends_in_list = None, False
    for tokens, end in _our_sections(lines):
        section_end = end
        while not lines[section_end - 1].strip():
            section_end -= 1
        ends_in_list = tokens[-1].type == "bullet_list_close"
        items += _bullets_among(tokens, lines)
    # Beside a scout's intact bullet, another item that starts with its id is a person's note.
    intact = {item.id for item in items if item.is_intact}
    bullets = [item for item in items if item.is_intact or item.id not in intact]
    return _Outline(bullets, section_end, ends_in_list)


def _our_sections(lines: list[str]) -> Iterator[tuple[list["Token"], int]]:
    """Each section under our heading: its tokens, and the line after it."""
    from markdown_it import MarkdownIt  # It loads slowly, and most commits read no dossier.

    parser = MarkdownIt("commonmark").disable(["inline", "reference"])
    # Text pasted from a web page has no-break spaces, after which Markdown sees no list item.
    tokens = parser.parse("".join(lines).replace("\xa0", " "))
    starts = []
    for index, token in enumerate(tokens):
        if token.level == 0 and token.tag in ("h1", "h2") and token.map:
            starts.append((index, token.map[0]))
    for (start, _), (stop, end) in pairwise([*starts, (len(tokens), len(lines))]):
        title = " ".join(tokens[start + 1].content.split()).strip("*_: ")
        if tokens[start].tag == "h2" and f"## {title}".lower() == HEADING.lower():
            yield tokens[start:stop], end


def _bullets_among(tokens: list["Token"], lines: list[str]) -> Iterator[Bullet]:
    """The bullet, if any, that each list item starts with. Lines after its end are a person's."""
    for token, following in pairwise(tokens):
        if token.type != "list_item_open" or token.map is None:
            continue
        paragraph = lines[slice(*following.map or token.map)]
        opening = re.match(_BULLET_START, paragraph[0])
        joined = "".join(paragraph)
        ending = re.search(_BULLET_END, joined)
        is_nested_note = token.level > 1 and not ending
        if opening and not is_nested_note:
            length = len(text.split_lines(joined[: ending.end()])) if ending else 1
            own = tuple(line.rstrip("\r\n") for line in paragraph[:length])
            yield Bullet(opening[2].replace("\\", ""), token.map[0], own, bool(ending))


def _without_front_matter(lines: list[str]) -> list[str]:
    if len(lines) > 1 and lines[0].rstrip() == "---" and re.match(r"\w+:|# ", lines[1]):
        for index, line in enumerate(lines[1:], 2):
            if line.rstrip() == "---":
                return ["\n"] * index + lines[index:]
    return lines
