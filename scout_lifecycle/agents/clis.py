"""How to start each agent CLI on a task, and what the events of that run mean."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scout_lifecycle.helpers import files
from scout_lifecycle.problems import Refusal
from scout_lifecycle.project import work_tree_top

_MAX_USD = 1e9


class Transcript(NamedTuple):
    final_text: str = ""  # the latest message, so a run that is cut short keeps what it had
    tool_calls: int | None = 0
    reported_usd: float | None = None  # the sum of the prices that the CLI has given so far
    failure: str | None = None
    step_under_way: bool = False  # A call to the model has begun, and has no price yet.
    step_unpriced: bool = False  # An earlier call never got a price.

    @property
    def cost_usd(self) -> float | None:
        """The whole cost, which is not known if any call to the model lacks its price."""
        return None if self.step_under_way or self.step_unpriced else self.reported_usd


EventReader = Callable[[Transcript, Any], Transcript]


class Task(NamedTuple):
    prompt: str
    folder: Path
    may_edit: bool = False
    max_cost: float | None = None  # in US dollars


class Launch(NamedTuple):
    """How to start a CLI on one task. It starts in the task's folder, with the prompt on stdin."""

    arguments: list[str]
    env: Mapping[str, str] = {}
    transient_errors: tuple[str, ...] = ()  # If it dies of one of these, it is started again.


class Cli(NamedTuple):
    name: str  # its program's name, which is also its value for `--agent`
    npm_package: str
    login_command: str
    budget_kept_by: Literal["cli", "us"] | None  # "us" needs it to report each step's cost.
    launch: Callable[[Task, str], Launch]  # It is also given what `help_arguments` printed.
    read_event: EventReader
    help_arguments: tuple[str, ...] = ()  # for a CLI whose versions are started differently


def read_events(
    read_event: EventReader, lines: bytes, so_far: Transcript | None = None
) -> Transcript:
    """Add whole lines of a CLI's output to a transcript. A line that is not JSON is skipped."""
    transcript = so_far or Transcript()
    for line in lines.splitlines():
        try:
            event = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            continue
        transcript = read_event(transcript, event)
    return transcript


# Claude Code


def _launch_claude(task: Task, _: str) -> Launch:
    arguments = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    # With -p nobody is asked to trust the folder, and its hooks and MCP servers would just run.
    arguments += ["--setting-sources", "user", "--strict-mcp-config"]
    if task.may_edit:
        # The full set of tools could also make branches and schedule jobs.
        arguments += ["--tools", "Read,Grep,Glob,Edit,Write,Bash"]
        arguments += ["--permission-mode", "acceptEdits"]
    else:
        arguments += ["--tools", "Read,Grep", "--permission-mode", "dontAsk"]
    if task.max_cost is not None:
        arguments += ["--max-budget-usd", f"{task.max_cost:g}"]
    return Launch(arguments)


def _read_claude(transcript: Transcript, event: Any) -> Transcript:
    kind = _at(event, "type")
    if _at(event, "subtype") == "api_retry" and _at(event, "error_status") == 401:
        return transcript._replace(failure="the API answers 401")  # Claude retries for minutes.
    if kind == "assistant":
        transcript = transcript._replace(failure=None)
        for block in _list_at(event, "message", "content"):
            if _at(block, "type") == "tool_use":
                transcript = _with_tool_call(transcript)
            elif not (_at(event, "parent_tool_use_id") or _at(event, "error")):
                transcript = _with_text(transcript, _text_at(block, "text"))
    elif kind == "result":
        transcript = transcript._replace(reported_usd=_dollars_at(event, "total_cost_usd"))
        if _at(event, "is_error"):  # The subtype may say "success" all the same.
            return transcript._replace(failure=_claude_failure(event))
        return _with_text(transcript, _text_at(event, "result"))
    return transcript


def _claude_failure(event: Any) -> str:
    errors = "; ".join(filter(None, map(_text_at, _list_at(event, "errors"))))
    return _text_at(event, "result") or errors or _text_at(event, "subtype") or "no reason given"


CLAUDE = Cli(
    name="claude",
    npm_package="@anthropic-ai/claude-code",
    login_command="claude auth login",
    budget_kept_by="cli",
    launch=_launch_claude,
    read_event=_read_claude,
)

# Codex

_CODEX_TOOLS = (
    "command_execution",
    "file_change",
    "mcp_tool_call",
    "web_search",
    "collab_tool_call",
)


def _launch_codex(task: Task, _: str) -> Launch:
    sandbox = "workspace-write" if task.may_edit else "read-only"
    return Launch(
        ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", sandbox, "-"]
    )


def _read_codex(transcript: Transcript, event: Any) -> Transcript:
    kind, item = _at(event, "type"), _at(event, "item", "type")
    if kind == "item.completed" and item == "agent_message":
        return _with_text(transcript, _text_at(event, "item", "text"))
    if kind == "item.completed" and item in _CODEX_TOOLS:
        return _with_tool_call(transcript)
    if kind in ("error", "turn.failed"):
        message = _text_at(event, "message") or _text_at(event, "error", "message")
        return transcript._replace(failure=message or "no reason given")
    if kind == "turn.completed":  # The errors before this were retries that succeeded.
        return transcript._replace(failure=None)
    return transcript


CODEX = Cli(
    name="codex",
    npm_package="@openai/codex",
    login_command="codex login",
    budget_kept_by=None,  # It reports tokens and no price, so its cost is never known.
    launch=_launch_codex,
    read_event=_read_codex,
)

# OpenCode

OPENCODE_PLUGIN = Path(__file__).with_name("opencode_plugin.js")
_OPENCODE_AGENT = "scout-lifecycle"
_OPENCODE_CONFIGS = ("opencode.json", "opencode.jsonc")
_PLUGIN_KEY = rb'"plugins?"|\\u00[67]'  # An escaped letter could spell the key too.
# Two OpenCodes that start together race to set up or upgrade their database, which they must share
# since it holds the login. Version 2 reports only that its server exited.
_DATABASE_RACE = ("Failed query", "database is locked", "server exited before reporting readiness")


def _launch_opencode(task: Task, help_text: str) -> Launch:
    # Without a title, it would ask the model for one and not report that call's cost.
    arguments = ["run", "--format", "json", "--agent", _OPENCODE_AGENT, "--title", _OPENCODE_AGENT]
    if "--standalone" in help_text:
        # Without this, OpenCode 2 hands the task to a service that never sees our settings.
        arguments += ["--standalone"]
    else:
        _refuse_plugins(task.folder)
        arguments += ["--dir", "."]
    # The last rule that matches wins.
    permission: dict[str, object] = {"*": "deny", "read": "allow", "grep": "allow"}
    if task.may_edit:
        # In OpenCode 2, allowing every edit would also let it delete the user's other worktrees.
        elsewhere = dict.fromkeys(("/*", "?:*", "../*"), "deny")
        permission |= {"glob": "allow", "edit": {"*": "allow", **elsewhere}}
    # We define our own agent, since the user's settings for an existing one outrank global ones.
    agent = {_OPENCODE_AGENT: {"mode": "primary", "permission": permission}}
    # Language servers and formatters may be programs from the project.
    config = {"agent": agent, "lsp": False, "formatter": False, "snapshot": False}
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",  # That config can name servers to start.
    }
    return Launch(arguments, env, _DATABASE_RACE)


def _refuse_plugins(folder: Path) -> None:
    """OpenCode 1 imports a project's plugins whatever we tell it, `--pure` included."""
    top = work_tree_top(folder) or Path(folder.anchor)
    if plugin := next(_opencode_plugins(folder, top), None):
        what = f"OpenCode 1 would run the repository's own code ({plugin.relative_to(top)})"
        raise Refusal("agent_unsafe", f"{what}; use OpenCode 2, or another --agent")


def _opencode_plugins(start: Path, top: Path) -> Iterator[Path]:
    for folder in (f for f in (start, *start.parents) if f.is_relative_to(top)):
        hidden = folder / ".opencode"
        for plugin in (*hidden.glob("plugin/*.[jt]s"), *hidden.glob("plugins/*.[jt]s")):
            if not _is_our_plugin(plugin):
                yield plugin
        for config in (place / name for place in (folder, hidden) for name in _OPENCODE_CONFIGS):
            content = files.read_if_present(config) or b""
            if len(content) > files.MAX_BYTES or re.search(_PLUGIN_KEY, content):
                yield config


def _is_our_plugin(path: Path) -> bool:
    """Only its content shows that, since anyone can give a file our name."""
    content = files.read_if_present(path) or b""
    return content.splitlines() == files.read(OPENCODE_PLUGIN).splitlines()


def _read_opencode(transcript: Transcript, event: Any) -> Transcript:
    kind = _at(event, "type")
    if kind == "text":
        return _with_text(transcript, _text_at(event, "part", "text"))
    if kind == "tool_use":
        return _with_tool_call(transcript)
    if kind == "step_start":
        unpriced = transcript.step_unpriced or transcript.step_under_way
        return transcript._replace(step_under_way=True, step_unpriced=unpriced)
    if kind == "step_finish":
        transcript = transcript._replace(step_under_way=False)
        if cost := _dollars_at(event, "part", "cost"):
            return transcript._replace(reported_usd=(transcript.reported_usd or 0) + cost)
        return transcript._replace(step_unpriced=True)  # It says 0 where it knows no price.
    if kind == "error":
        paths = (("data", "message"), ("message",), ("name",))  # Version 2 uses the second.
        messages = (_text_at(event, "error", *path) for path in paths)
        return transcript._replace(failure=next(filter(None, messages), "no reason given"))
    return transcript


OPENCODE = Cli(
    name="opencode",
    npm_package="opencode-ai",
    login_command="opencode auth login",
    budget_kept_by="us",
    launch=_launch_opencode,
    read_event=_read_opencode,
    help_arguments=("run", "--help"),
)

CLIS = {cli.name: cli for cli in (CLAUDE, CODEX, OPENCODE)}


# Reading an event


def _at(value: Any, *keys: str) -> Any:
    """What lies under the keys, or None where the event has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text_at(value: Any, *keys: str) -> str:
    inner = _at(value, *keys)
    return inner if isinstance(inner, str) else ""


def _list_at(value: Any, *keys: str) -> list[Any]:
    inner = _at(value, *keys)
    return inner if isinstance(inner, list) else []


def _dollars_at(value: Any, *keys: str) -> float | None:
    inner = _at(value, *keys)
    return float(inner) if type(inner) in (int, float) and 0 <= inner < _MAX_USD else None


def _with_text(transcript: Transcript, text: str) -> Transcript:
    return transcript._replace(final_text=text) if text.strip() else transcript


def _with_tool_call(transcript: Transcript) -> Transcript:
    return transcript._replace(tool_calls=(transcript.tool_calls or 0) + 1)
