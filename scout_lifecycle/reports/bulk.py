"""Check many files, on every core where that pays. Only the problems are kept."""

import marshal
import os
from collections.abc import Sequence

from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import Place, check_file

Job = tuple[str, Place | None]

FILES_PER_WORKER = 300  # fewer are done before a fork has paid for itself


def problems_in(jobs: Sequence[Job]) -> list[Problem]:
    count = min(os.cpu_count() or 1, len(jobs) // FILES_PER_WORKER) if hasattr(os, "fork") else 1
    if count <= 1:
        return _problems(jobs)
    first = _problems(jobs[:1])  # starts the engine, which the workers then inherit
    size = len(jobs) // count + 1
    own, *shares = (jobs[start : start + size] for start in range(1, len(jobs), size))
    workers = [_Worker(share) for share in shares]
    return [*first, *_problems(own), *(p for worker in workers for p in worker.problems())]


def _problems(jobs: Sequence[Job]) -> list[Problem]:
    return [problem for path, place in jobs for problem in check_file(path, place).problems]


class _Worker:
    """A bare fork: importing multiprocessing takes as long as checking a thousand reports."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = jobs
        self._pipe, sink = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                os.close(self._pipe)
                with open(sink, "wb") as stream:
                    stream.write(marshal.dumps([tuple(problem) for problem in _problems(jobs)]))
                os._exit(0)
            finally:
                os._exit(1)
        os.close(sink)

    def problems(self) -> list[Problem]:
        with open(self._pipe, "rb") as stream:
            answer = stream.read()
        if os.waitpid(self._pid, 0)[1] != 0:  # its silence must not pass for "all valid"
            return _problems(self._jobs)
        return [Problem(*fields) for fields in marshal.loads(answer)]
