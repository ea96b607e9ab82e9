"""Resolve a scope's paths, globs and excludes to files inside the project."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import product
from math import prod
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import work_tree_top

MAX_PATTERNS = 256


def resolve_scope(
    root: Path, paths: Sequence[str], globs: Sequence[str], exclude: Sequence[str]
) -> list[str]:
    """The files, sorted. One that is named counts even if git ignores it."""
    found: set[str] = set()
    patterns = [_relative(root, glob) for pattern in globs for glob in _without_braces(pattern)]
    for given in paths:
        name = _relative(root, given)
        if os.path.isfile(root / name):
            found.add(name)
        elif os.path.isdir(root / name):
            found.update(_files_in(root, name))
        elif _is_glob(name):
            patterns += _without_braces(name)
        else:
            raise _invalid(f'"{given}" does not exist{_hint(root, name)}', "correct the path")
    for pattern in patterns:
        folder = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
        found.update(name for name in _files_in(root, folder) if _matches(name, pattern))
    excluded = [_relative(root, glob) for pattern in exclude for glob in _without_braces(pattern)]
    kept = sorted(name for name in found if not any(_excludes(name, e) for e in excluded))
    if not kept:
        remedy = "name files with --scope-paths or --scope-globs; folders skip what git ignores"
        raise _invalid("the scope holds no file", remedy)
    return kept


def _relative(root: Path, given: str) -> str:
    path = root / given.replace("\\", "/")
    if "\0" in given or not files.is_inside(path, root):
        message = f'"{given}" is outside the project; a scout reads only below {root}'
        raise Refusal("path_outside_root", message, details=[{"field": "scope", "reason": message}])
    return Path(os.path.relpath(os.path.realpath(path), root)).as_posix()


def _files_in(root: Path, folder: str) -> list[str]:
    if top := work_tree_top(root / folder):  # which may be a submodule's
        from scout_lifecycle.vcs.checkouts import visible_files
        from scout_lifecycle.vcs.git import Git

        paths = visible_files(Git(top), root / folder)
    else:
        paths = [str(path) for path in (root / folder).rglob("*") if ".aioson" not in path.parts]
    prefix = os.path.join(root, "")
    return [
        path.removeprefix(prefix).replace(os.sep, "/")
        for path in paths
        if os.path.isfile(path) and (not os.path.islink(path) or files.is_inside(path, root))
    ]


def _hint(root: Path, name: str) -> str:
    known = _files_in(root, ".")
    namesakes = [other for other in known if other.endswith(f"/{name}")]
    folders = {other.rpartition("/")[0] for other in known}
    return did_you_mean(namesakes[0] if namesakes else name, [*known, *folders])


def _is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[{")


def _without_braces(pattern: str) -> list[str]:
    """`*.{js,ts}` is two patterns."""
    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", pattern)  # plain text and groups, in turn
    choices = [piece.split(",") if at % 2 else [piece] for at, piece in enumerate(pieces)]
    if prod(map(len, choices)) > MAX_PATTERNS:
        raise _invalid(f'"{pattern}" makes over {MAX_PATTERNS} patterns', "use fewer braces")
    return ["".join(choice) for choice in product(*choices)]


def _matches(name: str, pattern: str) -> bool:
    """As a shell matches: `*` stays in one folder, and `**` crosses any number."""
    parts = name.split("/")
    reached = {0}
    for step in pattern.split("/"):
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], step)}
        if not reached:
            return False
    return len(parts) in reached


def _excludes(name: str, pattern: str) -> bool:
    """An exclude takes whole folders, and one like `*.min.js` holds at any depth."""
    if f"{name}/".startswith(f"{pattern}/"):
        return True
    anywhere = "" if "/" in pattern else "**/"
    return _is_glob(pattern) and _matches(name, f"{anywhere}{pattern}/**")


def _invalid(what: str, remedy: str) -> Refusal:
    details = [{"field": "scope_paths", "reason": what}]
    return Refusal("input_invalid", f"{what}; {remedy}", details=details)
