"""The files on this machine whose text git lacks, and which of them a text names.

Dependencies and build output are left out: their text is public, or follows from tracked files.
"""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

Kind = Literal["ignored", "outside", "encrypted", "hidden", "untracked"]

_DEPENDENCY_FOLDERS = {
    *("node_modules", "bower_components", ".yarn", ".pnpm-store", "vendor", "Pods", "gems"),
    *("site-packages", "dist-packages", "venv", ".venv", ".tox", ".nox", ".pyenv", ".nvm"),
    *(".gradle", ".m2", ".nuget", ".rustup"),
}
_DEPENDENCY_PATHS = (
    r"^/(?:usr/(?:local/)?)?(?:s?bin|lib\w*|include|share|go)/|^/(?:nix/store|opt/homebrew/Cellar)/"
    r"|/\.cargo/(?:registry|git)/|/pkg/mod/|/lib/python3[\d.]*/"
)
_BUILD_FOLDERS = (
    r"_?build|dist|out|target|obj|coverage|htmlcov|__pycache__|.*\.egg-info|_*generated_*"
    r"|\.(?:[\w-]*cache|next|nuxt|svelte-kit|turbo|dart_tool)"
)
# An ignored folder with one of these is an environment or a checkout, whatever its name is.
_SIGNS_OF_A_TOOL = {".git", "pyvenv.cfg", "conda-meta"}
_MOST_FOLDERS_TO_OPEN = 200
_MOST_FILES_OF_A_FOLDER = 50

_PATH_CHARACTERS = r"(?:\b[A-Za-z]:(?=[/\\]))?[\w@+~./\\-]+(?::\d)?"
_QUOTED_WITH_A_SPACE = r"""[`"]([^`"\n ]{1,200} [^`"\n:]{0,200}\.\w{1,10})(?::[\d-]+)?[`"]"""
_LONGEST_PATH = 500

_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
# Everything but the files with no filter. LFS has one too, and hides nothing from a teammate.
_FILTERED = [f":(exclude,attr:{value})" for value in ("!filter", "-filter", "filter=lfs")]


class LocalFile(NamedTuple):
    path: str  # absolute, with every link followed
    name: str  # from the project's root; an outside file has its path here too
    kind: Kind

    def read(self) -> str:
        """The text. Nothing can have been copied from a file that is binary or unreadable."""
        try:
            content = files.read(self.path)
        except OSError:
            return ""
        return "" if b"\0" in content else content.decode("utf-8-sig", "replace")


class LocalFiles:
    """The local files of the project at `root`. Git is asked only what a question needs."""

    def __init__(self, git: Git, root: Path) -> None:
        self._git = git
        self._prefix = git.prefix_of(root)
        self._here = _Checkout(git, self._prefix)
        self._meant_by = cache(self._find_meant_by)

    def named_in(self, text: str) -> list[LocalFile]:
        return self.called(_spellings_in(text))

    def called(self, spellings: Iterable[str]) -> list[LocalFile]:
        """The local files among those that these paths, or ends of paths, stand for."""
        found = []
        for spelling in spellings:
            found += self._meant_by(spelling)
        return list(dict.fromkeys(found))

    def private(self) -> Iterator[LocalFile]:
        """This work tree's hidden, encrypted and ignored files, the nearest first."""
        here = self._here
        for name in (*here.hidden, *here.encrypted, *here.ignored_files):
            path = here.path(name)
            # A sparse checkout hides files by the thousand, and has none of them on the disk.
            if os.path.isfile(path) and (found := self._at(path)):
                yield found

    def _find_meant_by(self, spelling: str) -> list[LocalFile]:
        if spelling.startswith("~/"):
            spelling = os.path.expanduser(spelling)
        for paths in self._readings_of(spelling):
            found = [self._at(path) for path in paths if os.path.isfile(path)]
            if None in found:  # A file that git has is the likelier meaning.
                return []
            if found:
                return list(filter(None, found))
        return []

    def _readings_of(self, spelling: str) -> Iterator[list[str]]:
        """The paths that a spelling may stand for, in groups from the likeliest down."""
        here = self._here
        yield [os.path.join(here.root, spelling)]
        if os.path.isabs(spelling):
            return
        yield [here.path(spelling)]
        ending = re.sub(r"^(?:\.+/|@/)+", "", spelling)
        yield here.paths_ending_in(ending, here.tracked_by_base_name)
        yield here.paths_ending_in(ending, here.others_by_base_name)
        yield [os.path.join(other.root, spelling) for other in self._other_work_trees]

    def _at(self, path: str) -> LocalFile | None:
        """The file at a path, if it is a local one."""
        path = os.path.realpath(path)
        checkout = self._here
        if checkout.name_of(path) not in checkout.tracked:
            # One work tree may lie inside another, and then the inner one decides.
            around = [c for c in (checkout, *self._other_work_trees) if c.name_of(path)]
            if not around:
                return None if _is_dependency(path) else LocalFile(path, path, "outside")
            checkout = max(around, key=lambda c: len(c.root))
        kind = checkout.kind_of(path)
        name = os.path.relpath(path, checkout.root).replace(os.sep, "/")
        return LocalFile(path, name, kind) if kind else None

    @cached_property
    def _other_work_trees(self) -> list["_Checkout"]:
        tops = checkouts.other_work_trees(self._git)
        env = self._git.standalone().env if tops else {}
        return [_Checkout(Git(top, env), self._prefix) for top in tops]


class _Checkout:
    """What git knows of one work tree, or of one submodule. Names are from its top."""

    def __init__(self, git: Git, prefix: str = "") -> None:
        self._git = git
        self._top = os.path.join(git.top, "")
        self.root = self._top + prefix
        self._submodules: dict[str, _Checkout] = {}

    def path(self, name: str) -> str:
        return self._top + name

    def name_of(self, path: str) -> str:
        """The name of a real path, or nothing if it lies elsewhere."""
        return path[len(self._top) :].replace(os.sep, "/") if path.startswith(self._top) else ""

    def kind_of(self, path: str) -> Kind | None:
        name = self.name_of(path)
        if name in self.tracked:
            if name in self.hidden:
                return "hidden"
            return "encrypted" if name in self.encrypted else None
        folders = _folders_above(name)
        for folder in folders:
            if folder in self.tracked and os.path.exists(self.path(f"{folder}/.git")):
                return self._submodule(folder).kind_of(path)
        in_ignored_folder = any(f"{folder}/" in self._ignored for folder in folders)
        if in_ignored_folder or name in self._ignored:
            return None if _is_made_by_a_tool(name) else "ignored"
        if ".git" in name.split("/"):
            return "ignored"
        return None if _is_dependency(name) else "untracked"

    def paths_ending_in(self, ending: str, by_base_name: dict[str, list[str]]) -> list[str]:
        names = by_base_name.get(ending.rpartition("/")[2], [])
        return [self.path(name) for name in names if f"/{name}".endswith(f"/{ending}")]

    @cached_property
    def tracked(self) -> dict[str, str]:
        """Each tracked file or submodule, with the letter that shows its flags."""
        return {record[2:]: record[0] for record in self._git.names("ls-files", "-z", "-v")}

    @cached_property
    def hidden(self) -> set[str]:
        """The files under `skip-worktree`, shown as S, or `assume-unchanged`, in lower case."""
        return {name for name, flag in self.tracked.items() if flag == "S" or flag.islower()}

    @cached_property
    def encrypted(self) -> set[str]:
        return set(self._git.names("ls-files", "-z", "--", ".", *_FILTERED))

    @cached_property
    def ignored_files(self) -> list[str]:
        """The ignored files, the nearest first. Of huge folders, only a part is listed."""
        found = []
        nearest_first = sorted(self._ignored, key=lambda name: (name.count("/"), name))
        waiting, opened = deque(nearest_first), 0
        while waiting:
            name = waiting.popleft()
            if _is_made_by_a_tool(name) or ".aioson/" in name:
                continue
            if not name.endswith("/"):
                found.append(name)
            elif opened < _MOST_FOLDERS_TO_OPEN:
                opened += 1
                waiting += self._names_in(name)
        return list(dict.fromkeys(found))

    @cached_property
    def tracked_by_base_name(self) -> dict[str, list[str]]:
        return _by_base_name(self.tracked)

    @cached_property
    def others_by_base_name(self) -> dict[str, list[str]]:
        return _by_base_name([*self._git.names(*_UNTRACKED), *self.ignored_files])

    @cached_property
    def _ignored(self) -> set[str]:
        """The ignored files and folders. A folder ends in a slash, and stands for all in it."""
        return set(self._git.names(*_UNTRACKED, "--ignored", "--directory"))

    def _names_in(self, folder: str) -> list[str]:
        _, folders, file_names = next(os.walk(self.path(folder)), ("", [], []))
        if _SIGNS_OF_A_TOOL.intersection([*folders, *file_names]):
            return []
        names = [folder + name for name in sorted(file_names)[:_MOST_FILES_OF_A_FOLDER]]
        return names + [f"{folder}{name}/" for name in sorted(folders)]

    def _submodule(self, name: str) -> "_Checkout":
        if name not in self._submodules:
            git = Git(self._git.top / name, self._git.standalone().env)
            self._submodules[name] = _Checkout(git)
        return self._submodules[name]


def _spellings_in(text: str) -> list[str]:
    """Every word that could be a path. Most are none, which only the disk can tell."""
    text = text.replace("\\_", "_").replace("file://", "").replace("\0", " ")
    spellings = re.findall(_QUOTED_WITH_A_SPACE, text)
    for word in filterfalse(str.isalnum, text.split()):
        spellings += _spellings_in_word(word)
    return spellings


@cache
def _spellings_in_word(word: str) -> list[str]:
    spellings = []
    for run in re.findall(_PATH_CHARACTERS, word):
        path, has_line = re.subn(r":\d$", "", run.replace("\\", "/").rstrip("."))
        looks_like_path = has_line or "." in path or "/" in path
        # Windows would look for the rest of a URL on the network.
        if looks_like_path and len(path) <= _LONGEST_PATH and not path.startswith("//"):
            spellings.append(path)
    return spellings


def _is_dependency(path: str) -> bool:
    path = path.replace(os.sep, "/")
    in_known_folder = not _DEPENDENCY_FOLDERS.isdisjoint(path.split("/")[:-1])
    return in_known_folder or re.search(_DEPENDENCY_PATHS, path) is not None


def _is_made_by_a_tool(ignored_name: str) -> bool:
    folders = ignored_name.split("/")[:-1]
    is_built = any(re.fullmatch(_BUILD_FOLDERS, folder) for folder in folders)
    return is_built or _is_dependency(ignored_name)


def _folders_above(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def _by_base_name(names: Iterable[str]) -> dict[str, list[str]]:
    by_base_name = defaultdict(list)
    for name in names:
        by_base_name[name.rpartition("/")[2]].append(name)
    return by_base_name
