"""How to start each agent CLI on a task, and what the events of that run mean."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from scout_lifecycle.agents.agent import Agent, RunTranscript, Task
from scout_lifecycle.agents.deadline import Deadline
from scout_lifecycle.agents.processes import run_process
from scout_lifecycle.helpers import files
from scout_lifecycle.helpers.roots import folders_up_to_top
from scout_lifecycle.problems import Refusal

OPENCODE_PLUGIN = Path(__file__).with_name("opencode_plugin.js")

_MAX_USD = 1e9
_HELP_SECONDS = 60
_NO_REASON = "no reason given"
_PLUGIN_KEY = rb'"plugins?"|\\u00[67]'  # An escaped letter could spell the key too.


class Cli(Agent):
    """An agent that prints one event a line, as JSON."""

    npm_package: str
    max_output_bytes = 20 * files.MAX_BYTES  # Events repeat the files that the agent reads.

    @classmethod
    def read(cls, lines: bytes, so_far: RunTranscript) -> RunTranscript:
        for line in lines.splitlines():
            with suppress(ValueError, RecursionError):  # A line that is not JSON is skipped.
                so_far = cls.read_event(json.loads(line.decode(errors="replace")), so_far)
        return so_far

    @staticmethod
    def read_event(event: object, so_far: RunTranscript) -> RunTranscript:
        raise NotImplementedError


class ClaudeCli(Cli):
    npm_package = "@anthropic-ai/claude-code"
    login_command = "claude auth login"
    budget_kept_by = "itself"

    def launch(self, task: Task) -> tuple[list[str], Mapping[str, str]]:
        flags = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        # With -p nobody is asked to trust the folder, and its hooks and MCP servers would just run.
        flags += ["--setting-sources", "user", "--strict-mcp-config"]
        if task.may_edit:
            # The full set of tools could also make branches and schedule jobs.
            flags += ["--tools", "Read,Grep,Glob,Edit,Write,Bash"]
            flags += ["--permission-mode", "acceptEdits"]
        else:
            flags += ["--tools", "Read,Grep", "--permission-mode", "dontAsk"]
        if task.max_cost is not None:
            flags += ["--max-budget-usd", f"{task.max_cost:g}"]
        return flags, {}

    @staticmethod
    def read_event(event: object, so_far: RunTranscript) -> RunTranscript:
        match event:
            case {"subtype": "api_retry", "error_status": 401}:
                return so_far._replace(failure="the API answers 401")  # It retries for minutes.
            case {"type": "assistant", "message": {"content": list(blocks)}, **rest}:
                is_own = not rest.get("parent_tool_use_id") and not rest.get("error")
                for block in blocks:
                    match block:
                        case {"type": "tool_use"}:
                            so_far = _with_tool_call(so_far)
                        case {"text": text} if is_own:
                            so_far = _with_text(so_far, text)
                return so_far._replace(failure=None)
            case {"type": "result", **rest}:
                so_far = so_far._replace(reported_usd=_dollars(rest.get("total_cost_usd")))
                if rest.get("is_error"):  # The subtype may say "success" all the same.
                    return _failed(so_far, *map(rest.get, ("result", "errors", "subtype")))
                return _with_text(so_far, rest.get("result"))
        return so_far


class CodexCli(Cli):
    """It reports tokens and no price, so its cost is never known."""

    npm_package = "@openai/codex"
    login_command = "codex login"
    _TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call")

    def launch(self, task: Task) -> tuple[list[str], Mapping[str, str]]:
        sandbox = "workspace-write" if task.may_edit else "read-only"
        flags = ["--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", sandbox]
        return ["exec", *flags, "-"], {}

    @staticmethod
    def read_event(event: object, so_far: RunTranscript) -> RunTranscript:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                return _with_text(so_far, text)
            case {"type": "item.completed", "item": {"type": kind}} if kind in CodexCli._TOOLS:
                return _with_tool_call(so_far)
            case {"type": "error" | "turn.failed", **rest}:
                return _failed(so_far, rest.get("message"), rest.get("error"))
            case {"type": "turn.completed"}:  # The errors before this were retries that succeeded.
                return so_far._replace(failure=None)
        return so_far


class OpenCodeCli(Cli):
    npm_package = "opencode-ai"
    login_command = "opencode auth login"
    budget_kept_by = "us"
    # Two that start together race to set up or upgrade their database, which they must share since
    # it holds the login. Version 2 reports only that its server exited.
    transient_errors = ("Failed query", "database is locked", "exited before reporting readiness")

    def __init__(self, name: str, command: list[str]) -> None:
        super().__init__(name, command)
        output, deadline = bytearray(), Deadline(_HELP_SECONDS)
        status = run_process(
            [*command, "run", "--help"],
            Path(
                command[0]
            ).parent,  # Started in the project, it might load the project's settings.
            os.environ,
            stdout=output.extend,
            must_stop=lambda: deadline.passed,
        )
        if status != 0:
            what = "`opencode run --help` failed, so we cannot tell which version opencode is"
            raise Refusal("agent_failed", f"{what}; run that command to see why")
        self._is_version_2 = b"--standalone" in output

    def launch(self, task: Task) -> tuple[list[str], Mapping[str, str]]:
        # The agent is our own, since the user's settings for an existing one outrank global ones.
        agent = "scout-lifecycle"
        # Without a title, it would ask the model for one and not report that call's cost.
        flags = ["run", "--format", "json", "--agent", agent, "--title", agent]
        if self._is_version_2:
            # Without this, it hands the task to a service that never sees our settings.
            flags += ["--standalone"]
        elif plugin := next(_opencode_plugins(task.folder), None):
            # Version 1 imports a project's plugins whatever we tell it, `--pure` included.
            name = os.path.relpath(plugin, task.folder)
            what = f"OpenCode 1 would run the repository's own code ({name})"
            raise Refusal("agent_unsafe", f"{what}; use OpenCode 2, or another --agent")
        else:
            flags += ["--dir", "."]
        # The last rule that matches wins.
        permission: dict[str, object] = {"*": "deny", "read": "allow", "grep": "allow"}
        if task.may_edit:
            # In version 2, allowing every edit would also let it delete the user's other worktrees.
            elsewhere = dict.fromkeys(("/*", "?:*", "../*"), "deny")
            permission |= {"glob": "allow", "edit": {"*": "allow", **elsewhere}}
        agents = {agent: {"mode": "primary", "permission": permission}}
        # Language servers and formatters may be programs from the project.
        config = {"agent": agents, "lsp": False, "formatter": False, "snapshot": False}
        return flags, {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",  # That config can name servers to start.
        }

    @staticmethod
    def read_event(event: object, so_far: RunTranscript) -> RunTranscript:
        match event:
            case {"type": "text", "part": {"text": text}}:
                return _with_text(so_far, text)
            case {"type": "tool_use"}:
                return _with_tool_call(so_far)
            case {"type": "step_start"}:
                unpriced = so_far.step_unpriced or so_far.step_under_way
                return so_far._replace(step_under_way=True, step_unpriced=unpriced)
            case {"type": "step_finish", "part": {"cost": cost}} if _dollars(cost):
                total = (so_far.reported_usd or 0.0) + cost
                return so_far._replace(step_under_way=False, reported_usd=total)
            case {"type": "step_finish"}:  # It says 0 where it knows no price.
                return so_far._replace(step_under_way=False, step_unpriced=True)
            case {"type": "error", **rest}:
                return _failed(so_far, rest.get("error"))
        return so_far


CLIS: dict[str, type[Cli]] = {"claude": ClaudeCli, "codex": CodexCli, "opencode": OpenCodeCli}


def _opencode_plugins(start: Path) -> Iterator[Path]:
    """The plugins that are not ours, and the configs that may name one."""
    for folder in map(Path, folders_up_to_top(str(start))):
        hidden = folder / ".opencode"
        plugins = [*hidden.glob("plugin/*.[jt]s"), *hidden.glob("plugins/*.[jt]s")]
        yield from filterfalse(_is_our_plugin, plugins)
        for name in ("opencode.json", "opencode.jsonc"):
            yield from filter(_may_name_a_plugin, [folder / name, hidden / name])


def _is_our_plugin(path: Path) -> bool:
    """Only its content shows that, since anyone can give a file our name."""
    content = files.read_if_present(path) or b""
    return content.splitlines() == files.read(OPENCODE_PLUGIN).splitlines()


def _may_name_a_plugin(config: Path) -> bool:
    content = files.read_if_present(config) or b""
    return len(content) > files.MAX_BYTES or re.search(_PLUGIN_KEY, content) is not None


def _dollars(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < _MAX_USD else None


def _with_text(so_far: RunTranscript, text: object) -> RunTranscript:
    return so_far._replace(final_text=text) if isinstance(text, str) and text.strip() else so_far


def _with_tool_call(so_far: RunTranscript) -> RunTranscript:
    return so_far._replace(tool_calls=(so_far.tool_calls or 0) + 1)


def _failed(so_far: RunTranscript, *reasons: object) -> RunTranscript:
    """Note the first of the reasons that says something, in any shape that a CLI gives one."""
    for reason in filter(None, reasons):
        match reason:
            case str(text) | {"data": {"message": text}} | {"message": text} | {"name": text}:
                return so_far._replace(failure=str(text) or _NO_REASON)
            case list(texts):
                return so_far._replace(failure="; ".join(map(str, texts)) or _NO_REASON)
    return so_far._replace(failure=_NO_REASON)
