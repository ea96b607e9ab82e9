"""Asks the server for a fork. Python runs this file at its start, where PYTHONPATH names it.

So it imports only what is built in, and the server says which programs it can run.
"""

import _socket
import marshal
import os
import sys

ADDRESS = "TEST_FORKS"


def run_in_fork(arguments, folder, environment, streams):
    """Run what follows `python` in a command. Gives its exit status, or None if it was not run."""
    server = _socket.socket(_socket.AF_UNIX)
    try:
        server.connect(environment[ADDRESS])
        send(server, streams, (os.getpid(), arguments, folder, environment))
        reply = server.recv(16)
    finally:
        server.close()
    return int(reply) if reply else None


def send(connection, streams, values):
    content = marshal.dumps(values)
    numbers = b"".join(stream.to_bytes(4, sys.byteorder) for stream in streams)
    size = len(content).to_bytes(4, "big")
    connection.sendmsg([size], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
    connection.sendall(content)


if __name__ == "sitecustomize" and ADDRESS in os.environ:
    status = run_in_fork(sys.orig_argv[1:], os.getcwd(), dict(os.environ), [0, 1, 2])
    if status is not None:
        os._exit(status if status >= 0 else 128 - status)
