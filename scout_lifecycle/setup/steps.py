"""What `scout init` is going to do. All is decided first, so a refusal changes nothing."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from shutil import which

from scout_lifecycle.helpers import files, text
from scout_lifecycle.helpers.wording import command, display_path
from scout_lifecycle.problems import Problem, Refusal
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.hooks import Hooks


class Steps:
    def __init__(self, git: Git) -> None:
        self.git = git
        self.hooks = Hooks(git)
        self.notes: list[Problem] = []
        self._moves: dict[Path, Path] = {}
        self._writes: dict[Path, str | None] = {}
        self._scripts: set[Path] = set()
        self._commands: list[Sequence[str]] = []

    def read(self, path: Path) -> str | None:
        """A file's text, as it will be after the steps so far."""
        if path in self._writes:
            return self._writes[path]
        content = None if path in self._moves else files.read_if_present(path)
        return None if content is None else text.decode(content, display_path(path))

    def write(self, path: Path, content: str, *, script: bool = False) -> None:
        if path.is_symlink() and path not in self._moves:
            if not files.is_inside(path, self.git.top):
                message = f"{display_path(path)} is a link that leads out of the repository"
                raise Refusal("path_outside_root", f"{message}; put a real file in its place")
            path = path.resolve()
        if self.read(path) != content:
            self._writes[path] = content
            self._scripts.update([path] if script else [])

    def create(self, path: Path, content: str) -> None:
        """Write a file only where there is none."""
        if not os.path.lexists(path):
            self.write(path, content)

    def delete(self, path: Path) -> None:
        if os.path.lexists(path):
            self._writes[path] = None

    def move(self, source: Path, target: Path) -> None:
        self._moves[source] = target

    def run(self, *words: str) -> None:
        if words not in self._commands:
            self._commands.append(words)

    def changed(self) -> list[Path]:
        return [*self._moves.values(), *self._writes]

    def describe(self, *, dry_run: bool) -> list[str]:
        move, write, delete, run = _WOULD if dry_run else ("Moved", "Wrote", "Removed", "Ran")
        return [
            *(
                f"{move} {display_path(old)} to {display_path(new)}"
                for old, new in self._moves.items()
            ),
            *(
                f"{delete if c is None else write} {display_path(p)}"
                for p, c in self._writes.items()
            ),
            *(f"{run} {command(Path(words[0]).name, *words[1:])}" for words in self._commands),
        ]

    def carry_out(self) -> None:
        for source, target in self._moves.items():
            source.replace(target)
        for path, content in self._writes.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                files.write(path, text.encode(content))
            if path in self._scripts:
                path.chmod(0o755)
        for words in self._commands:
            done = subprocess.run(words, cwd=self.git.top, capture_output=True, check=False)
            if done.returncode:
                said = " ".join((done.stdout + done.stderr).decode(errors="replace").split())
                message = f"{command(*words)} failed ({said}); put that right, then try again"
                raise Refusal("install_failed", message)

    def program(self, name: str, config: Path, *also_in: Path) -> str | None:
        """A runner's program. If it is missing, the config is still written, and this says so."""
        found = find_program(name, *also_in)
        if found is None:
            what = f"is ready, but {name} is not on the PATH, so no hook is installed"
            remedy = f"install {name}, then run this again"
            self.notes.append(Problem("hooks_not_installed", str(config), what, remedy))
        return found


def find_program(name: str, *also_in: Path) -> str | None:
    folders = [*map(str, also_in), os.environ.get("PATH", ""), os.path.dirname(sys.executable)]
    return which(name, path=os.pathsep.join(folders))


_WOULD = ("Would move", "Would write", "Would remove", "Would run")
