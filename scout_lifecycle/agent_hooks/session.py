"""What one event leaves for the next, since each runs in a process of its own.

It lies in the common git folder, as a sub-agent may have a work tree of its own:

    sessions/SESSION/   the tasks under way and the events heard, until the session ends
    trails/SUB-AGENT    when it started and what it was shown, for as long as it may be resumed
"""

from __future__ import annotations

import json
import os
import time
import zlib

from scout_lifecycle.helpers import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal

    from scout_lifecycle.agent_hooks.adapters.base import Adapter
    from scout_lifecycle.agent_hooks.events import Origin

    Step = Literal["started", "read", "opened", "answered"]

_DAY = 24 * 60 * 60
_SESSION_SECONDS = _DAY  # No event tells of a session that was killed.
_TRAIL_SECONDS = 30 * _DAY


class Session:
    """One session, as seen by the agent or sub-agent that an event comes from."""

    def __init__(self, adapter: Adapter, origin: Origin, folder: str, state_folder: str) -> None:
        self.adapter = adapter
        self.folder = folder  # where the agent works
        self.listener = origin.sub_agent or origin.session
        self.state_folder = state_folder
        self.own_folder = os.path.join(state_folder, "sessions", file_name(origin.session))
        self.trail = self.trail_of(self.listener)
        self._heard_folder = os.path.join(self.own_folder, "heard")

    @classmethod
    def of(cls, adapter: Adapter, origin: Origin) -> Session | None:
        """The session, unless it is outside git.

        An agent that goes into a submodule or another repository still works for its own.
        """
        folder = os.path.realpath(origin.folder)
        state = state_folder_of(folder)
        home = os.path.realpath(origin.home or folder)
        home_state = state_folder_of(home)
        if home_state and home_state != state:
            return cls(adapter, origin, home, home_state)
        return cls(adapter, origin, folder, state) if state else None

    def trail_of(self, sub_agent: str) -> Trail:
        return Trail(os.path.join(self.state_folder, "trails", file_name(sub_agent)))

    def is_first_to_hear(self, content: bytes) -> bool:
        """An agent that has our hook in two of its configs sends the same bytes to both."""
        os.makedirs(self._heard_folder, exist_ok=True)
        os.utime(self.own_folder)
        try:
            with open(os.path.join(self._heard_folder, _checksum(content)), "x"):
                return True
        except FileExistsError:
            return False

    def forget_events(self) -> None:
        remove(self._heard_folder)

    def end(self) -> None:
        remove(self.own_folder)
        self.sweep()

    def sweep(self) -> None:
        """Delete what other sessions have left behind."""
        _remove_older(os.path.dirname(self.own_folder), _SESSION_SECONDS)
        _remove_older(os.path.dirname(self.trail.path), _TRAIL_SECONDS)
        common_dir = roots.git_dirs(roots.folders_up_to_top(self.folder)[-1])[1]
        remove(os.path.join(common_dir, "scout-sessions"))  # Version 0.2.0 left tasks there.


class Trail:
    """What one sub-agent has done, a step on each line. Hooks that run at once only append."""

    def __init__(self, path: str) -> None:
        self.path = path

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def start(self) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        self._append("started", [time.time()])

    def add(self, step: Step, values: Sequence[object]) -> None:
        """Only an agent whose start we saw has a trail, so the session's own agent has none."""
        if values and self.exists():
            self._append(step, values)

    def values(self, step: Step) -> list[Any]:
        """The distinct values of one kind of step, the earliest first."""
        if not self.exists():
            return []
        found = []
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                except ValueError:  # A kill may have cut a line short.
                    continue
                if isinstance(entry, dict):
                    found += entry.get(step, [])
        return list(dict.fromkeys(found))

    def _append(self, step: Step, values: Sequence[object]) -> None:
        with open(self.path, "a", encoding="ascii") as file:
            file.write(json.dumps({step: values}) + "\n")


def state_folder_of(folder: str) -> str | None:
    """The hooks' folder for the repository around a real folder. None outside git."""
    local = roots.local_dir(roots.folders_up_to_top(folder)[-1])
    return os.path.join(local, "hooks") if local else None


def file_name(given_id: str) -> str:
    """A name for an id that an agent chose, which may hold any characters."""
    return _checksum(given_id.encode(errors="replace"))


def remove(path: str) -> None:
    """Remove a file or a folder, which another hook may be removing too."""
    from pathlib import Path
    from shutil import rmtree

    if os.path.isdir(path):
        rmtree(path, ignore_errors=True)
    else:
        Path(path).unlink(missing_ok=True)


def _remove_older(folder: str, seconds: float) -> None:
    from contextlib import suppress

    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if time.time() - entry.stat().st_mtime > seconds:
                remove(entry.path)


def _checksum(content: bytes) -> str:
    """Two quick sums, since `hashlib` is slow to import."""
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"
