"""The files that a scout is sent to read, from the paths and globs of its request."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import relative_name
from scout_lifecycle.helpers.wording import did_you_mean
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import work_tree_top
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.listing import visible_files

_MAX_PATTERNS = 256


def resolve_scope(
    root: Path, paths: Sequence[str], globs: Sequence[str], exclude: Sequence[str]
) -> list[str]:
    """The scope's files, sorted. One that is named outright counts even if git ignores it."""
    names: set[str] = set()
    patterns = _patterns(root, globs)
    for given in paths:
        name = _relative(root, given)
        if os.path.isfile(root / name):
            names.add(name)
        elif os.path.isdir(root / name):
            names.update(_files_in(root, name))
        elif _is_glob(name):
            patterns += _patterns(root, [name])
        else:
            what = f'"{given}" does not exist{_path_hint(root, name)}'
            raise _invalid_scope(what, "correct the path")
    for pattern in patterns:
        folder = re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
        names.update(_matching(_files_in(root, folder), [pattern]))
    for pattern in _patterns(root, exclude):
        names -= _excluded(names, pattern)
    if not names:
        remedy = "name files with --scope-paths or --scope-globs; folders skip what git ignores"
        raise _invalid_scope("the scope holds no file", remedy)
    return sorted(names)


def scope_today(
    root: Path, old: Mapping[str, list[str]], standing: Sequence[str]
) -> dict[str, list[str]]:
    """An earlier scout's scope, as the fields of a request.

    Paths that are gone are left out. The files where its findings stand today take their place.
    """
    globs = old.get("globs", [])
    paths = old.get("paths", [])
    if not paths and not globs:
        paths = old.get("files_resolved", [])
    kept = [path for path in paths if _is_glob(path) or _is_in_project(root, path)]
    if len(kept) < len(paths):
        kept += [name for name in standing if _is_in_project(root, name)]
    kept = list(dict.fromkeys(kept))
    return {"scope_paths": kept, "scope_globs": globs, "scope_exclude": old.get("exclude", [])}


def _is_in_project(root: Path, given: str) -> bool:
    path = root / given.replace("\\", "/")
    return os.path.exists(path) and files.is_inside(path, root)


def _relative(root: Path, given: str) -> str:
    path = root / given.replace("\\", "/")
    if "\0" in given or not files.is_inside(path, root):
        message = f'"{given}" is outside the project; a scout reads only below {root}'
        raise Refusal("path_outside_root", message, details=[{"field": "scope", "reason": message}])
    return Path(os.path.relpath(os.path.realpath(path), root)).as_posix()


def _files_in(root: Path, folder: str) -> list[str]:
    if top := work_tree_top(root / folder):  # The folder may lie in a submodule.
        git = Git(top)
        names = visible_files(git, git.prefix_of(root / folder))
        paths = [os.path.normpath(f"{root}/{folder}/{name}") for name in names]
    else:
        paths = [str(path) for path in (root / folder).rglob("*") if ".aioson" not in path.parts]
    return [relative_name(root, path) for path in paths if _is_file_inside(path, root)]


def _is_file_inside(path: str, root: Path) -> bool:
    leads_out = os.path.islink(path) and not files.is_inside(path, root)
    return os.path.isfile(path) and not leads_out


def _path_hint(root: Path, name: str) -> str:
    known = _files_in(root, ".")
    namesakes = [other for other in known if other.endswith(f"/{name}")]
    folders = {other.rpartition("/")[0] for other in known}
    return did_you_mean(namesakes[0] if namesakes else name, [*known, *folders])


def _is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[{")


def _patterns(root: Path, globs: Sequence[str]) -> list[str]:
    """The globs from the root. Braces are expanded first, so no alternative can lead outside."""
    patterns = []
    for glob in globs:
        patterns += [_relative(root, pattern) for pattern in _without_braces(glob)]
    return patterns


def _without_braces(glob: str) -> list[str]:
    import bracex

    try:
        return bracex.expand(glob.replace("\\", "/"), limit=_MAX_PATTERNS)
    except (bracex.ExpansionLimitException, RecursionError):
        remedy = f"use fewer braces, for at most {_MAX_PATTERNS} patterns"
        raise _invalid_scope(f'"{glob}" has too many alternatives', remedy) from None


def _matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """Match as a shell does: `*` stays in one folder, and `**` crosses any number."""
    from wcmatch import glob  # This takes 20 ms, and most scopes have no glob.

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    return list(map(str, glob.globfilter(names, patterns, flags=flags)))


def _excluded(names: set[str], pattern: str) -> set[str]:
    """An exclude takes whole folders, and one like `*.min.js` applies at any depth."""
    named = {name for name in names if f"{name}/".startswith(f"{pattern}/")}
    if not _is_glob(pattern):
        return named
    anywhere = pattern if "/" in pattern else f"**/{pattern}"
    return named.union(_matching(names, [anywhere, f"{anywhere}/**"]))


def _invalid_scope(what: str, remedy: str) -> Refusal:
    details = [{"field": "scope_paths", "reason": what}]
    return Refusal("input_invalid", f"{what}; {remedy}", details=details)
