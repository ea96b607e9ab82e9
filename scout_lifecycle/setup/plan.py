"""What `scout init` is going to do. All of it is decided first, so a refusal changes nothing."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from scout_lifecycle.helpers import files, programs, text
from scout_lifecycle.helpers.wording import command, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import Hooks

if TYPE_CHECKING:
    from scout_lifecycle.setup.config_files import ConfigFile


class Step(NamedTuple):
    action: Literal["link", "move", "write", "remove", "run"]
    path: Path | None = None  # the file that is made or removed
    source: Path | None = None  # the file that is moved there
    command: Sequence[str] = ()


class Plan:
    def __init__(self, git: Git, *, for_user: bool = False) -> None:
        self.git = git
        self._for_user = for_user  # The files are a person's own, and lie in no repository.
        self.problems: list[Problem] = []
        self._links: dict[Path, Path] = {}
        self._moves: dict[Path, Path] = {}
        self._contents: dict[Path, str | None] = {}  # None removes the file.
        self._executables: set[Path] = set()
        self._commands: list[Sequence[str]] = []

    @cached_property
    def hooks(self) -> Hooks:
        return Hooks(self.git)

    def read(self, path: Path) -> str:
        """A file's text as it will be after the steps so far. A missing file has none."""
        return text.decode(self._bytes(path), display_path(path))

    def search(self, path: Path) -> str:
        """As `read`, for a file that may be in any encoding since we only look for our part."""
        return self._bytes(path).decode(errors="replace")

    def read_config(self, path: Path) -> "ConfigFile":
        # A commit may load this module, so the slow parsers are imported only here.
        from scout_lifecycle.setup.config_files import parse

        return parse(self.read(path), path)

    def write(self, path: Path, content: str, *, executable: bool = False) -> None:
        target = self._link_target(path)
        if target != path and not self._for_user and not files.is_inside(target, self.git.top):
            message = f"{display_path(path)} is a link that leads out of the repository"
            raise Refusal("path_outside_root", f"{message}; put a real file in its place")
        is_changed = self.read(target) != content
        if self.is_left_out(target):
            if is_changed:
                self._report_left_out(target)
            return
        is_missing = content != "" and not target.exists()
        lacks_run_bit = executable and not os.access(target, os.X_OK)
        if is_changed or is_missing or lacks_run_bit:
            self._contents[target] = content
            if executable:
                self._executables.add(target)

    def create(self, path: Path, content: str) -> None:
        """Write a file only where there is none. One that git still has comes back as it was."""
        if not os.path.lexists(path):
            self.write(path, self.read(path) if self._absent_entry(path) else content)

    def is_left_out(self, path: Path) -> bool:
        """Whether git tracks a file that we must not make: outside a sparse checkout, or a link."""
        entry = self._absent_entry(path)
        return entry is not None and not entry.startswith("H 100")

    def append_lines(self, path: Path, lines: Sequence[str]) -> None:
        """Add lines to a file, with the line ends that it has."""
        if not lines:
            return
        old = self.read(path)
        end = text.line_end(old)
        gap = end if old and not old.endswith(end) else ""
        self.write(path, old + gap + "".join(line + end for line in lines))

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

    def move(self, source: Path, target: Path) -> None:
        self._moves[source] = target

    def is_moved(self, path: Path) -> bool:
        return path in self._moves

    def link(self, path: Path, relative_target: Path) -> None:
        self._links[path] = relative_target

    def run(self, *words: str) -> None:
        if words not in self._commands:
            self._commands.append(words)

    def runner_program(self, name: str, config: Path, *also_in: Path) -> str | None:
        """A runner's program. If it is missing, the plan goes on and reports a problem."""
        program = find_runner(name, *also_in)
        if program is None:
            what = f"is ready, but {name} is not on the PATH, so no hook is installed"
            remedy = f"install {name}, then run this again"
            self.problems.append(Problem("hooks_not_installed", str(config), what, remedy))
        return program

    def steps(self) -> list[Step]:
        """The steps in their order. Links come first, since Windows may not allow them."""
        contents = self._contents.items()
        return [
            *(Step("link", path) for path in self._links),
            *(Step("move", target, source) for source, target in self._moves.items()),
            *(Step("remove" if content is None else "write", path) for path, content in contents),
            *(Step("run", command=words) for words in self._commands),
        ]

    def carry_out(self) -> None:
        for path, target in self._links.items():
            path.parent.mkdir(exist_ok=True)
            path.symlink_to(target)
        for source, target in self._moves.items():
            target.parent.mkdir(exist_ok=True)
            files.replace(source, target)
        for path, content in self._contents.items():
            if content is None:
                path.unlink()
            else:
                files.write(path, text.encode(content))
        for path in self._executables:
            path.chmod(0o755)
        for words in self._commands:
            output_of(self.git, words)
        for path in self._moves:
            with suppress(OSError):  # Only a folder that is now empty goes.
                path.parent.rmdir()

    def _bytes(self, path: Path) -> bytes:
        path = self._link_target(path)
        if path in self._contents or path in self._moves:
            return text.encode(self._contents.get(path) or "")
        if self._absent_entry(path):
            (content,) = self.git.blobs([f":{self.git.name_of(path)}"])
            return content or b""
        return files.read_if_present(path) or b""

    def _absent_entry(self, path: Path) -> str | None:
        """What git's index says of a file that it tracks and that the work tree lacks."""
        if self._for_user or os.path.lexists(path) or self.git.top not in path.parents:
            return None
        return self._index.get(self.git.name_of(path))

    @cached_property
    def _index(self) -> dict[str, str]:
        """Each tracked file's entry, which starts with its state (H if ordinary) and its mode."""
        entries = {}
        for record in self.git.names("ls-files", "-z", "-t", "--stage"):
            entry, _, name = record.partition("\t")
            entries[name] = entry
        return entries

    def _report_left_out(self, path: Path) -> None:
        what = "is tracked but not checked out, so it was not changed"
        remedy = "check it out, as with `git sparse-checkout add`, then run this again"
        self.problems.append(Problem("not_checked_out", str(path), what, remedy, "warning"))

    def _link_target(self, path: Path) -> Path:
        return path.resolve() if path.is_symlink() and path not in self._moves else path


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


def find_runner(name: str, *also_in: Path) -> str | None:
    """A hook runner's program: in these folders, on the PATH, or beside this Python."""
    folders = [*map(str, also_in), *os.get_exec_path(), os.path.dirname(sys.executable)]
    return programs.find_program(name, folders)
