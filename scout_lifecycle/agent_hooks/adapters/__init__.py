"""One adapter for each coding agent."""

from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.agent_hooks.adapters.claude import Claude
from scout_lifecycle.agent_hooks.adapters.codex import Codex
from scout_lifecycle.agent_hooks.adapters.copilot import Copilot
from scout_lifecycle.agent_hooks.adapters.cursor import Cursor
from scout_lifecycle.agent_hooks.adapters.opencode import OpenCode

ADAPTERS: dict[str, Adapter] = {
    adapter.name: adapter for adapter in (Claude(), Codex(), Copilot(), Cursor(), OpenCode())
}


def sender_of(message: object) -> Adapter:
    """The others copied Claude Code's events and added to them, so it is asked last."""
    for adapter in reversed(ADAPTERS.values()):
        if isinstance(message, dict) and adapter.has_sent(message):
            return adapter
    raise ValueError("the event is no JSON object with a hook_event_name")
