"""What sets each agent's messages apart. Cursor's and VS Code's are made from their manuals."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from scout_lifecycle.agent_hooks.activity import last_activity
from tests.capture.loop import ANSWER, TITLE
from tests.capture.sessions import send, told_by
from tests.capture.support import QUESTION, stored


@pytest.fixture
def earlier(repo):
    return repo.scout("capture", "-", "--json", stdin=ANSWER).json["id"]


def cursor(repo, name, conversation="c1", **fields):
    """A user's own hooks start in the home folder."""
    origin = {"conversation_id": conversation, "workspace_roots": [str(repo.path)]}
    return send(repo, {"hook_event_name": name, **origin, **fields}, cwd="../home")


def test_cursor_keeps_an_answer(repo):
    given = {"description": "Payments", "prompt": QUESTION, "subagent_type": "explore"}
    changed = cursor(repo, "preToolUse", tool_name="Task", tool_input=given)["updated_input"]
    assert "`path:line`" in changed["prompt"]
    assert {**changed, "prompt": QUESTION} == given
    child = {"subagent_id": "s1", "subagent_type": "explore", "task": changed["prompt"]}
    assert cursor(repo, "subagentStart", **child) is None
    cursor(repo, "subagentStop", **child, status="aborted", summary="So far, shop/pay.py:1.")
    assert stored(repo) == []
    cursor(repo, "subagentStop", **child, status="completed", summary=ANSWER)
    (scout,) = stored(repo)
    assert (scout.title, scout.task, scout.survey.agent) == (TITLE, QUESTION, "cursor")


def test_a_resumed_sub_agent_of_opencode_has_its_second_task(repo):
    origin = {"sender": "opencode", "session_id": "s", "cwd": str(repo.path)}
    child = {**origin, "agent_id": "child", "agent_type": "explore"}
    answers = {QUESTION: ANSWER, "Where is the key sent?": "It is sent at shop/pay.py:43."}
    for task, answer in answers.items():
        call = {"tool_name": "Agent", "tool_input": {"prompt": task, "subagent_type": "explore"}}
        send(repo, {"hook_event_name": "PreToolUse", **origin, **call})
        send(repo, {"hook_event_name": "UserPromptSubmit", **child, "prompt": task})
        send(repo, {"hook_event_name": "SubagentStop", **child, "last_assistant_message": answer})
    assert [survey.task for survey in stored(repo)] == list(answers)


def test_cursor_is_offered_titles(repo, earlier):
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo.path / "shop/pay.py")}}
    shell = {"tool_name": "Shell", "tool_input": {"command": "cat shop/pay.py"}}
    assert earlier in cursor(repo, "beforeSubmitPrompt", prompt="Hello")["additional_context"]
    assert cursor(repo, "postToolUse", **read) is None
    cursor(repo, "preCompact")
    assert earlier in cursor(repo, "postToolUse", **read)["additional_context"]
    assert earlier in cursor(repo, "postToolUse", "c2", **shell)["additional_context"]
    assert cursor(repo, "subagentStart", subagent_id="s1", subagent_type="explore") is None


@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse"])
def test_vs_codes_calls_for_every_tool_touch_nothing(repo, name):
    origin = {"session_id": "s", "cwd": str(repo.path), "timestamp": "2026-07-01T10:00:00Z"}
    call = {"tool_name": "read_file", "tool_input": {"filePath": str(repo.path / "shop/pay.py")}}
    assert send(repo, {"hook_event_name": name, **origin, **call}) is None
    assert not (repo.path / ".git/scout").exists()


def test_codexs_ciphertext_is_neither_changed_nor_stored(repo, earlier, tmp_path):
    rollout = tmp_path / "rollout-child.jsonl"
    meta = {"id": "child", "agent_path": "/root/payment_retries"}
    rollout.write_text(json.dumps({"type": "session_meta", "payload": meta}))
    origin = {"session_id": "s", "turn_id": "t", "cwd": str(repo.path)}
    given = {
        "task_name": "payment_retries",
        "message": "gAAAAAciphertext",
        "agent_type": "explorer",
    }
    call = {"tool_name": "collaborationspawn_agent", "tool_input": given}
    assert send(repo, {"hook_event_name": "PreToolUse", **origin, **call}) is None

    child = {**origin, "agent_id": "child", "agent_type": "explorer"}
    start = {"hook_event_name": "SubagentStart", "transcript_path": str(rollout)}
    assert earlier in told_by(send(repo, {**start, **child}))
    stop = {"hook_event_name": "SubagentStop", "agent_transcript_path": str(rollout)}
    send(repo, {**stop, **child, "last_assistant_message": "See shop/pay.py:43."})
    assert {scout.title.lower() for scout in stored(repo)} == {TITLE.lower(), "payment retries"}
    paths = (path for path in repo.path.rglob("*") if path.is_file())
    assert not any(b"gAAAAA" in path.read_bytes() for path in paths)
    assert list(last_activity(repo.path)) == ["codex"]


def test_two_configs_that_get_one_event_at_once_reply_once(repo):
    given = {"prompt": QUESTION, "subagent_type": "Explore"}
    origin = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.path)}
    message = {**origin, "tool_name": "Agent", "tool_input": given}
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(send, [repo, repo], [message, message]))
    (reply,) = filter(None, replies)
    # An agent may also pass the first hook's result to the second.
    assert send(repo, {**message, "tool_input": {**given, "prompt": told_by(reply)}}) is None
