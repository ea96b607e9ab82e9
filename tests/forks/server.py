"""Imports the package once, then hands each request to a fork that is idle, or to a new one."""

import ast
import gc
import importlib
import os
import select
import socket
import sys
from contextlib import suppress
from pathlib import Path

from tests.forks import worker
from tests.forks.sitecustomize import ADDRESS, send

CHECKOUT = Path(__file__).parent.parent.parent
SCOUT = str(Path(sys.executable).with_name("scout"))
SCOUTS = (SCOUT, str(CHECKOUT / "tests/robustness/faulty_scout.py"))
READ_AT_START = ("PYTHON", "LANG", "LC_")


class Server:
    """It knows each fork by the socket that leads to it."""

    def __init__(self):
        self._listener = socket.create_server(os.environ[ADDRESS], family=socket.AF_UNIX)
        self._pids = {}
        self._idle = []
        self._busy = {}  # For each, its client, and whether it may be used again.

    def serve(self):
        while True:
            ready, _, _ = select.select([*self._busy, self._listener], [], [])
            if ready[0] is self._listener:
                self._take_request()
            else:
                self._reply(ready[0])

    def _take_request(self):
        client, _ = self._listener.accept()
        streams, values = worker.receive(client)
        _, arguments, _, environment = values
        if is_same_in_a_fork(arguments, environment):
            is_reusable = leaves_no_trace(arguments)
            fork = self._idle.pop() if is_reusable and self._idle else self._fork(client, streams)
            send(fork, streams, values)
            self._busy[fork] = client, is_reusable
        else:
            client.close()
        for stream in streams:
            os.close(stream)

    def _fork(self, client, streams):
        ours, theirs = socket.socketpair()
        if pid := os.fork():
            theirs.close()
            self._pids[ours] = pid
            return ours
        clients = [other for other, _ in self._busy.values()]
        for connection in (self._listener, ours, client, *clients, *self._pids):
            connection.close()
        for stream in streams:
            os.close(stream)
        leave = os._exit
        try:
            worker.work(theirs)
        finally:
            leave(1)

    def _reply(self, fork):
        client, is_reusable = self._busy.pop(fork)
        status = fork.recv(16)
        if status and is_reusable:
            self._idle.append(fork)
        else:
            fork.close()
            _, ending = os.waitpid(self._pids.pop(fork), 0)
            status = status or b"%d" % os.waitstatus_to_exitcode(ending)
        with client, suppress(BrokenPipeError):
            client.sendall(status)


def leaves_no_trace(arguments):
    """A fault is an audit hook for good, and agents are watched through signals and children."""
    return arguments[0] == SCOUT and arguments[1:2] not in (["run"], ["spike"])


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


if __name__ == "__main__":
    preload()
    server = Server()
    print("ready", flush=True)
    server.serve()
