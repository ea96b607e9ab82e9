"""Our hooks under the real Claude Code and Codex, cut off from the network: `make test-agents`.

With `RECORD_STREAMS=1` this rewrites `tests/capture/events/`, which the quick tests replay.
"""

import json
import os
import re
import shlex
import sys

import pytest

from scout_lifecycle.agent_hooks.failures import last_failure
from scout_lifecycle.agents.clis import CLIS
from scout_lifecycle.scouting.prep import OPENING
from tests.agents.isolated import run_isolated
from tests.capture import loop
from tests.capture.sessions import EVENTS
from tests.capture.support import QUESTION, places, stored
from tests.support import ENGINE

pytestmark = pytest.mark.real_agents
each_cli = pytest.mark.parametrize("cli", ["claude", "codex"])

RECORDING = bool(os.environ.get("RECORD_STREAMS"))
PROMPT = "Please get on with today's work."
COMMANDS = {
    "claude": ["claude", "-p", PROMPT],
    # A person approves each hook in Codex's own screen. The only hooks here are the test's.
    "codex": ["codex", "exec", "--trust", "--dangerously-bypass-hook-trust", PROMPT],
}
DONE = {"text": "Done."}
# A second hook, which keeps each event and the first line of its transcript.
RECORDER = """\
import json, os, sys
event = json.load(sys.stdin)
if os.path.isfile(event.get("agent_transcript_path") or "") and "turn_id" not in event:
    first = json.loads(next(open(event["agent_transcript_path"])))
    event["transcript"] = {"message": first["message"]}
open(sys.argv[1], "a").write(json.dumps(event) + "\\n")
"""
RECORDED_KEYS = (
    *("hook_event_name", "session_id", "prompt_id", "turn_id", "cwd", "agent_id", "agent_type"),
    *("prompt", "tool_name", "tool_use_id", "tool_input", "tool_response"),
    *("last_assistant_message", "stop_hook_active", "transcript"),
)


def read(cli):
    if cli == "codex":
        return {"tool": "exec_command", "input": {"cmd": "cat shop/pay.py"}}
    return {"tool": "Read", "input": {"file_path": "shop/pay.py"}}


def agent_call(agent_type, question=QUESTION, **options):
    given = {"description": "Look into it", "prompt": question, "subagent_type": agent_type}
    return {"tool": "Agent", "input": {**given, **options}}


def send(cli, agent_type, **options):
    """The parent's turns that start a sub-agent and wait for it."""
    if cli == "claude":
        return [agent_call(agent_type, **options), DONE]
    spawn = {"tool": "spawn_agent", "input": {"message": QUESTION, "agent_type": agent_type}}
    wait = {"tool": "wait_agent", "input": {"targets": ["{AGENT}"]}}
    return [*({**turn, "namespace": "multi_agent_v1"} for turn in (spawn, wait)), DONE]


def script(cli, name):
    scout = [read(cli), {"text": loop.BAD_REPLY}, {"text": loop.GOOD_REPLY}]
    surveyor = "Explore" if cli == "claude" else "explorer"
    return {
        "survey": {PROMPT: send(cli, surveyor), QUESTION: [read(cli), {"text": loop.ANSWER}]},
        "read": {PROMPT: [read(cli), DONE]},
        "read-again": {PROMPT: [read(cli), DONE]},
        "scout": {PROMPT: send(cli, "scout"), OPENING: scout},
        "scout-foreground": {PROMPT: send(cli, "scout", run_in_background=False), OPENING: scout},
    }[name]


def play(repo, cli, turns, *flags, **options):
    """All that the model was told in one session."""
    seen = run_isolated(cli, turns, [*COMMANDS[cli], *flags], repo.path, **options)
    assert seen.status == 0, seen.stderr
    assert last_failure(repo.path) is None
    return json.dumps([request.get("messages") or request["input"] for request in seen.requests])


def session_of(cli):
    def session(repo, name):
        log = repo.path.parent / f"{name}.jsonl"
        hook = {
            "type": "command",
            "command": shlex.join([sys.executable, "-c", RECORDER, str(log)]),
        }
        hooks = {event: [{"hooks": [hook]}] for event in CLIS[cli].hook_events}
        told = play(repo, cli, script(cli, name), users_hooks=hooks)
        if RECORDING:
            (EVENTS / cli).mkdir(parents=True, exist_ok=True)
            (EVENTS / cli / log.name).write_text(anonymous(log.read_text(), repo))
        return told

    return session


def anonymous(log, repo):
    """Without this machine's paths, the vendor's own words, or the prompt that a replay makes."""

    def cleaned(value):
        if "hook_event_name" in value:
            value = {key: value[key] for key in RECORDED_KEYS if key in value}
            if value.get("tool_name") in ("Read", "Bash"):
                value.pop("tool_response", None)
        elif "agentId" in value:
            value = {key: value[key] for key in ("status", "agentId", "content") if key in value}
        return {k: "{PROMPT}" if str(v).startswith(OPENING) else v for k, v in value.items()}

    events = (json.loads(line, object_hook=cleaned) for line in log.splitlines())
    text = "".join(json.dumps(event) + "\n" for event in events)
    return re.sub(r"<(output-file|note)>.*?</\1>\\n", "", text).replace(str(repo.path), "{ROOT}")


@each_cli
def test_a_survey_reaches_a_teammates_agent_while_it_holds(repo, cli):
    loop.a_survey_reaches_a_teammates_agent_while_it_holds(repo, cli, session_of(cli))


@pytest.mark.parametrize(
    ("cli", "name"), [("claude", "scout"), ("claude", "scout-foreground"), ("codex", "scout")]
)
def test_one_call_is_a_whole_scout_with_a_retry(repo, cli, name):
    loop.one_call_is_a_whole_scout_with_a_retry(repo, cli, session_of(cli), name)


@each_cli
def test_the_parent_is_told_of_the_cap(repo, cli):
    loop.set_up(repo, cli)
    repo.write(ENGINE, {"max_scouts_per_session": 1})
    call, *rest = send(cli, "scout")
    turns = {PROMPT: [call, call, *rest], OPENING: [{"text": loop.GOOD_REPLY, "wait": 5}]}
    assert "No scout was sent" in play(repo, cli, turns)
    assert (len(stored(repo)), loop.slots_held(repo)) == (1, 0)


def test_scouts_that_fail_give_their_slots_back(repo):
    loop.set_up(repo, "claude")
    calls = [agent_call("scout"), agent_call("scout", run_in_background=False)]
    told = play(repo, "claude", {PROMPT: [{"calls": calls}, DONE], OPENING: [{"status": 400}]})
    assert "ended with nothing stored" in told
    assert (stored(repo), loop.slots_held(repo)) == ([], 0)


def test_a_resumed_explore_adds_to_its_scout(repo):
    loop.set_up(repo, "claude")
    resume = {"tool": "SendMessage", "input": {"to": "{AGENT}", "message": "Go", "summary": "Go"}}
    answers = [{"text": loop.ANSWER}, {"text": "The key is sent at shop/pay.py:43."}]
    play(repo, "claude", {PROMPT: [agent_call("Explore"), DONE, resume, DONE], QUESTION: answers})
    assert [places(scout.report) for scout in stored(repo)] == [
        ["shop/pay.py:42", "shop/pay.py:43"]
    ]


@pytest.mark.parametrize("flags", [(), ("--no-session-persistence",)])
def test_parallel_explores_in_the_background_the_foreground_and_a_work_tree(repo, flags):
    loop.set_up(repo, "claude")
    ways = [{}, {"run_in_background": False}, {"isolation": "worktree"}]
    asked = {f"What happens on line {n}?": f"shop/pay.py:{n}" for n in (1, 2, 3)}
    calls = [agent_call("Explore", q, **way) for q, way in zip(asked, ways, strict=True)]
    answers = {q: [{"text": f"A step, at {place}.", "wait": 2}] for q, place in asked.items()}
    play(repo, "claude", {PROMPT: [{"calls": calls}, DONE], **answers}, *flags)
    kept = {s.report["question"]: (s.feature_slug, *places(s.report)) for s in stored(repo)}
    assert kept == {question: ("keys", place) for question, place in asked.items()}
