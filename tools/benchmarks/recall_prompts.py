"""How often the agent hook recalls the right scout for a prompt, and how often a wrong one."""

import json
import re
from pathlib import Path

from scout_lifecycle.agent_hooks.entry import answer
from tests.support import Repo, scratch_folder
from tools.benchmarks.timing import print_head, print_row

PROMPTS = Path(__file__).parent / "prompts"


def recalled(repo, prompt):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": prompt, "prompt": prompt}
    reply = answer(json.dumps({**event, "cwd": str(repo.path)}).encode())
    return set(re.findall(r"(q\d+) was asked", json.dumps(reply)))


def measure(scratch, name):
    """The prompts that ask a scout's question and the others, each with whether it went right."""
    repo = Repo.create(scratch / name)
    wanted, scout_id = {}, None
    for number, line in enumerate((PROMPTS / f"{name}.txt").read_text("utf-8").splitlines()):
        mark, text = line.split(" ", 1)
        if mark == "?":
            repo.add_scout(id=(scout_id := f"q{number}"), question=text)
        elif mark != "#":
            wanted[text] = {scout_id} if mark == "+" else set()
    is_right = {prompt: recalled(repo, prompt) == ids for prompt, ids in wanted.items()}
    return [{p: is_right[p] for p in wanted if bool(wanted[p]) == asks} for asks in (True, False)]


def main():
    print_head("Prompts", "Asks a scout's question, and gets that scout", "Does not, and gets one")
    with scratch_folder() as scratch:
        for name in ("tuned", "held_out"):
            asking, others = measure(scratch, name)
            wrong = len(others) - sum(others.values())
            print_row(name, f"{sum(asking.values())} of {len(asking)}", f"{wrong} of {len(others)}")


if __name__ == "__main__":
    main()
