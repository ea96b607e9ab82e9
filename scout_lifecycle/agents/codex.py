"""Codex. It reports tokens and no price, so its cost is never known."""

from typing import Any

from scout_lifecycle.agents.adapter import Adapter, Launch, Task
from scout_lifecycle.agents.events import Transcript, at, text_at, with_text, with_tool_call

_TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")


def launch(task: Task) -> Launch:
    sandbox = "workspace-write" if task.may_edit else "read-only"
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", sandbox]
    return Launch([*arguments, "-C", str(task.folder), "-"])


def fold(transcript: Transcript, event: Any) -> Transcript:
    kind, item = at(event, "type"), at(event, "item", "type")
    if kind == "item.completed" and item == "agent_message":
        return with_text(transcript, text_at(event, "item", "text"))
    if kind == "item.completed" and item in _TOOLS:
        return with_tool_call(transcript)
    if kind in ("error", "turn.failed"):
        said = text_at(event, "message") or text_at(event, "error", "message")
        return transcript._replace(failure=said or "no reason given")
    if kind == "turn.completed":  # it also reports as errors the retries that it recovers from
        return transcript._replace(failure=None)
    return transcript


ADAPTER = Adapter(launch, fold, "@openai/codex", "codex login", None)
