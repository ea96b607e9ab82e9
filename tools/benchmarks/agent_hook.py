"""The agent hook, through the command that `scout init` writes, beside a bare interpreter."""

import itertools
import json
import shutil
import time
from pathlib import Path

from scout_lifecycle.agent_hooks.catch_up import BUSY_FILE
from scout_lifecycle.reading.index import INDEX_FILE
from scout_lifecycle.setup.agents import HOOK_COMMAND
from tools.benchmarks.timing import Run, medians, print_head, print_row, says

SCOUTS, PEER_NOTES = 10_000, 1000
FILE = "src/logging/handlers.py"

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

    def add_a_line(self):
        self.repo.write(FILE, "\n" + self.repo.read(FILE))


def is_silent(output):
    return not output


def python_of(program):
    return Path(program).with_name("python")


def main(corpus, scratch):
    repo = corpus.project(scratch / "agent-hook", archived=SCOUTS)
    scout = shutil.which("scout")
    repo.scout("init", "--runner", "git", "--agent", "claude")
    hook = Events(repo, HOOK_COMMAND, scratch)
    cold = [cold_call(hook) for _ in range(3)]

    question = repo.scout("search", "event loop", "--json").json["scouts"][0]["question"]
    recalls = says("<scout-recall>")
    rows = {
        "A read, with nothing to say": (hook.read("shop/pay.py", is_silent), 3),
        "A read, with findings checked and given": (hook.read(FILE, recalls, hook.add_a_line), 4.5),
        "A read of a file that is unchanged since": (hook.read("src/email/utils.py", recalls), 4.5),
        "A prompt, with nothing to say": (hook.prompt(unanswered(hook), is_silent), 3),
        "A prompt, with advice given": (hook.prompt(question, recalls), 4.5),
    }
    print_head("The agent hook", "ms", "python -c pass, ms", "Times as long", "Goal")
    compare(rows, python_of(scout), f"{SCOUTS:,} scouts")
    if peer := shutil.which("legendary"):
        compare(peer_rows(peer, corpus, scratch), python_of(peer), f"{PEER_NOTES:,} notes")
    print(f"\nThe first call with no index: at most {max(cold) * 1000:.0f} ms (goal: 1000)")


def unanswered(hook):
    """A prompt of common words that no scout answers. With some seeds, a question has them all."""
    outputs = []
    for prompt in ("fix the event loop", "fix the log handler", "fix the test runner"):
        hook.prompt(prompt, lambda output: not outputs.append(output)).seconds()
        if is_silent(outputs[-1]):
            return prompt
    raise AssertionError("every prompt is answered; try another SEED")


def cold_call(hook):
    """Time a call with no index, then wait for the process that it leaves to make one."""
    (hook.repo.path / INDEX_FILE).unlink(missing_ok=True)
    seconds = hook.read(FILE, lambda _: True).seconds()
    for _ in range(1200):
        if not (hook.repo.path / BUSY_FILE).exists():
            return seconds
        time.sleep(0.1)
    raise AssertionError("the index was not made within two minutes")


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
