"""Cursor, from its documented events."""

from __future__ import annotations

from scout_lifecycle.agent_hooks import events
from scout_lifecycle.agent_hooks.adapters.base import HOOK_COMMAND, HOOK_SECONDS, Adapter, text_at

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

    explorer = "explore"
    shell_tool = "Shell"

    def hook_entry(self, event: str) -> Json:
        return {"command": HOOK_COMMAND, "timeout": HOOK_SECONDS}

    def has_sent(self, message: Json) -> bool:
        return "conversation_id" in message

    def event_name(self, message: Json) -> str:
        name = super().event_name(message)
        if name == "beforeSubmitPrompt":
            return "UserPromptSubmit"
        return name[:1].upper() + name[1:]

    def origin(self, message: Json) -> events.Origin:
        """A user's own hooks start outside the project, and a message seldom has a `cwd`."""
        workspace_roots = message.get("workspace_roots") or [self.home()]
        return events.Origin(
            session=text_at(message, "conversation_id"),
            sub_agent=text_at(message, "subagent_id"),
            folder=text_at(message, "cwd") or workspace_roots[0],
            home=workspace_roots[0],
        )

    def start(self, message: Json) -> events.Started:
        return events.Started(kind=text_at(message, "subagent_type"), task=text_at(message, "task"))

    def answer(self, message: Json) -> events.Answered:
        is_completed = message.get("status") == "completed"
        return events.Answered(
            kind=text_at(message, "subagent_type"),
            text=text_at(message, "summary") if is_completed else "",
            task=text_at(message, "task"),
            description=text_at(message, "description"),
        )

    def new_task(self, tool_input: Json) -> Json:
        return {"updated_input": tool_input}

    def context(self, event_name: str, text: str) -> Json | None:
        """Cursor takes none for a sub-agent that starts."""
        return None if event_name == "SubagentStart" else {"additional_context": text}
