"""Capture, share and show, on a small and a large survey of Python's standard library."""

import ast
import itertools
import os
import random
import sysconfig
from pathlib import Path

from tests.support import CHECKOUT, CLEAN, Repo
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SIZES = {"3 definitions in 1 file": (3, 1), "40 definitions in 15 large files": (40, 15)}


def main(_, scratch):
    print_head("Work, ms", *SIZES, "check-jsonschema, one file", "Ratio, large")
    repos = [
        project(scratch / f"surveyed-{files}", number, files) for number, files in SIZES.values()
    ]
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


def project(path, number, files):
    """The largest modules, and a survey that cites the last line of some of their functions."""
    rng = random.Random(os.environ.get("SEED", "1"))
    modules = Path(sysconfig.get_path("stdlib")).glob("*.py")
    largest = sorted(modules, key=lambda module: module.stat().st_size)[-files:]
    repo = Repo.empty(path)
    repo.cited = []
    for index, module in enumerate(largest):
        name = f"src/{module.name}"
        repo.write(name, module.read_bytes())
        nodes = ast.walk(ast.parse(module.read_bytes()))
        functions = [n for n in nodes if isinstance(n, ast.FunctionDef) and len(n.body) > 2]
        for function in rng.sample(functions, len(range(index, number, files))):
            repo.cited.append((name, function.name, function.body[-1]))
    repo.commit_all("Start")
    bullets = [
        f"- `{function}` ends its work at `{name}:{last.lineno}`, once all its checks have passed."
        for name, function, last in repo.cited
    ]
    repo.answer = repo.write(f"../{path.name}.md", "# How calls end\n\n" + "\n".join(bullets))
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
