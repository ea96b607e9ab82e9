"""Compiling patterns is half of a short command's time, so forks inherit them ready-made."""

import marshal
import re
import socket
from contextlib import suppress


class Patterns:
    """A fork tells the server of each pattern that it had to compile."""

    def __init__(self):
        self._compiled = {}
        self._server, self._fork = socket.socketpair(type=socket.SOCK_DGRAM)
        self._compile = re._compile

    def learn(self):
        with suppress(BlockingIOError):
            while message := self._server.recv(2**18, socket.MSG_DONTWAIT):
                key = marshal.loads(message)
                self._compiled[key] = self._compile(*key)

    def use_in_this_fork(self):
        re._compile = self._look_up

    def _look_up(self, pattern, flags):
        key = pattern, int(flags)
        if key not in self._compiled:
            self._compiled[key] = self._compile(pattern, flags)
            with suppress(OSError, ValueError):  # The queue is full, or it was compiled already.
                self._fork.send(marshal.dumps(key), socket.MSG_DONTWAIT)
        return self._compiled[key]
