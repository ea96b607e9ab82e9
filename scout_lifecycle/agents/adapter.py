"""What we ask of an agent, and what we must know about a CLI to ask it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from scout_lifecycle.agents.events import Fold


class Task(NamedTuple):
    prompt: str
    folder: Path
    may_edit: bool = False
    max_cost: float | None = None  # US dollars


class Launch(NamedTuple):
    arguments: list[str]
    env: Mapping[str, str] = {}
    false_starts: tuple[str, ...] = ()  # errors before any output that a new start gets past


class Adapter(NamedTuple):
    launch: Callable[[Task], Launch]
    fold: Fold
    package: str  # on npm
    login: str
    # How a limit on cost is kept: by the CLI itself, by us as it reports, or not at all.
    budget: Literal["taken", "watched"] | None
