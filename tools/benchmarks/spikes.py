"""What a spike costs beyond its agents."""

import time
from statistics import median

from tests.support import PAY, Repo
from tools.benchmarks.timing import print_head, print_row

ROUNDS = 5
SIZES = (100, 2_000, 20_000)
STUBBORN = "--agent-command=sh -c 'trap \"\" TERM; echo x > new; sleep 300'"


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def spike(repo, status, *flags):
    results = repo.scout("spike", "one | two", "--json", *flags).json["results"]
    assert all(r["status"] == status and "b/new" in r["diff"] for r in results), results


def by_hand(repo):
    """The same work with plain git, one worktree after the other."""
    for name in ("../one", "../two"):
        repo.git("worktree", "add", "--detach", name)
        repo.write(f"{name}/new", "")
        repo.git("add", "-A", cwd=name)
        assert "b/new" in repo.git("diff", "--cached", "--binary", cwd=name)
        repo.git("worktree", "remove", "--force", name)


def measure(folder, size):
    repo = Repo.create(folder / f"repo-{size}")
    for number in range(size):
        repo.write(f"src/{number // 50}/{number}.py", f"# {number}\n{PAY * 8}")
    repo.commit_all()
    repo.git("gc")
    works = (lambda: spike(repo, "finished", "--agent-command=touch new"), lambda: by_hand(repo))
    pairs = [[timed(work) for work in works] for _ in range(ROUNDS)]
    ours, plain = map(median, zip(*pairs, strict=True))
    deadline = round(2 * ours) + 2
    late = max(
        timed(lambda: spike(repo, "timeout", STUBBORN, f"--deadline={deadline}")) - deadline
        for _ in range(3)
    )
    print_row(f"{size:,}", *(f"{seconds:.2f} s" for seconds in (ours, plain, late)))


def overhead(_, scratch):
    print_head("Files", "Whole spike", "Plain git", "Return after the deadline")
    for size in SIZES:
        measure(scratch, size)
