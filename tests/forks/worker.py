"""A fork of the server, which runs one command after another as if each had a new process."""

import gc
import marshal
import os
import runpy
import signal
import socket
import sys
import tempfile
import time
import traceback
from contextlib import suppress

import psutil

TIMEOUT_SECONDS = 600


class Exit(BaseException):
    """Takes the place of `os._exit`. Like that, it passes every `except Exception`."""


def work(server):
    """Run each command that comes through this socket, and reply with its exit status."""
    stay_on_exit()
    parents = psutil.Process.parents
    caches = our_caches()
    while request := receive(server):
        streams, (asker, arguments, folder, environment) = request
        # A hook finds its runner and git's command line among its ancestors.
        psutil.Process.parents = lambda _, asker=asker: parents(psutil.Process(asker))
        take_streams(streams)
        enter(folder, environment)
        status = run(arguments)

        take_streams([os.open(os.devnull, os.O_RDWR) for _ in streams])
        for cache in caches:
            cache.cache_clear()
        gc.collect()  # This closes the databases and pipes that the command left open.
        server.sendall(b"%d" % status)


def receive(connection):
    """A request's three streams and its values. None once the other side has gone."""
    size, streams, _, _ = socket.recv_fds(connection, 4, 3)
    if not size:
        return None
    return streams, marshal.loads(connection.recv(int.from_bytes(size, "big"), socket.MSG_WAITALL))


def stay_on_exit():
    worker, leave = os.getpid(), os._exit

    def exit_command(status):
        if os.getpid() != worker:  # The command has forked, as a large validation does.
            leave(status)
        raise Exit(status)

    os._exit = exit_command


def our_caches():
    modules = [module for name, module in sys.modules.items() if name.startswith("scout_lifecycle")]
    values = [value for module in modules for value in vars(module).values()]
    return {value for value in values if hasattr(type(value), "cache_clear")}


def take_streams(streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115


def enter(folder, environment):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    time.tzset()


def run(arguments):
    sys.argv = arguments
    signal.alarm(TIMEOUT_SECONDS)
    try:
        runpy.run_path(arguments[0], run_name="__main__")
        return 0
    except (Exit, SystemExit) as end:
        return end.args[0] or 0
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        return 1
    finally:
        signal.alarm(0)
        with suppress(BrokenPipeError):
            sys.stdout.flush()
