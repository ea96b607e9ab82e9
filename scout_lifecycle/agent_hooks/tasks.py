"""The tasks of a session's sub-agents, each in a file until it is answered.

A launch does not say which sub-agent it will start, so its task waits until an event does.
Renaming the file then gives it to one sub-agent alone, with no lock.
"""

import os
from contextlib import suppress

from scout_lifecycle.agent_hooks.events import Event
from scout_lifecycle.agent_hooks.session import Session, file_name
from scout_lifecycle.helpers import files
from scout_lifecycle.reading.offer import same_listener

_WAITING = "waiting-"


class SubAgentTask:
    def __init__(self, path: str, kind: str, text: str, description: str) -> None:
        self.path = path
        self.kind = kind  # A launch may leave this to its agent.
        self.text = text
        self.description = description


def add(session: Session, launch: Event) -> str:
    """Keep a launch's task. The name that is returned stands for its sub-agent for now."""
    name = _WAITING + os.urandom(8).hex()
    fields = [launch.kind, launch.prompt, launch.description]
    files.write(os.path.join(session.own_folder, name), files.json_bytes(fields))
    return name


def waiting(session: Session) -> list[SubAgentTask]:
    found = []
    for entry in os.scandir(session.own_folder):
        if entry.name.startswith(_WAITING) and (task := _read(entry.path)):
            found.append(task)
    return found


def waiting_within(session: Session, prompt: str) -> SubAgentTask | None:
    """The task that a sub-agent with this prompt was given. We and its agent add to a task."""
    matches = [task for task in waiting(session) if task.text in prompt]
    return max(matches, key=lambda task: len(task.text), default=None)


def give(session: Session, task: SubAgentTask) -> None:
    """Give the task, and what was offered with it, to the sub-agent that the event is about."""
    with suppress(FileNotFoundError):  # Another hook was quicker.
        os.replace(task.path, _given_path(session))
    same_listener(session.folder, os.path.basename(task.path), session.listener)


def given(session: Session) -> SubAgentTask | None:
    return _read(_given_path(session))


def _given_path(session: Session) -> str:
    return os.path.join(session.own_folder, f"given-{file_name(session.listener)}")


def _read(path: str) -> SubAgentTask | None:
    fields = files.read_json_as(path, [str])
    return SubAgentTask(path, *fields) if fields else None
