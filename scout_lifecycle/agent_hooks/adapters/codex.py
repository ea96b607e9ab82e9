"""Codex.

Its newer protocol for sub-agents, which its default model uses, may send a task as ciphertext.
That launch is another tool's, which we leave alone, and the sub-agent is told as it starts.
"""

import os

from scout_lifecycle.agent_hooks.adapters.base import (
    HOOK_COMMAND,
    HOOK_SECONDS,
    Adapter,
    nested,
    packaged,
)
from scout_lifecycle.agent_hooks.events import Event, Json

_MOST_SECONDS_AT_THE_END = 3
# The key under which each of these events names the sub-agent's transcript.
_TRANSCRIPT_KEYS = {"SubagentStart": "transcript_path", "SubagentStop": "agent_transcript_path"}


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    signs = (".codex",)
    project_folder = ".codex"
    home_folder = "~/.codex"
    home_variable = "CODEX_HOME"
    hooks_file = "hooks.json"
    before_tools = "Agent|spawn_agent"
    after_tools = "Bash"

    explorer = "explorer"
    launch_tools = ("spawn_agent",)
    kind_key = "agent_type"
    task_key = "message"
    # Its model is told to name no kind of sub-agent unless it is asked to.
    opening_words = (
        "In this project, a sub-agent that only surveys code is spawned with the agent_type "
        '"explorer", so that its answer is kept for later agents.'
    )

    def hook_entry(self, event_name: str) -> Json:
        """This must not change, since each user approves a hook by its hash."""
        seconds = _MOST_SECONDS_AT_THE_END if event_name == "SessionEnd" else HOOK_SECONDS
        return {"hooks": [{"type": "command", "command": HOOK_COMMAND, "timeout": seconds}]}

    def own_files(self) -> dict[str, str]:
        return {"agents/explorer.toml": packaged("codex_explorer.toml")}

    def has_sent(self, message: Json) -> bool:
        transcript = message.get("transcript_path", "")
        if "turn_id" in message or transcript is None:  # It keeps none under `--ephemeral`.
            return True
        return os.path.basename(str(transcript)).startswith("rollout-")

    def correct(self, event: Event) -> None:
        # A message's `cwd` is that of one command, but the hook starts in the session's.
        event.home = os.getcwd()
        if key := _TRANSCRIPT_KEYS.get(event.name):
            from scout_lifecycle.scouting.transcripts import read_codex

            if transcript := read_codex(event.text(key), head_only=True):
                event.description = transcript.description

    def new_task(self, tool_input: Json) -> Json:
        """Codex takes a changed input only with this decision."""
        return nested("PreToolUse", updatedInput=tool_input, permissionDecision="allow")
