"""A kill or a failed write at each write in turn. Nothing is lost, and the next run finishes."""

import itertools
import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ARCHIVED, BULLET, CLEAN, DOSSIER, ID, REGISTRY, RUNTIME, Repo
from tests.verbs.agent import drafted, prep, slots, verb

TEXT = "## Why\n\n" + "Double charges.\n" * 9
EDIT = "An unstaged edit.\n"
each_fault = pytest.mark.parametrize("kind", ["kill", "ENOSPC"])


def with_each_fault(repo, kind, act):
    """Yield a copy of the project after `act` met a fault at write 1, 2, ... until it met none."""
    folder = repo.path.parent
    script = Path(__file__).with_name("faulty_scout.py")
    program = Repo(folder).write("faulty", f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
    program.chmod(0o755)
    for number in itertools.count(1):
        copy = Repo(shutil.copytree(repo.path, folder / f"copy-{number}"))
        mark = folder / f"fault-{number}"
        env = {"FAULT": f"{kind} {number}", "FAULT_MARK": str(mark), "GIT_CONFIG_COUNT": "1"}
        env |= {"GIT_CONFIG_KEY_0": "scout.program", "GIT_CONFIG_VALUE_0": str(program)}
        act(Repo(copy.path, env), program)
        if not mark.exists():
            assert number > 5
            return
        yield copy


@pytest.fixture
def project(hooked):
    hooked.write(DOSSIER, TEXT)
    hooked.commit_all()
    hooked.write(DOSSIER, EDIT + TEXT)
    hooked.add_scout()
    return hooked


def assert_whole(repo):
    closed = f"{TEXT}\n## Sub-task scouts\n\n{BULLET}\n"
    assert repo.git("show", f"HEAD:{DOSSIER}") == closed
    assert repo.read(DOSSIER) == EDIT + closed
    assert (
        repo.git("show", f"HEAD:{ARCHIVED}") == repo.read(f"{RUNTIME}/{ID}.json") == CLEAN.decode()
    )
    assert repo.status() == [f" M {DOSSIER}"]


@each_fault
@pytest.mark.parametrize("command", ["close", "archive"])
def test_close_and_archive(project, kind, command):
    def act(repo, scout):
        repo.run(scout, command, "checkout", expect=None)

    for repo in with_each_fault(project, kind, act):
        repo.scout(command, "checkout")
        repo.git("commit", "-m", "Close", "--no-verify")
        assert_whole(repo)


@each_fault
def test_the_pre_commit_hook(project, kind):
    project.mark_done()
    project.git("add", REGISTRY)

    def act(repo, _):
        repo.run("git", "commit", "-m", "Close", expect=None)

    for repo in with_each_fault(project, kind, act):
        repo.git("commit", "--allow-empty", "-m", "Again")
        assert_whole(repo)


@each_fault
def test_the_post_commit_hook(project, kind):
    def act(repo, _):
        repo.git("commit", "--no-verify", "--allow-empty", "-m", "feature:close checkout")

    for repo in with_each_fault(project, kind, act):
        repo.scout("close", "checkout")
        repo.git("commit", "--allow-empty", "-m", "Again")
        assert_whole(repo)
        assert "| checkout | done |" in repo.git("show", f"HEAD:{REGISTRY}")


@each_fault
def test_the_commit_verb(repo, kind):
    prep(repo)
    prepared = drafted(repo)

    def act(copy, scout):
        copy.run(scout, "commit", "--input", prepared["output_path"], expect=None)

    for copy in with_each_fault(repo, kind, act):
        verb(copy, "commit", prepared)
        assert json.loads(copy.read(prepared["output_path"]))["findings"]
        assert slots(copy) == 1
        assert copy.scout("archive", "checkout", "--json").json["archived"] == [prepared["id"]]


@pytest.mark.parametrize(
    ("mount", "said"),
    [
        ("-t tmpfs -o size=4k none {0} && head -c 4096 /dev/zero > {0}/full", "No space"),
        ("-t tmpfs -o ro none {0}", "Read-only"),
    ],
    ids=["full disk", "read-only folder"],
)
def test_a_real_file_system_that_takes_no_write(project, mount, said):
    if not shutil.which("unshare") or project.run("unshare", "-rm", "true", expect=None).returncode:
        pytest.skip("needs a mount namespace of its own")
    folder = Path(ARCHIVED).parent
    (project.path / folder).mkdir()
    before = project.snapshot()
    line = f"mount {mount.format(folder)} && scout close checkout"
    assert said in project.run("unshare", "-rm", "sh", "-c", line, expect=2, fresh=True).stderr
    assert project.snapshot() == before
    project.scout("close", "checkout")
    project.git("commit", "-m", "Close")
    assert_whole(project)
