"""The files that a project starts with."""

from scout_lifecycle import text
from scout_lifecycle.features import registry
from scout_lifecycle.project import REGISTRY, RUNTIME, Project
from scout_lifecycle.settings import ENGINE_FILE
from scout_lifecycle.setup.steps import Steps
from scout_lifecycle.vcs.checkouts import is_ignored_for_all


def add_missing(steps: Steps, project: Project) -> None:
    steps.create(project.path(ENGINE_FILE), "{}\n")
    steps.create(project.path(REGISTRY), registry.EMPTY)
    ignore_runtime(steps, project)


def ignore_runtime(steps: Steps, project: Project) -> None:
    folders = [RUNTIME]
    if not f"{project.settings.scout_dir}/".startswith(f"{RUNTIME}/"):
        folders.append(project.settings.scout_dir)
    for folder in folders:
        if not is_ignored_for_all(steps.git, project.root / folder / "any"):
            path = project.root / ".gitignore"
            old = steps.read(path) or ""
            end = text.line_end(old)
            gap = end if old and not old.endswith(end) else ""
            steps.write(path, f"{old}{gap}{folder}/{end}")
