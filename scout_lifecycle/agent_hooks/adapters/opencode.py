"""OpenCode 1 and 2. They have no hooks, so a plugin of ours sends the events."""

import os

from scout_lifecycle.agent_hooks.adapters.base import Adapter, packaged
from scout_lifecycle.agent_hooks.events import Event, Json


class OpenCode(Adapter):
    name = "opencode"
    title = "OpenCode"
    signs = (".opencode", "opencode.json", "opencode.jsonc")
    project_folder = ".opencode"

    echoes_tasks = True

    def user_folder(self) -> str:
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(settings, "opencode")

    def own_files(self) -> dict[str, str]:
        """The plugin lies in `agents`, which must tell it from others before it starts a run."""
        return {"plugins/scout.js": packaged("../../agents/opencode_plugin.js")}

    def has_sent(self, message: Json) -> bool:
        return message.get("sender") == self.name

    def correct(self, event: Event) -> None:
        event.home = os.getcwd()  # The plugin starts the hook in the session's folder.
