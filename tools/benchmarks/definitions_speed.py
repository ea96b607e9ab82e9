"""How long does `scout show` take for 40 definitions in 15 large files that have all changed?

It is timed beside check-jsonschema on one file, after a day's work and after three releases.
"""

import ast
import json
from random import Random

from tests.support import Repo, scratch_folder
from tools.benchmarks.definitions_inputs import Pair
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

RELEASES = Pair(".py", "pydantic-ai-slim", "2.82.0", "2.85.0", "pydantic_ai")
FILES, DEFINITIONS, ROUNDS = 15, 40, 9


def surveyed_project(folder):
    """The old release with one survey of its largest files, and that survey's id and places."""
    repo = Repo.empty(folder)
    RELEASES.copy(RELEASES.old, folder)
    repo.commit_all()
    largest = sorted(folder.rglob("*.py"), key=lambda path: -path.stat().st_size)[:FILES]
    random, places = Random(0), []
    functions = {path: _functions(path) for path in largest}
    for number in range(DEFINITIONS):
        path = largest[number % FILES]
        function = functions[path].pop(random.randrange(len(functions[path])))
        places.append((path, function.body[-1]))
    remark = "is where the limit is checked, before the request is sent"
    cited = (f"- `{path.relative_to(folder)}:{line.lineno}` {remark}." for path, line in places)
    repo.scout("capture", "-", "--question", "Where?", stdin="\n".join(["# Limits", *cited]))
    (scout_id,) = repo.listed()
    return repo, scout_id, places


def _functions(path):
    nodes = ast.walk(ast.parse(path.read_bytes()))
    functions = [n for n in nodes if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef))]
    return [function for function in functions if isinstance(function.body[-1], ast.Return)]


def do_a_days_work(places):
    """Add a line to one cited function in each file, and a function at its end."""
    for path, statement in places[:FILES]:
        lines = path.read_text().split("\n")
        lines.insert(statement.lineno - 1, " " * statement.col_offset + "check_limits()")
        path.write_text("\n".join([*lines, "", "def check_limits():", "    pass", ""]))


def main():
    for version in (RELEASES.old, RELEASES.new):
        RELEASES.fetch(version)  # The scratch folder's HOME has none of pip's settings.
    with scratch_folder() as folder:
        repo, scout_id, places = surveyed_project(folder / "project")
        (folder / "schema.json").write_text(json.dumps({"type": "object"}))
        peer = ["check-jsonschema", "--schemafile", folder / "schema.json", folder / "schema.json"]
        runs = [
            Run(repo, ["scout", "show", scout_id], says("changed")),
            Run(repo, peer, says("ok")),
        ]
        print_head("Since the survey", "scout show", "check-jsonschema")
        do_a_days_work(places)
        print_row("A day's work", *(f"{ms:.0f} ms" for ms in medians(runs, ROUNDS)))
        RELEASES.copy(RELEASES.new, repo.path)
        repo.commit_all()
        print_row("Three releases", *(f"{ms:.0f} ms" for ms in medians(runs, ROUNDS)))


if __name__ == "__main__":
    main()
