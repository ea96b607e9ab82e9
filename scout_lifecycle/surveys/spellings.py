"""The words of an answer that may name a file or a definition. Nothing is looked up here."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_LONGEST_PATH = 500

# A web framework's folders have brackets, as in app/(shop)/[id]/page.tsx.
_WORD = re.compile(
    r"(?:\b[A-Z]:(?=\\|/\w))?"
    r"(?:[\w@~$%+./\\-]|\([\w.-]{1,40}\)(?=/)|\[\[?[\w.]{1,40}\]\]?(?=/|\.\w))+"
)
# Without a letter, "1.5" and "L3/L4" are numbers.
_LETTER = re.compile(r"[^\W\dL]")
_SURE_FILE = re.compile(
    r"(?:.*/)?(?:[A-Z][a-z]+file|README|LICENSE|CODEOWNERS|BUILD|\.env[^/]*)"
    r"|.*/[^/]*\.[A-Za-z][A-Za-z\d]{0,9}"
    r"|.+\.(?:py|pyi|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|java|kt|scala|swift|c|h|cc|cpp|hpp|cs"
    r"|rb|php|sh|lua|dart|ex|exs|sql|proto|tf|html|css|scss|md|rst|txt|json|yaml|yml|toml|ini|xml)"
)
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*)*")

_WEB_ADDRESS = re.compile(r"\b(?!file|vscode|cursor)[a-z]{2,10}://[^\s`)>\]]*")
_FILE_SCHEME = re.compile(r"\b(?:file://|(?:vscode|cursor)://file)")
# Japanese, Chinese and Korean put no space between a path and the words around it.
_UNSPACED_EDGE = re.compile(r"[^\0-\u303f](?:(?<=[A-Za-z].)|(?=[A-Za-z]))")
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
        if len(word) > _LONGEST_PATH or not _LETTER.search(word):
            continue
        path = unquote(_ESCAPE.sub("", word)).replace("\\", "/")
        if "/" in path or "." in path or is_surely_file(path):
            found.append(Spelling(match.start(), match.start() + len(word), path))
    return found


def is_surely_file(path: str) -> bool:
    """Whether a reader who does not know the project takes this for a file, unlike `ctx.retry`."""
    return len(path) <= _LONGEST_PATH and bool(_SURE_FILE.fullmatch(path))


def identifiers(code: str) -> list[str]:
    """The names in a piece of code, with dots between their parts. A path is no name."""
    without_paths = _WORD.sub(_unless_path, code)
    return [re.sub("::|#|->", ".", name) for name in _NAME.findall(without_paths)]


def _unless_path(word: re.Match[str]) -> str:
    is_folder = word[0].endswith("/")
    return "" if is_folder or is_surely_file(word[0]) else word[0]
