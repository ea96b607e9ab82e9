"""Our hooks under the real agents, cut off from the network: `make test-agents`.

With `RECORD_STREAMS=1` this rewrites `tests/capture/events/`, which the quick tests replay.
"""

import json
import os
import re
import shlex
import shutil

import pytest

from scout_lifecycle.agent_hooks.activity import last_failure
from tests.agents.isolated import run_isolated, scratch_home
from tests.capture import loop
from tests.capture.sessions import EVENTS, SCOUT_ID
from tests.capture.support import QUESTION, places, stored
from tests.support import PAY, Repo

pytestmark = pytest.mark.real_agents

RECORDING = bool(os.environ.get("RECORD_STREAMS"))
PROMPT = "Please get on with the work."
COMMANDS = {
    "claude": ["claude", "-p", PROMPT],
    # A person approves each hook in Codex's own screen. The only hooks here are the test's.
    "codex": ["codex", "exec", "--trust", "--dangerously-bypass-hook-trust", PROMPT],
    "copilot": ["copilot", "-p", PROMPT],
    "opencode": ["opencode", "run", PROMPT],
    "opencode2": ["opencode", "run", "--standalone", PROMPT],
}
DONE = {"text": "Done."}
RECORDED_KEYS = (
    *("hook_event_name", "session_id", "prompt_id", "turn_id", "cwd", "timestamp", "source"),
    *("agent_id", "agent_type", "parent_agent_id", "sender", "id", "prompt"),
    *("tool_name", "tool_use_id", "tool_input", "last_assistant_message"),
)


# What the stand-in model does


def call(tool, **given):
    return {"tool": tool, "input": given}


def run(way, command):
    if way == "codex":
        return {"code": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}
    if way == "codex-v1":
        return call("exec_command", cmd=command)
    tool = {"claude": "Bash", "opencode2": "shell"}.get(way, "bash")
    return call(tool, command=command, description="Run it")


def read(way, path):
    calls = {
        "claude": call("Read", file_path=str(path)),
        "copilot": call("view", path=str(path)),
        "opencode": call("read", filePath=str(path)),
        "opencode2": call("read", path=str(path)),
    }
    return calls.get(way) or run(way, f"cat {shlex.quote(str(path))}")


def explore(way, task, **options):
    """The parent's turns that start an exploring sub-agent and wait for it."""
    if way == "codex":
        given = {"task_name": "payments", "agent_type": "explorer", "fork_turns": "none"}
        turns = [call("spawn_agent", message=task, **given), call("wait_agent")]
        return [{**turn, "namespace": "collaboration"} for turn in turns]
    if way == "codex-v1":
        spawn = call("spawn_agent", message=task, agent_type="explorer")
        turns = [spawn, call("wait_agent", targets=["{AGENT}"])]
        return [{**turn, "namespace": "multi_agent_v1"} for turn in turns]
    tool, kind = {
        "claude": ("Agent", {"subagent_type": "Explore"}),
        "copilot": ("task", {"agent_type": "explore", "name": "payments"}),
        "opencode": ("task", {"subagent_type": "explore"}),
        "opencode2": ("subagent", {"agent": "explore"}),
    }[way]
    return [call(tool, description="Look into payments", prompt=task, **{**kind, **options})]


def script(way, name, repo, **options):
    if name == "survey":
        task, turns = QUESTION, [read(way, repo.path / "shop/pay.py"), {"text": loop.ANSWER}]
    else:
        task = loop.LATER_QUESTION
        turns = [run(way, "git scout show {SCOUT}"), {"text": loop.LATER_ANSWER}]
    return {PROMPT: [*explore(way, task, **options), DONE], task: turns}


# Running an agent


class Person:
    """Someone with an agent in its default mode, and no `scout` on the PATH."""

    def __init__(self, home):
        self.home = home
        self.requests = []

    def play(self, way, repo, turns, *flags, folder="."):
        """All that the model was told, in the last request of each conversation."""
        trust = {"projects": {str(repo.path): {"hasTrustDialogAccepted": True}}}
        (self.home / ".claude.json").write_text(json.dumps(trust))
        cli = way.removesuffix("-v1")
        options = {"is_generous": False, "has_scout": False}
        options["codex_model"] = "stand-in" if way == "codex-v1" else None
        command = [*COMMANDS[cli], *flags]
        seen = run_isolated(cli, turns, command, repo.path / folder, self.home, **options)
        assert seen.status == 0, seen.stderr
        assert last_failure(repo.path) is None
        self.requests = seen.requests
        latest = {}
        for request in seen.requests:
            conversation = request.get("messages") or request["input"]
            if request.get("tools") or "input" in request:  # OpenCode also asks for a title.
                latest[next(key for key in turns if key in json.dumps(conversation))] = conversation
        return json.dumps(latest).replace('\\"', '"')

    def session(self, way, **options):
        def session(repo, name):
            return self.play(way, repo, script(way, name, repo), **options)

        return session

    def scout(self, repo, *arguments):
        return repo.scout(*arguments, env={"HOME": str(self.home)})


@pytest.fixture
def person():
    with scratch_home() as home:
        yield Person(home)


def recorded(session, way):
    def recording(repo, name):
        log = repo.path.parent / f"{name}.jsonl"
        scout = shutil.which("scout")
        keep = f'if [ "$1" = hook ]; then (cat; echo) | tee -a {log}; fi | {scout} "$@"'
        repo.git("config", "alias.scout", f"!f() {{ {keep}; }}; f")
        told = session(repo, name)
        messages = [json.loads(line) for line in log.read_text().splitlines() if line]
        (EVENTS / way).mkdir(parents=True, exist_ok=True)
        (EVENTS / way / log.name).write_text("".join(anonymous(m, repo) for m in messages))
        return told

    return recording if RECORDING else session


def anonymous(message, repo):
    """Without this machine's paths, the vendor's own words, or ours."""
    kept = {key: message[key] for key in RECORDED_KEYS if key in message}
    if transcript := message.get("transcript_path"):
        kept["transcript_path"] = os.path.basename(transcript)
    if message.get("tool_name") == "Agent" and "tool_response" in message:
        kept["tool_response"] = {"agentId": message["tool_response"]["agentId"]}
    line = json.dumps(kept).replace(str(repo.path), "{ROOT}")
    line = re.sub(r"<scout-offer>.*?</scout-offer>", "<scout-offer></scout-offer>", line)
    line = re.sub(r"<(output-file|note)>.*?</\1>", "", line)
    return re.sub(SCOUT_ID, "{SCOUT}", line) + "\n"


# The tests


@pytest.mark.parametrize("way", loop.AGENTS)
def test_an_answer_is_kept_offered_and_opened(repo, person, way):
    """In Claude Code the sub-agent runs in the background, where a prompt would be a refusal."""
    loop.set_up(repo, loop.AGENTS[way])
    session = recorded(person.session(way), way)
    told = loop.an_answer_is_kept_offered_and_opened(repo, way, session)
    assert loop.EXPLANATION in told  # Only the brief has these words.
    if loop.AGENTS[way] == "codex":
        assert "Available roles" in json.dumps(person.requests[0])  # So a model can name one.


@pytest.mark.parametrize("way", ["claude", "codex", "codex-v1"])
def test_import_keeps_what_ran_before_the_hooks_and_nothing_twice(repo, person, way):
    person.session(way)(repo, "survey")
    assert stored(repo) == []
    loop.set_up(repo, loop.AGENTS[way])
    (imported,) = person.scout(repo, "import", "--json").json["imported"]
    (scout,) = stored(repo)
    assert (scout.id, scout.text.strip()) == (imported, loop.ANSWER)
    assert places(scout.report) == ["shop/pay.py:42"]

    assert loop.EXPLANATION in person.session(way)(repo, "reuse")
    assert person.scout(repo, "import", "--json").json["imported"] == []
    assert len(stored(repo)) == 2


@pytest.mark.parametrize("way", ["claude", "codex", "copilot", "opencode", "opencode2"])
def test_a_persons_own_hooks_work_from_a_subfolder_of_any_repository(tmp_path, person, way):
    plain = Repo.empty(tmp_path / "plain")
    plain.write("shop/pay.py", PAY)
    plain.commit_all()
    person.scout(plain, "init", "--user", "--agent", loop.AGENTS[way])
    session = person.session(way, folder="shop")
    assert loop.EXPLANATION in loop.an_answer_is_kept_offered_and_opened(plain, way, session)
    assert sorted(os.listdir(plain.path)) == [".git", "shop"]


@pytest.mark.parametrize("way", ["claude", "codex", "copilot", "opencode", "opencode2"])
def test_nothing_happens_twice_with_several_configs(repo, person, way):
    loop.set_up(repo, "claude")
    loop.set_up(repo, loop.AGENTS[way])
    person.scout(repo, "init", "--user", "--agent", loop.AGENTS[way])
    loop.an_answer_is_kept_offered_and_opened(repo, way, person.session(way))


@pytest.mark.parametrize("way", ["claude", "codex", "copilot", "opencode", "opencode2"])
def test_a_file_read_brings_a_title_that_the_list_had_no_room_for(repo, person, way):
    loop.set_up(repo, loop.AGENTS[way])
    repo.scout("capture", "-", stdin=loop.ANSWER)
    repo.write("shop/work.py", "work = 1\n")
    repo.commit_all()
    for number in range(20):
        title = f"How to get on with the work, part {number}{', and so on' * 7}"
        repo.scout("capture", "-", stdin=f"# {title}\n\nIt starts at shop/work.py:1.")
    told = person.play(way, repo, {PROMPT: [read(way, repo.path / "shop/pay.py"), DONE]})
    assert loop.TITLE not in json.dumps(person.requests[0])
    assert loop.TITLE in told


def test_our_sub_agent_has_no_shell_and_opens_a_brief(repo, person):
    loop.set_up(repo, "claude")
    earlier = repo.scout("capture", "-", "--json", stdin=loop.ANSWER).json["id"]
    turns = {
        PROMPT: [*explore("claude", loop.LATER_QUESTION, subagent_type="scout"), DONE],
        loop.LATER_QUESTION: [
            read("claude", repo.path / "scout-brief/{SCOUT}"),
            {"text": loop.LATER_ANSWER},
        ],
    }
    assert loop.EXPLANATION in person.play("claude", repo, turns)
    tools = [{tool["name"] for tool in request["tools"]} for request in person.requests]
    assert {"Read", "Grep"} in tools
    assert {scout.repeats for scout in stored(repo)} == {None, earlier}


def test_a_resumed_explores_later_answer_is_another_survey(repo, person):
    loop.set_up(repo, "claude")
    resume = call("SendMessage", to="{AGENT}", message="Go on", summary="Go on")
    answers = [{"text": loop.ANSWER}, {"text": "The key is sent at shop/pay.py:43."}]
    parent = [*explore("claude", QUESTION), DONE, resume, DONE]
    person.play("claude", repo, {PROMPT: parent, QUESTION: answers})
    kept = sorted(places(scout.report) for scout in stored(repo))
    assert kept == [["shop/pay.py:42"], ["shop/pay.py:43"]]


def test_parallel_explores_in_the_background_the_foreground_and_a_work_tree(repo, person):
    loop.set_up(repo, "claude")
    ways = [{}, {"run_in_background": False}, {"isolation": "worktree"}]
    asked = {f"What happens on line {n}?": f"shop/pay.py:{n}" for n in (1, 2, 3)}
    calls = [explore("claude", task, **way)[0] for task, way in zip(asked, ways, strict=True)]
    answers = {q: [{"text": f"A step, at {place}.", "wait": 2}] for q, place in asked.items()}
    person.play("claude", repo, {PROMPT: [{"calls": calls}, DONE], **answers})
    assert {scout.task: places(scout.report)[0] for scout in stored(repo)} == asked


@pytest.mark.parametrize(
    ("way", "options"), [("copilot", {"mode": "background"}), ("opencode2", {"background": True})]
)
def test_an_answer_from_the_background_is_kept(repo, person, way, options):
    loop.set_up(repo, loop.AGENTS[way])
    turns = script(way, "survey", repo, **options)
    turns[PROMPT][-1:] = [{**DONE, "wait": 8}, DONE]  # The session must outlast its sub-agent.
    person.play(way, repo, turns)
    assert [(scout.title, scout.task) for scout in stored(repo)] == [(loop.TITLE, QUESTION)]
