"""Quotes from files that git does not share, and the forms in which they come back in prose."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from scout_lifecycle.redaction import credentials, literals
from scout_lifecycle.reports.cited import name_within
from scout_lifecycle.vcs.checkouts import other_work_trees
from scout_lifecycle.vcs.git import Git


def private_files(git: Git, root: Path, cited: Collection[str]) -> set[str]:
    """Those that any work tree ignores, since the scout may have run there, or that none holds."""
    if not cited:
        return set()
    prefix = git.prefix_of(root)
    others = [top for top in other_work_trees(git) if (top / ".git").exists()]
    env = git.standalone().env if others else {}
    private: set[str] = set()
    inside: set[str] = set()
    for tree in (git, *(Git(top, env) for top in others)):
        names = {(file, name) for file in cited for name in _meanings(file, tree.top, prefix)}
        unshared = tree.unshared(name for _, name in names)
        inside.update(file for file, _ in names)
        private.update(file for file, name in names if name in unshared)
    return private | (set(cited) - inside)


def _meanings(file: str, top: Path, prefix: str) -> Iterator[str]:
    """In a monorepo, a model may have written the path from the top and not from the project."""
    name = name_within(file, str(top / prefix), str(top))
    if name:
        yield name
    if name and prefix and not os.path.exists(top / name):
        yield from filter(None, [name_within(file, str(top), str(top))])


def pieces(quote: str) -> Iterator[str]:
    """The quote, and each of its lines that is long enough to be no chance match."""
    for line in (quote, *re.split(r"\n|\.\.\.|…", quote)):
        line = re.sub(r"^\d+ *[:|→\t] *", "", line.strip("` \t\r\n"))
        if len(line) >= (4 if line == quote.strip() else 8):
            yield line


def secret_values(quote: str) -> Iterator[str]:
    """In such a file even a plain word is a secret, if its name says so."""
    yield from (quote[start:end] for start, end in credentials.spans(quote))
    for match in re.finditer(
        r"""([\w.-]+)["']?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^\s,;]+))""", quote
    ):
        value = (match[2] or match[3] or match[4] or "").strip()
        is_named = re.search(rf"(?:{literals.SECRET_NAME}|(?i:key|pin))$", match[1])
        if literals.looks_random(value) or (is_named and len(value) >= 4):
            yield value
