"""`scout hook agent`: read one event of a coding agent, and answer it if there is anything to say.

This runs on every file that an agent reads, where importing `typing` or `pathlib` alone would use
up the time allowed. So it, and all that it imports at the top, loads only what that path needs.
"""

import json
import os
import sys

from scout_lifecycle.agent_hooks.adapters import sender_of
from scout_lifecycle.agent_hooks.events import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def main() -> "NoReturn":
    """Exit 0 whatever happens, since any other status can block the agent's action."""
    try:
        content = sys.stdin.buffer.read()
        is_on = os.environ.get("SCOUT_AGENT_HOOKS") != "off"
        if is_on and (reply := answer(content)):
            print(json.dumps(reply), flush=True)
    finally:
        os._exit(0)


def answer(content: bytes) -> Json | None:
    """The reply to the event in these bytes. A failure is saved, and hidden from the agent."""
    folder, event_name = os.curdir, "an unreadable event"
    try:
        message = json.loads(content)
        adapter = sender_of(message)
        event = adapter.translate(message)
        if event.happening is None:
            return None  # Most messages end here, such as VS Code's for every tool.
        folder, event_name = event.home or event.folder, event.name
        from scout_lifecycle.agent_hooks.respond import respond

        text = respond(adapter, event, content)
        return adapter.reply(event, text) if text else None
    except Exception as error:  # noqa: BLE001
        from scout_lifecycle.agent_hooks.activity import note_failure

        note_failure(folder, event_name, error)
        return None
