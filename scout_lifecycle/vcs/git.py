"""Run git. This is on the path of every commit, where importing GitPython would cost too much."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import IO

from scout_lifecycle.helpers import files, roots
from scout_lifecycle.helpers.programs import find_program, for_subprocess
from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import work_tree_top

# Editors set these variables, which would change what our pathspecs mean.
_PATHSPEC_VARIABLES = {f"GIT_{mode}_PATHSPECS" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}

_BLOBS = ("cat-file", "--batch", "--buffer")
_OIDS = ("cat-file", "--batch-check=%(objectname)", "--buffer")


class Git:
    """Git at the top of one work tree. Paths in and out are relative to that top."""

    def __init__(self, top: Path, env: Mapping[str, str] | None = None) -> None:
        self.top = top
        given = os.environ if env is None else env
        self.env = {key: given[key] for key in given if key not in _PATHSPEC_VARIABLES}
        self.is_amending = False  # An amend replaces HEAD, so HEAD does not count as history.
        self._started: dict[object, subprocess.Popen[bytes]] = {}

    @classmethod
    def find(cls, folder: Path) -> "Git | None":
        top = work_tree_top(folder)
        return cls(top) if top else None

    @classmethod
    def around(cls, folder: Path) -> "Git":
        """As `find`, but a folder outside any repository is refused."""
        if git := cls.find(folder):
            return git
        message = f"{display_path(folder)} is not in a git repository; run `git init` there first"
        raise Refusal("not_a_repository", message)

    def with_index(self, index: Path) -> "Git":
        return Git(self.top, {**self.env, "GIT_INDEX_FILE": str(index)})

    def standalone(self) -> "Git":
        """Git without the variables that tie a hook to one repository or index.

        Its `env` is the one to give any program that works in another work tree.
        """
        local = self.text("rev-parse", "--local-env-vars").split()
        return Git(self.top, {name: self.env[name] for name in self.env if name not in local})

    def name_of(self, path: str | Path) -> str:
        return Path(path).relative_to(self.top).as_posix()

    def prefix_of(self, folder: Path) -> str:
        """What goes before a name in that folder, to make it a name from the top."""
        return "" if folder == self.top else f"{self.name_of(folder)}/"

    @cached_property
    def git_dir(self) -> Path:
        """This work tree's own git folder."""
        return Path(roots.git_dirs(str(self.top))[0])

    @cached_property
    def common_dir(self) -> Path:
        """The git folder that all work trees of the repository share."""
        return Path(roots.git_dirs(str(self.top))[1])

    @property
    def work_tree_name(self) -> str:
        """A name for this work tree that stays when its folder is moved."""
        return "main" if self.git_dir == self.common_dir else f"linked-{self.git_dir.name}"

    def index_version(self) -> object:
        """A value that differs once the index has changed. Git never writes that file in place."""
        try:
            usual = Path(self.env.get("GIT_DIR") or self.git_dir, "index")
            with open(self.top / (self.env.get("GIT_INDEX_FILE") or usual), "rb") as index:
                status = os.fstat(index.fileno())
                index.seek(-20, os.SEEK_END)  # Its checksum is there, unless a setting skips it.
                return status.st_ino, status.st_mtime_ns, status.st_size, index.read()
        except OSError:
            return object()

    def start_early(self, *commands: tuple[str, ...]) -> None:
        """Start commands that only read. The next `run` of each takes over its process."""
        self._started.update({arguments: self._start(arguments) for arguments in commands})

    def start_blobs_early(self, specs: Sequence[str]) -> None:
        """As `start_early`, for the next call of `blobs` with these specs."""
        self._started[tuple(specs)] = self._start_feeding(_BLOBS, _requests(specs))

    def start_oids_early(self) -> None:
        """Have git load the index now, for the next call of `oids` on this version of it."""
        version = self.index_version()
        process = self._started[_OIDS, version] = self._start(_OIDS)
        assert process.stdin
        with suppress(OSError):  # If git has failed, `oids` says why.
            os.write(process.stdin.fileno(), b":0:any name\n")

    @contextmanager
    def meanwhile(self, *arguments: str, stdin: bytes) -> Iterator[None]:
        """Run a command that prints nothing, while the caller does other work."""
        with self._start_feeding(arguments, stdin) as process:
            assert process.stderr
            try:
                yield
            finally:
                errors = process.stderr.read()
        if process.returncode:
            raise _failure(arguments, errors)

    def run(self, *arguments: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> bytes:
        with self._started.pop(arguments, None) or self._start(arguments) as process:
            output, errors = process.communicate(stdin)
        if process.returncode not in ok:
            raise _failure(arguments, errors)
        return output

    def text(self, *arguments: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, ok=ok)).removesuffix("\n")

    def names(self, *arguments: str, stdin: bytes = b"", ok: Sequence[int] = (0,)) -> list[str]:
        """The records of a command that ends each with NUL."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, ok=ok)).split("\0")[:-1]

    def look_up(self, *arguments: str) -> str:
        """As `text`, for a command that exits with 1 both on finding nothing and on failure."""
        with self._start(arguments) as process:
            output, errors = process.communicate()
        if process.returncode and (errors or process.returncode != 1):
            raise _failure(arguments, errors)
        return os.fsdecode(output).strip()

    def succeeds(self, *arguments: str) -> bool:
        with self._start(arguments) as process:
            process.communicate()
        return process.returncode == 0

    def local_setting(self, name: str) -> str:
        return self.text("config", "--local", name, ok=(0, 1))

    def commit_id(self, revision: str) -> str | None:
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.text("rev-parse", *arguments, ok=(0, 1)) or None

    def blobs(self, specs: Sequence[str]) -> Iterator[bytes | None]:
        """Many blobs (`OID`, `REV:path` or `:path`) from one process, limited like `files.read`."""
        if not specs:
            return
        started = self._started.pop(tuple(specs), None)
        with started or self._start_feeding(_BLOBS, _requests(specs)) as process:
            assert process.stdout and process.stderr
            for _ in specs:
                header = process.stdout.readline()
                if not header:
                    raise _failure(_BLOBS, process.stderr.read())
                yield _read_object(header, process.stdout)

    def blob(self, spec: str) -> bytes | None:
        (content,) = self.blobs([spec])
        return content

    def oids(self, specs: Sequence[str]) -> list[str | None]:
        """The ids of many objects, named as for `blobs`."""
        if not specs:
            return []
        if early := self._started.pop((_OIDS, self.index_version()), None):
            self._started[_OIDS] = early
        lines = self.text(*_OIDS, stdin=_requests(specs)).split("\n")[-len(specs) :]
        return [None if " " in line else line for line in lines]

    def filtered(self, names: Sequence[str]) -> set[str]:
        """Those of the files that git stores through a filter, or in another encoding."""
        if not names:
            return set()
        asked = ("check-attr", "-z", "--stdin", "filter", "working-tree-encoding")
        records = self.names(*asked, stdin=nul_joined(names))
        answers = zip(records[::3], records[2::3], strict=True)
        return {name for name, value in answers if value not in ("unspecified", "unset")}

    def ignored(self, names: Iterable[str]) -> set[str]:
        """Those of the names that git ignores. A tracked file is never ignored."""
        asked = nul_joined(f"./{name}" for name in names)  # A leading ":" is pathspec magic.
        if not asked:
            return set()
        # With the index, git stops at the first name that lies in a submodule.
        found = self.names("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, ok=(0, 1))
        matching = {name.removeprefix("./") for name in found}
        return matching - set(self.names("ls-files", "-z")) if matching else matching

    def private_files(self, names: Iterable[str]) -> set[str]:
        """Those of the files that may hold secrets: what git ignores, or keeps for itself."""
        names = set(names)
        in_git_dir = {name for name in names if ".git" in name.lower().split("/")}
        return in_git_dir | self.ignored(names - in_git_dir - {"."})

    def _start_feeding(self, arguments: Sequence[str], stdin: bytes) -> "subprocess.Popen[bytes]":
        process = self._start(arguments)
        Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        return process

    def _start(self, arguments: Sequence[str]) -> "subprocess.Popen[bytes]":
        command, pipe = for_subprocess([self._program, *arguments]), subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.top, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe
        )

    @cached_property
    def _program(self) -> str:
        """Without a whole path, Windows would start a `git.exe` in the current folder."""
        program = find_program("git", os.get_exec_path(self.env))
        if program is None:
            raise Refusal("git_failed", "git is not on the PATH; install git 2.32 or later")
        return program


def literal(name: str) -> str:
    """A pathspec that matches this name alone, whatever characters it holds."""
    return f":(literal){name}"


def nul_joined(records: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{record}\0" for record in records))


def line_joined(lines: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))


def _failure(arguments: Sequence[str], errors: bytes) -> Refusal:
    verb = next(word for word in arguments if not word.startswith("-") and "=" not in word)
    reason = " ".join(errors.decode(errors="replace").split())
    return Refusal("git_failed", f"git {verb} failed ({reason}); put that right, then try again")


def _requests(specs: Sequence[str]) -> bytes:
    """The input of `git cat-file`. A name with a line break cannot be sent, so it is missing."""
    return line_joined("" if "\n" in spec else spec for spec in specs)


def _feed(pipe: IO[bytes], content: bytes) -> None:
    with suppress(OSError, ValueError), pipe:  # The reader may stop early.
        pipe.write(content)


def _read_object(header: bytes, stream: IO[bytes]) -> bytes | None:
    *words, size = header.split()
    if not size.isdigit():
        return None
    content = stream.read(min(int(size), files.MAX_BYTES + 1))
    left = int(size) - len(content) + 1
    while left and (skipped := stream.read(min(left, files.MAX_BYTES))):
        left -= len(skipped)
    return content if words[-1] == b"blob" else None
