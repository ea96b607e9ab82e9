"""`scout hook agent`: read one event of a coding agent, and answer it if there is anything to say.

This runs on every file that an agent reads, where importing `typing` or `pathlib` alone would use
up the time allowed. So it, and all that it imports at the top, loads only what that path needs.
"""

from __future__ import annotations

import gc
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
    gc.disable()
    try:
        if os.environ.get("SCOUT_AGENT_HOOKS") != "off" and (
            reply := answer(sys.stdin.buffer.read())
        ):
            print(json.dumps(reply), flush=True)
    finally:
        os._exit(0)


def answer(content: bytes) -> Json | None:
    """The hook's answer to the event in these bytes."""
    event = _attempt({}, lambda: _parse(content))
    if event is None:
        return None
    return _attempt(event, lambda: _capture(event))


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


def _is_notification(event: Json) -> bool:
    """Whether a prompt is Claude Code's own notice that a sub-agent has ended."""
    return str(event.get("prompt")).startswith("<task-notification>")


def _attempt(event: Json, step: Callable[[], Json | None]) -> Json | None:
    """The step's answer. If it fails, the doctor hears of it and the agent does not."""
    try:
        return step()
    except Exception as error:  # noqa: BLE001
        from scout_lifecycle.agent_hooks.failures import record_failure

        folder = event["cwd"] if isinstance(event.get("cwd"), str) else "."
        record_failure(folder, event.get("hook_event_name", "an unreadable event"), error)
        return None
