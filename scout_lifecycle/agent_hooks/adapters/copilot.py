"""Copilot CLI, whichever config it found our hook in. VS Code sends much the same."""

from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND, HOOK_SECONDS, Adapter, nested
from scout_lifecycle.agent_hooks.events import Event, Json


class Copilot(Adapter):
    name = "copilot"
    title = "Copilot CLI"
    signs = (".github/copilot-instructions.md", ".github/hooks", ".github/agents")
    project_folder = ".github"
    home_folder = "~/.copilot"
    home_variable = "COPILOT_HOME"
    hooks_file = "hooks/scout.json"
    before_tools = "Agent"
    after_tools = "Read|Bash"
    needs_pre_compact = True
    has_version = True

    kind_key = "agent_type"
    file_key = "path"
    echoes_tasks = True

    def hook_entry(self, event_name: str) -> Json:
        commands = {"bash": HOOK_COMMAND, "powershell": HOOK_COMMAND}
        return {"type": "command", **commands, "timeoutSec": HOOK_SECONDS}

    def has_sent(self, message: Json) -> bool:
        return "timestamp" in message

    def correct(self, event: Event) -> None:
        """A sub-agent's own messages give its id as the session's."""
        event.session = event.text("parent_agent_id") or event.session

    def context(self, event_name: str, text: str) -> Json:
        """Copilot CLI reads the first form, and VS Code the second."""
        return {"additionalContext": text, **nested(event_name, additionalContext=text)}
