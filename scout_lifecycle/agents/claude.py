"""Claude Code."""

from typing import Any

from scout_lifecycle.agents.adapter import Adapter, Launch, Task
from scout_lifecycle.agents.events import (
    Transcript,
    at,
    dollars_at,
    list_at,
    text_at,
    with_text,
    with_tool_call,
)


def launch(task: Task) -> Launch:
    arguments = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    # With -p nobody is asked to trust the folder, and its hooks and MCP servers would just run.
    arguments += ["--setting-sources", "user", "--strict-mcp-config"]
    if task.may_edit:
        # Not the full set, which can make branches and schedule jobs.
        arguments += ["--tools", "Read,Grep,Glob,Edit,Write,Bash"]
        arguments += ["--permission-mode", "acceptEdits"]
    else:
        arguments += ["--tools", "Read,Grep", "--permission-mode", "dontAsk"]
    if task.max_cost is not None:
        arguments += ["--max-budget-usd", f"{task.max_cost:g}"]
    return Launch(arguments)


def fold(transcript: Transcript, event: Any) -> Transcript:
    kind = at(event, "type")
    if at(event, "subtype") == "api_retry" and at(event, "error_status") == 401:
        return transcript._replace(failure="the API answers 401")  # it retries that for minutes
    if kind == "assistant":
        transcript = transcript._replace(failure=None)
        for block in list_at(event, "message", "content"):
            if at(block, "type") == "tool_use":
                transcript = with_tool_call(transcript)
            elif not (at(event, "parent_tool_use_id") or at(event, "error")):
                transcript = with_text(transcript, text_at(block, "text"))
    elif kind == "result":
        transcript = transcript._replace(cost_usd=dollars_at(event, "total_cost_usd"))
        if at(event, "is_error"):  # the subtype may say "success" all the same
            return transcript._replace(failure=_failure(event))
        return with_text(transcript, text_at(event, "result"))
    return transcript


def _failure(event: Any) -> str:
    errors = "; ".join(filter(None, map(text_at, list_at(event, "errors"))))
    return text_at(event, "result") or errors or text_at(event, "subtype") or "no reason given"


ADAPTER = Adapter(launch, fold, "@anthropic-ai/claude-code", "claude auth login", "taken")
