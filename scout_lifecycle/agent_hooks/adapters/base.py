"""What every adapter has: where its agent is set up, and how its messages become our events.

All the agents' hooks follow Claude Code's, so an adapter says only where its own differ.
"""

from __future__ import annotations

import os

from scout_lifecycle.agent_hooks.events import Event, Json
from scout_lifecycle.scouting import shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from scout_lifecycle.agent_hooks.events import Happening

OUR_HOOK = "scout hook agent"  # Every hook of ours has these words in its command.
# The alias `scout` lies in git's config, which a sandboxed agent cannot write. The line means the
# same in sh and in PowerShell, and exits 0 since another status can block the agent's call.
HOOK_COMMAND = f"git -c help.autocorrect=never {OUR_HOOK}; exit 0"
HOOK_SECONDS = 60

# An agent with no shell opens a brief by reading `scout-brief/ID`, which is no real file.
BRIEF_FOLDER = "scout-brief"
# An agent tells itself in a prompt that a sub-agent has ended.
_NOTICES = ("<task-notification>", "<system_notification>", "<subagent_notification>")
_PLAIN_EVENTS: dict[str, Happening] = {
    "SessionStart": "session started",
    "SessionEnd": "session ended",
    "PreCompact": "compacted",
    "SubagentStart": "started",
    "SubagentStop": "answered",
}


class Adapter:
    name: str  # its value for `--agent`
    title: str
    signs: tuple[str, ...]  # A project that has one of these files or folders uses the agent.
    instruction_files: tuple[str, ...] = ("AGENTS.md",)  # It reads the first that exists.

    # Our files lie in one folder of the project, or in one of the user's.
    project_folder: str
    home_folder: str
    home_variable = ""  # the environment variable that moves the user's folder
    hooks_file: str | None = None  # a JSON file that may hold other hooks too
    before_tools: str  # the tools before which, and after which, our hook runs
    after_tools: str
    needs_pre_compact = False  # Others tell of a compaction by starting the session again.
    has_version = False  # Its hooks file must say `"version": 1`.
    permissions: tuple[str, ...] = ()  # for `permissions.allow` in the hooks file

    # The words of its messages.
    explorer = "explore"  # the kind of sub-agent that surveys code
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
        matchers = {"PreToolUse": self.before_tools, "PostToolUse": self.after_tools}
        names = ["SessionStart", "UserPromptSubmit", *matchers, "SubagentStart", "SubagentStop"]
        if self.needs_pre_compact:
            names.append("PreCompact")
        entries = []
        for name in (*names, "SessionEnd"):
            matcher = {"matcher": matchers[name]} if name in matchers else {}
            entries.append((name, matcher | self.hook_entry(name)))
        return entries

    def hook_entry(self, event_name: str) -> Json:
        raise NotImplementedError

    def own_files(self) -> dict[str, str]:
        """The files that are wholly ours, by their names in the folder, with their contents."""
        return {}

    # Its messages

    def has_sent(self, message: Json) -> bool:
        raise NotImplementedError

    def correct(self, event: Event) -> None:
        """Set the fields that this agent gives in a way of its own."""

    def translate(self, message: Json) -> Event:
        event = Event(message)
        self.correct(event)
        if message.get("source") == "compact":
            event.happening = "compacted"
        elif event.name == "PreToolUse":
            event.happening = self._before_tool(event)
        elif event.name == "PostToolUse":
            event.happening = self._after_tool(event)
        elif event.name == "UserPromptSubmit" and not event.prompt.startswith(_NOTICES):
            event.happening = "started" if event.sub_agent else "prompted"
        else:
            event.happening = _PLAIN_EVENTS.get(event.name)
        return event

    def _before_tool(self, event: Event) -> Happening | None:
        tool = event.text("tool_name")
        if tool in self.launch_tools:
            event.kind = event.text("tool_input", self.kind_key)
            event.prompt = event.text("tool_input", self.task_key)
            event.description = event.text("tool_input", "description")
            return "launching" if event.prompt else None
        folder, name = os.path.split(event.text("tool_input", self.file_key))
        if tool == "Read" and os.path.basename(folder) == BRIEF_FOLDER:
            event.briefs = [name]
            is_real = os.path.exists(os.path.join(event.folder, folder))
            return None if is_real else "brief wanted"
        return None

    def _after_tool(self, event: Event) -> Happening | None:
        tool = event.text("tool_name")
        if tool in self.launch_tools:
            event.sub_agent = event.text("tool_response", "agentId")
            event.prompt = event.text("tool_input", self.task_key)
            return "assigned" if event.sub_agent else None
        path = os.path.join(event.folder, event.text("tool_input", self.file_key))
        if tool == "Read" and os.path.isfile(path):
            event.files = [os.path.realpath(path)]
        elif tool == self.shell_tool:
            command = event.text("tool_input", "command")
            event.files = shell.files_shown(command, event.folder, has_moved=self.shell_moves)
            event.briefs = shell.briefs_shown(command)
        return "shown" if event.files or event.briefs else None

    # Our replies

    def reply(self, event: Event, text: str) -> Json | None:
        """The text is a task to give instead, a file to read instead, or else context."""
        if event.happening == "launching":
            return self.new_task({**event.message["tool_input"], self.task_key: text})
        if event.happening == "brief wanted":
            given = {**event.message["tool_input"], self.file_key: text}
            return nested("PreToolUse", updatedInput=given, permissionDecision="allow")
        return self.context(event.name, text)

    def new_task(self, tool_input: Json) -> Json:
        """There is no decision in it, so the user's own permission rules still count."""
        return nested("PreToolUse", updatedInput=tool_input)

    def context(self, event_name: str, text: str) -> Json | None:
        return nested(event_name, additionalContext=text)


def nested(event_name: str, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}


def packaged(name: str) -> str:
    """The text of one of our files, by its path from the adapters."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()
