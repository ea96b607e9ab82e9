"""Check many files, on every core where that pays. Only the problems are kept."""

from collections.abc import Sequence
from typing import Any

from scout_lifecycle.helpers.parallel import in_shares
from scout_lifecycle.problems import Problem
from scout_lifecycle.reports.check import Place, check_file

Job = tuple[str, Place | None]

FILES_PER_WORKER = 300  # fewer are done before a fork has paid for itself


def problems_in(jobs: Sequence[Job]) -> list[Problem]:
    first = _problems(jobs[:1])  # starts the engine, which the workers then inherit
    rest = in_shares(_problems, jobs[1:], len(jobs) // FILES_PER_WORKER)
    return [Problem(*fields) for fields in (*first, *rest)]


def _problems(jobs: Sequence[Job]) -> list[tuple[Any, ...]]:
    return [tuple(problem) for job in jobs for problem in check_file(*job).problems]
