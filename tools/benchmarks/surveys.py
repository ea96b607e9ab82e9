"""Capture, share and show, on a small and a large survey of Python's standard library.

The last row shows surveys of pydantic-ai, whose files are far larger, three releases later.
"""

import ast
import itertools
import os
import random
import sysconfig
from pathlib import Path

from tests.support import CHECKOUT, CLEAN, Repo
from tools.benchmarks.definitions_inputs import Pair
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SIZES = {"3 definitions in 1 file": (3, 1), "40 definitions in 15 large files": (40, 15)}
RELEASES = Pair(".py", "pydantic-ai-slim", "2.82.0", "2.85.0", "pydantic_ai")


def main(_, scratch):
    print_head("Work, ms", *SIZES, "check-jsonschema, one file", "Ratio, large")
    repos = [of_standard_library(scratch, *size) for size in SIZES.values()]
    report = repos[0].write("../report.json", CLEAN)
    schema = CHECKOUT / "scout_lifecycle/schemas/report.schema.json"
    peer = Run(repos[0], ["check-jsonschema", "--schemafile", schema, report], says("ok"))

    def measure(name, make_run):
        *ours, theirs = medians([*map(make_run, repos), peer], 9)
        print_row(name, *(f"{t:.0f}" for t in (*ours, theirs)), f"{theirs / ours[-1]:.1f}")

    measure("`show`, code unchanged", lambda r: Run(r, ["scout", "show", r.id], says("unchanged.")))
    measure("`capture`", lambda r: Run(r, ["scout", "capture", r.answer], says("Kept")))
    measure("`share`", share)
    for repo in repos:
        edit(repo)
    measure("`show`, every file edited", lambda r: Run(r, ["scout", "show", r.id], says("```diff")))
    repos = [of_old_release(scratch, *size) for size in SIZES.values()]
    for repo in repos:
        RELEASES.copy(RELEASES.new, repo.path)
        repo.commit_all("Three releases")
    measure(
        "`show`, three releases on", lambda r: Run(r, ["scout", "show", r.id], says("rests on"))
    )


def of_standard_library(scratch, number, files):
    repo = Repo.empty(scratch / f"surveyed-{files}")
    for module in largest(Path(sysconfig.get_path("stdlib")).glob("*.py"), files):
        repo.write(f"src/{module.name}", module.read_bytes())
    return surveyed(repo, number, files)


def of_old_release(scratch, number, files):
    repo = Repo.empty(scratch / f"released-{files}")
    RELEASES.copy(RELEASES.old, repo.path)
    return surveyed(repo, number, files)


def largest(modules, count):
    return sorted(modules, key=lambda module: module.stat().st_size)[-count:]


def surveyed(repo, number, files):
    """Capture a survey that cites the last line of some functions in the largest modules."""
    rng = random.Random(os.environ.get("SEED", "1"))
    repo.cited = []
    for index, module in enumerate(largest(repo.path.rglob("*.py"), files)):
        name = module.relative_to(repo.path).as_posix()
        nodes = ast.walk(ast.parse(module.read_bytes()))
        functions = [n for n in nodes if isinstance(n, ast.FunctionDef) and len(n.body) > 2]
        for function in rng.sample(functions, len(range(index, number, files))):
            repo.cited.append((name, function.name, function.body[-1]))
    repo.commit_all("Start")
    bullets = [
        f"- `{function}` ends its work at `{name}:{last.lineno}`, once all its checks have passed."
        for name, function, last in repo.cited
    ]
    repo.answer = repo.write(f"../{repo.path.name}.md", "# How calls end\n\n" + "\n".join(bullets))
    repo.id = repo.scout("capture", repo.answer, "--json").json["id"]
    return repo


def share(repo):
    def next_survey():
        return ["scout", "share", repo.scout("capture", repo.answer, "--json").json["id"]]

    return Run(repo, next_survey, says(".aioson/surveys/"))


def edit(repo):
    """Move every line down, and change every third cited function."""
    for name, cited in itertools.groupby(repo.cited, key=lambda place: place[0]):
        lines = repo.read(name).split("\n")
        changed = sorted((last for _, _, last in list(cited)[::3]), key=lambda node: -node.lineno)
        for last in changed:
            lines.insert(last.lineno - 1, " " * last.col_offset + "audit()")
        repo.write(name, "\n".join(["# Moved down", *lines]))
