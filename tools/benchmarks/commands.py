"""Every other command at three sizes, and a commit through each runner."""

import itertools
from functools import partial

from ruamel.yaml import YAML

from tests.runners import Runners
from tests.support import ENGINE, REGISTRY
from tests.verbs.agent import prep_flags
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SIZES = (100, 1000, 10_000)
COMMANDS = {
    "validate": "none invalid",
    "doctor": "All is well",
    "ci": "0 errors",
    "ci --base HEAD~": "0 errors",
    "evidence": " exact",
    "list": "scout-feature-0",
    "show scout-feature-0-2026-12-01-000001": "scout-feature-0",
    "search event loop": "scout-feature-",
    "recall src/logging/handlers.py": "scout-feature-",
    "capture ../answer.md --question=Where?": "1 place",
    "summary": "In all",
    "archive": "Nothing to archive",
    "retract --dry-run scout-feature-0-2026-12-01-000001": "Would change",
    "retire --dry-run scout-feature-0-2026-12-01-000001": "Would change",
    "init --runner=git": "Nothing to change",
    "spike a|b --agent-command=true --no-save": "finished",
}


def growth(corpus, scratch):
    repos = [
        corpus.project(scratch / f"all-{size}", archived=size, in_both=size // 10) for size in SIZES
    ]
    (scratch / "answer.md").write_text("The handlers are set up in `src/logging/config.py:60`.\n")
    for repo in repos:
        repo.scout("init", "--runner=git")
        repo.write("src/logging/config.py", "# Moved down\n" + repo.read("src/logging/config.py"))
        repo.commit_all()
    print_head("Command, ms", *(f"{size:,} scouts" for size in SIZES), "Worst growth for 10 times")
    for command, answer in COMMANDS.items():
        times = medians([Run(repo, ["scout", *command.split()], says(answer)) for repo in repos], 3)
        worst = max(large / small for small, large in itertools.pairwise(times))
        name = " ".join(command.split()[: 2 if "--base" in command else 1])
        print_row(f"`{name}`", *(f"{time:.0f}" for time in times), f"{worst:.1f}")


def close_growth(corpus, scratch):
    times = []
    for size in SIZES:
        repo = corpus.project(scratch / f"close-{size}", runtime=size)
        times.append(
            Run(repo, ["scout", "close", "checkout"], says(f"Archived {size:,}")).seconds()
        )
        assert "| checkout | done" in repo.read(REGISTRY)
    worst = max(large / small for small, large in itertools.pairwise(times))
    print_row("`close`, one run", *(f"{time * 1000:.0f}" for time in times), f"{worst:.1f}")


def through_runners(corpus, scratch):
    runners = Runners(scratch / "runners")
    print_head("Work, ms", "Runner", *(f"{size:,} archived" for size in SIZES))
    for runner in ("git", "prek", "pre-commit"):
        paths = {size: scratch / f"{runner}-{size}" for size in SIZES}
        repos = [corpus.project(path, archived=size, in_both=100) for size, path in paths.items()]
        works = {
            "An ordinary `git commit`": ordinary_commit,
            "One that closes a feature of 20 scouts": closing_commit,
        }
        for repo in repos:
            runners.install(repo, runner)
        if runner != "git":
            works["`scout-prep`, manual stage"] = partial(manual_prep, runner=runner)
        for name, work in works.items():
            times = medians([work(repo, corpus) for repo in repos], 7)
            print_row(name, runner, *(f"{time:.0f}" for time in times))


def ordinary_commit(repo, _):
    return Run(repo, ["git", "commit", "--allow-empty", "-m", "Work"], says("Work"))


def closing_commit(repo, corpus):
    rounds = itertools.count()

    def close():
        slug = f"round-{next(rounds)}"
        for number in range(20):
            repo.add_scout(**corpus.report(number, slug))
        repo.write(REGISTRY, repo.read(REGISTRY) + f"| {slug} | done | | |\n")
        return ["git", "commit", "-am", "Close"]

    return Run(repo, close, says("Archived 20 scouts"))


def manual_prep(repo, _, runner):
    config = YAML().load(repo.read(".pre-commit-config.yaml"))
    config["repos"][0]["hooks"].append({"id": "scout-prep", "args": prep_flags()})
    repo.write(".pre-commit-config.yaml", config)
    repo.write(ENGINE, {"max_scouts_per_session": 100})
    repo.commit_all()
    return Run(
        repo, [runner, "run", "--hook-stage", "manual", "scout-prep"], says("Prepared scout-")
    )
