"""Read the transcript that Claude Code or Codex wrote for one sub-agent.

Neither format is a promise, so a line of a shape that we do not know is skipped.
"""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from scout_lifecycle.helpers import clock

Entry = dict[str, Any]


class Output(NamedTuple):
    """What one tool call showed the sub-agent."""

    text: str
    folder: str
    file: str = ""  # the file, if the call read one
    command: str = ""  # the shell's command, if it ran one


class Turn:
    """One stretch of work. A sub-agent that is resumed has several."""

    def __init__(self, task: str, started: float | None) -> None:
        self.task = task
        self.started = started
        self.ended = started
        self.outputs: list[Output] = []
        self.last_message = ""
        self.handback = ""

    @property
    def answer(self) -> str:
        """After handing its answer back through a tool, a sub-agent says only that it did so."""
        return self.handback or self.last_message


class Transcript(NamedTuple):
    agent: str
    id: str
    type: str  # such as Explore
    description: str
    folder: str
    branch: str
    commit: str  # Only Codex records one.
    turns: list[Turn]  # at least one


def _entries(path: str) -> Iterator[Entry]:
    try:
        with open(path, "rb") as file:
            for line in file:
                if entry := _parsed(line):
                    yield entry
    except OSError:
        return


def _parsed(content: bytes) -> Entry:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):  # The agent may be writing this line right now.
        return {}
    return value if isinstance(value, dict) else {}


def _string(entry: object, key: str) -> str:
    value = entry.get(key) if isinstance(entry, dict) else None
    return value if isinstance(value, str) else ""


def _text_of(content: object) -> str:
    """A message's content is a string, or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (_string(block, "text") for block in content)))
    return content if isinstance(content, str) else ""


# Claude Code


def read_claude(path: str, *, head_only: bool = False) -> Transcript | None:
    """None if the file is missing or has no message. `head_only` reads no more than the task."""
    messages = (entry for entry in _entries(path) if entry.get("type") in ("user", "assistant"))
    first = next(messages, None)
    if not first:
        return None
    reader = _ClaudeTurns()
    reader.add(first)
    if not head_only:
        for message in messages:
            reader.add(message)

    stem = path.removesuffix(".jsonl")
    meta = _claude_meta(f"{stem}.meta.json")
    return Transcript(
        agent="claude",
        id=os.path.basename(stem).removeprefix("agent-"),
        type=_string(meta, "agentType"),
        description=_string(meta, "description"),
        folder=_string(first, "cwd"),
        branch=_string(first, "gitBranch"),
        commit="",
        turns=reader.turns,
    )


def _claude_meta(path: str) -> Entry:
    try:
        with open(path, "rb") as file:
            return _parsed(file.read())
    except OSError:
        return {}


class _ClaudeTurns:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._calls: dict[str, Output] = {}  # Each waits for its text.

    def add(self, entry: Entry) -> None:
        seconds = clock.seconds(entry.get("timestamp"))
        message = entry.get("message")
        content = message.get("content") if isinstance(message, dict) else None
        text = _text_of(content)
        is_user = entry["type"] == "user"
        if not self.turns:
            self.turns.append(Turn(text if is_user else "", seconds))
        elif is_user and text.startswith("[Request interrupted"):
            self.turns[-1].last_message = ""
        elif is_user and text and self.turns[-1].last_message:
            self.turns.append(Turn(text, seconds))

        turn = self.turns[-1]
        if not is_user and text:
            goes_on = _string(message, "stop_reason") == "tool_use"
            is_error = bool(entry.get("isApiErrorMessage"))
            turn.last_message = "" if goes_on or is_error else text
            turn.ended = seconds
        for block in content if isinstance(content, list) else ():
            self._add_block(turn, block, _string(entry, "cwd"))

    def _add_block(self, turn: Turn, block: object, folder: str) -> None:
        match block:
            case {"type": "tool_use", "name": "SubagentHandback", "input": {"message": str(text)}}:
                turn.handback = text
            case {"type": "tool_use", "id": str(call_id), "name": name, "input": given}:
                turn.last_message = ""
                file = _string(given, "file_path") if name == "Read" else ""
                self._calls[call_id] = Output("", folder, file, _string(given, "command"))
            case {"type": "tool_result", "is_error": True}:
                pass
            case {"type": "tool_result", "tool_use_id": str(call_id), "content": content}:
                if call := self._calls.pop(call_id, None):
                    turn.outputs.append(call._replace(text=_text_of(content)))


# Codex


def read_codex(path: str, *, head_only: bool = False) -> Transcript | None:
    """As `read_claude`. Under multi-agent v2 a task may be ciphertext, so it is never read."""
    entries = _entries(path)
    first = next(entries, {})
    meta = first.get("payload")
    if first.get("type") != "session_meta" or not isinstance(meta, dict):
        return None
    started = clock.seconds(meta.get("timestamp"))
    turns = [] if head_only else list(_codex_turns(entries, started or 0))
    if meta.get("multi_agent_version") == "v2":
        for turn in turns:
            turn.task = ""

    task_name = _string(meta, "agent_path").rpartition("/")[2]
    return Transcript(
        agent="codex",
        id=_string(meta, "id"),
        type=_string(meta, "agent_role"),
        description=task_name.replace("_", " "),
        folder=_string(meta, "cwd"),
        branch=_string(meta.get("git"), "branch"),
        commit=_string(meta.get("git"), "commit_hash"),
        turns=turns or [Turn("", started)],
    )


def _codex_turns(entries: Iterator[Entry], spawned: float) -> Iterator[Turn]:
    turn = Turn("", None)
    for entry in entries:
        seconds = clock.seconds(entry.get("timestamp"))
        match entry.get("payload"):
            case {"type": "task_started", "started_at": int(started)} if started < int(spawned):
                turn = Turn("", None)  # A forked child's file starts with its parent's turns.
            case {"type": "task_started"}:
                turn = Turn("", seconds)
                yield turn
            case {"type": "task_complete", "last_agent_message": str(answer)}:
                turn.last_message = answer
                turn.ended = seconds
            case {"type": "item_completed", "item": dict(item)}:
                _add_codex_item(turn, item)


def _add_codex_item(turn: Turn, item: Entry) -> None:
    match item:
        case {"type": "UserMessage", "content": content}:
            turn.task = turn.task or _text_of(content)
        case {"type": "CommandExecution", "command": [*_, str(command)], "cwd": str(address)}:
            output = _string(item, "aggregated_output")
            turn.outputs.append(Output(output, _path_of(address), command=command))


def _path_of(address: str) -> str:
    from urllib.parse import unquote

    if not address.startswith("file://"):
        return address
    path = unquote(address.removeprefix("file://"))
    return path.removeprefix("/") if os.name == "nt" else path
