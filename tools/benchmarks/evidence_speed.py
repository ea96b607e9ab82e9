"""`scout evidence` on 10,000 scouts, beside the first release, in one run."""

import subprocess
import sys

from scout_lifecycle.evidence.records import records_to_archive
from scout_lifecycle.project import open_project
from scout_lifecycle.store.scouts import Store, record_name
from tests.support import CHECKOUT
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

FIRST_RELEASE = "af4d86b"
SCOUTS = 10_000


def beside_first_release(corpus, scratch):
    """Both run from source with this interpreter. Only today's code reads the archived records."""
    source = scratch / "first-release"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    repo = corpus.project(scratch / "evidence", archived=SCOUTS)
    # The scouts must be younger than the code, for history to show what they saw.
    repo.git("commit", "--amend", "--no-edit", env={"GIT_COMMITTER_DATE": "2026-11-01T00:00:00Z"})
    store = Store(open_project(repo.path))
    pairs = [(scout, scout.report) for scout in store.scouts()]
    records = records_to_archive(store.project, store.git, pairs)
    command = [sys.executable, "-m", "scout_lifecycle", "evidence"]
    runs = [
        Run(repo, command, says(f"in {SCOUTS:,} scouts"), {"PYTHONPATH": str(folder)})
        for folder in (CHECKOUT, source)
    ]

    def compare(case):
        now, then = medians(runs, 3)
        print_row(case, f"{now:.0f}", f"{then:.0f}", f"{now / then:.2f}")

    print_head(f"`scout evidence`, {SCOUTS:,} scouts, ms", "Now", FIRST_RELEASE, "Ratio")
    compare("Code unchanged, no records")
    for name, lines in corpus.lines.items():
        text = repo.read(name).split("\n")
        for number, _ in corpus.random.sample(lines, len(lines) // 10):
            text[number - 1] = text[number - 1].replace("e", "E", 1)
        repo.write(name, "\n".join(["# Moved down", *text]))
    repo.commit_all()
    compare("A tenth of the lines edited, no records")
    for (scout, _), record in zip(pairs, records, strict=True):
        if record:
            repo.write(record_name(scout.path), record)
    repo.commit_all()
    compare("A tenth of the lines edited, with records")
    repo.git("checkout", "HEAD~2", "--", "src")
    compare("Code unchanged, with records")
