"""Imports the package once, then forks for each request."""

import ast
import gc
import importlib
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.forks.patterns import Patterns
from tests.forks.sitecustomize import ADDRESS

CHECKOUT = Path(__file__).parent.parent.parent
SCOUT = str(Path(sys.executable).with_name("scout"))
SCOUTS = (SCOUT, str(CHECKOUT / "tests/robustness/faulty_scout.py"))
READ_AT_START = ("PYTHON", "LANG", "LC_")
TIMEOUT_SECONDS = 600

waiting = {}  # The client of each fork that is still running.


def serve():
    preload()
    patterns = Patterns()
    listener = socket.create_server(os.environ[ADDRESS], family=socket.AF_UNIX)
    # A signal only wakes the loop, since a handler's own work could be put off for ever.
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    print("ready", flush=True)
    while True:
        ready, _, _ = select.select([listener, signals], [], [])
        if signals in ready:
            signals.recv(1000)
            report_ended_forks()
            patterns.learn()
        if listener in ready:
            take_request(listener, patterns)


def take_request(listener, patterns):
    client, _ = listener.accept()
    streams = socket.recv_fds(client, 1, 3)[1]
    with client.makefile("rb") as request:
        asker, arguments, folder, environment = marshal.loads(request.read())
    if not is_same_in_a_fork(arguments, environment):
        client.close()
    elif fork := os.fork():
        waiting[fork] = client
    else:
        for connection in (listener, client, *waiting.values()):
            connection.close()
        patterns.use_in_this_fork()
        take_ancestors_of(asker)
        become(arguments, folder, environment, streams)
    for stream in streams:
        os.close(stream)


def report_ended_forks():
    while waiting:
        fork, status = os.waitpid(-1, os.WNOHANG)
        if not fork:
            return
        with waiting.pop(fork) as client, suppress(BrokenPipeError):
            client.sendall(b"%d" % os.waitstatus_to_exitcode(status))


def is_same_in_a_fork(arguments, environment):
    is_preloaded = bool(arguments) and arguments[0] in SCOUTS
    return is_preloaded and start_settings(environment) == start_settings(os.environ)


def start_settings(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


def preload():
    """Import all that the package imports anywhere, even inside a function."""
    names = {"pkgutil"}  # runpy imports this one.
    for path in (CHECKOUT / "scout_lifecycle").rglob("*.py"):
        names.add(".".join(path.relative_to(CHECKOUT).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    for name in sorted(names):
        with suppress(Exception):  # It fails again, aloud, in the command that needs it.
            importlib.import_module(name.removesuffix(".__init__"))
    gc.freeze()


def take_ancestors_of(asker):
    """A hook finds its runner and git's command line among its ancestors."""
    parents = psutil.Process.parents
    psutil.Process.parents = lambda _: parents(psutil.Process(asker))


def become(arguments, folder, environment, streams):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.set_wakeup_fd(-1)
    signal.alarm(TIMEOUT_SECONDS)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")
    sys.exit()


if __name__ == "__main__":
    serve()
