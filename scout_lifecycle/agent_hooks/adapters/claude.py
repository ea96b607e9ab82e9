"""Claude Code."""

from scout_lifecycle.agent_hooks.adapters.base import (
    BRIEF_FOLDER,
    HOOK_SECONDS,
    OUR_HOOK,
    Adapter,
    packaged,
)
from scout_lifecycle.agent_hooks.events import Event, Json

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
    before_tools = "Agent|Task"
    after_tools = "Agent|Task|Read|Bash"
    permissions = ("Bash(git scout show *)",)

    explorer = "Explore"
    shell_moves = True

    def hook_entries(self) -> list[tuple[str, Json]]:
        """Our sub-agent is read-only because it has no shell, so it opens a brief with Read."""
        for_briefs = {**_HOOK, "if": f"Read(//**/{BRIEF_FOLDER}/*)"}
        return [*super().hook_entries(), ("PreToolUse", {"matcher": "Read", "hooks": [for_briefs]})]

    def hook_entry(self, event_name: str) -> Json:
        return {"hooks": [_HOOK]}

    def own_files(self) -> dict[str, str]:
        return {"agents/scout.md": packaged("claude_scout.md")}

    def has_sent(self, message: Json) -> bool:
        return "hook_event_name" in message

    def correct(self, event: Event) -> None:
        if event.name != "SubagentStop":
            return
        from scout_lifecycle.scouting.transcripts import read_claude

        if transcript := read_claude(event.text("agent_transcript_path")):
            event.answer = transcript.turns[-1].handback or event.answer
            event.prompt = transcript.task_up_to(transcript.turns[-1])
            event.started = transcript.turns[0].started
            event.description = transcript.description
