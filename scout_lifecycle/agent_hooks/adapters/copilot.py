"""Copilot CLI."""

from __future__ import annotations

from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND, HOOK_SECONDS, Adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.adapters.base import Json


class Copilot(Adapter):
    name = "copilot"
    title = "Copilot CLI"
    signs = (".github/copilot-instructions.md", ".github/hooks", ".github/agents")
    instruction_files = ("AGENTS.md",)
    project_folder = ".github"
    home_folder = "~/.copilot"
    home_variable = "COPILOT_HOME"
    hooks_file = "hooks/scout.json"
    has_version = True
    matchers = (
        ("SessionStart", ""),
        ("UserPromptSubmit", ""),
        ("PreToolUse", "Agent"),
        ("PostToolUse", "Agent|Read|Bash"),
        ("SubagentStart", ""),
        ("SubagentStop", ""),
        ("PreCompact", ""),
        ("SessionEnd", ""),
    )

    def hook_entry(self, event: str) -> Json:
        commands = {"bash": HOOK_COMMAND, "powershell": HOOK_COMMAND}
        return {"type": "command", **commands, "timeoutSec": HOOK_SECONDS}
