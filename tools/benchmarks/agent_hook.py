"""The agent hook, through the command that `scout init` writes, beside a bare interpreter."""

import itertools
import json
import shutil
import time
from pathlib import Path

from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND
from scout_lifecycle.reading.catch_up import is_indexer_running
from scout_lifecycle.reading.index import index_path
from scout_lifecycle.reading.offer_text import OPEN
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SCOUTS, PEER_NOTES = 10_000, 1000
FILE = "src/logging/handlers.py"
REQUEST = (
    "After a restart our log went past its maximum size before a new file was started, and some "
    "old files were never removed. Survey how the handlers decide to rotate, which names they give "
    "the files, and what happens if another process has one open. Give file and line references."
)

PEER_SET_UP = """
import json, pathlib, sys
from legendary import service
for number, (file, line, text) in enumerate(json.load(sys.stdin)):
    anchor = {"file": file, "lines": [line, line]}
    service.remember(pathlib.Path.cwd(), "decision", f"Note {number}", text, [anchor])
"""


class Events:
    """Runs that each send one event, of a new session."""

    def __init__(self, repo, command, scratch):
        self.repo, self.command, self.path = repo, command, scratch / "event.json"
        self.sessions = itertools.count()

    def run(self, answers, before=None, **facts):
        def command():
            if before:
                before()
            event = {"session_id": f"s{next(self.sessions)}", "cwd": str(self.repo.path), **facts}
            self.path.write_text(json.dumps(event))
            return ["sh", "-c", f'exec <"$0"; {self.command}', self.path]

        return Run(self.repo, command, answers)

    def read(self, name, answers, before=None):
        tool = {"tool_name": "Read", "tool_input": {"file_path": str(self.repo.path / name)}}
        return self.run(answers, before, hook_event_name="PostToolUse", **tool)

    def prompt(self, text, answers):
        return self.run(answers, hook_event_name="UserPromptSubmit", prompt=text)

    def later_prompt(self, text, answers):
        """A prompt in a session that has had its list."""
        first = self.prompt("Hello", says(OPEN))

        def before():
            session = next(self.sessions)
            self.sessions = itertools.chain([session], itertools.count(session))
            first.seconds()

        return self.run(answers, before, hook_event_name="UserPromptSubmit", prompt=text)

    def task(self, text, answers):
        given = {"subagent_type": "Explore", "description": "Look into logs", "prompt": text}
        call = {"tool_name": "Agent", "tool_use_id": "call", "tool_input": given}
        return self.run(answers, hook_event_name="PreToolUse", **call)

    def add_a_line(self):
        self.repo.write(FILE, "\n" + self.repo.read(FILE))


def is_silent(output):
    return not output


def python_of(program):
    return Path(program).with_name("python")


def main(corpus, scratch):
    repo = corpus.project(scratch / "agent-hook", archived=SCOUTS // 2, surveys=SCOUTS // 2)
    scout = shutil.which("scout")
    repo.scout("init", "--runner", "git", "--agent", "claude")
    hook = Events(repo, HOOK_COMMAND, scratch)
    cold = cold_call(hook)

    offers = says(OPEN)
    rows = {
        "A read, with nothing to offer": (hook.read("shop/pay.py", is_silent), 2.5),
        "A read, with titles": (hook.read(FILE, offers), 2.5),
        "A first prompt": (hook.prompt(REQUEST, offers), 6),
        "A later prompt": (hook.later_prompt("When does a log file roll over?", offers), 6),
        "An exploring sub-agent's task": (hook.task(REQUEST, offers), 6),
    }
    print_head("The agent hook", "ms", "python -c pass, ms", "Times as long", "Goal")
    compare(rows, python_of(scout), f"{SCOUTS:,} scouts")
    if peer := shutil.which("legendary"):
        compare(peer_rows(peer, corpus, scratch), python_of(peer), f"{PEER_NOTES:,} notes")
    print(f"\nThe first call with no index: {cold * 1000:.0f} ms (goal: 1000)")


def cold_call(hook):
    """Time a call with no index, then wait for the process that it leaves to make one."""
    root = str(hook.repo.path)
    Path(index_path(root)).unlink(missing_ok=True)
    seconds = hook.read(FILE, lambda _: True).seconds()
    for _ in range(3000):
        if not is_indexer_running(root):
            return seconds
        time.sleep(0.1)
    raise AssertionError("the index was not made within five minutes")


def peer_rows(peer, corpus, scratch):
    repo = corpus.project(scratch / "agent-hook-peer")
    files = itertools.islice(itertools.cycle(corpus.lines), PEER_NOTES)
    notes = [(f, corpus.random.choice(corpus.lines[f])[0], corpus.prose(30, 200)) for f in files]
    repo.run(python_of(peer), "-c", PEER_SET_UP, stdin=json.dumps(notes))
    hook = Events(repo, "legendary surface", scratch)
    return {
        "legendary-mcp, with nothing to say": (hook.read("shop/pay.py", is_silent), ""),
        "legendary-mcp, with notes given": (hook.read(FILE, says("Note "), hook.add_a_line), ""),
    }


def compare(rows, python, size):
    for work, (run, goal) in rows.items():
        ours, bare = medians([run, Run(run.repo, [python, "-c", "pass"], is_silent)], 21)
        print_row(f"{work}, {size}", f"{ours:.0f}", f"{bare:.0f}", f"{ours / bare:.1f}", goal)
