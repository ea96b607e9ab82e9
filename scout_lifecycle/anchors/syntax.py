"""What a comment looks like in each language, and where layout has a meaning.

These patterns serve many languages that `definitions` has no grammar for. The checksums in stored
traces depend on them, so what they take for a comment must stay as it is.
"""

import re
from typing import NamedTuple

STRING = rb'"""|"(?:\\.|[^"\\\n]){0,500}"|' rb"'''|(?<!\w)[rbf]?'(?:\\.|[^'\\\n]){0,500}'"

_HASH = rb"(?<!\S)#+"
_SLASHES = rb"(?<!:)//+|/\*+(?!.*\*/.*\S)"
_DASHES = rb"--+|/\*+(?!.*\*/.*\S)"
_TAG = rb"<!--(?!.*-->.*\S)"

# The start and the end of a block comment. The `/*` in `/api/*` starts none.
_STARS = rb"(?<![^\s{;])/\*", rb"\*/"
_TAGS = rb"<!--", rb"-->"
_IF_ZERO = rb"#if 0\b", rb"#(?:endif|else|elif)\b"

_PYTHON_HEAD = rb"\s*(?:if|elif|else|for|while|with|try|except|finally|case|async|def|class)\b"
_SHELL_NAME = r"(?i)(?:\.(?:sh|bash|zsh|ksh|mk)|(?:docker|container|make)file(?:\.[\w-]+)?)$"
_SHEBANG = rb"#!.*\b(?:ba|da|k|z)?sh\b"


class Syntax(NamedTuple):
    mark: bytes = _HASH  # starts a comment that runs to the end of the line
    blocks: tuple[tuple[bytes, bytes], ...] = ()
    is_code: bool = False  # A line that starts with an operator carries on the one above it.
    head: bytes | None = None  # starts a block that only indentation ends


_PYTHON = Syntax(rb"#+", ((b'"""', b'"""'), (b"'''", b"'''")), is_code=True, head=_PYTHON_HEAD)
_BRACES = Syntax(_SLASHES, (_STARS,), is_code=True)
_PAGE = Syntax(_SLASHES + b"|" + _TAG, (_STARS, _TAGS, (rb"\{#(?=\s)", rb"#\}")))
_BY_EXTENSIONS = {
    "py pyi pyx": _PYTHON,
    "yml yaml": Syntax(head=b""),
    "c h cc cpp cxx hpp m mm": _BRACES._replace(blocks=(_STARS, _IF_ZERO)),
    "cs java kt kts scala groovy gradle swift rs dart zig sol": _BRACES,
    "js jsx mjs cjs ts tsx mts cts": _BRACES,
    "go proto jsonc json5 css scss less prisma": Syntax(_SLASHES, (_STARS,)),
    "php": _BRACES._replace(mark=_HASH + b"|" + _SLASHES),
    "tf hcl": Syntax(_HASH + b"|" + _SLASHES, (_STARS,)),
    "rb": Syntax(blocks=((rb"^=begin", rb"^=end"),), is_code=True),
    "pl pm": Syntax(blocks=((rb"^=[a-z]", rb"^=cut"),)),
    "ps1 psm1": Syntax(blocks=((rb"<#", rb"#>"),)),
    "jl": Syntax(blocks=((rb"#=", rb"=#"),)),
    "ml mli fs pas": Syntax(blocks=((rb"\(\*(?!\))", rb"\*\)"),)),
    "sql": Syntax(_DASHES, (_STARS,), is_code=True),
    "lua": Syntax(_DASHES, ((rb"--\[\[", rb"\]\]"), (rb"--\[=+\[", rb"\]=+\]"))),
    "hs elm": Syntax(_DASHES, ((rb"\{-(?!#)", rb"-\}"),)),
    "ini cfg clj cljs el lisp asm": Syntax(_HASH + rb"|(?<!\S);+"),
    "erl tex": Syntax(rb"%+"),
    "md markdown mdx xml svg": Syntax(_TAG, (_TAGS,)),
    "html htm": _PAGE,
    "vue svelte astro": _PAGE._replace(is_code=True),
}
_BY_EXTENSION = {ext: syntax for exts, syntax in _BY_EXTENSIONS.items() for ext in exts.split()}


def syntax_of(name: str) -> Syntax:
    return _BY_EXTENSION.get(name.rpartition(".")[2].lower(), Syntax())


def is_shell(name: str, content: bytes) -> bool:
    """Whether spaces separate arguments in this file."""
    if syntax_of(name).is_code:
        return False
    return bool(re.search(_SHELL_NAME, name) or re.match(_SHEBANG, content[:100]))


def block_comment_lines(content: bytes, syntax: Syntax) -> set[int]:
    """The lines of block comments and docstrings, without a first line that starts with code."""
    if not syntax.blocks:
        return set()
    block = b"|".join(rb"%b(?s:.*?)(?:%b|\Z)" % ends for ends in syntax.blocks)
    # Strings and line comments are matched too, so that no block starts inside one.
    pattern = rb"(?m)(%b)|(?![rbf]''')(?:%b)|(?:%b).*" % (block, STRING, syntax.mark)
    lines: set[int] = set()
    line, counted = 1, 0
    for match in re.finditer(pattern, content + b"\n"):
        if not match[1]:
            continue
        line += content.count(b"\n", counted, match.start())
        counted = match.start()
        last = line + match[1].count(b"\n")
        before = content[content.rfind(b"\n", 0, counted) + 1 : counted]
        is_closed = match.end() <= len(content)
        if not before.strip():
            lines.update(range(line, last + 1))
        elif is_closed and syntax is not _PYTHON:  # After code, three quotes start a string.
            lines.update(range(line + 1, last + 1))
    return lines
