"""The words of an answer that may name a file or a definition. Nothing is looked up here."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from scout_lifecycle.surveys.layout import Layout, Span

_LONGEST_PATH = 500

# A web framework's folders have brackets, as in app/(shop)/[id]/page.tsx.
_WORD = re.compile(
    r"(?:\b[A-Z]:(?=\\|/\w))?"
    r"(?:[\w@~$%+./\\-]|\([\w.-]{1,40}\)(?=/)|\[\[?[\w.]{1,40}\]\]?(?=/|\.\w))+"
)
_EXTENSION = re.compile(r"\.([A-Za-z][A-Za-z\d]{0,9})$")
_FILE_WITH_NO_EXTENSION = re.compile(r"[A-Z][a-z]+file|README|LICENSE|CODEOWNERS|BUILD|\.env.*")
_COMMON_EXTENSIONS = frozenset(
    "py pyi js jsx mjs cjs ts tsx vue svelte go rs java kt scala swift c h cc cpp hpp cs rb php"  # noqa: SIM905
    " sh lua dart ex exs sql proto tf html css scss md rst txt json yaml yml toml ini xml".split()
)
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*)*")
_LINK_TARGET = re.compile(r"\]\(<?([^<>()\n]{1,500})>?\)")
_LINES_AFTER_A_PATH = re.compile(r"(?::\d|#).*")

_WEB_ADDRESS = re.compile(r"\b(?!file|vscode|cursor)[a-z]{2,10}://[^\s`)>\]]*")
_FILE_SCHEME = re.compile(r"\b(?:file://|(?:vscode|cursor)://file)")
# Japanese, Chinese and Korean put no space between a path and the words around it.
_UNSPACED_EDGE = re.compile(r"(?<=[A-Za-z])[\u3040-\ud7af]|[\u3040-\ud7af](?=[A-Za-z])")
_BOLD_BY_PRETTIER = re.compile(r"\*\*([a-z]+)\*\*(?=\.[a-z])")
_ESCAPE = re.compile(r"(?<![^\W_])\\(?=_)")


class Spelling(NamedTuple):
    """A word that may be a file's path, and where it stands."""

    start: int
    end: int
    path: str  # with forward slashes, and with no escapes


def readable(text: str) -> str:
    """The text without what would mislead a search for paths. No position changes."""
    for pattern in (_WEB_ADDRESS, _FILE_SCHEME, _UNSPACED_EDGE):
        text = pattern.sub(lambda found: " " * len(found[0]), text)
    return _BOLD_BY_PRETTIER.sub(r"__\1__", text)  # It rewrites a bare __init__.py.


def spellings(text: str) -> list[Spelling]:
    """Of a path that has spaces, this gives each word on its own."""
    found = []
    for match in _WORD.finditer(text):
        word = match[0].rstrip(".-")
        if len(word) > _LONGEST_PATH:
            continue
        path = unquote(_ESCAPE.sub("", word)).replace("\\", "/")
        if _may_be_path(path):
            found.append(Spelling(match.start(), match.start() + len(word), path))
    return found


def extension(path: str) -> str:
    match = _EXTENSION.search(path)
    return match[1] if match else ""


def is_surely_file(path: str) -> bool:
    """Whether a reader who does not know the project takes this for a file, unlike `ctx.retry`."""
    if _FILE_WITH_NO_EXTENSION.fullmatch(path.rpartition("/")[2]):
        return True
    if path == f".{extension(path)}":
        return False  # "every `.py` file"
    if "/" in path:
        return bool(extension(path))
    return extension(path) in _COMMON_EXTENSIONS


def paths_in(text: str) -> list[str]:
    """Every spelling that may name a file, here or elsewhere."""
    text = readable(text)
    paths = [spelling.path for spelling in spellings(text)]
    for enclosed in (*_inline_code(text), *_LINK_TARGET.findall(text)):
        path = _LINES_AFTER_A_PATH.sub("", enclosed).strip()
        if " " in path and len(path) <= _LONGEST_PATH and is_surely_file(path):
            paths.append(path)
    return list(dict.fromkeys(paths))


def names_in(text: str) -> list[str]:
    """The identifiers in backticks, each with its qualifiers, as in `Cart.add`."""
    names = []
    for code in _inline_code(text):
        names += identifiers(code)
    return list(dict.fromkeys(names))


def identifiers(code: str) -> list[str]:
    """The names in a piece of code, with dots between their parts. A path is no name."""
    without_paths = _WORD.sub(_unless_path, code)
    return [re.sub("::|#|->", ".", name) for name in _NAME.findall(without_paths)]


def _unless_path(word: re.Match[str]) -> str:
    is_folder = word[0].endswith("/")
    return "" if is_folder or is_surely_file(word[0]) else word[0]


def _may_be_path(path: str) -> bool:
    if not re.search(r"[^\W\dL]", path):  # "1.5" and "L3/L4" are numbers.
        return False
    is_hidden_file = path.startswith(".")
    return "/" in path or is_hidden_file or bool(extension(path)) or is_surely_file(path)


def _inline_code(text: str) -> list[str]:
    return Layout(text).code_within(Span(0, len(text)))
