"""Copilot CLI, whichever config it found our hook in. VS Code sends much the same."""

from __future__ import annotations

from scout_lifecycle.agent_hooks import events
from scout_lifecycle.agent_hooks.adapters.base import (
    HOOK_COMMAND,
    HOOK_SECONDS,
    Adapter,
    nested,
    text_at,
)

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
        ("PostToolUse", "Read|Bash"),
        ("SubagentStart", ""),  # Only VS Code names this event. The CLI's sub-agent gets a prompt.
        ("SubagentStop", ""),
        ("PreCompact", ""),
        ("SessionEnd", ""),
    )

    explorer = "explore"
    kind_key = "agent_type"
    file_key = "path"
    echoes_tasks = True

    def hook_entry(self, event: str) -> Json:
        commands = {"bash": HOOK_COMMAND, "powershell": HOOK_COMMAND}
        return {"type": "command", **commands, "timeoutSec": HOOK_SECONDS}

    def has_sent(self, message: Json) -> bool:
        return "timestamp" in message

    def origin(self, message: Json) -> events.Origin:
        """A sub-agent's own messages give its id as the session's."""
        origin = super().origin(message)
        session = text_at(message, "parent_agent_id") or origin.session
        return events.Origin(
            session=session, sub_agent=origin.sub_agent, folder=origin.folder, home=origin.home
        )

    def context(self, event_name: str, text: str) -> Json:
        """Copilot CLI reads the first form, and VS Code the second."""
        return {"additionalContext": text, **nested(event_name, additionalContext=text)}
