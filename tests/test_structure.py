"""Imports point one way, and a commit loads nothing heavy."""

import ast
import re
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from tests.support import CHECKOUT

HEAVY = {
    "git",
    "jsonschema",
    "rich",
    "ruamel",
    "markdown_it",
    "detect_secrets",
    "psutil",
    "sqlite3",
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


@pytest.mark.parametrize("depth", [2, 3], ids=["packages", "modules"])
def test_there_is_no_import_cycle(depth):
    graph = defaultdict(set)
    for module, names in imports().items():
        own, *others = (".".join(name.split(".")[:depth]) for name in (module, *names))
        graph[own] |= set(others) - {own}
    assert len(list(TopologicalSorter(graph).static_order())) > 10  # it raises on a cycle


def test_few_modules_start_programs():
    package = CHECKOUT / "scout_lifecycle"
    starters = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"(?m)^ *(import subprocess|from (subprocess|git) import)", path.read_text())
    }
    assert starters == {"vcs/git.py", "vcs/repository.py", "agents/process.py", "setup/steps.py"}


@pytest.mark.parametrize("stage", ["pre-commit", "post-commit"])
def test_an_ordinary_commit_loads_no_heavy_library(repo, stage):
    repo.add_scout()
    repo.scout("close", "checkout")
    repo.commit_all()
    hook = (sys.executable, "-X", "importtime", "-m", "scout_lifecycle", "hook", stage)
    lines = repo.run(*hook, env={"GIT_INDEX_FILE": ".git/index"}).stderr.splitlines()
    loaded = {line.rpartition("| ")[2].strip().partition(".")[0] for line in lines}
    assert "scout_lifecycle" in loaded
    assert not loaded & HEAVY
