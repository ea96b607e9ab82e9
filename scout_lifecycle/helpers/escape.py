"""Escape a report's text, so that no terminal, CI runner or Markdown viewer acts on it."""

import re

# These characters are invisible, though Unicode does not class them all as controls or formats.
_INVISIBLE = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0d\uffa0\U000e0000-\U000e0fff]"
)
# Each choice starts with its sign and then looks back, which lets the search skip all other text.
_MARKUP = r"\[|\]|`|\*|\||~|_(?<![^\W_]_)|_(?![^\W_])"
_SIGN_OF_AN_ADDRESS = r":(?=//)|\.(?<=[Ww]{3}\.)|@(?<=\w@)(?=\w)"
# YAML reads these as something other than text, unless they are quoted.
YAML_WORDS = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def printable(text: str) -> str:
    """One line that can neither move a terminal's cursor nor start a CI runner's command."""
    if not text.isprintable():
        text = "".join(c if _is_visible(c) else ascii(c)[1:-1] for c in text.replace("\t", "    "))
    if text.lstrip().startswith("::"):
        text = text.replace("::", ":\\:", 1)
    return text.replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def markdown(text: str) -> str:
    """One line of Markdown that shows the text, with no live HTML, link or image."""
    text = " ".join(without_invisible(" ".join(text.split())).split())
    text = text.replace("\\", "\\\\")
    text = re.sub(r"&(?=#?\w+;)", "&amp;", text).replace("<", "&lt;")
    # Escape emphasis, code, tables and links, then the bare addresses that GitHub would link.
    text = re.sub(_MARKUP, r"\\\g<0>", text)
    return re.sub(_SIGN_OF_AN_ADDRESS, r"\\\g<0>", text)


def code_span(code: str) -> str:
    """Code on one line of Markdown, between more backticks than it has itself."""
    code = " ".join(code.split())
    ticks = "`" * (_longest_run_of_backticks(code) + 1)
    return f"{ticks} {code} {ticks}" if "`" in code else f"`{code}`"


def fenced(code: str, language: str) -> str:
    """A block of code that no line of it can end."""
    fence = "`" * max(3, _longest_run_of_backticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def without_invisible(line: str) -> str:
    """A line without the characters that show nothing or change how others show. Tabs stay."""
    if line.isascii() and line.isprintable():
        return line
    if not line.isprintable():
        line = "".join(c for c in line if c == "\t" or _is_visible(c))
    return re.sub(_INVISIBLE, "", line)


def _longest_run_of_backticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)


def _is_visible(character: str) -> bool:
    """`isprintable` alone would hide an emoji that is newer than this Python."""
    from unicodedata import category

    return character.isprintable() or category(character) not in ("Cc", "Cf", "Cs", "Zl", "Zp")
