"""husky: the same lines as plain git, in the tracked `.husky/` folder."""

import os
from pathlib import Path

from scout_lifecycle.helpers.wording import display_path
from scout_lifecycle.problems import Refusal
from scout_lifecycle.setup import plain, scripts
from scout_lifecycle.setup.status import RUNS_HUSKY
from scout_lifecycle.setup.steps import Steps


def folder_of(steps: Steps) -> Path:
    """A monorepo may keep it below the top."""
    active = steps.hooks.folder
    return next(
        (f for f in (active, active.parent) if f.name == ".husky"), steps.git.top / ".husky"
    )


def install(steps: Steps) -> None:
    git = steps.git
    folder, active = folder_of(steps), steps.hooks.folder
    plain.install_in(steps, folder, run_by_sh=True)
    if active == folder or steps.hooks.runs("pre-commit", RUNS_HUSKY):
        return
    if active != folder / "_" and not steps.hooks.is_usual_folder:
        message = f"core.hooksPath is {display_path(active)}, and husky would take it over"
        raise Refusal("install_failed", f"{message}; unset it, or use --runner git")
    if husky := steps.program("husky", folder / "pre-commit", git.top / "node_modules/.bin"):
        steps.run(husky)
        _chain_earlier_hooks(steps, folder)


def uninstall(steps: Steps) -> None:
    plain.uninstall_from(steps, folder_of(steps))


def _chain_earlier_hooks(steps: Steps, folder: Path) -> None:
    """Once husky is on, git no longer looks in its own hooks folder."""
    for hook in sorted((steps.git.common_dir / "hooks").glob("*")):
        if "." not in hook.name and hook.is_file() and os.access(hook, os.X_OK):
            chain = scripts.run_if_present(f"$(git rev-parse --git-common-dir)/hooks/{hook.name}")
            script = steps.read(folder / hook.name) or ""
            if chain not in script:
                steps.write(folder / hook.name, f"{script.rstrip()}\n{chain}\n".lstrip())
