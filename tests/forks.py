"""Runs `scout` in forks of one process that has already imported it.

Most of a short command's time goes to starting Python and importing. A fork skips that, and is
still a process with its own folder, environment, pipes, caches and exit status. The forks come
from a server, not from pytest, so that nothing a test has patched or cached can reach them.
"""

import gc
import importlib
import json
import os
import pkgutil
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

SCOUT = str(Path(sys.executable).with_name("scout"))
# The package imports these only where it needs them.
LIBRARIES = ("detect_secrets.core.scan", "jsonschema", "jsonschema_rs", "rich.table", "tree_sitter")
READ_AT_START = ("PYTHON", "LANG", "LC_")
TIMEOUT_SECONDS = 600


class Forks:
    """The tests' end of the server."""

    def __init__(self, environment):
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile()
        self._start_settings = _start_settings(environment)
        with theirs:
            command = [sys.executable, "-m", __name__]
            checkout = Path(__file__).parent.parent
            # Python sets its streams up for what they are at the start, so no stream is a file.
            self._server = subprocess.Popen(
                command, cwd=checkout, env=environment, stdin=theirs, stdout=PIPE, stderr=PIPE
            )

    def can_run(self, command, environment):
        """Whether a fork would do just what a new process would."""
        return (
            command[0] == "scout"
            and shutil.which("scout", path=environment["PATH"]) == SCOUT
            and _start_settings(environment) == self._start_settings
            and threading.current_thread() is threading.main_thread()  # It serves one at a time.
        )

    def run(self, command, folder, environment, stdin):
        """Like `subprocess.run`, with bytes in and out."""
        their_input, our_input = os.pipe()
        our_output, their_output = os.pipe()
        our_errors, their_errors = os.pipe()
        theirs = [their_input, their_output, their_errors]
        socket.send_fds(self._socket, [b"\n"], theirs)
        for pipe in theirs:
            os.close(pipe)
        request = json.dumps([command[1:], str(folder), environment])
        self._socket.sendall(request.encode() + b"\n")

        with ThreadPoolExecutor() as pool:
            pool.submit(_write, our_input, stdin)
            stdout, stderr = pool.map(_read, [our_output, our_errors])
        status = int(self._replies.readline())
        return subprocess.CompletedProcess(command, status, stdout, stderr)

    def close(self):
        self._replies.close()
        self._socket.close()
        self._server.communicate()


def _start_settings(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


def _write(pipe, content):
    with suppress(BrokenPipeError), open(pipe, "wb") as stream:
        stream.write(content)


def _read(pipe):
    with open(pipe, "rb") as stream:
        return stream.read()


def _serve():
    tests = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    requests = tests.makefile()
    _preload()
    while pipes := socket.recv_fds(tests, 1, 3)[1]:
        arguments, folder, environment = json.loads(requests.readline())
        child = os.fork()
        if child == 0:
            requests.close()
            tests.close()
            _become_scout(arguments, folder, environment, pipes)
        for pipe in pipes:
            os.close(pipe)
        _, status = os.waitpid(child, 0)
        tests.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def _preload():
    import scout_lifecycle

    ours = pkgutil.walk_packages(scout_lifecycle.__path__, "scout_lifecycle.")
    for name in [*LIBRARIES, *(module.name for module in ours)]:
        with suppress(Exception):  # It fails again, aloud, in the command that needs it.
            importlib.import_module(name)
    gc.freeze()


def _become_scout(arguments, folder, environment, pipes):
    from scout_lifecycle.__main__ import scout

    for stream, pipe in enumerate(pipes):
        os.dup2(pipe, stream)
        os.close(pipe)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    signal.alarm(TIMEOUT_SECONDS)
    sys.argv = [SCOUT, *arguments]
    sys.exit(scout())


if __name__ == "__main__":
    _serve()
