"""What every adapter has: where its agent is set up, and how its messages become our events.

All the agents' hooks follow Claude Code's, so an adapter says only where its own differ.
"""

from __future__ import annotations

import os

from scout_lifecycle.agent_hooks import events
from scout_lifecycle.scouting import shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

OUR_HOOK = "scout hook agent"  # Every hook of ours has these words in its command.
# The alias `scout` lies in git's config, which a sandboxed agent cannot write. The line means the
# same in sh and in PowerShell, and exits 0 since another status can block the agent's call.
HOOK_COMMAND = f"git -c help.autocorrect=never {OUR_HOOK}; exit 0"
HOOK_SECONDS = 60

# An agent with no shell opens a brief by reading `scout-brief/ID`, which is no real file.
BRIEF_FOLDER = "scout-brief"
# An agent tells itself in a prompt that a sub-agent has ended.
_NOTICES = ("<task-notification>", "<system_notification>", "<subagent_notification>")


class Adapter:
    name: str  # its value for `--agent`
    title: str
    signs: tuple[str, ...]  # A project that has one of these files or folders uses the agent.
    instruction_files: tuple[str, ...]  # It reads the first of these that exists.

    # Our files lie in one folder of the project, or in one of the user's.
    project_folder: str
    home_folder: str
    home_variable = ""  # the environment variable that moves the user's folder
    hooks_file: str | None = None  # a JSON file that may hold other hooks too
    matchers: tuple[tuple[str, str], ...] = ()  # each event that we take, with its matcher or ""
    has_version = False  # Its hooks file must say `"version": 1`.
    permissions: tuple[str, ...] = ()  # for `permissions.allow` in the hooks file

    # The words of its messages.
    explorer: str  # the kind of sub-agent that surveys code
    launch_tools: tuple[str, ...] = ("Agent", "Task")
    kind_key = "subagent_type"
    task_key = "prompt"
    file_key = "file_path"
    shell_tool = "Bash"
    shell_moves = False  # After a command, `cwd` is where the command ended.
    # The parent's history shows a changed task, so we add to the sub-agent's prompt instead.
    echoes_tasks = False
    opening_words: str | None = None  # what each session is told as it starts

    # Setting up

    def user_folder(self) -> str:
        return os.environ.get(self.home_variable) or os.path.expanduser(self.home_folder)

    def hook_entries(self) -> list[tuple[str, Json]]:
        """Each event with an entry to add to its list, under `hooks` in the hooks file."""
        entries = []
        for event, matcher in self.matchers:
            entry = self.hook_entry(event)
            entries.append((event, {"matcher": matcher, **entry} if matcher else entry))
        return entries

    def hook_entry(self, event: str) -> Json:
        raise NotImplementedError

    def own_files(self) -> dict[str, str]:
        """The files that are wholly ours, by their names in the folder, with their contents."""
        return {}

    # Its messages

    def has_sent(self, message: Json) -> bool:
        raise NotImplementedError

    def event_name(self, message: Json) -> str:
        return text_at(message, "hook_event_name")

    def origin(self, message: Json) -> events.Origin:
        return events.Origin(
            session=text_at(message, "session_id"),
            sub_agent=text_at(message, "agent_id"),
            folder=text_at(message, "cwd"),
            home=self.home(),
        )

    def home(self) -> str:
        """The folder in which the session started."""
        return os.environ.get("CLAUDE_PROJECT_DIR", "")

    def translate(self, message: Json) -> events.Event | None:
        """Our event, or None if the message is of no concern to us."""
        name = self.event_name(message)
        if name == "PreCompact" or message.get("source") == "compact":
            return events.Compacted()
        if name == "SessionStart":
            return events.SessionStarted()
        if name == "SessionEnd":
            return events.SessionEnded()
        if name == "UserPromptSubmit":
            return self.prompt(message)
        if name == "PreToolUse":
            return self.before_tool(message)
        if name == "PostToolUse":
            return self.after_tool(message)
        if name == "SubagentStart":
            return self.start(message)
        if name == "SubagentStop":
            return self.answer(message)
        return None

    def prompt(self, message: Json) -> events.Event | None:
        text = text_at(message, "prompt")
        if text.startswith(_NOTICES):
            return None
        if message.get("agent_id"):
            return events.Started(kind=text_at(message, "agent_type"), task=text)
        return events.Prompted(text=text)

    def before_tool(self, message: Json) -> events.Event | None:
        tool = message.get("tool_name")
        task = text_at(message, "tool_input", self.task_key)
        if tool in self.launch_tools and task:
            kind = text_at(message, "tool_input", self.kind_key)
            description = text_at(message, "tool_input", "description")
            return events.Launching(kind=kind, task=task, description=description)
        folder, name = os.path.split(text_at(message, "tool_input", self.file_key))
        if tool == "Read" and os.path.basename(folder) == BRIEF_FOLDER:
            is_real = os.path.exists(os.path.join(text_at(message, "cwd"), folder))
            return None if is_real else events.BriefWanted(scout_id=name)
        return None

    def after_tool(self, message: Json) -> events.Event | None:
        tool = message.get("tool_name")
        folder = self.origin(message).folder
        if tool == "Read":
            path = os.path.join(folder, text_at(message, "tool_input", self.file_key))
            return events.Shown(files=[os.path.realpath(path)]) if os.path.isfile(path) else None
        if tool == self.shell_tool:
            command = text_at(message, "tool_input", "command")
            files = shell.files_shown(command, folder, has_moved=self.shell_moves)
            briefs = shell.briefs_shown(command)
            return events.Shown(files=files, briefs=briefs) if files or briefs else None
        return None

    def start(self, message: Json) -> events.Started:
        return events.Started(kind=text_at(message, "agent_type"))

    def answer(self, message: Json) -> events.Answered:
        text = text_at(message, "last_assistant_message")
        return events.Answered(kind=text_at(message, "agent_type"), text=text)

    # Our replies

    def reply(self, message: Json, event: events.Event, text: str) -> Json | None:
        if isinstance(event, events.Launching):
            return self.new_task({**message["tool_input"], self.task_key: text})
        if isinstance(event, events.BriefWanted):
            given = {**message["tool_input"], self.file_key: text}
            return nested("PreToolUse", updatedInput=given, permissionDecision="allow")
        return self.context(self.event_name(message), text)

    def new_task(self, tool_input: Json) -> Json:
        """There is no decision in it, so the user's own permission rules still count."""
        return nested("PreToolUse", updatedInput=tool_input)

    def context(self, event_name: str, text: str) -> Json | None:
        return nested(event_name, additionalContext=text)


def nested(event_name: str, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}


def text_at(value: object, *keys: str) -> str:
    """The string under the keys, or "" where the message has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def packaged(name: str) -> str:
    """The text of a file that lies beside the adapters."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()
