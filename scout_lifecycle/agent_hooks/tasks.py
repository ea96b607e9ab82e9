"""The tasks of a session's sub-agents, each in a file until it is answered.

A launch does not say which sub-agent it will start, so its task waits until an event does.
Renaming the file then gives it to one sub-agent alone, with no lock.
"""

from __future__ import annotations

import os
from contextlib import suppress

from scout_lifecycle.agent_hooks.session import file_name, remove
from scout_lifecycle.helpers import files

_WAITING = "waiting-"
_SHAPE = {"kind": str, "text": str, "description": str}


class Task:
    def __init__(self, name: str, fields: dict[str, str]) -> None:
        self.name = name  # its file's name, which stands for its sub-agent until that is known
        self.kind = fields["kind"]
        self.text = fields["text"]
        self.description = fields["description"]

    def may_be_for(self, kind: str) -> bool:
        """A launch may leave the kind to its agent."""
        return self.kind.lower() in ("", kind.lower())


class Tasks:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def add(self, kind: str, text: str, description: str) -> Task:
        name = _WAITING + os.urandom(8).hex()
        fields = {"kind": kind, "text": text, "description": description}
        files.write(self._path(name), files.json_bytes(fields))
        return Task(name, fields)

    def waiting(self) -> list[Task]:
        names = [name for name in os.listdir(self._folder) if name.startswith(_WAITING)]
        return [task for name in names if (task := self._read(name))]

    def waiting_within(self, prompt: str) -> Task | None:
        """The task that a sub-agent with this prompt was given. We and its agent add to a task."""
        matches = [task for task in self.waiting() if task.text in prompt]
        return max(matches, key=lambda task: len(task.text), default=None)

    def give(self, task: Task, sub_agent: str) -> None:
        with suppress(FileNotFoundError):  # Another hook was quicker.
            os.replace(self._path(task.name), self._path(_name_for(sub_agent)))

    def given_to(self, sub_agent: str) -> Task | None:
        return self._read(_name_for(sub_agent))

    def delete(self, task: Task) -> None:
        remove(self._path(task.name))

    def _read(self, name: str) -> Task | None:
        fields = files.read_record(self._path(name), _SHAPE)
        return Task(name, fields) if fields else None

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)


def _name_for(sub_agent: str) -> str:
    return f"given-{file_name(sub_agent)}"
