"""List the files of the index, a commit or the work tree, and search them for words.

A `folder` is relative to the top of the work tree and ends in `/`, or is empty. Only files in it
count, and their names are relative to it. Many steps of a command ask about the index, so git's
answers are kept until it changes.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs.git import Git, line_joined, literal

OURS = "*.aioson/*"  # the files of every project
NOT_OURS = ":(exclude,glob)**/.aioson/**"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
# `git grep` reads each file once for every word. Past this many, reading all files is quicker.
MOST_WORDS_TO_GREP = 200


class Entry(NamedTuple):
    mode: str
    oid: str
    sparse: bool = False  # left out of the work tree by a sparse checkout
    unmerged: bool = False

    @property
    def is_regular(self) -> bool:
        return self.mode not in (LINK_MODE, SUBMODULE_MODE)


def entries(
    git: Git, folder: str = "", revision: str = "", pathspecs: Iterable[str] = ()
) -> Mapping[str, Entry]:
    """The files of a commit, or else of the index. Pathspecs narrow them further."""
    pathspecs = tuple(pathspecs) or (literal(folder or "."),)
    if revision:
        return _list_entries(git, folder, revision, pathspecs)
    return _entries_in_index(git, folder, pathspecs, git.index_version())


@lru_cache(maxsize=4)
def _entries_in_index(
    git: Git, folder: str, pathspecs: tuple[str, ...], _version: object
) -> Mapping[str, Entry]:
    return _list_entries(git, folder, "", pathspecs)


def _list_entries(
    git: Git, folder: str, revision: str, pathspecs: tuple[str, ...]
) -> dict[str, Entry]:
    command = ("ls-tree", "-r", revision) if revision else ("ls-files", "--stage", "-t")
    found = {}
    for record in git.names(*command, "-z", "--", *pathspecs):
        facts, _, name = record.partition("\t")
        if revision:
            mode, _, oid = facts.split()
            entry = Entry(mode, oid)
        else:
            tag, mode, oid, stage = facts.split()
            entry = Entry(mode, oid, sparse=tag == "S", unmerged=stage != "0")
        found[name.removeprefix(folder)] = entry
    return found


def visible_files(git: Git, folder: str = "", *exclusions: str) -> list[str]:
    """The files that git tracks, or would offer to add. An exclusion is such as `NOT_OURS`."""
    options = ("-z", "--cached", "--others", "--exclude-standard")
    names = git.names("ls-files", *options, "--", literal(folder or "."), *exclusions)
    return sorted({name.removeprefix(folder) for name in names})


def files_with(
    git: Git,
    words: Collection[str],
    folder: str = "",
    *exclusions: str,
    revision: str | None = None,
    whole_words: bool = False,
) -> list[str]:
    """The files that have one of the words, in a commit or, if `revision` is empty, the index.

    With no revision they are the visible files on disk, apart from those too large for us to read.
    """
    if not words:
        return []
    pathspecs = [literal(folder or "."), *exclusions]
    if revision is None:
        where = "--untracked"
        # `git grep` would take each of these into memory whole.
        for name in visible_files(git, folder, *exclusions):
            if _is_too_large(f"{git.top}/{folder}{name}"):
                pathspecs.append(f":(exclude,literal){folder}{name}")
    else:
        where = revision or "--cached"
    options = ["--no-recurse-submodules", "--no-color", "-l", "-z", "--fixed-strings", "-f", "-"]
    if whole_words:
        options.append("--word-regexp")
    found = git.names(
        "grep", *options, where, "--", *pathspecs, stdin=line_joined(words), ok=(0, 1)
    )
    prefix = f"{revision}:{folder}" if revision else folder
    return sorted({name.removeprefix(prefix) for name in found})


def _is_too_large(path: str) -> bool:
    try:
        return os.lstat(path).st_size > files.MAX_BYTES
    except OSError:  # A tracked file may be missing.
        return False
