"""The shortcuts that the hooks take to start quickly."""

import json
import shutil
import sys

import pytest

from scout_lifecycle.vcs import listing
from scout_lifecycle.vcs.git import Git


def test_a_git_that_was_started_early_does_not_answer_from_an_old_index(repo):
    repo.write("new.txt", "new")
    git, specs = Git(repo.path), [":0:shop/pay.py", ":0:new.txt"]
    git.start_oids_early()
    assert git.oids(specs) == [repo.git("rev-parse", "HEAD:shop/pay.py").strip(), None]
    git.start_oids_early()
    git.run("add", "new.txt")
    assert None not in git.oids(specs)


@pytest.mark.parametrize("git_dir", [".git", "../elsewhere"])
def test_a_listing_that_is_kept_follows_each_change_of_the_index(repo, monkeypatch, git_dir):
    shutil.copytree(repo.path / ".git", repo.path / "../elsewhere")
    monkeypatch.setenv("GIT_DIR", git_dir)
    git = Git(repo.path)
    assert "new.txt" not in listing.entries(git)
    for content in "abc":  # The index keeps its size.
        repo.write("new.txt", content)
        repo.git("add", "new.txt")
        assert listing.entries(git)["new.txt"].oid == repo.git("hash-object", "new.txt").strip()


def test_a_file_read_loads_no_slow_module(repo):
    repo.add_scout()
    repo.commit_all()
    script = "from scout_lifecycle.__main__ import scout; scout()"
    hook = (sys.executable, "-X", "importtime", "-c", script, "hook", "agent")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo.path / "shop/pay.py")}}
    for session in range(10):  # The first calls make the index, which takes more.
        event = {"hook_event_name": "PostToolUse", "session_id": str(session), **read}
        ran = repo.run(*hook, stdin=json.dumps({**event, "cwd": str(repo.path)}))
        loaded = {line.rpartition("| ")[2].strip() for line in ran.stderr.splitlines()}
        if "scout_lifecycle.reading.catch_up" not in loaded:
            break
    assert "<scout-offer>" in json.loads(ran.stdout)["hookSpecificOutput"]["additionalContext"]
    assert loaded & {"datetime", "typing", "pathlib", "subprocess"} == set()
