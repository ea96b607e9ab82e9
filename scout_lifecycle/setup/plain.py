"""Plain git: a line in each hook, wherever `core.hooksPath` puts them."""

from pathlib import Path

from scout_lifecycle.setup import scripts
from scout_lifecycle.setup.status import STAGES
from scout_lifecycle.setup.steps import Steps


def install(steps: Steps) -> None:
    install_in(steps, steps.hooks.folder)


def uninstall(steps: Steps) -> None:
    if not scripts.serves_other_repositories(steps.git, hooks := steps.hooks.folder):
        uninstall_from(steps, hooks)


def install_in(steps: Steps, folder: Path, *, run_by_sh: bool = False) -> None:
    for stage in STAGES:
        script = scripts.copy_thin_script(steps, stage, folder)
        line = f'sh "$(dirname "$0")/{script.name}"'
        scripts.add_line(steps, folder / stage, line, run_by_sh=run_by_sh)
    scripts.note_program(steps)


def uninstall_from(steps: Steps, folder: Path) -> None:
    for stage in STAGES:
        scripts.remove_lines(steps, folder / stage)
        steps.delete(scripts.thin_script(stage, folder))
