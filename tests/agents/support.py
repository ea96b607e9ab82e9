"""Scripted agents, and a PATH on which no real one can be found."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from textwrap import dedent

import psutil
import pytest

from scout_lifecycle import telemetry
from scout_lifecycle.project import open_project
from tests.support import RUNTIME, report

STREAMS = Path(__file__).parent / "streams"
CLIS = ("claude", "codex", "opencode", "opencode2")  # Both OpenCodes are the program `opencode`.
REQUEST = ("--question", "Where is the payment key made?", "--scope-paths", "shop")

_TOOLS = ("git", "sh", "sleep", "cat", "test", "true", "false", "touch", "basename", "sed", "uname")

_PRELUDE = """\
#!{python}
import json, os, shutil, signal, subprocess, sys, time
from pathlib import Path

NOTES = Path({notes!r})

if sys.argv[1:] == ["run", "--help"]:
    print({help_text!r})
    sys.exit()

def git(*arguments):
    subprocess.run(["git", *arguments], check=True, stdout=subprocess.DEVNULL)

def note(name, value=""):
    (NOTES / f".{{os.getpid()}}").write_text(json.dumps(value))
    (NOTES / f".{{os.getpid()}}").rename(NOTES / name)

def await_note(name):
    while not (NOTES / name).exists():
        time.sleep(0.01)

def stubborn_child(**options):
    # Ignored signals stay ignored across exec.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen([shutil.which("sleep"), "300"], **options)
    note(f"pid-{{child.pid}}", child.pid)

note(f"pid-{{os.getpid()}}", os.getpid())
"""


def program_of(cli):
    return cli.removesuffix("2")


class Stage:
    """A folder of programs, a temporary folder, and the notes that the programs leave."""

    def __init__(self, folder):
        self.bin, self.tmp, self.notes = (folder / name for name in ("bin", "tmp", "notes"))
        for path in (self.bin, self.tmp, self.notes):
            path.mkdir()

    def program(self, code, name="agent", help_text=""):
        path = self.bin / name
        prelude = _PRELUDE.format(python=sys.executable, notes=str(self.notes), help_text=help_text)
        path.write_text(prelude + dedent(code))
        path.chmod(0o755)
        return path

    def agent(self, code):
        """The flag that makes this Python code the agent."""
        return f"--agent-command={shlex.quote(str(self.program(code)))}"

    def replay(self, cli, scenario, then=""):
        """Put a CLI on the PATH that prints what the real one printed."""
        stream = (STREAMS / cli / f"{scenario}.jsonl").read_text()
        code = f"note('argv', sys.argv[1:])\nprint({stream!r}, end='', flush=True)\n{then}"
        self.program(code, program_of(cli), "--standalone" if cli == "opencode2" else "--dir")

    def noted(self, name):
        """Wait for a note."""
        deadline = time.monotonic() + 120
        while not (self.notes / name).exists():
            assert time.monotonic() < deadline, f"no program noted {name}"
            time.sleep(0.01)
        return json.loads((self.notes / name).read_text())

    def survivors(self):
        found = []
        for path in self.notes.glob("pid-*"):
            try:
                process = psutil.Process(int(path.read_text()))
                is_same = process.create_time() <= path.stat().st_mtime + 2
                if is_same and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
            except psutil.NoSuchProcess:
                pass
        return found


@pytest.fixture
def stage(tmp_path, monkeypatch, own_environment):
    stage = Stage(tmp_path)
    for name in (*_TOOLS, "scout"):
        (stage.bin / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(stage.bin))
    monkeypatch.setenv("TMPDIR", str(stage.tmp))
    yield stage
    for process in stage.survivors():
        process.kill()


def start(repo, *arguments):
    """`scout` in the background, as a shell would start a job."""
    hang_up = partial(
        signal.signal, signal.SIGHUP, signal.SIG_DFL
    )  # The tests may run under nohup.
    return subprocess.Popen(
        ["scout", *arguments],
        cwd=repo.path,
        env=os.environ,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=hang_up,
    )


def answer(**changes):
    """What a model replies: a report without the keys that prep supplies."""
    keys = ("id", "parent_agent", "parent_session_id", "parent_session_excerpt", "feature_slug")
    return json.dumps(report(**{**dict.fromkeys([*keys, "question", "scope"]), **changes}))


ANSWERS = f"print({answer()!r})"  # the code of an agent that gives a good answer


def run(repo, *arguments, **options):
    return repo.scout("run", *REQUEST, "--json", *arguments, **options)


def slots_in_use(repo):
    sessions = json.loads(repo.read(f"{RUNTIME}/.state.json"))["sessions"]
    return sum(session["scouts_in_session"] for session in sessions.values())


def costs(repo):
    events = telemetry.events(open_project(repo.path))
    return [(e["kind"], e.get("cost_usd")) for e in events if e["action"] == "agent_cost"]
