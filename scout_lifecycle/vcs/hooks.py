"""What git starts for a stage."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from scout_lifecycle.helpers import text
from scout_lifecycle.vcs.git import Git

STAGES = ("pre-commit", "post-commit")  # the stages at which our hooks run


class Hooks:
    def __init__(self, git: Git) -> None:
        self.git = git

    @property
    def usual_folder(self) -> Path:
        return self.git.common_dir / "hooks"

    @cached_property
    def configured_path(self) -> str | None:
        """The value of `core.hooksPath`, if it is set."""
        values = self.git.names("config", "-z", "--type=path", "core.hooksPath", ok=(0, 1))
        return values[0] if values else None

    @cached_property
    def folder(self) -> Path:
        """Where git looks. It takes a relative path from the top of each work tree."""
        if self.configured_path is None:
            return self.usual_folder
        return Path(os.path.normpath(self.git.top / self.configured_path))

    def runs(self, stage: str, pattern: str) -> bool:
        """Whether something that git starts for the stage matches the pattern."""
        hook = self.folder / stage
        script = runnable_script(hook)
        if script and self.folder.name == "_":  # This is husky's stub, which runs the real script.
            script += "\n" + text.read(self.folder.parent / stage)
        for chained in _chained_hooks(hook, script):
            script += "\n" + runnable_script(chained)
        return mentions(script, pattern) or mentions(self._commands(stage), pattern)

    def _commands(self, stage: str) -> str:
        """The hooks that are registered in git's config, as prek's are, one on each line."""
        settings = dict(self._config)
        commands = []
        for key, value in self._config:
            name = key.removesuffix(".event")
            if value == stage and settings.get(f"{name}.enabled") != "false":
                commands.append(settings.get(f"{name}.command", ""))
        return "\n".join(commands)

    @cached_property
    def _config(self) -> list[tuple[str, str]]:
        records = self.git.names("config", "-z", "--get-regexp", r"^hook\.", ok=(0, 1))
        return [(key, value) for key, _, value in (record.partition("\n") for record in records)]


def renamed_hooks(hook: Path) -> list[Path]:
    """What other tools have made of a hook, such as `pre-commit.old` and `pre-commit.d`."""
    return sorted(hook.parent.glob(f"{hook.name}?*"))


def _chained_hooks(hook: Path, script: str) -> Iterator[Path]:
    """The renamed hooks that a hook's script names, and so is taken to run."""
    for renamed in renamed_hooks(hook):
        ending = renamed.name.removeprefix(hook.name)
        is_run_by_pre_commit = ending == ".legacy" and "hook-impl" in script
        if is_run_by_pre_commit or mentions(script, re.escape(ending) + r"\b"):
            yield from renamed.iterdir() if renamed.is_dir() else [renamed]


def runnable_script(hook: Path) -> str:
    """A hook's text, or nothing if git would pass over it."""
    return text.read(hook) if os.access(hook, os.X_OK) and hook.is_file() else ""


def mentions(script: str, pattern: str) -> bool:
    """Whether a line of a script or a config matches the pattern, and is not commented out."""
    lines = (line for line in script.splitlines() if not line.lstrip().startswith(("#", "//")))
    return re.search(pattern, "\n".join(lines)) is not None
