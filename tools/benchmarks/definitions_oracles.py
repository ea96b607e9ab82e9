"""Each language's definitions, as another parser sees them. Nothing here uses the product."""

import ast
import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from pygments.lexers import RustLexer
from pygments.token import Comment, Name, String

from tools.benchmarks.definitions_inputs import conda_package, npm_tools

_PROGRAMS = Path(__file__).parent / "oracles"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Known(NamedTuple):
    name: str
    line: int  # the line of its name
    form: str  # equal for two definitions that differ only in their names, layout and comments
    words: list  # each identifier with its line


def known_in(folder, suffix):
    """The definitions of each file in a folder."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob(f"*{suffix}"))
    if suffix == ".py":
        return {name: list(_python(ast.parse((folder / name).read_bytes()))) for name in names}
    if suffix == ".rs":
        return {name: list(_rust((folder / name).read_text())) for name in names}
    if suffix == ".ts":
        command = ["node", _PROGRAMS / "definitions.js"]
        settings = {"NODE_PATH": str(npm_tools())}
    else:
        go = conda_package("go", "1.24.4")
        command = [next(go.rglob("bin/go")), "run", _PROGRAMS / "definitions.go"]
        settings = {"GOCACHE": str(go / "cache"), "CGO_ENABLED": "0"}
    listing = "\n".join(names).encode()
    output = subprocess.check_output(command, cwd=folder, env=os.environ | settings, input=listing)
    return {name: [Known(**one) for one in found] for name, found in json.loads(output).items()}


def _python(parent, scope=""):
    for node in [*parent.body, *getattr(parent, "orelse", ())]:
        if isinstance(node, ast.ClassDef):
            yield from _python(node, f"{scope}{node.name}.")
        elif isinstance(node, (ast.If, ast.Try)):
            yield from _python(node, scope)
        elif isinstance(node, _FUNCTIONS):
            name, node.name = node.name, ""
            yield _python_definition(scope + name, node)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                name, target.id = target.id, ""
                yield _python_definition(scope + name, node)


def _python_definition(name, top):
    for node in ast.walk(top):
        if isinstance(getattr(node, "body", None), list):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    names = [node for node in ast.walk(top) if isinstance(node, ast.Name)]
    names.sort(key=lambda node: (node.lineno, node.col_offset))
    return Known(name, top.lineno, ast.dump(top), [(node.id, node.lineno) for node in names])


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _rust(source):
    """Functions with a body, by Pygments' tokens and the counting of brackets."""
    tokens = list(_rust_tokens(source))
    item_start, at = 0, 0
    scopes = []
    while at < len(tokens):
        text = tokens[at][1]
        header = [token[1] for token in tokens[item_start:at]]
        if text == "{" and {"fn", "macro_rules!", "macro", "!", "="}.isdisjoint(_outside(header)):
            is_scope = not {"impl", "trait", "mod"}.isdisjoint(header)
            if is_scope and not header[-1].endswith("!"):
                scopes.append("".join(_outside(header)))
                item_start = at = at + 1
                continue
        if text == "{":
            at = _closer(tokens, at)
            if "fn" in header and {"=", "struct", "enum"}.isdisjoint(header[: header.index("fn")]):
                yield _rust_function(scopes, tokens[item_start : at + 1], header.index("fn") + 1)
        elif text in ("(", "["):
            at = _closer(tokens, at)
        elif text == "}":
            scopes.pop()
        at += 1
        if text in ("{", "}", ";"):
            item_start = at


def _rust_tokens(source):
    line = 1
    for _, kind, text in RustLexer().get_tokens_unprocessed(source):
        is_attribute = kind in Comment.Preproc
        is_comment = kind in String.Doc or (kind in Comment and not is_attribute)
        if is_attribute and text.startswith("$"):
            yield kind, text.strip("$,") or text, line  # `$(` opens a bracket in a macro.
        elif is_attribute:
            text_of_token = "".join(text.split())
            if text_of_token:
                yield kind, f"#{text_of_token}", line
        elif kind in String and not is_comment:
            yield kind, f'"{text}', line
        elif text.strip() and not is_comment:
            yield kind, text.strip(), line
        line += text.count("\n")


def _outside(header):
    """A header's words, without its attributes."""
    return [text for text in header if text[0] not in '#"']


def _closer(tokens, opener):
    depth = 0
    for at in range(opener, len(tokens)):
        depth += tokens[at][1] in ("(", "[", "{")
        depth -= tokens[at][1] in (")", "]", "}")
        if depth == 0:
            break
    return at


def _rust_function(scopes, tokens, name_at):
    _, name, line = tokens.pop(name_at)
    form = " ".join(text for _, text, _ in tokens if text != ",")
    words = [(text, line) for kind, text, line in tokens if kind in Name]
    return Known(".".join([*scopes, name]), line, form, words)
