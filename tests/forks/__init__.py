"""Runs `scout` in forks of one process that has already imported it.

Most of a short command's time goes to starting Python and importing. A fork skips that, and
gives each command its own folder, environment, pipes, caches and exit status. The forks come
from a server, not from pytest, so that nothing a test has patched or cached can reach them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tests.forks.sitecustomize import ADDRESS, run_in_fork

HERE = Path(__file__).parent


class Forks:
    """The tests' end of the server."""

    def __init__(self, environment):
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        self._settings = {ADDRESS: f"{self._folder.name}/forks", "PYTHONPATH": str(HERE)}
        # Python sets its streams up for what they are at the start, so no stream is a file.
        self._server = subprocess.Popen(
            [sys.executable, "-m", "tests.forks.server"],
            cwd=HERE.parent.parent,
            env={**self._settings, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert self._server.stdout.readline(), self._server.stderr.read()

    def reachable_from(self, environment):
        """An environment in which a Python that git or a shell starts hands over to a fork."""
        return {**self._settings, **environment}

    def run(self, command, folder, environment, stdin):
        """Like `subprocess.run`, with bytes in and out. None if a fork would not do the same."""
        if command[0] != "scout":
            return None
        arguments = [shutil.which("scout", path=environment["PATH"]), *command[1:]]
        streams = _Streams(stdin)
        status = run_in_fork(arguments, str(folder), environment, streams.theirs)
        stdout, stderr = streams.outputs()
        if status is None:
            return None
        return subprocess.CompletedProcess(command, status, stdout, stderr)

    def close(self):
        self._server.kill()
        self._server.communicate()
        self._folder.cleanup()


class _Streams:
    """Pipes for a fork's three streams, which threads keep flowing while it runs."""

    _threads = ThreadPoolExecutor(max_workers=200)

    def __init__(self, stdin):
        their_input, our_input = os.pipe()
        our_output, their_output = os.pipe()
        our_errors, their_errors = os.pipe()
        self.theirs = [their_input, their_output, their_errors]
        self._threads.submit(_write, our_input, stdin)
        self._reads = [self._threads.submit(_read, pipe) for pipe in (our_output, our_errors)]

    def outputs(self):
        for pipe in self.theirs:
            os.close(pipe)
        return [read.result() for read in self._reads]


def _write(pipe, content):
    with suppress(BrokenPipeError), open(pipe, "wb") as stream:
        stream.write(content)


def _read(pipe):
    with open(pipe, "rb") as stream:
        return stream.read()
