"""Claude Code."""

from __future__ import annotations

from scout_lifecycle.agent_hooks import events
from scout_lifecycle.agent_hooks.adapters.base import (
    BRIEF_FOLDER,
    HOOK_SECONDS,
    OUR_HOOK,
    Adapter,
    packaged,
    text_at,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.adapters.base import Json

# A hook starts wherever the agent has gone, and inside a submodule git would not see the alias.
# Claude Code fills the variable in for PowerShell too.
_COMMAND = f'git -C "${{CLAUDE_PROJECT_DIR}}" -c help.autocorrect=never {OUR_HOOK}; exit 0'
_HOOK = {"type": "command", "command": _COMMAND, "timeout": HOOK_SECONDS}


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    signs = (".claude", "CLAUDE.md")
    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
    project_folder = ".claude"
    home_folder = "~/.claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    hooks_file = "settings.json"
    matchers = (
        ("SessionStart", ""),
        ("UserPromptSubmit", ""),
        ("PreToolUse", "Agent|Task"),
        ("PostToolUse", "Agent|Task|Read|Bash"),
        ("SubagentStart", ""),
        ("SubagentStop", ""),
        ("SessionEnd", ""),
    )
    permissions = ("Bash(git scout show *)",)

    explorer = "Explore"
    shell_moves = True

    def hook_entries(self) -> list[tuple[str, Json]]:
        """Our sub-agent is read-only because it has no shell, so it opens a brief with Read."""
        for_briefs = {**_HOOK, "if": f"Read(//**/{BRIEF_FOLDER}/*)"}
        return [*super().hook_entries(), ("PreToolUse", {"matcher": "Read", "hooks": [for_briefs]})]

    def hook_entry(self, event: str) -> Json:
        return {"hooks": [_HOOK]}

    def own_files(self) -> dict[str, str]:
        return {"agents/scout.md": packaged("claude_scout.md")}

    def has_sent(self, message: Json) -> bool:
        return "hook_event_name" in message

    def after_tool(self, message: Json) -> events.Event | None:
        if message.get("tool_name") not in self.launch_tools:
            return super().after_tool(message)
        sub_agent = text_at(message, "tool_response", "agentId")
        task = text_at(message, "tool_input", "prompt")
        return events.Assigned(sub_agent=sub_agent, task=task) if sub_agent else None

    def answer(self, message: Json) -> events.Answered:
        from scout_lifecycle.scouting.transcripts import read_claude

        said = super().answer(message)
        transcript = read_claude(text_at(message, "agent_transcript_path"))
        if transcript is None:
            return said
        first, latest = transcript.turns[0], transcript.turns[-1]
        return events.Answered(
            kind=said.kind,
            text=latest.handback or said.text,
            task=first.task,
            description=transcript.description,
            started=first.started,
        )
