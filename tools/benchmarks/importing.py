"""`python -m tools.benchmarks.importing [N]`: time `scout import` on N transcripts, 500 by default.

The project is a clone of this one. Each sub-agent read six files at one of the last 50 commits.
"""

import random
import resource
import sys
import time

from tests.importing.transcripts import Claude, Codex
from tests.support import CHECKOUT, Repo, scratch_folder

COMMITS, FILES_READ = 50, 6


def write_transcripts(repo, total):
    chance = random.Random(0)
    log = repo.git("log", "--reverse", "--first-parent", f"-{COMMITS}", "--format=%ct %H")
    commits = list(dict(map(str.split, log.splitlines())).items())  # the last of each second
    for number in range(total):
        seconds, commit = commits[number * len(commits) // total]
        repo.git("checkout", "-q", "--detach", commit)
        modules = [p for p in repo.path.glob("scout_lifecycle/*/[a-z]*.py") if p.stat().st_size]
        paths = chance.sample(sorted(modules), FILES_READ)
        if number % 4:
            agent = Claude(repo.path, seconds=int(seconds) + 0.5)
            for path in paths:
                agent.reads(path)
        else:
            agent = Codex(repo.path, commit, seconds=int(seconds) + 0.5).is_told("Look.")
            for path in paths:
                agent.runs(f"cat {path}", path.read_text())
        agent.says("\n".join([f"# Survey {number}\n", *map(citations, paths)]))


def citations(path):
    items = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.startswith("def "):
            name = line.removeprefix("def ").partition("(")[0]
            items.append(f"- `{name}` does its part at {path}:{number}.")
    return "\n".join(items[:4])


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(scratch, total=500):
    Repo(scratch).git("clone", "-q", CHECKOUT, "project")
    repo = Repo(scratch / "project")
    write_transcripts(repo, total)
    for label in "first import", "second import":
        started, used = time.perf_counter(), processor_seconds()
        surveys = repo.scout("import", "--json").json["surveys"]
        wall, processor = time.perf_counter() - started, processor_seconds() - used
        unsure = sum(bool(survey["unsure"]) for survey in surveys)
        print(f"{label}: {len(surveys)} kept, {unsure} unsure, {wall:.1f} s, CPU {processor:.1f} s")


if __name__ == "__main__":
    with scratch_folder() as folder:
        main(folder, *map(int, sys.argv[1:]))
