"""Codex.

Its newer protocol for sub-agents, which its default model uses, may send a task as ciphertext.
That launch is another tool's, which we leave alone, and the sub-agent is told as it starts.
"""

from __future__ import annotations

import os

from scout_lifecycle.agent_hooks import events
from scout_lifecycle.agent_hooks.adapters.base import (
    HOOK_COMMAND,
    HOOK_SECONDS,
    Adapter,
    nested,
    packaged,
    text_at,
)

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
        ("PreToolUse", "Agent|spawn_agent"),
        ("PostToolUse", "Bash"),
        ("SubagentStart", ""),
        ("SubagentStop", ""),
        ("SessionEnd", ""),
    )

    explorer = "explorer"
    launch_tools = ("spawn_agent",)
    kind_key = "agent_type"
    task_key = "message"
    # Its model is told to name no kind of sub-agent unless it is asked to.
    opening_words = (
        "In this project, a sub-agent that only surveys code is spawned with the agent_type "
        '"explorer", so that its answer is kept for later agents.'
    )

    def hook_entry(self, event: str) -> Json:
        """This must not change, since each user approves a hook by its hash."""
        seconds = _MOST_SECONDS_AT_THE_END if event == "SessionEnd" else HOOK_SECONDS
        return {"hooks": [{"type": "command", "command": HOOK_COMMAND, "timeout": seconds}]}

    def own_files(self) -> dict[str, str]:
        return {"agents/explorer.toml": packaged("codex_explorer.toml")}

    def has_sent(self, message: Json) -> bool:
        transcript = os.path.basename(text_at(message, "transcript_path"))
        keeps_none = message.get("transcript_path", "") is None  # as under `--ephemeral`
        return "turn_id" in message or transcript.startswith("rollout-") or keeps_none

    def home(self) -> str:
        """A message's `cwd` is that of one command, but the hook starts in the session's."""
        return os.getcwd()

    def start(self, message: Json) -> events.Started:
        description = _task_name(text_at(message, "transcript_path"))
        return events.Started(kind=text_at(message, "agent_type"), description=description)

    def answer(self, message: Json) -> events.Answered:
        said = super().answer(message)
        description = _task_name(text_at(message, "agent_transcript_path"))
        return events.Answered(kind=said.kind, text=said.text, description=description)

    def new_task(self, tool_input: Json) -> Json:
        """Codex takes a changed input only with this decision."""
        return nested("PreToolUse", updatedInput=tool_input, permissionDecision="allow")


def _task_name(transcript_path: str) -> str:
    from scout_lifecycle.scouting.transcripts import read_codex

    transcript = read_codex(transcript_path, head_only=True)
    return transcript.description if transcript else ""
