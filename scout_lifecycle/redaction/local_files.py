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
from posixpath import basename, dirname, join
from typing import NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.vcs import checkouts
from scout_lifecycle.vcs.git import Git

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

_TRACKED = ("ls-files", "-z", "-v", "--recurse-submodules")
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
# Everything but the files with no filter. LFS has one too, and hides nothing from a teammate.
_FILTERED = [f":(exclude,attr:{value})" for value in ("!filter", "-filter", "filter=lfs")]


class LocalFile(NamedTuple):
    path: str  # absolute, with every link followed
    name: str  # from the project's root; an outside file has its path here too
    is_private: bool  # ignored, outside, encrypted or hidden, and not merely untracked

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
        self._here = _WorkTree(git, self._prefix)

    def named_in(self, text: str) -> set[LocalFile]:
        return self.called(_spellings_in(text))

    def called(self, spellings: Iterable[str]) -> set[LocalFile]:
        """The local files among those that these paths, or ends of paths, stand for."""
        found: set[LocalFile] = set()
        for spelling in set(spellings):
            for paths in self._readings_of(spelling):
                meant = [self._at(path) for path in paths if os.path.isfile(path)]
                if None not in meant:  # A file that git has is the likelier meaning.
                    found.update(filter(None, meant))
                if meant:
                    break
        return found

    def private(self) -> Iterator[LocalFile]:
        """This work tree's hidden, encrypted and ignored files, the nearest first."""
        here = self._here
        for name in (*here.hidden, *here.encrypted_in(""), *here.ignored_files):
            # A sparse checkout hides files by the thousand, and has none of them on the disk.
            if os.path.isfile(here.top + name) and (found := self._at(here.top + name)):
                yield found

    def _readings_of(self, spelling: str) -> Iterator[list[str]]:
        """The paths that a spelling may stand for, in groups from the likeliest down."""
        here = self._here
        if spelling.startswith(("~/", "/")) or os.path.isabs(spelling):
            yield [os.path.expanduser(spelling)]
            return
        yield [here.root + spelling]
        yield [here.top + spelling]
        ending = "/" + re.sub(r"^(?:\.+/|@/)+", "", spelling)
        base_name = basename(ending)
        yield [path for path in here.tracked_by_base_name[base_name] if path.endswith(ending)]
        yield [path for path in here.others_by_base_name[base_name] if path.endswith(ending)]
        yield [other.root + spelling for other in self._other_work_trees]

    def _at(self, path: str) -> LocalFile | None:
        """The file at a path, if it is a local one."""
        path = os.path.realpath(path)
        tree = self._here
        if tree.name_of(path) not in tree.tracked:
            around = [each for each in (tree, *self._other_work_trees) if path.startswith(each.top)]
            if not around:
                return None if _is_dependency(path) else LocalFile(path, path, is_private=True)
            # One work tree may lie inside another, and then the inner one decides.
            tree = max(around, key=lambda each: len(each.top))
        name = tree.name_of(path)
        if not tree.is_local(name):
            return None
        from_root = os.path.relpath(path, tree.root).replace(os.sep, "/")
        return LocalFile(path, from_root, is_private=name not in tree.untracked)

    @cached_property
    def _other_work_trees(self) -> list["_WorkTree"]:
        tops = checkouts.other_work_trees(self._git)
        env = self._git.standalone().env if tops else {}
        return [_WorkTree(Git(top, env), self._prefix) for top in tops]


class _WorkTree:
    """What git knows of one work tree and its submodules. Names are from its top."""

    def __init__(self, git: Git, prefix: str) -> None:
        self._git = git
        self.top = os.path.join(git.top, "")
        self.root = self.top + prefix
        self.encrypted_in = cache(self._list_encrypted)

    def name_of(self, path: str) -> str:
        return path.removeprefix(self.top).replace(os.sep, "/")

    def is_local(self, name: str) -> bool:
        if name in self.tracked:
            if name in self.hidden or name in self.encrypted_in(""):
                return True
            return name in self.encrypted_in(self._repository_of(name))
        if _is_dependency(name):
            return False
        if name in self.untracked or not _is_build_output(name):
            return True
        # The list of ignored files does not reach into a submodule.
        return not (name.startswith(self._ignored) or self._git.ignored([name]))

    @cached_property
    def tracked(self) -> dict[str, str]:
        """Each tracked file, with the letter that shows its flags."""
        return {record[2:]: record[0] for record in self._git.names(*_TRACKED)}

    @cached_property
    def hidden(self) -> set[str]:
        """The files under `skip-worktree`, shown as S, or `assume-unchanged`, in lower case."""
        return {name for name, flag in self.tracked.items() if flag == "S" or flag.islower()}

    def _list_encrypted(self, folder: str) -> set[str]:
        """Of the top, or of the submodule in this folder, which may have attributes of its own."""
        git = Git(self._git.top / folder, self._git.standalone().env) if folder else self._git
        return {join(folder, name) for name in git.names("ls-files", "-z", "--", ".", *_FILTERED)}

    def _repository_of(self, name: str) -> str:
        folder = dirname(name)
        while folder and not os.path.exists(f"{self.top}{folder}/.git"):
            folder = dirname(folder)
        return folder

    @cached_property
    def untracked(self) -> set[str]:
        return set(self._git.names(*_UNTRACKED))

    @cached_property
    def _ignored(self) -> tuple[str, ...]:
        """A folder ends in a slash, and stands for all in it."""
        return tuple(self._git.names(*_UNTRACKED, "--ignored", "--directory"))

    @cached_property
    def ignored_files(self) -> list[str]:
        """The ignored files, the nearest first. Of huge folders, only a part is listed."""
        waiting = deque(sorted(self._ignored, key=lambda name: name.count("/")))
        found, opened = [], 0
        while waiting:
            name = waiting.popleft()
            if _is_dependency(name) or _is_build_output(name) or ".aioson/" in name:
                continue
            if not name.endswith("/"):
                found.append(name)
            elif opened < _MOST_FOLDERS_TO_OPEN:
                opened += 1
                waiting += self._names_in(name)
        return list(dict.fromkeys(found))

    def _names_in(self, folder: str) -> list[str]:
        _, folders, file_names = next(os.walk(self.top + folder), ("", [], []))
        if _SIGNS_OF_A_TOOL.intersection([*folders, *file_names]):
            return []
        names = [folder + name for name in sorted(file_names)[:_MOST_FILES_OF_A_FOLDER]]
        return names + [f"{folder}{name}/" for name in sorted(folders)]

    @cached_property
    def tracked_by_base_name(self) -> dict[str, list[str]]:
        return self._by_base_name(self.tracked)

    @cached_property
    def others_by_base_name(self) -> dict[str, list[str]]:
        return self._by_base_name([*self.untracked, *self.ignored_files])

    def _by_base_name(self, names: Iterable[str]) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for name in names:
            paths[basename(name)].append(f"{self._git.top}/{name}")
        return paths


def _spellings_in(text: str) -> list[str]:
    """Every word that could be a path. Most are none, which only the disk can tell."""
    text = text.replace("\\_", "_").replace("file://", "").replace("\0", " ")
    spellings = re.findall(_QUOTED_WITH_A_SPACE, text)
    # A path has one of these signs before its end, which spares most lines.
    lines = filter(re.compile(r"[./\\:]\S").search, text.split("\n"))
    for word in filterfalse(str.isalnum, set(" ".join(lines).split())):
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


def _is_build_output(name: str) -> bool:
    return any(re.fullmatch(_BUILD_FOLDERS, folder) for folder in name.split("/")[:-1])
