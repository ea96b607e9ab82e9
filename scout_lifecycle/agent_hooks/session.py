"""What one event leaves for the next, since each runs in a process of its own.

It lies in the common git folder, as a sub-agent may have a work tree of its own:

    sessions/SESSION/   the tasks under way and the events heard, until the session ends
    trails/SUB-AGENT    when it started and what it was shown, for as long as it may be resumed
    AGENT-ran, -kept    empty files, whose times the doctor shows
"""

from __future__ import annotations

import json
import os
import time
import zlib

from scout_lifecycle.agent_hooks.adapters.base import Adapter
from scout_lifecycle.agent_hooks.events import Event
from scout_lifecycle.helpers import roots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal

    Step = Literal["started", "read", "opened", "answered"]

_DAY = 24 * 60 * 60
_SECONDS_KEPT = {"sessions": _DAY, "trails": 30 * _DAY}  # No event tells of a killed session.


class Session:
    """One session, as seen by the agent or sub-agent that an event is about."""

    def __init__(self, adapter: Adapter, event: Event, folder: str, state_folder: str) -> None:
        self.adapter = adapter
        self.folder = folder  # where the agent works
        self.listener = event.sub_agent or event.session
        self.own_folder = os.path.join(state_folder, "sessions", file_name(event.session))
        self._state_folder = state_folder
        self._heard_folder = os.path.join(self.own_folder, "heard")
        self._trail = os.path.join(state_folder, "trails", file_name(self.listener))

    def note(self, deed: Literal["ran", "kept"]) -> None:
        _touch(os.path.join(self._state_folder, f"{self.adapter.name}-{deed}"), "w")

    def is_first_to_hear(self, content: bytes) -> bool:
        """An agent that has our hook in two of its configs sends the same bytes to both."""
        try:
            _touch(os.path.join(self._heard_folder, _checksum(content)), "x")
        except FileExistsError:
            return False
        os.utime(self.own_folder)
        return True

    def forget_events(self) -> None:
        remove(self._heard_folder)

    def end(self) -> None:
        remove(self.own_folder)
        self.sweep()

    def sweep(self) -> None:
        """Delete what other sessions have left behind."""
        from contextlib import suppress
        from pathlib import Path

        from scout_lifecycle.older import old_files

        for name, seconds in _SECONDS_KEPT.items():
            with suppress(FileNotFoundError):  # Another hook is sweeping too.
                for path in Path(self._state_folder, name).iterdir():
                    if time.time() - path.stat().st_mtime > seconds:
                        remove(path)
        old_files.erase_tasks(Path(self._state_folder).parent.parent)

    # A trail has one of the sub-agent's steps on each line. Hooks that run at once only append.

    def start_trail(self) -> None:
        _touch(self._trail, "a")
        self.add_steps("started", [time.time()])

    def add_steps(self, step: Step, values: Sequence[object]) -> None:
        """Only an agent whose start we saw has a trail, so the session's own agent has none."""
        if values and os.path.exists(self._trail):
            with open(self._trail, "a", encoding="ascii") as file:
                file.write(json.dumps({step: values}) + "\n")

    def steps(self, step: Step) -> list[Any]:
        """The distinct values of one kind of step, the earliest first."""
        from scout_lifecycle.helpers import files

        found = []
        for line in (files.read_if_present(self._trail) or b"").splitlines():
            if entry := files.parse_json_as(line, {step: list}):
                found += entry[step]
        return list(dict.fromkeys(found))


def find_session(adapter: Adapter, event: Event) -> Session | None:
    """None outside git. An agent that goes into another repository still works for its own."""
    folder = os.path.realpath(event.folder)
    home = os.path.realpath(event.home or folder)
    if not os.path.isdir(folder):  # A sub-agent's work tree may be removed before it answers.
        folder = home
    state = state_folder_of(folder)
    home_state = state_folder_of(home)
    if home_state and home_state != state:
        return Session(adapter, event, home, home_state)
    return Session(adapter, event, folder, state) if state else None


def state_folder_of(folder: str) -> str | None:
    """The hooks' folder for the repository around a real folder. None outside git."""
    local = roots.local_dir(roots.folders_up_to_top(folder)[-1])
    return os.path.join(local, "hooks") if local else None


def file_name(given_id: str) -> str:
    """A name for an id that an agent chose, which may hold any characters."""
    return _checksum(given_id.encode(errors="replace"))


def remove(path: str | os.PathLike[str]) -> None:
    """Remove a file or a folder, which another hook may be removing too."""
    from pathlib import Path
    from shutil import rmtree

    if os.path.isdir(path):
        rmtree(path, ignore_errors=True)
    else:
        Path(path).unlink(missing_ok=True)


def _touch(path: str, mode: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    open(path, mode + "b").close()


def _checksum(content: bytes) -> str:
    """Two quick sums, since `hashlib` is slow to import."""
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"
