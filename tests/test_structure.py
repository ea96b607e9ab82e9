"""Imports point one way, and a commit loads nothing heavy."""

import ast
import re
import sys
from collections import Counter
from graphlib import TopologicalSorter

from tests.support import CHECKOUT, ID

HEAVY = {
    "git",
    "jsonschema",
    "rich",
    "ruamel",
    "markdown_it",
    "detect_secrets",
    "psutil",
    "sqlite3",
    "jsonschema_rs",
    "rapidfuzz",
}


def imports():
    """Each module with the modules of ours that it imports, lazily or not."""
    graph = {}
    for path in (CHECKOUT / "scout_lifecycle").rglob("*.py"):
        module = ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)
        nodes = (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom))
        graph[module.removesuffix(".__init__")] = {
            name
            for node in nodes
            for alias in node.names
            for name in (node.module, f"{node.module}.{alias.name}")
        }
    return {module: names & graph.keys() for module, names in graph.items()}


def test_imports_keep_to_the_layers_of_the_architecture_page():
    table = (CHECKOUT / "docs/architecture.md").read_text().partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| (`.*?`) \|", table)
    depth = {name: at for at, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    graph = {module: names for module, names in imports().items() if module.count(".")}
    del graph["scout_lifecycle.__main__"]
    assert {module.split(".")[1] for module in graph} == depth.keys()
    upward = [
        (module, name)
        for module, names in graph.items()
        for name in names - {"scout_lifecycle"}
        if (own := module.split(".")[1]) != (other := name.split(".")[1])
        and depth[other] <= depth[own]
    ]
    assert upward == []


def test_no_two_modules_import_each_other():
    graph = {module: names - {"scout_lifecycle"} for module, names in imports().items()}
    assert len(list(TopologicalSorter(graph).static_order())) > 10  # it raises on a cycle


def test_no_two_public_classes_have_one_name():
    names = Counter()
    for path in (CHECKOUT / "scout_lifecycle").rglob("*.py"):
        names.update(re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text()))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_command_line_and_the_agent_hook_print():
    package = CHECKOUT / "scout_lifecycle"
    printing = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        if re.search(r"\bprint\(|sys\.std(out|err)|from rich", path.read_text())
    }
    assert printing <= {"cli", "agent_hooks"}


def test_the_api_loads_when_it_is_used_and_the_manual_lists_it(repo):
    script = (
        "import sys, scout_lifecycle\n"
        "assert [name for name in sys.modules if name.startswith('scout_lifecycle.')] == []\n"
        "for name in scout_lifecycle.__all__:\n"
        "    assert getattr(scout_lifecycle, name).__doc__, name\n"
        "    print(name)"
    )
    names = repo.run(sys.executable, "-c", script).stdout.split()
    page = (CHECKOUT / "docs/api.md").read_text()
    assert [name for name in names if f"`{name}" not in page] == []
    repo.add_scout()
    example = re.search(r"(?s)```python\n(.*?)```", page)[1]
    ran = repo.run(sys.executable, "-c", example)
    assert (ran.stdout.split()[:2], ran.stdout.split()[-1]) == (["shop/pay.py", "42"], repr([ID]))
    assert (ran.stderr, repo.status()) == ("", [])


def test_few_modules_start_programs():
    package = CHECKOUT / "scout_lifecycle"
    starters = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"(?m)^ *(import subprocess|from (subprocess|git) import)", path.read_text())
    }
    assert starters == {
        "reading/catch_up.py",
        "vcs/git.py",
        "vcs/repository.py",
        "agents/processes.py",
        "setup/plan.py",
    }


def test_an_ordinary_commit_loads_no_heavy_library(hooked):
    hooked.add_scout()
    hooked.add_scout(id="of-another-branch", feature_slug="elsewhere")
    hooked.scout("close", "checkout")
    hooked.commit_all()
    hooked.git("commit", "--allow-empty", "-m", "The first after a close also looks for an amend")
    hook = (sys.executable, "-X", "importtime", "-m", "scout_lifecycle", "hook", "pre-commit")
    lines = hooked.run(*hook, env={"GIT_INDEX_FILE": ".git/index"}).stderr.splitlines()
    loaded = {line.rpartition("| ")[2].strip().partition(".")[0] for line in lines}
    assert "scout_lifecycle" in loaded
    assert loaded & HEAVY == set()
