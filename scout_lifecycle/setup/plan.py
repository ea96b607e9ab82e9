"""What `scout init` is going to do. All of it is decided first, so a refusal changes nothing."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.helpers import files, programs, text
from scout_lifecycle.helpers.wording import command, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.setup.config_files import ConfigFile, parse
from scout_lifecycle.vcs import listing
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import Hooks


class Step(NamedTuple):
    action: Literal["link", "move", "write", "remove", "run"]
    path: Path | None = None  # the file that is made or removed
    source: Path | None = None  # the file that is moved there
    command: Sequence[str] = ()


class Plan:
    def __init__(self, git: Git, *, for_user: bool = False) -> None:
        self.git = git
        self.hooks = Hooks(git)
        self.problems: list[Problem] = []
        self.links: dict[Path, Path] = {}  # each new link, with what it holds
        self.moves: dict[Path, Path] = {}  # each file that moves, with its new place
        self._for_user = for_user  # The files are a person's own, and lie in no repository.
        self._contents: dict[Path, str | None] = {}  # None removes the file.
        self._executables: set[Path] = set()
        self._commands: list[Sequence[str]] = []

    def read(self, path: Path) -> str:
        """A file's text as it will be after the steps so far. A missing file has none."""
        target = self._link_target(path)
        if target in self._contents or target in self.moves:
            return self._contents.get(target) or ""
        absent = self._absent_entry(target)
        content = self.git.blob(absent.oid) if absent else files.read_if_present(target)
        return text.decode(content or b"", display_path(path))

    def search(self, path: Path) -> str:
        """A file's text as it is now, in any encoding, to look for our part in."""
        return text.read(path) or self.read(path)

    def write(self, path: Path, content: str, *, executable: bool = False) -> None:
        target = self._link_target(path)
        if target != path and not self._for_user and not files.is_inside(target, self.git.top):
            message = f"{display_path(path)} is a link that leads out of the repository"
            raise Refusal("path_outside_root", f"{message}; put a real file in its place")
        is_changed = self.read(target) != content
        is_usable = os.access(target, os.X_OK if executable else os.F_OK)
        if self.is_left_out(target):
            if is_changed:
                self._report_left_out(target)
        elif is_changed or not is_usable:
            self._contents[target] = content
            if executable:
                self._executables.add(target)

    def read_config(self, path: Path) -> ConfigFile:
        return parse(self.read(path), path)

    @contextmanager
    def editing(self, path: Path) -> Iterator[ConfigFile]:
        config = self.read_config(path)
        yield config
        self.write(path, str(config))

    def append_lines(self, path: Path, lines: Sequence[str]) -> None:
        """Add lines to a file, with the line ends that it has."""
        if lines:
            old = self.read(path)
            end = text.line_end(old)
            gap = end if old and not old.endswith(end) else ""
            self.write(path, old + gap + end.join(lines) + end)

    def write_or_remove(self, path: Path, content: str) -> None:
        """Write what is left of a file without our part. If nothing is, the file goes."""
        if content == self.read(path):
            return
        if content or path.is_symlink() or self.is_left_out(path):
            self.write(path, content)
        else:
            self.remove(path)

    def remove(self, path: Path) -> None:
        if os.path.lexists(path):
            self._contents[path] = None

    def run(self, *words: str) -> None:
        if words not in self._commands:
            self._commands.append(words)

    def is_left_out(self, path: Path) -> bool:
        """Whether git tracks a file that we must not make: outside a sparse checkout, or a link."""
        entry = self._absent_entry(path)
        return entry is not None and (entry.sparse or not entry.is_regular)

    def steps(self) -> list[Step]:
        """The steps in their order. Links come first, since Windows may not allow them."""
        steps = [Step("link", path) for path in self.links]
        for source, target in self.moves.items():
            steps.append(Step("move", target, source))
        for path, content in self._contents.items():
            steps.append(Step("remove" if content is None else "write", path))
        return steps + [Step("run", command=words) for words in self._commands]

    def carry_out(self) -> None:
        for path, target in self.links.items():
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(target)
        for source, target in self.moves.items():
            target.parent.mkdir(exist_ok=True)
            files.replace(source, target)
        for path, content in self._contents.items():
            if content is None:
                path.unlink()
            else:
                files.write(path, text.encode(content))
        for path in self._executables:
            if not os.access(path, os.X_OK):
                path.chmod(0o755)
        for words in self._commands:
            output_of(self.git, words)
        for path in self.moves:
            with suppress(OSError):  # Only a folder that is now empty goes.
                path.parent.rmdir()

    def _absent_entry(self, path: Path) -> listing.Entry | None:
        """What git's index says of a file that it tracks and that the work tree lacks."""
        if self._for_user or os.path.lexists(path) or self.git.top not in path.parents:
            return None
        return self._index.get(self.git.name_of(path))

    @cached_property
    def _index(self) -> Mapping[str, listing.Entry]:
        return listing.entries(self.git)

    def _report_left_out(self, path: Path) -> None:
        what = "is tracked but not checked out, so it was not changed"
        remedy = "check it out, as with `git sparse-checkout add`, then run this again"
        self.problems.append(Problem("not_checked_out", str(path), what, remedy, "warning"))

    def _link_target(self, path: Path) -> Path:
        return path.resolve() if path.is_symlink() and path not in self.moves else path


def output_of(git: Git, words: Sequence[str]) -> bytes:
    """Run a program at the top of the work tree."""
    if words[0] == "git":
        return git.run(*words[1:])
    line = programs.for_subprocess(words)
    process = subprocess.run(line, cwd=git.top, capture_output=True, check=False)
    if process.returncode:
        printed = " ".join((process.stdout + process.stderr).decode(errors="replace").split())
        message = f"{command(*words)} failed ({printed}); put that right, then try again"
        raise Refusal("install_failed", message)
    return process.stdout
