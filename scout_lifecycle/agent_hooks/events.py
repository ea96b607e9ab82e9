"""The few things that happen in an agent's session, whichever agent it is."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # Importing `typing` would use up the time that a file read may take.
if TYPE_CHECKING:
    from typing import Any, Literal

    Happening = Literal[
        "session started",
        "session ended",
        "compacted",  # The agent has lost what it was told so far.
        "prompted",  # A person has written to the agent.
        "shown",  # A tool has shown files or briefs to the agent.
        "brief wanted",  # An agent that has no shell is about to read a brief.
        "launching",  # A sub-agent is about to be given a task.
        "assigned",  # It turns out which sub-agent has the task of an earlier launch.
        "started",  # A sub-agent starts, or is resumed.
        "answered",
    ]

Json = dict[str, "Any"]


class Event:
    """One message, read as Claude Code means it. An adapter corrects and completes the fields."""

    def __init__(self, message: Json) -> None:
        self.message = message
        self.name = self.text("hook_event_name")
        self.happening: Happening | None = None  # None if the message is of no concern to us

        self.session = self.text("session_id")
        self.sub_agent = self.text("agent_id")  # "" for the session's own agent
        self.folder = self.text("cwd")  # where that agent is now
        self.home = os.environ.get("CLAUDE_PROJECT_DIR", "")  # where the session started

        self.kind = self.text("agent_type")
        self.prompt = self.text("prompt")  # a person's words, or a sub-agent's task
        self.description = ""  # the few words with which the parent labelled the task
        self.answer = self.text("last_assistant_message")
        self.started: float | None = None

        self.files: list[str] = []  # real paths
        self.briefs: list[str] = []  # ids

    def text(self, *keys: str) -> str:
        """The string under these keys of the message, or "" where it has another shape."""
        value: object = self.message
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""
