"""`scout hook agent`: read one event of a coding agent, and answer it if there is anything to say.

This runs on every file that an agent reads, where importing `typing` or `pathlib` alone would use
up the time allowed. So it, and all that it imports at the top, loads only what that path needs.
"""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    Json = dict[str, Any]

_AGENT_TOOLS = ("Agent", "Task")


def main() -> NoReturn:
    """Exit 0 whatever happens, since any other status can block the agent's action."""
    try:
        is_on = os.environ.get("SCOUT_AGENT_HOOKS") != "off"
        if is_on and (reply := answer(sys.stdin.buffer.read())):
            print(json.dumps(reply), flush=True)
    finally:
        os._exit(0)


def answer(content: bytes) -> Json | None:
    """The hook's answer to the event in these bytes."""
    event = _attempt({}, lambda: _parse(content))
    if event is None:
        return None
    reply = _attempt(event, lambda: _capture(event))
    return _attempt(event, lambda: _with_recall(event, reply or {})) or reply


def _parse(content: bytes) -> Json:
    event = json.loads(content)
    if not isinstance(event, dict) or not isinstance(event.get("hook_event_name"), str):
        raise ValueError("the event is not a JSON object with a hook_event_name")
    return event


def _capture(event: Json) -> Json | None:
    """Capture's answer, if the event is about a sub-agent."""
    tool, name = str(event.get("tool_name")), event["hook_event_name"]
    if (
        name in ("SubagentStop", "SessionEnd")
        or tool in _AGENT_TOOLS
        or tool.endswith(("spawn_agent", "wait_agent", "close_agent"))
        or (name == "UserPromptSubmit" and (_is_notification(event) or event.get("agent_id")))
    ):
        from scout_lifecycle.agent_hooks.capture import handle

        return handle(event)
    return None


def _with_recall(event: Json, reply: Json) -> Json | None:
    """The reply with what is recalled for this event added to it, or None if nothing is."""
    from scout_lifecycle.agent_hooks import recall

    name, tool = event["hook_event_name"], event.get("tool_name")
    tool_input = event.get("tool_input") or {}
    output = {"hookEventName": name, **reply.get("hookSpecificOutput", {})}
    folder = os.path.realpath(event.get("cwd", "."))
    listener = json.dumps([event.get("session_id"), event.get("agent_id")])
    is_denied = output.get("permissionDecision") == "deny"
    text = None
    if name == "PostToolUse" and (touched := recall.files_touched(tool, tool_input, folder)):
        text = recall.on_files(touched, folder, listener)
    elif name == "UserPromptSubmit" and not _is_notification(event):
        text = recall.on_prompt(event["prompt"], folder, listener)
    elif name == "PreToolUse" and tool in _AGENT_TOOLS and "turn_id" not in event and not is_denied:
        # Claude Code's sub-agent hears only its task. Codex, whose events have a `turn_id`, sends
        # a prompt event for the sub-agent later.
        listener = f"new sub-agent {os.urandom(8).hex()}"
        text = recall.on_prompt(tool_input["prompt"], folder, listener)
    if text is None:
        return None
    if name == "PreToolUse":
        task = output.get("updatedInput") or tool_input
        output["updatedInput"] = {**task, "prompt": f"{task['prompt']}\n\n{text}"}
    else:
        output["additionalContext"] = f"{output.get('additionalContext', '')}\n\n{text}".lstrip()
    return {**reply, "hookSpecificOutput": output}


def _is_notification(event: Json) -> bool:
    """Whether a prompt is Claude Code's own notice that a sub-agent has ended."""
    return str(event.get("prompt")).startswith("<task-notification>")


def _attempt(event: Json, step: Callable[[], Json | None]) -> Json | None:
    """The step's answer. A failure is saved for `scout doctor`, and hidden from the agent."""
    try:
        return step()
    except Exception as error:  # noqa: BLE001
        from scout_lifecycle.agent_hooks.failures import record_failure

        folder = event["cwd"] if isinstance(event.get("cwd"), str) else "."
        record_failure(folder, event.get("hook_event_name", "an unreadable event"), error)
        return None
