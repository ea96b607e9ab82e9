"""Input past a limit is refused under a cap on memory and on processor time."""

import os

import pytest

from tests.support import ARCHIVED, CLEAN, DOSSIER, ENGINE, REGISTRY, RUNTIME, report
from tests.verbs.agent import prep

STORED = f"{RUNTIME}/a.json"
TERABYTE = 2**40


def capped(repo, command, expect):
    line = f"ulimit -v 1000000; ulimit -t 20; scout {command}"
    return repo.shell(line, expect=expect, fresh=True).output


@pytest.mark.parametrize(
    ("name", "command", "status"),
    [
        (STORED, "validate", 1),
        (STORED, f"commit --input {STORED}", 2),
        (ENGINE, "validate", 2),
        (REGISTRY, "close checkout", 2),
        (DOSSIER, "close checkout", 2),
    ],
)
def test_a_huge_file(repo, name, command, status):
    repo.write(DOSSIER, "text\n")
    repo.commit_all()
    repo.add_scout()
    os.truncate(repo.write(name, "x"), TERABYTE)
    assert "limit of 5 MB" in capped(repo, command, status)
    assert os.path.getsize(repo.path / name) == TERABYTE


def test_a_huge_staged_report(repo):
    repo.write(ARCHIVED, CLEAN + b" " * 20_000_000)
    repo.git("add", "-A")
    assert "limit of 5 MB" in capped(repo, "validate --staged", 1)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[" * 65 + "]" * 65, "64 levels"),
        ('{"a":' * 900_000, "64 levels"),
        ("[" + "1," * 2_000_000 + "]", "500,000 tokens"),
        ('"' + "\\" * 4_000_001, "cut short"),
        ("{ " * 2_000_000, "64 levels"),
        ("\n" * 5_000_000, "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_deep_or_wide_document(repo, content, said):
    repo.write(STORED, content)
    assert said in capped(repo, "validate", 1)


def test_only_the_first_thousand_problems_of_a_file_are_explained(repo):
    repo.write(STORED, report(id="a", findings=[0] * 100_000))
    assert capped(repo, "validate", 1).count("schema_invalid") == 1000


@pytest.mark.parametrize("name", [REGISTRY, DOSSIER])
def test_too_many_lines(repo, name):
    repo.add_scout()
    repo.write(name, "| checkout | paused |\n" + "\n" * 1_000_000)
    repo.commit_all()
    assert "100,000 lines" in capped(repo, "close checkout", 2)


@pytest.mark.parametrize("piece", ["|", "`", "[", "<!--", "> "])
def test_a_hostile_line_within_the_limits(repo, piece):
    repo.add_scout()
    line = piece * (1_000_000 // len(piece)) + " x `\n-->\n"
    for name, text in ((REGISTRY, "| checkout | paused |\n"), (DOSSIER, "## Why\n")):
        repo.write(name, f"{text}\n{line}")
    repo.commit_all()
    assert "Archived 1 scout" in capped(repo, "close checkout", 0)


def test_a_named_pipe_is_not_waited_for(repo):
    (repo.path / RUNTIME).mkdir(parents=True)
    os.mkfifo(repo.path / STORED)
    assert "Not a regular file" in capped(repo, "validate", 1)


def test_a_huge_state_is_set_aside(repo):
    os.truncate(repo.write(f"{RUNTIME}/.state.json", ""), TERABYTE)
    assert prep(repo).codes == ["state_damaged"]
