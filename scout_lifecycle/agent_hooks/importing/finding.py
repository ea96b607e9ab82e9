"""Find the transcripts of one project's exploring sub-agents, among those of all projects."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path

from scout_lifecycle.agent_hooks.adapters.claude import Claude
from scout_lifecycle.agent_hooks.adapters.codex import Codex
from scout_lifecycle.helpers.roots import folders_up_to_top, nearest_root
from scout_lifecycle.redaction.paths import as_claude_names_it
from scout_lifecycle.scouting.explorers import is_kept
from scout_lifecycle.scouting.transcripts import Transcript, read_claude, read_codex

_LONGEST_FOLDER_NAME = 200  # Claude Code cuts a longer name here, and adds a hash.

Reader = Callable[[], Transcript | None]


def find_transcripts(roots: list[Path], capture_agent_types: list[str]) -> list[Reader]:
    """The oldest first. Of any other transcript, at most the first message is read."""
    found: list[tuple[float, Reader]] = []
    for paths, read in (_claude_paths(roots), read_claude), (_codex_paths(), read_codex):
        for path in paths:
            head = read(str(path), head_only=True)
            if not head or not is_kept(head.type, capture_agent_types):
                continue
            if root_around(head.folder) in roots:
                found.append((head.turns[0].started or 0, partial(read, str(path))))
    found.sort(key=itemgetter(0))
    return [reader for _, reader in found]


def _claude_paths(roots: list[Path]) -> Iterator[Path]:
    """A session's folder is named after where it started, anywhere in a root's work tree."""
    tops = [folders_up_to_top(str(root))[-1] for root in roots]
    names = tuple(as_claude_names_it(top)[:_LONGEST_FOLDER_NAME] for top in tops)
    for folder in Path(Claude().user_folder()).glob("projects/*"):
        if folder.name.startswith(names):
            yield from folder.glob("*/subagents/agent-*.jsonl")


def _codex_paths() -> Iterator[Path]:
    home = Path(Codex().user_folder())
    yield from home.glob("sessions/*/*/*/rollout-*.jsonl")
    yield from home.glob("archived_sessions/rollout-*.jsonl")


def root_around(folder: str) -> Path | None:
    if not os.path.isabs(folder) or "\0" in folder:
        return None
    return Path(nearest_root(os.path.realpath(folder)))
