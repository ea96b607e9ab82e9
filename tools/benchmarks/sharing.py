"""Commits and `scout share` on a machine that has many scouts of its own."""

import itertools

from tools.benchmarks.commands import closing_commit
from tools.benchmarks.timing import Run, medians, print_head, print_row, says


def own_archive(corpus, scratch):
    """The first commit clears the runtime copies, and is timed apart."""
    print_head("Own scouts archived", "The first commit, ms", "Then one that closes 20, ms")
    for size in (0, 2500):
        repo = corpus.project(scratch / f"own-{size}", archived=2500, in_both=size)
        repo.scout("init", "--runner=git")
        repo.git("add", "-A")
        first = Run(repo, ["git", "commit", "-m", "Hooks"], says("Hooks")).seconds()
        (closing,) = medians([closing_commit(repo, corpus)], 7)
        print_row(f"{size:,}", f"{first * 1000:.0f}", f"{closing:.0f}")


def local_surveys(corpus, scratch):
    print_head("Local surveys", "A commit that mentions none, ms", "`share`", "`share --all`")
    for size in (1, 100):
        repo = corpus.project(scratch / f"local-{size}")
        corpus.keep_surveys(repo, size)
        repo.scout("init", "--runner=git")
        repo.commit_all()
        numbers = itertools.count()

        def commit(repo=repo, numbers=numbers):
            repo.write("shop/pay.py", f"step = {next(numbers)}\n")
            return ["git", "commit", "-qam", "Work"]

        runs = [
            Run(repo, commit, lambda output: not output),
            Run(repo, ["scout", "share"], says(f"has {size} scout")),
            Run(repo, ["scout", "share", "--all", "--dry-run"], says(f"stage {size} scout")),
        ]
        print_row(size, *(f"{time:.0f}" for time in medians(runs, 7)))
