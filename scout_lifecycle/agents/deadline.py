"""When work must stop: at a time, or sooner if someone asks."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

POLL_SECONDS = 0.02


class Deadline:
    """Workers poll `passed`. Any thread or signal handler may `cancel`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.cancelled = False
        self._end = time.monotonic() + seconds

    def cancel(self) -> None:
        self.cancelled = True
        self._end = min(self._end, time.monotonic())

    @property
    def passed(self) -> bool:
        return self.overdue(0)

    def overdue(self, seconds: float) -> bool:
        return time.monotonic() >= self._end + seconds

    @property
    def reason(self) -> str:
        if self.cancelled:
            return "the run was interrupted"
        return f"the deadline of {self.seconds:g} s passed"


@contextmanager
def signals_cancel(deadline: Deadline) -> Iterator[None]:
    """Let the block wind down on Ctrl-C or SIGTERM, and only then raise KeyboardInterrupt.

    An exception raised by the signal itself could land in the middle of a cleanup.
    """
    numbers = [signal.SIGINT, signal.SIGTERM]
    for name in ("SIGHUP", "SIGQUIT", "SIGBREAK"):
        number = getattr(signal, name, None)
        # A signal that is ignored, as under nohup, stays ignored.
        if number and signal.getsignal(number) != signal.SIG_IGN:
            numbers.append(number)
    received = []

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        deadline.cancel()

    previous = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            raise KeyboardInterrupt
