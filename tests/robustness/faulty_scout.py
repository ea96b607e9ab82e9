"""`scout`, with a fault at its Nth write: FAULT is `kill N`, or an error such as `ENOSPC N`."""

import errno
import os
import signal
import sys
from pathlib import Path

from scout_lifecycle.__main__ import scout

KIND, WHEN = os.environ["FAULT"].split()
WRITES = ("os.rename", "os.remove", "os.link", "os.mkdir", "sqlite3.connect")
GIT_WRITES = {"update-index", "update-ref", "hash-object", "commit-tree", "write-tree"}
count = 0


def is_write(event, arguments):
    if event == "open":
        return isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    return event in WRITES or (event == "subprocess.Popen" and GIT_WRITES & set(arguments[1]))


def fault(event, arguments):
    global count
    if not is_write(event, arguments):
        return
    count += 1
    if count == int(WHEN):
        Path(os.environ["FAULT_MARK"]).touch()
        if KIND == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        code = getattr(errno, KIND)
        raise OSError(code, os.strerror(code))


sys.dont_write_bytecode = True
sys.addaudithook(fault)
scout()
