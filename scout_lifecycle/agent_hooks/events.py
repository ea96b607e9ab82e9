"""The few things that happen in an agent's session, whichever agent it is.

Their fields are always given by name.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NamedTuple
else:  # Importing `typing` would use up the time that a file read may take.
    from types import SimpleNamespace as NamedTuple


class Origin(NamedTuple):
    """Where an event comes from."""

    session: str
    sub_agent: str  # "" for the session's own agent
    folder: str  # where that agent is now
    home: str  # where the session started, or "" if that is not known


class SessionStarted(NamedTuple):
    pass


class Compacted(NamedTuple):
    """The agent has lost what it was told so far."""


class SessionEnded(NamedTuple):
    pass


class Prompted(NamedTuple):
    """A person has written to the agent. The reply is context."""

    text: str


class Shown(NamedTuple):
    """A tool has shown files or briefs to the agent. The reply is context."""

    files: Sequence[str] = ()  # real paths
    briefs: Sequence[str] = ()  # ids


class BriefWanted(NamedTuple):
    """An agent that has no shell is about to read a brief. The reply is the file to read."""

    scout_id: str


class Launching(NamedTuple):
    """A sub-agent is about to be given a task. The reply is the task to give it instead."""

    kind: str
    task: str
    description: str


class Assigned(NamedTuple):
    """It turns out which sub-agent has the task of an earlier launch."""

    sub_agent: str
    task: str


class Started(NamedTuple):
    """A sub-agent starts, or is resumed. The reply is context."""

    kind: str
    task: str = ""
    description: str = ""


class Answered(NamedTuple):
    """A sub-agent has given an answer. Only the first two fields are always known."""

    kind: str
    text: str
    task: str = ""
    description: str = ""
    started: float | None = None


if TYPE_CHECKING:
    SessionEvent = SessionStarted | Compacted | SessionEnded | Prompted | Shown | BriefWanted
    Event = SessionEvent | Launching | Assigned | Started | Answered
