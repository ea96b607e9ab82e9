"""What every adapter has: where its agent is set up, and how its events become ours."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

OUR_HOOK = "scout hook agent"  # Every hook of ours has these words in its command.
# The alias `scout` lies in git's config, which a sandboxed agent cannot write. The line means the
# same in sh and in PowerShell, and exits 0 since another status can block the agent's call.
HOOK_COMMAND = f"git -c help.autocorrect=never {OUR_HOOK}; exit 0"
HOOK_SECONDS = 60


class Adapter:
    name: str  # its value for `--agent`
    title: str
    signs: tuple[str, ...]  # A project that has one of these files or folders uses the agent.
    instruction_files: tuple[str, ...]  # It reads the first of these that exists.

    # Our files lie in one folder of the project, or in one of the user's.
    project_folder: str
    home_folder: str
    home_variable = ""  # the environment variable that moves the user's folder
    hooks_file: str | None = None  # a JSON file that may hold other hooks too
    matchers: tuple[tuple[str, str], ...] = ()  # each event that we take, with its matcher or ""
    has_version = False  # Its hooks file must say `"version": 1`.
    permissions: tuple[str, ...] = ()  # for `permissions.allow` in the hooks file

    def user_folder(self) -> str:
        return os.environ.get(self.home_variable) or os.path.expanduser(self.home_folder)

    def hook_entries(self) -> dict[str, Json]:
        """The entry to add to each event's list, under `hooks` in the hooks file."""
        entries = {}
        for event, matcher in self.matchers:
            entry = self.hook_entry(event)
            entries[event] = {"matcher": matcher, **entry} if matcher else entry
        return entries

    def hook_entry(self, event: str) -> Json:
        raise NotImplementedError

    def own_files(self) -> dict[str, str]:
        """The files that are wholly ours, by their names in the folder, with their contents."""
        return {}


def packaged(name: str) -> str:
    """The text of a file that lies beside the adapters."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()
