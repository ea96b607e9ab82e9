"""Run one program to its end or to ours, and leave none of its processes behind."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO

from scout_lifecycle.agents.deadline import POLL_SECONDS
from scout_lifecycle.agents.process_tree import ProcessTree

Sink = Callable[[bytes], None]

TAIL_BYTES = 4000
_COLOUR = r"\x1b\[[\d;]*m"
_DRAIN_SECONDS = 1  # spent only if a process that we could not find still holds a pipe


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
