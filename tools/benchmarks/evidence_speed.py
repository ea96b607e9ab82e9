"""`scout evidence` on 10,000 reports, with and without evidence records."""

from scout_lifecycle.evidence.archiving import records_to_archive
from scout_lifecycle.project import open_project
from scout_lifecycle.store.reports import evidence_name
from scout_lifecycle.store.scouts import Store
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SCOUTS = 10_000


def main(corpus, scratch):
    repo = corpus.project(scratch / "evidence", archived=SCOUTS)
    # The scouts must be younger than the code, for history to show what they saw.
    repo.git("commit", "--amend", "--no-edit", env={"GIT_COMMITTER_DATE": "2026-11-01T00:00:00Z"})
    store = Store(open_project(repo.path))
    pairs = [(scout, scout.report) for scout in store.scouts()]
    records = records_to_archive(store.project, store.git, pairs)
    run = Run(repo, ["scout", "evidence"], says(f"in {SCOUTS:,} scouts"))

    def measure(case):
        (time,) = medians([run], 3)
        print_row(case, f"{time:.0f}")

    print_head(f"`scout evidence`, {SCOUTS:,} scouts", "ms")
    measure("Code unchanged, no records")
    for name, lines in corpus.lines.items():
        text = repo.read(name).split("\n")
        for number, _ in corpus.random.sample(lines, len(lines) // 10):
            text[number - 1] = text[number - 1].replace("e", "E", 1)
        repo.write(name, "\n".join(["# Moved down", *text]))
    repo.commit_all()
    measure("A tenth of the lines edited, no records")
    for (scout, _), record in zip(pairs, records, strict=True):
        if record:
            repo.write(evidence_name(scout.path), record)
    repo.commit_all()
    measure("A tenth of the lines edited, with records")
    repo.git("checkout", "HEAD~2", "--", "src")
    measure("Code unchanged, with records")
