"""Time whole processes, and check each one's answer."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from typing import NamedTuple

from tests.support import Repo


class Run(NamedTuple):
    repo: Repo
    command: list | Callable  # a callable prepares, untimed, and returns the command
    answers: Callable  # is this the output of a run that did all its work?
    env: dict = {}  # noqa: RUF012

    def seconds(self):
        command = self.command() if callable(self.command) else self.command
        env = {**os.environ, **self.repo.env, **self.env}
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=self.repo.path, env=env, capture_output=True, check=False
        )
        elapsed = time.perf_counter() - started
        output = (done.stdout + done.stderr).decode()
        assert done.returncode == 0 and self.answers(output), f"{command[:3]}: {output[-2000:]}"
        return elapsed


def says(text):
    return lambda output: text in output


def medians(runs, rounds):
    """In milliseconds. The runs take turns, so that all meet the same load, after one warm-up."""
    times = [[run.seconds() for run in runs] for _ in range(rounds + 1)]
    return [statistics.median(column) * 1000 for column in zip(*times[1:], strict=True)]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
