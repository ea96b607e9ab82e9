"""The files that a project starts with."""

from scout_lifecycle.features import registry
from scout_lifecycle.helpers import text
from scout_lifecycle.project import REGISTRY, RUNTIME, Project, inspect_project
from scout_lifecycle.settings import ENGINE_FILE
from scout_lifecycle.setup.steps import Steps
from scout_lifecycle.vcs.checkouts import is_ignored_for_all, nested_roots


def add_missing(steps: Steps, project: Project) -> None:
    steps.create(project.path(ENGINE_FILE), "{}\n")
    steps.create(project.path(REGISTRY), registry.EMPTY)
    _ignore_runtime(steps, project)
    for root in nested_roots(steps.git, project.root):
        _ignore_runtime(steps, inspect_project(root)[0])


def _ignore_runtime(steps: Steps, project: Project) -> None:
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
