"""The rules for Windows and macOS, each with the system's behaviour acted out on this one."""

import os
import shutil
import stat
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from scout_lifecycle.agents.agent import Task
from scout_lifecycle.agents.ask import ask
from scout_lifecycle.agents.choice import command_agent
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import ProcessTree, run_process
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.programs import find_program, for_subprocess
from scout_lifecycle.problems import Refusal
from scout_lifecycle.vcs.git import Git
from scout_lifecycle.vcs.worktrees import worktree


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")


def test_a_program_in_the_current_folder_is_never_found(stage, tmp_path, monkeypatch, windows):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".::{stage.bin}")
    (tmp_path / "git.exe").touch(0o755)
    assert find_program("git") is None
    real = stage.program("", "git.exe")
    assert find_program("git") == find_program("git.exe") == str(real)


def test_a_git_in_the_project_is_never_started(repo, stage):
    repo.write("git", f"#!/bin/sh\ntouch {stage.notes}/started\n").chmod(0o755)
    repo.scout("spike", "a | b", "--agent-command=true", env={"PATH": f".:{stage.bin}"})
    assert list(stage.notes.iterdir()) == []


def test_the_batch_file_is_found_and_not_the_shell_script_beside_it(stage, windows):
    stage.program("", "codex")
    shim = stage.program("", "codex.cmd")
    assert find_program("codex") == str(shim)


def test_every_argument_of_a_batch_file_is_quoted(windows):
    words = [r"C:\R&D\codex.CMD", "a&b", "C:\\folder\\", ""]
    assert for_subprocess(words) == r'"C:\R&D\codex.CMD" "a&b" "C:\folder\\" ""'
    assert for_subprocess(["codex.exe", "a&b"]) == ["codex.exe", "a&b"]


@pytest.mark.parametrize("word", ['say "a" & b', "%PATH%", "two\nlines"])
def test_an_argument_that_quotes_cannot_protect_is_refused(windows, word):
    with pytest.raises(Refusal, match="batch file"):
        for_subprocess(["codex.cmd", word])


def test_an_agent_behind_a_batch_file_gets_its_arguments_and_utf_8(stage, tmp_path, windows):
    stage.program("print(sys.argv[1:], sys.stdin.read())", "agent.cmd")
    env = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    answer = ask(command_agent("agent R&D"), Task("Ёж → 🦔", tmp_path), Deadline(120), env)
    assert answer.transcript.final_text == "['R&D'] Ёж → 🦔"


def test_a_write_waits_for_a_reader(tmp_path, monkeypatch, windows):
    refusals, replace = [PermissionError()] * 3, os.replace

    def replace_when_nobody_reads(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_when_nobody_reads)
    files.write(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"

    monkeypatch.setattr(files, "_READER_SECONDS", 0.05)
    refusals += [PermissionError(13, "Access is denied")] * 10_000
    with pytest.raises(PermissionError):
        files.write(tmp_path / "file", b"newer")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_nothing_is_deleted_through_a_junction(repo, stage, monkeypatch):
    lstat = os.lstat

    def links_are_junctions(path, **options):
        status = lstat(path, **options)
        if stat.S_ISLNK(status.st_mode) and os.path.basename(path) == "node_modules":
            return SimpleNamespace(st_mode=stat.S_IFDIR | 0o777, st_reparse_tag=0xA0000003)
        return status

    monkeypatch.setattr(os, "lstat", links_are_junctions)
    with worktree(Git(repo.path), stage.tmp) as tree:
        (tree.path / "node_modules").symlink_to(repo.path / "shop")
    assert (repo.status(), list(stage.tmp.iterdir())) == ([], [])


@pytest.fixture
def stranger():
    with subprocess.Popen([shutil.which("sleep"), "300"], start_new_session=True) as process:
        yield process
        process.kill()


def run_until_ready(stage, code, on_start=lambda _: None):
    program = stage.program(f"{code}; note('ready'); time.sleep(300)")
    quiet = dict.fromkeys(("stdout", "stderr"), lambda _: None)
    is_ready = (stage.notes / "ready").exists
    run_process(
        [str(program)], stage.tmp, os.environ, **quiet, must_stop=is_ready, on_start=on_start
    )


def test_an_orphan_whose_parents_id_our_agent_now_has_is_spared(stage, stranger, monkeypatch):
    agent, ppid, created = [], psutil.Process.ppid, psutil.Process.create_time
    monkeypatch.setattr(
        psutil.Process, "ppid", lambda p: agent[0] if agent and p.pid == stranger.pid else ppid(p)
    )
    monkeypatch.setattr(
        psutil.Process, "create_time", lambda p: created(p) - 60 * (p.pid == stranger.pid)
    )
    run_until_ready(stage, "stubborn_child()", agent.append)
    assert (stage.survivors(), stranger.poll()) == ([], None)


def test_a_stranger_with_the_id_of_a_killed_runs_agent_is_spared(stranger, tmp_path):
    roster = tmp_path / "processes"
    roster.write_text(f"{stranger.pid}@{psutil.Process(stranger.pid).create_time() - 60}\n")
    ProcessTree("token", roster).stop_orphans()
    assert stranger.poll() is None


def test_an_agent_is_stopped_where_no_environment_can_be_read(stage, monkeypatch):
    def denied(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "environ", denied)
    run_until_ready(stage, "stubborn_child(); stubborn_child(start_new_session=True)")
    assert stage.survivors() == []
