"""Codex."""

from __future__ import annotations

from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND, HOOK_SECONDS, Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.adapters.base import Json

_MOST_SECONDS_AT_THE_END = 3


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    signs = (".codex",)
    instruction_files = ("AGENTS.md",)
    project_folder = ".codex"
    home_folder = "~/.codex"
    home_variable = "CODEX_HOME"
    hooks_file = "hooks.json"
    matchers = (
        ("SessionStart", ""),
        ("UserPromptSubmit", ""),
        ("PreToolUse", ".*spawn_agent"),
        ("PostToolUse", ".*spawn_agent|Bash"),
        ("SubagentStart", ""),
        ("SubagentStop", ""),
        ("SessionEnd", ""),
    )

    def hook_entry(self, event: str) -> Json:
        """This must not change, since each user approves a hook by its hash."""
        seconds = _MOST_SECONDS_AT_THE_END if event == "SessionEnd" else HOOK_SECONDS
        return {"hooks": [{"type": "command", "command": HOOK_COMMAND, "timeout": seconds}]}
