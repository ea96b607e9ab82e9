"""Read the transcript that Claude Code or Codex wrote for one sub-agent.

Neither format is a promise, so a line of a shape that we do not know is skipped.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from scout_lifecycle.helpers import clock, files

JsonLine = dict[str, Any]


class ToolOutput(NamedTuple):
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
        self.outputs: list[ToolOutput] = []
        self.calls: dict[str, ToolOutput] = {}  # Each waits for its text.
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

    def task_up_to(self, turn: Turn) -> str:
        """All that the sub-agent was asked before it gave this turn's answer."""
        so_far = self.turns[: self.turns.index(turn) + 1]
        return "\n\n".join(each.task for each in so_far if each.task)


def _entries(path: str) -> Iterator[JsonLine]:
    """The object on each line. The agent may be writing the last one right now."""
    with suppress(OSError), open(path, "rb") as file:
        for line in file:
            if entry := files.parse_json_as(line, dict):
                yield entry


def _field(entry: object, key: str) -> object:
    return entry.get(key) if isinstance(entry, dict) else None


def _string(entry: object, key: str) -> str:
    value = _field(entry, key)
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
    task = _text_of(_field(first.get("message"), "content")) if first["type"] == "user" else ""
    turns = [Turn(task, clock.seconds(first.get("timestamp")))]
    for message in [] if head_only else chain([first], messages):
        _add_claude_message(turns, message)

    stem = path.removesuffix(".jsonl")
    meta = files.read_json_as(f"{stem}.meta.json", dict)
    return Transcript(
        agent="claude",
        id=os.path.basename(stem).removeprefix("agent-"),
        type=_string(meta, "agentType"),
        description=_string(meta, "description"),
        folder=_string(first, "cwd"),
        branch=_string(first, "gitBranch"),
        commit="",
        turns=turns,
    )


def _add_claude_message(turns: list[Turn], entry: JsonLine) -> None:
    seconds = clock.seconds(entry.get("timestamp"))
    content = _field(entry.get("message"), "content")
    text = _text_of(content)
    if text and entry["type"] == "assistant":
        goes_on = _field(entry["message"], "stop_reason") == "tool_use"
        turns[-1].last_message = "" if goes_on or entry.get("isApiErrorMessage") else text
        turns[-1].ended = seconds
    elif text.startswith("[Request interrupted"):
        turns[-1].last_message = ""
    elif text and turns[-1].last_message:
        turns.append(Turn(text, seconds))
    for block in content if isinstance(content, list) else ():
        _add_claude_block(turns[-1], block, _string(entry, "cwd"))


def _add_claude_block(turn: Turn, block: object, folder: str) -> None:
    match block:
        case {"type": "tool_use", "name": "SubagentHandback", "input": {"message": str(text)}}:
            turn.handback = text
        case {"type": "tool_use", "id": str(call_id), "name": name, "input": given}:
            turn.last_message = ""
            file = _string(given, "file_path") if name == "Read" else ""
            turn.calls[call_id] = ToolOutput("", folder, file, _string(given, "command"))
        case {"type": "tool_result", "tool_use_id": str(call_id), "content": content}:
            call = turn.calls.pop(call_id, None)
            if call and not _field(block, "is_error"):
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


def _codex_turns(entries: Iterator[JsonLine], spawned: float) -> Iterator[Turn]:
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


def _add_codex_item(turn: Turn, item: JsonLine) -> None:
    match item:
        case {"type": "UserMessage", "content": content}:
            turn.task = turn.task or _text_of(content)
        case {"type": "CommandExecution", "command": [*_, str(command)], "cwd": str(address)}:
            output = _string(item, "aggregated_output")
            turn.outputs.append(ToolOutput(output, _path_of(address), command=command))


def _path_of(address: str) -> str:
    from urllib.parse import unquote

    if not address.startswith("file://"):
        return address
    path = unquote(address.removeprefix("file://"))
    return path.removeprefix("/") if os.name == "nt" else path
