"""Use a second core. Importing multiprocessing or concurrent.futures costs more than that saves."""

import marshal
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def in_background(work: Callable[[], Answer]) -> Callable[[], Answer]:
    """Start work that waits on another program. The function returned gives its answer."""
    from threading import Thread

    answers: list[Answer] = []

    def attempt() -> None:
        with suppress(Exception):  # the caller's own attempt raises it where it can be handled
            answers.append(work())

    thread = Thread(target=attempt, daemon=True)
    thread.start()

    def answer() -> Answer:
        thread.join()
        return answers[0] if answers else work()

    return answer


def in_shares(
    work: Callable[[Sequence[Job]], list[Answer]], jobs: Sequence[Job], workers: int
) -> list[Answer]:
    """`work(jobs)`, split among up to so many processes. Answers must be of built-in types."""
    if workers <= 1 or not hasattr(os, "fork"):
        return work(jobs)
    size = -(-len(jobs) // min(workers, os.cpu_count() or 1))
    others = [_forked(work, jobs[start : start + size]) for start in range(size, len(jobs), size)]
    return [*work(jobs[:size]), *(answer for collect in others for answer in collect())]


def _forked(
    work: Callable[[Sequence[Job]], list[Answer]], jobs: Sequence[Job]
) -> Callable[[], list[Answer]]:
    source, sink = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.close(source)
            with open(sink, "wb") as stream:
                stream.write(marshal.dumps(work(jobs)))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(sink)

    def collect() -> list[Answer]:
        with open(source, "rb") as stream:
            sent = stream.read()
        failed = os.waitpid(pid, 0)[1] != 0  # its silence must not pass for "nothing found"
        answers: list[Answer] = work(jobs) if failed else marshal.loads(sent)
        return answers

    return collect
