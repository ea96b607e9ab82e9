"""Run a program, and stop every process that it started, even one that has left its parent."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import IO

import psutil

from scout_lifecycle.agents.deadline import POLL_SECONDS
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.programs import for_subprocess

Sink = Callable[[bytes], None]

_TAIL_BYTES = 4000
_COLOUR = r"\x1b\[[\d;]*m"
_DRAIN_SECONDS = 1  # This is spent only if a process that we could not find still holds a pipe.
_GRACE_SECONDS = 0.5  # between SIGTERM and SIGKILL
_GIVE_UP_SECONDS = 5  # on a process that the kernel will not let die
_REAPING_SECONDS = 3
_PR_SET_CHILD_SUBREAPER = 36


class Tail:
    """A sink that keeps the end of what it is given."""

    def __init__(self) -> None:
        self._kept = b""

    def __call__(self, chunk: bytes) -> None:
        self._kept = (self._kept + chunk)[-_TAIL_BYTES:]

    @property
    def text(self) -> str:
        return re.sub(_COLOUR, "", self._kept.decode(errors="replace")).strip()


def run_process(
    command: list[str] | str,
    folder: Path,
    env: Mapping[str, str],
    *,
    stdin: bytes = b"",
    stdout: Sink,
    stderr: Sink | None = None,
    must_stop: Callable[[], bool],
    on_start: Callable[[int], None] = lambda _: None,
) -> int | None:
    """The exit status, or None if we stopped it. A string is a line for the shell.

    Without `stderr`, both streams go to `stdout`. `on_start` is given the id of the new process.
    """
    if not isinstance(command, str):
        command = for_subprocess(command)
    tree = ProcessTree()
    with tempfile.TemporaryFile() as source:  # A pipe would block us if the program never read it.
        source.write(stdin)
        source.seek(0)
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=tree.marked({**env, "PWD": str(folder)}),
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    tree.add(process.pid)
    pipes = ((process.stdout, stdout), (process.stderr, stderr or stdout))
    readers = [Thread(target=_copy_pipe, args=pair, daemon=True) for pair in pipes]
    try:
        for reader in readers:
            reader.start()
        on_start(process.pid)
        while process.returncode is None and not must_stop():
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
        return process.poll()
    finally:
        tree.stop()
        process.poll()
        end = time.monotonic() + _DRAIN_SECONDS
        for reader in readers:
            reader.join(end - time.monotonic())


class ProcessTree:
    """Programs that we started, with their sessions and children, and all that carry our mark.

    The mark is a variable in the environment, so it follows a process that has lost its parent.
    macOS may hide another process's environment. The programs are therefore also listed in the
    file `roster`, from which a later run can stop them if this one is killed.
    """

    def __init__(self, token: str | None = None, roster: Path | None = None) -> None:
        # The token is in the variable's name, so that a tree inside a tree carries both marks.
        self._mark = f"SCOUT_TREE_{token or os.urandom(8).hex()}".upper()
        self._roster = roster
        self._programs: set[str] = set()
        self._sessions: set[int] = set()

    def marked(self, env: Mapping[str, str]) -> dict[str, str]:
        return {**env, self._mark: "1"}

    def add(self, pid: int) -> None:
        """Include a program that has just been started, in a session of its own."""
        self._sessions.add(pid)
        try:
            identity = _identity(psutil.Process(pid))
        except psutil.NoSuchProcess:
            return
        self._programs.add(identity)
        if self._roster:
            with open(self._roster, "ab") as roster:
                roster.write(f"{identity}\n".encode())

    def stop(self) -> None:
        _stop(self._is_member)

    def stop_orphans(self) -> None:
        """Stop the tree of a run that was killed, and wait a little for its ids to go.

        Only the system can reap an orphan. Until it does, `kill -0` takes one for alive.
        """
        listed = files.read_if_present(self._roster) if self._roster else None
        self._programs.update((listed or b"").decode(errors="replace").split())
        psutil.wait_procs(_stop(self._is_member), _REAPING_SECONDS)

    def _is_member(self, process: psutil.Process) -> bool:
        if _identity(process) in self._programs:
            self._sessions.add(process.pid)  # Its start time proves that the id was not reused.
            return True
        if sys.platform != "win32" and os.getsid(process.pid) in self._sessions:
            return True
        return self._mark in process.environ()


@contextmanager
def stopped_when(
    condition: Callable[[], bool], env: Mapping[str, str]
) -> Iterator[Mapping[str, str]]:
    """An environment whose programs are stopped if the condition holds before the block ends."""
    tree, block_ended = ProcessTree(), Event()

    def watch() -> None:
        while not block_ended.wait(POLL_SECONDS):
            if condition():
                tree.stop()

    watcher = Thread(target=watch)
    watcher.start()
    try:
        yield tree.marked(env)
    finally:
        block_ended.set()
        watcher.join()


@contextmanager
def leaving_no_children() -> Iterator[None]:
    """For a command that owns its process: at the end, stop all that the block left running.

    On Linux orphans become our children, even those that shed both the mark and the session.
    """
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ourselves = psutil.Process()
    inherited = set(ourselves.children())  # A shell that ran `exec scout` may have left us some.
    try:
        yield
    finally:
        _stop(lambda process: _is_child(process, ourselves) and process not in inherited)
        psutil.wait_procs(set(ourselves.children()) - inherited, timeout=0)


def _copy_pipe(pipe: IO[bytes], sink: Sink) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            sink(chunk)


def _stop(belongs: Callable[[psutil.Process], bool]) -> set[psutil.Process]:
    """Terminate, then kill, and return all that were found.

    A process may fork while we look, so we look again until none is left.
    """
    start = time.monotonic()
    seen: set[psutil.Process] = set()
    while members := _with_descendants(lambda process: process in seen or belongs(process)):
        waited = time.monotonic() - start
        if waited > _GIVE_UP_SECONDS:
            break
        for process in members:
            with suppress(psutil.Error):
                if waited >= _GRACE_SECONDS:
                    process.kill()
                elif process not in seen:
                    process.terminate()
        seen.update(members)
        time.sleep(POLL_SECONDS)
        while time.monotonic() < start + _GRACE_SECONDS and any(map(_is_alive, members)):
            time.sleep(POLL_SECONDS)
    return seen


def _with_descendants(belongs: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
    """The living processes that belong, each before its children."""
    members = []
    children = defaultdict(list)
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):  # It has ended, or it is another user's.
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
            if belongs(process):
                members.append(process)
    for process in members:
        members += [child for child in children.pop(process.pid, ()) if _is_child(child, process)]
    return list(filter(_is_alive, dict.fromkeys(members)))


def _identity(process: psutil.Process) -> str:
    """A process's id with its start time, since the system reuses ids."""
    return f"{process.pid}@{process.create_time()}"


def _is_child(process: psutil.Process, parent: psutil.Process) -> bool:
    """On Windows an orphan keeps its dead parent's id, which a later process may be given."""
    try:
        return process.ppid() == parent.pid and process.create_time() >= parent.create_time()
    except psutil.Error:
        return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
