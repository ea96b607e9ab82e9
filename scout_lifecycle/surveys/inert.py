"""Keep a model's Markdown from acting or hiding, so that a reviewer sees all that an agent will.

Headings, lists, tables, links and code stay. HTML, comments, images and the parts of a link that no
viewer shows get a backslash, which makes them plain text.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from scout_lifecycle.helpers.escape import without_invisible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ESCAPED = r"\\."
_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
_LIVE = (
    r"(?P<live><(?=[A-Za-z/!?])"  # a tag or a comment
    r"|(?<=!)\["  # an image
    r"|&(?=#\w+;)"  # any character, by its number
    r"|(?<=\]):"  # a link's definition
    r"""|(?<=\])\((?=[^\s()]*\s+["'(]))"""  # a link with a title
)
_MOST_PASSES = 5


def inert(markdown: str) -> str:
    """The text with nothing live, no space at the end of a line, and no fence left open."""
    lines = [without_invisible(line).rstrip() for line in re.split(r"\r\n?|\n", markdown)]
    text = "\n".join(lines).strip("\n")
    if not re.search(f"{_LIVE}|```|~~~", text):
        return text  # This spares loading the parser.
    # Escaping can change what is code, as when a table's bar splits a code span. So the parser
    # has the last word, and a block in which it still finds something is escaped throughout.
    for attempt in range(_MOST_PASSES):
        lines = text.split("\n")
        live_blocks = _live_blocks(text)
        if not live_blocks:
            return _with_fence_closed(text)
        for start, end in live_blocks:
            block = "\n".join(lines[start:end])
            lines[start:end] = _escaped(block, spare_code=attempt < 2).split("\n")
        text = "\n".join(lines)
    return _with_fence_closed(_escaped(text, spare_code=False))


def _live_blocks(text: str) -> list[tuple[int, int]]:
    """The first line, and the line after the last, of each block that has something live."""
    found: dict[str, dict[str, dict[str, list[int]]]] = {}
    tokens = _parser().parse(text, found)
    blocks = [definition["map"] for definition in found.get("references", {}).values()]
    for token in tokens:
        if token.map and (token.type == "html_block" or any(map(_is_live, token.children or ()))):
            blocks.append(token.map)
    return [(start, end) for start, end in blocks]


def _is_live(token: "Token") -> bool:
    if token.type == "text_special":
        return token.markup.startswith("&#")
    return token.type in ("html_inline", "image") or "title" in token.attrs


def _escaped(text: str, *, spare_code: bool) -> str:
    def with_backslash(match: re.Match[str]) -> str:
        return f"\\{match[0]}" if match["live"] else match[0]

    spared = f"{_ESCAPED}|{_CODE_SPAN}" if spare_code else _ESCAPED
    return re.sub(f"(?s){spared}|{_LIVE}", with_backslash, text)


def _with_fence_closed(text: str) -> str:
    """An open fence would swallow what follows the answer in its file."""
    last = _parser().parse(f"{text}\n\nend")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("text_join")
