"""OpenCode."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scout_lifecycle.agents.adapter import Adapter, Launch, Task
from scout_lifecycle.agents.events import (
    Transcript,
    at,
    dollars_at,
    text_at,
    with_text,
    with_tool_call,
)
from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import work_tree_top

_AGENT = "scout-lifecycle"
_CONFIGS = ("opencode.json", "opencode.jsonc")
_PLUGIN_KEY = rb'"plugins?"|\\u00[67]'  # or a letter in an escape, which could spell it
# Two that start together both set up or upgrade the one database, which also holds the login.
_DATABASE_RACE = ("Failed query", "database is locked")


def launch(task: Task) -> Launch:
    top = work_tree_top(task.folder) or Path(task.folder.anchor)
    if plugin := next(_plugins(task.folder, top), None):
        what = f"opencode would run the repository's own code ({plugin.relative_to(top)})"
        raise Refusal("agent_unsafe", f"{what}; use another --agent")
    allowed = ("read", "grep", "glob", "edit") if task.may_edit else ("read", "grep")
    permission = {"*": "deny", **dict.fromkeys(allowed, "allow")}  # the last match wins
    # An agent of our own, since the user's settings for theirs would outrank global ones.
    agent = {_AGENT: {"mode": "primary", "permission": permission}}
    # Language servers and formatters may be programs from the project.
    config = {"agent": agent, "lsp": False, "formatter": False, "snapshot": False}
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",  # it can name servers to start
    }
    arguments = ["run", "--format", "json", "--agent", _AGENT, "--dir", str(task.folder)]
    return Launch(arguments, env, _DATABASE_RACE)


def _plugins(start: Path, top: Path) -> Iterator[Path]:
    """OpenCode imports a project's plugins whatever we tell it, `--pure` included."""
    for folder in (f for f in (start, *start.parents) if f.is_relative_to(top)):
        own = folder / ".opencode"
        yield from (*own.glob("plugin/*.[jt]s"), *own.glob("plugins/*.[jt]s"))
        for config in (place / name for place in (folder, own) for name in _CONFIGS):
            content = files.read_if_present(config) or b""
            if len(content) > files.MAX_BYTES or re.search(_PLUGIN_KEY, content):
                yield config


def fold(transcript: Transcript, event: Any) -> Transcript:
    kind = at(event, "type")
    if kind == "text":
        return with_text(transcript, text_at(event, "part", "text"))
    if kind == "tool_use":
        return with_tool_call(transcript)
    if kind == "step_finish":
        return _with_step(transcript, dollars_at(event, "part", "cost"))
    if kind == "error":
        said = text_at(event, "error", "data", "message") or text_at(event, "error", "name")
        return transcript._replace(failure=said or "no reason given")
    return transcript


def _with_step(transcript: Transcript, cost: float | None) -> Transcript:
    if cost:
        return transcript._replace(cost_usd=(transcript.cost_usd or 0) + cost, unpriced=False)
    # It says 0 for a model whose price it does not know.
    return transcript._replace(unpriced=transcript.cost_usd is None)


ADAPTER = Adapter(launch, fold, "opencode-ai", "opencode auth login", "watched")
