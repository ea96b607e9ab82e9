"""Cursor, from its documented events."""

from __future__ import annotations

from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND, HOOK_SECONDS, Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.adapters.base import Json


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    instruction_files = ("AGENTS.md",)
    project_folder = ".cursor"
    home_folder = "~/.cursor"
    hooks_file = "hooks.json"
    has_version = True
    matchers = (
        ("sessionStart", ""),
        ("beforeSubmitPrompt", ""),
        ("preToolUse", "Task"),
        ("postToolUse", "Read|Shell"),
        ("subagentStart", ""),
        ("subagentStop", ""),
        ("preCompact", ""),
        ("sessionEnd", ""),
    )

    def hook_entry(self, event: str) -> Json:
        return {"command": HOOK_COMMAND, "timeout": HOOK_SECONDS}
