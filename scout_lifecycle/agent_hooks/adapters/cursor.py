"""Cursor, from its documented events."""

from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND, HOOK_SECONDS, Adapter
from scout_lifecycle.agent_hooks.events import Event, Json


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    project_folder = ".cursor"
    home_folder = "~/.cursor"
    hooks_file = "hooks.json"
    before_tools = "Task"
    after_tools = "Read|Shell"
    needs_pre_compact = True
    has_version = True

    shell_tool = "Shell"

    def hook_entries(self) -> list[tuple[str, Json]]:
        return [(_cursors_name(name), entry) for name, entry in super().hook_entries()]

    def hook_entry(self, event_name: str) -> Json:
        return {"command": HOOK_COMMAND, "timeout": HOOK_SECONDS}

    def has_sent(self, message: Json) -> bool:
        return "conversation_id" in message

    def correct(self, event: Event) -> None:
        event.name = _usual_name(event.name)
        event.session = event.text("conversation_id")
        event.sub_agent = event.text("subagent_id")
        # A user's own hooks start outside the project, and a message seldom has a `cwd`.
        if workspace_roots := event.message.get("workspace_roots"):
            event.home = workspace_roots[0]
        event.folder = event.folder or event.home
        event.kind = event.text("subagent_type")
        event.prompt = event.prompt or event.text("task")
        event.description = event.text("description")
        event.answer = event.text("summary") if event.text("status") == "completed" else ""

    def new_task(self, tool_input: Json) -> Json:
        return {"updated_input": tool_input}

    def context(self, event_name: str, text: str) -> Json | None:
        """Cursor takes none for a sub-agent that starts."""
        return None if event_name == "SubagentStart" else {"additional_context": text}


def _cursors_name(name: str) -> str:
    return "beforeSubmitPrompt" if name == "UserPromptSubmit" else name[:1].lower() + name[1:]


def _usual_name(name: str) -> str:
    return "UserPromptSubmit" if name == "beforeSubmitPrompt" else name[:1].upper() + name[1:]
