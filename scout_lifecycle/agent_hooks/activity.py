"""When each agent's hook last ran and last kept a survey, so that a silent failure is seen."""

from __future__ import annotations

import os

from scout_lifecycle.agent_hooks.adapters import ADAPTERS
from scout_lifecycle.agent_hooks.session import state_folder_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Deed = Literal["ran", "kept"]


def note(state_folder: str, agent: str, deed: Deed) -> None:
    """The time is that of an empty file, which costs a file read next to nothing."""
    os.makedirs(state_folder, exist_ok=True)
    with open(_path(state_folder, agent, deed), "wb"):
        pass


def last_activity(root: str | os.PathLike[str]) -> dict[str, tuple[float, float | None]]:
    """For each agent whose hook has run in this repository: when it last ran, and last kept."""
    folder = state_folder_of(os.fspath(root))
    found = {}
    for agent in ADAPTERS:
        if folder and (ran := _time_of(folder, agent, "ran")):
            found[agent] = ran, _time_of(folder, agent, "kept")
    return found


def _time_of(state_folder: str, agent: str, deed: Deed) -> float | None:
    path = _path(state_folder, agent, deed)
    return os.path.getmtime(path) if os.path.exists(path) else None


def _path(state_folder: str, agent: str, deed: Deed) -> str:
    return os.path.join(state_folder, f"{agent}-{deed}")
