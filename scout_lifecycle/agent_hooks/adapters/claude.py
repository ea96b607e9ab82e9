"""Claude Code."""

from __future__ import annotations

from scout_lifecycle.agent_hooks.adapters.base import HOOK_SECONDS, OUR_HOOK, Adapter, packaged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.adapters.base import Json

# A hook starts wherever the agent has gone, and inside a submodule git would not see the alias.
_COMMAND = f'git -C "${{CLAUDE_PROJECT_DIR}}" -c help.autocorrect=never {OUR_HOOK}; exit 0'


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

    def hook_entry(self, event: str) -> Json:
        return {"hooks": [{"type": "command", "command": _COMMAND, "timeout": HOOK_SECONDS}]}

    def own_files(self) -> dict[str, str]:
        return {"agents/scout.md": packaged("claude_scout.md")}
