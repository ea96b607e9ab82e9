"""Run a program, and stop every process that it started, however far that has strayed."""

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

Sink = Callable[[bytes], None]

TAIL_BYTES = 4000
_COLOUR = r"\x1b\[[\d;]*m"
_DRAIN_SECONDS = 1  # spent only if a process that we could not find still holds a pipe
GRACE_SECONDS = 0.5  # between SIGTERM and SIGKILL
_GIVE_UP_SECONDS = 5  # on a process that the kernel will not let die
_PR_SET_CHILD_SUBREAPER = 36


class Tail:
    """A sink that keeps the end of what it is given."""

    def __init__(self) -> None:
        self._kept = b""

    def __call__(self, chunk: bytes) -> None:
        self._kept = (self._kept + chunk)[-TAIL_BYTES:]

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
    stderr: Sink,
    must_stop: Callable[[], bool],
) -> int | None:
    """The exit status, or None if we stopped it. A string is a line for the shell."""
    tree = ProcessTree()
    with tempfile.TemporaryFile() as source:  # unlike a pipe, a file need not be read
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
    tree.sessions.add(process.pid)
    pipes = ((process.stdout, stdout), (process.stderr, stderr))
    readers = [Thread(target=_pump, args=pair, daemon=True) for pair in pipes]
    try:
        for reader in readers:
            reader.start()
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


def _pump(pipe: IO[bytes], sink: Sink) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            sink(chunk)


class ProcessTree:
    """The processes that carry a mark in their environment, their sessions and their children.

    The mark follows a process that has lost its parent, and it outlives us.
    """

    def __init__(self, token: str | None = None) -> None:
        # The token is in the name, so that a tree inside a tree carries both marks.
        self._mark = f"SCOUT_TREE_{token or os.urandom(8).hex()}".upper()
        self.sessions: set[int] = set()

    def marked(self, env: Mapping[str, str]) -> dict[str, str]:
        return {**env, self._mark: "1"}

    def stop(self) -> None:
        _stop(self._has)

    @contextmanager
    def stopped_when(self, condition: Callable[[], bool]) -> Iterator[None]:
        """Bound a block that waits on the tree and has no timeout of its own."""
        done = Event()

        def watch() -> None:
            while not done.wait(POLL_SECONDS):
                if condition():
                    self.stop()

        watcher = Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def _has(self, process: psutil.Process) -> bool:
        if sys.platform != "win32" and os.getsid(process.pid) in self.sessions:
            return True
        return self._mark in process.environ()


@contextmanager
def leaving_no_children() -> Iterator[None]:
    """For a command that owns its process: at the end, stop all that the block left running.

    On Linux orphans become our children, even those that shed both the mark and the session.
    """
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    inherited = set(psutil.Process().children())  # from a shell that ran `exec scout`
    try:
        yield
    finally:
        _stop(lambda process: process.ppid() == os.getpid() and process not in inherited)
        psutil.wait_procs(set(psutil.Process().children()) - inherited, timeout=0)


def _stop(belongs: Callable[[psutil.Process], bool]) -> None:
    """Ask, then kill, and look again until none is left: a process may fork while we look."""
    start = time.monotonic()
    seen: set[psutil.Process] = set()
    while members := _with_descendants(lambda process: process in seen or belongs(process)):
        waited = time.monotonic() - start
        if waited > _GIVE_UP_SECONDS:
            return
        for process in members:
            with suppress(psutil.Error):
                if waited >= GRACE_SECONDS:
                    process.kill()
                elif process not in seen:
                    process.terminate()
        seen.update(members)
        time.sleep(POLL_SECONDS)
        while time.monotonic() < start + GRACE_SECONDS and any(map(_is_alive, members)):
            time.sleep(POLL_SECONDS)


def _with_descendants(belongs: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
    """The living processes that belong, each before its children."""
    found = []
    children = defaultdict(list)
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):  # it has ended, or it is another user's
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
            if belongs(process):
                found.append(process)
    for process in found:
        found += children.pop(process.pid, ())
    return list(filter(_is_alive, dict.fromkeys(found)))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
