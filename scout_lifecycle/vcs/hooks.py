"""What git starts for a stage: a file in the hooks folder and, in newer git, its config."""

import os
import re
from functools import cached_property
from pathlib import Path

from scout_lifecycle.helpers import text
from scout_lifecycle.vcs.git import Git


class Hooks:
    def __init__(self, git: Git) -> None:
        self._git = git

    @cached_property
    def folder(self) -> Path:
        """With `core.hooksPath` considered."""
        return self._git.top / self._git.text("rev-parse", "--git-path", "hooks")

    @property
    def is_usual_folder(self) -> bool:
        return self.folder == self._git.common_dir / "hooks"

    def runs(self, stage: str, pattern: str) -> bool:
        """Whether something that git starts for the stage matches the pattern."""
        if re.search(pattern, self._script(stage)):
            return True
        return any(re.search(pattern, command) for command in self._commands(stage))

    def _script(self, stage: str) -> str:
        if not os.access(self.folder / stage, os.X_OK):
            return ""
        script = text.read(self.folder / stage)
        if self.folder.name == "_":  # husky's stub, whose script may start another runner
            script += text.read(self.folder.parent / stage)
        return script

    def _commands(self, stage: str) -> list[str]:
        """prek registers itself there."""
        names = [key.removesuffix(".event") for key, value in self._config if value == stage]
        return [value for key, value in self._config if key.removesuffix(".command") in names]

    @cached_property
    def _config(self) -> list[tuple[str, str]]:
        records = self._git.names("config", "-z", "--get-regexp", r"^hook\.", ok=(0, 1))
        return [(key, value) for key, _, value in (record.partition("\n") for record in records)]
